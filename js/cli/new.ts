import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, extname, join, relative, resolve, sep } from 'node:path';
import { library } from 'stilt/library';
import { defineCommand } from './command.ts';
import { CliError, EXIT, fileError } from './errors.ts';
import { shellWord } from './format.ts';
import { didYouMean } from './suggest.ts';
import { escapeLine, stdout } from './terminal.ts';

const SCHEMA_COMMENT = '# yaml-language-server: $schema=';

const starter = (name: string): string => `name: ${JSON.stringify(name)}
description: Writes several drafts at once, then one answer from the best of them.

# Callers may turn these, for example with --knob drafts=5.
knobs:
  drafts: { name: Drafts, type: nodes, input: numerical, min: 2, max: 8, default: 3 }

steps:
  # One call for each node, all at once. A prompt is the fields, then the instruction.
  - id: draft
    nodes: "{{knobs.drafts}}"
    fields:
      - { name: Question, type: text, from: input.context }
      - { name: Attempt, type: nodeInfo }
    systemPrompt: Answer the question. This is attempt {Attempt}, so take an approach of your own.

  - id: answer
    fields:
      - { name: Question, type: text, from: input.context }
      - { name: Draft, type: multi_ingest, from: [{ stepId: draft }] }
    systemPrompt: Compare the drafts, keep what is right in them, and write one answer to the question.

# The step whose output the caller gets.
exit: answer
`;

export default defineCommand({
  details: 'It never overwrites a file. The first line points editors to the schema, for completion and checks.',
  arguments: { '[FILE]': 'The file to make; default: the slug, or my-stilt.yaml' },
  flags: { from: { value: 'SLUG', help: 'Copy this strategy from the library; `stilt list` shows them' } },
  examples: ['stilt new review.yaml', 'stilt new --from self-refine stilts/acme/polish.yaml'],
  async run([file], flags) {
    const slug = flags.from ?? (file && file in library ? file : undefined);
    const path = yamlPath(file ?? slug ?? 'my-stilt');
    const body = slug === undefined ? starter(basename(path, extname(path))) : library[slug];
    if (body === undefined) {
      const help = didYouMean(slug ?? '', Object.keys(library)) ?? '`stilt list` shows the library';
      throw new CliError(`the library has no stilt \`${slug}\``, { help });
    }
    if (existsSync(path)) throw new CliError(`${path} already exists`, { help: 'name another FILE' });
    const lines = body.split('\n').filter((line) => !line.startsWith(SCHEMA_COMMENT));
    try {
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, [SCHEMA_COMMENT + schemaFor(resolve(path)), ...lines].join('\n'), { flag: 'wx' });
    } catch (thrown) {
      throw fileError('create', path, thrown);
    }
    const word = escapeLine(shellWord(path));
    stdout.line(`${stdout.style.heading('Created')} ${escapeLine(path)}. Next:\n`);
    stdout.line(`  stilt show ${word}\n  stilt preview ${word} 'Why is the sky blue?'`);
    stdout.line(`  stilt run ${word} 'Why is the sky blue?' --simulate`);
    return EXIT.ok;
  },
});

function yamlPath(file: string): string {
  if (/\.json$/i.test(file)) throw new CliError('a new stilt is YAML', { help: 'give FILE the ending .yaml' });
  if (/(^|[/\\])\.*$/.test(file))
    throw new CliError(`\`${file}\` is not a file’s name`, { help: `try ${join(file, 'my-stilt.yaml')}` });
  return /\.ya?ml$/i.test(file) ? file : `${file}.yaml`;
}

/** The project's own copy by a relative path, which holds in every checkout; else that of this installation. */
function schemaFor(file: string): string {
  for (let folder = dirname(file); folder !== dirname(folder); folder = dirname(folder)) {
    const schema = join(folder, 'node_modules/stilt/schema.json');
    if (existsSync(schema))
      return relative(dirname(file), schema)
        .replaceAll(sep, '/')
        .replace(/^(?!\.)/, './');
  }
  return import.meta.resolve('stilt/schema.json');
}
