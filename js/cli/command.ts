// A command as data: its arguments and flags are declared once, and give its parser, its types and its help.

import { parseArgs } from 'node:util';
import { CliError, EXIT } from './errors.ts';
import { didYouMean } from './suggest.ts';
import { columns, stdout, wrap } from './terminal.ts';

export interface Flag {
  /** What the help calls its value. A flag without one is a switch. */
  value?: string;
  multiple?: true;
  short?: string;
  help: string;
}

export type Flags = Record<string, Flag>;

export type FlagValues<F extends Flags> = {
  [Name in keyof F]?: F[Name] extends { multiple: true }
    ? string[]
    : F[Name] extends { value: string }
      ? string
      : boolean;
};

export interface Command<F extends Flags = Flags> {
  /** The help for each, in order, by a name of the form `FILE`, `[FILE]`, `FILE...` or `[FILE...]`. */
  arguments: Record<string, string>;
  flags: F;
  /** Paragraphs that follow the summary in the help. */
  details?: string;
  environment?: Record<string, string>;
  examples: string[];
  /** Gives the exit code. */
  run(args: string[], flags: FlagValues<F>): Promise<number>;
}

export function defineCommand<const F extends Flags>(command: Command<F>): Command {
  return command as Command;
}

const HELP_FLAG = { help: { short: 'h', help: 'Show this help' } };

export async function runCommand(name: string, summary: string, command: Command, args: string[]): Promise<number> {
  const flags: Flags = { ...command.flags, ...HELP_FLAG };
  const options = Object.fromEntries(
    Object.entries(flags).map(([flag, { value, multiple = false, short }]) => [
      flag,
      { type: value ? ('string' as const) : ('boolean' as const), multiple, ...(short && { short }) },
    ]),
  );
  const { values, positionals, tokens } = parseArgs({ args, options, strict: false, tokens: true });
  const usage = ['stilt', name, '[OPTIONS]', ...Object.keys(command.arguments)].join(' ');
  const given = tokens.filter((token) => token.kind === 'option');
  // Text such as "-5 is the low" would be read as the flags -5, -i, -s, -t and -h.
  if (given.some(({ index }) => args[index] === '--help' || args[index] === '-h')) {
    stdout.line(help(summary, usage, { ...command, flags }));
    return EXIT.ok;
  }

  const seen = new Set<string>();
  for (const { name: flagName, rawName, value, inlineValue, index } of given) {
    const flag = Object.hasOwn(flags, flagName) ? flags[flagName] : undefined;
    if (!flag) throw unknownFlag(name, args[index] ?? rawName, Object.keys(flags));
    if (flag.value && (value === undefined || (!inlineValue && value.startsWith('--'))))
      throw new CliError(`\`${rawName}\` needs a value`, { help: `write ${rawName} ${flag.value}` });
    if (!flag.value && value !== undefined) throw new CliError(`\`${rawName}\` takes no value`);
    if (flag.value && !flag.multiple && seen.has(flagName)) throw new CliError(`\`${rawName}\` is given twice`);
    seen.add(flagName);
  }

  const names = Object.keys(command.arguments);
  const missing = names.slice(positionals.length).find((argument) => !argument.startsWith('['));
  if (missing) throw new CliError(`${missing.replace('...', '')} is missing`, { help: `usage: ${usage}` });
  if (positionals.length > names.length && !names.at(-1)?.includes('...')) {
    throw new CliError(`unexpected argument \`${positionals[names.length]}\``, {
      help: `put quotes around text that has spaces; usage: ${usage}`,
    });
  }
  return command.run(positionals, values as FlagValues<Flags>);
}

function unknownFlag(command: string, argument: string, known: string[]): CliError {
  const [written = ''] = argument.split('=');
  const nearest = didYouMean(written.replace(/^-+/, ''), known, (name) => `--${name}`);
  return new CliError(`\`stilt ${command}\` has no flag \`${written}\``, {
    help: nearest ?? `see \`stilt ${command} --help\`; text that starts with a dash goes after \`--\``,
  });
}

function help(summary: string, usage: string, command: Command): string {
  const { heading, cyan } = stdout.style;
  const section = (title: string, rows: [string, string][]): string | false =>
    rows.length > 0 &&
    `${heading(title)}\n${columns(
      rows.map(([name, text]) => [cyan(name), text]),
      stdout,
    )}`;
  const flagRows = Object.entries(command.flags).map(([name, flag]): [string, string] => [
    `${flag.short ? `-${flag.short}, ` : '    '}--${name}${flag.value ? ` ${flag.value}` : ''}`,
    flag.multiple ? `${flag.help} (repeatable)` : flag.help,
  ]);
  return [
    `${summary}.`,
    command.details && wrap(command.details, stdout.wrapAt),
    `${heading('Usage:')} ${usage}`,
    section('Arguments:', Object.entries(command.arguments)),
    section('Options:', flagRows),
    section('Environment:', Object.entries(command.environment ?? {})),
    [heading('Examples:'), ...command.examples].join('\n  '),
  ]
    .filter(Boolean)
    .join('\n\n');
}
