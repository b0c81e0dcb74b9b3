import { compile } from 'stilt';
import { library } from 'stilt/library';
import { defineCommand } from './command.ts';
import { EXIT } from './errors.ts';
import { callBounds } from './format.ts';
import { columns, stdout } from './terminal.ts';

export default defineCommand({
  details:
    'Any command that takes a FILE takes one of these slugs too. Calls are counted with the knobs at their defaults.',
  arguments: {},
  flags: { json: { help: 'Print JSON, with the knobs and inputs' } },
  examples: ['stilt list'],
  async run(_, flags) {
    const entries = Object.entries(library).map(([slug, source]) => {
      const stilt = compile(source);
      const { name, description, knobs, inputs } = stilt.info;
      return { slug, name, description, knobs, inputs, calls: stilt.estimate().calls };
    });
    if (flags.json) {
      stdout.json(entries);
      return EXIT.ok;
    }
    const { cyan, dim } = stdout.style;
    const firstSentence = (text = ''): string => text.replace(/\s+/g, ' ').replace(/\. .*/, '.');
    for (const { slug, calls, description } of entries) {
      stdout.line(`${cyan(slug)}  ${dim(callBounds(calls))}`);
      stdout.line(columns([[firstSentence(description)]], stdout));
    }
    stdout.line('\n`stilt show SLUG` describes one; `stilt new --from SLUG` copies it.');
    return EXIT.ok;
  },
});
