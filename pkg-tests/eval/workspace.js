import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { NODE } from '../cli/shell.js';
import { testsDir } from '../support/programs.js';
import { startProvider } from '../support/provider.js';

const CLI = join(testsDir, 'node_modules/stilt/dist/cli.js');

/** A folder with `files` and a provider that gives `reply`, in which to run `stilt eval`. */
export async function workspace(files, reply) {
  const dir = mkdtempSync(join(tmpdir(), 'stilt-eval-'));
  const provider = await startProvider(reply);
  const write = (name, content) => writeFileSync(join(dir, name), content);
  for (const [name, content] of Object.entries(files)) write(name, content);

  function start(args, env) {
    const child = spawn(NODE, [CLI, 'eval', ...(Array.isArray(args) ? args : args.split(' '))], {
      cwd: dir,
      env: { OPENAI_BASE_URL: provider.baseURL, OPENAI_API_KEY: 'sk-secret-key', OPENAI_MODEL: 'm', ...env },
    });
    const before = provider.calls.length;
    const ended = Promise.all([once(child, 'close'), text(child.stdout), text(child.stderr)]).then(
      ([[code], stdout, stderr]) => ({
        code,
        stdout,
        stderr,
        calls: provider.calls.slice(before),
        get report() {
          if (!stdout) throw new Error(stderr);
          return JSON.parse(stdout);
        },
      }),
    );
    return { child, ended };
  }
  return {
    dir,
    provider,
    write,
    read: (name) => readFileSync(join(dir, name), 'utf8'),
    start,
    run: (args, env) => start(args, env).ended,
    [Symbol.dispose]() {
      provider.close();
      rmSync(dir, { recursive: true, force: true });
    },
  };
}

export const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');

/** Cases whose right answer is their number. */
export const numbered = (count) =>
  jsonLines(Array.from({ length: count }, (_, index) => ({ question: `Case ${index + 1}`, answer: index + 1 })));

export const caseOf = (prompt) => Number(/Case (\d+)/.exec(prompt)[1]);

export const isDirect = (prompt) => !prompt.includes('[System Instruction]');

/** `width` drafts, and one call that reads them. */
export const WIDE = `name: Wide
exit: merge
knobs:
  width: { name: Width, type: nodes, input: numerical, min: 1, max: 9, default: 2 }
  mood: { name: Mood, type: generic, input: numerical, min: 0, max: 9 }
steps:
  - id: draft
    nodes: width
    fields: [&task { name: Task, type: text, from: input.context }]
    systemPrompt: Draft at mood {{knobs.mood}}.
  - id: merge
    fields: [*task, { name: Draft, type: multi_ingest, from: [{ stepId: draft }] }]
    systemPrompt: Merge.
`;

/** Its answer is the column `said`, with no call. */
export const PARROT = `name: Parrot
exit: say
steps:
  - { id: say, type: template, fields: [{ name: Said, type: text, from: input.said }], template: "{Said}" }
`;
