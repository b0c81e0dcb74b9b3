// The form of a simulated reply, read from what the request asks for.

import { countAsked, optionsAsked, scaleAsked, tagsAsked } from './prompt.ts';
import type { ChatRequest } from './protocol.ts';
import { fromSchema, type Schema, schemaAsked, valueNamed } from './values.ts';
import type { Writer } from './writer.ts';

/** A reply in one form, if `asked` asks for that form. */
type Form = (writer: Writer, asked: string) => string | undefined;

const FORMS: Form[] = [json, tagged, list, option, pick, score, number, labelledList, echo];

export function writeReply(writer: Writer, format: ChatRequest['response_format']): string {
  const { correction, instruction } = writer.prompt;
  if (format?.type.startsWith('json')) {
    const schema =
      (format.json_schema?.schema as Schema | undefined) ?? schemaAsked(`${correction}\n${instruction}`, 'object');
    return JSON.stringify(fromSchema(writer, schema));
  }
  for (const asked of [correction, instruction]) {
    for (const form of FORMS) {
      const reply = form(writer, asked);
      if (reply !== undefined) return reply;
    }
  }
  return writer.prose();
}

/** A bare value passes an exact gate, so a comment goes with it only if the value is to come last. */
function closing(asked: string, comment: string, value: string | number): string {
  if (!/\b(end|finish|conclude|close)\b[^.]{0,30}\bwith\b|\b(last|final) line\b/i.test(asked)) return String(value);
  const label = typeof value === 'number' ? (/["`“]([A-Z][\w ]{1,20}: )/.exec(asked)?.[1] ?? '') : '';
  return `${comment}\n\n${label}${value}`;
}

function json(writer: Writer, asked: string): string | undefined {
  if (!/\bJSON\b|\{\s*"\w+"\s*:/.test(asked)) return undefined;
  return JSON.stringify(
    fromSchema(writer, schemaAsked(asked, /\bJSON (array|list)\b/.test(asked) ? 'array' : 'object')),
  );
}

function tagged(writer: Writer, asked: string): string | undefined {
  const tags = [...tagsAsked(asked)].map(([tag, shown]) => {
    const options = shown.length > 1 ? shown : /verdict|decision|label|category/i.test(tag) && optionsAsked(asked);
    const value = String(options ? writer.choose(options) : valueNamed(writer, tag));
    return { value, isVerdict: options || /score|rating|best|winner/i.test(tag), text: `<${tag}>${value}</${tag}>` };
  });
  if (tags.length === 0) return undefined;
  const verdict = tags.find(({ isVerdict }) => isVerdict);
  return `${verdict ? writer.reviewFor(verdict.value) : writer.prose()}\n\n${tags.map(({ text }) => text).join('\n')}`;
}

function list(writer: Writer, asked: string): string | undefined {
  const separator =
    /(?:between them: |separated? (?:them )?(?:by|with) (?:a line of )?["`]?(?=[^\w\s]))([^\s"`]+?)["`]?\.?(?:\s|$)/i.exec(
      asked,
    )?.[1];
  if (separator) return writer.items().join(`\n${separator}\n`);
  if (!/\b(per|each|a|own|separate) lines?\b(?! ["`“]| of| that)|\b(numbered|bullet(ed)?) list\b/i.test(asked))
    return undefined;
  return numbered(writer, '');
}

function labelledList(writer: Writer, asked: string): string | undefined {
  const noun = countAsked(asked)?.noun;
  return noun && numbered(writer, `${noun.charAt(0).toUpperCase()}${noun.slice(1)} `);
}

function numbered(writer: Writer, label: string): string {
  return writer
    .items()
    .map((item, index) => `${label}${index + 1}. ${item}`)
    .join('\n');
}

function option(writer: Writer, asked: string): string | undefined {
  const options = optionsAsked(asked);
  if (!options) return undefined;
  const chosen = writer.choose(options);
  return closing(asked, writer.reviewFor(chosen), chosen);
}

function pick(writer: Writer, asked: string): string | undefined {
  const picked =
    /\b(best|strongest|pick|choose|select|which|winner)\b/i.test(asked) &&
    /\b(number|index)\b/i.test(asked) &&
    writer.pick();
  return picked ? closing(asked, writer.review('One of them is the best supported.'), picked) : undefined;
}

function score(writer: Writer, asked: string): string | undefined {
  const isAsked =
    /\b(score|rate|rating|grade|scale|confidence)\b/i.test(asked) &&
    (scaleAsked(asked) || /^(score|rate|grade)\b/i.test(asked));
  return isAsked ? closing(asked, writer.review(), writer.score()) : undefined;
}

function number(writer: Writer, asked: string): string | undefined {
  const isAsked =
    /\b(with|only|just) (the|a) (final |single )?(number|integer)\b|\bnumber (alone|only)\b|\b(final )?answer: /i.test(
      asked,
    );
  return isAsked ? closing(asked, writer.prose(), writer.shortAnswer()) : undefined;
}

function echo(writer: Writer, asked: string): string | undefined {
  return /\b(return|repeat|output|copy)\b[^.]{0,60}\b(as[- ]is|unchanged|verbatim)\b/i.test(asked)
    ? writer.prompt.entries.at(-1)?.text
    : undefined;
}
