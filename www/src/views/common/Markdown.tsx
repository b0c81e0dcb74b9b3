// A model's Markdown, built from tokens into elements. No text is ever parsed as HTML, and nothing is fetched.

import { lexer, type MarkedToken, type Token } from 'marked';
import type { ComponentChild } from 'preact';
import { useMemo } from 'preact/hooks';
import { hideOperators, showOperators } from '../../model/arithmetic.ts';

/** Past this the text is shown as it is, since the lexer is slow on some inputs and runs on every frame of a stream. */
const LONGEST = 20_000;

function Link({ href, children }: { href: string; children: ComponentChild }) {
  if (!/^(https?|mailto):/i.test(href)) return <>{children}</>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

const all = (tokens: Token[]): ComponentChild[] => tokens.map((token) => one(token as MarkedToken));

function one(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case 'paragraph':
      return <p>{all(token.tokens)}</p>;
    case 'heading':
      return <p class="heading">{all(token.tokens)}</p>;
    case 'blockquote':
      return <blockquote>{all(token.tokens)}</blockquote>;
    case 'list': {
      const items = token.items.map((item, index) => <li key={index}>{all(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case 'table':
      return (
        <table>
          {[token.header, ...token.rows].map((cells, row) => (
            <tr key={row}>
              {cells.map(({ tokens }, key) =>
                row ? <td key={key}>{all(tokens)}</td> : <th key={key}>{all(tokens)}</th>,
              )}
            </tr>
          ))}
        </table>
      );
    case 'code':
      return <pre>{showOperators(token.text)}</pre>;
    case 'codespan':
      return <code>{showOperators(token.text)}</code>;
    case 'strong':
    case 'em':
      return <token.type>{all(token.tokens)}</token.type>;
    case 'del':
      // A single tilde is more often a range, as in `5~10`.
      return token.raw.startsWith('~~') ? <del>{all(token.tokens)}</del> : ['~', all(token.tokens), '~'];
    case 'br':
    case 'hr':
      return <token.type />;
    case 'link':
      return <Link href={showOperators(token.href)}>{all(token.tokens)}</Link>;
    case 'image':
      return <Link href={showOperators(token.href)}>[image: {showOperators(token.text || token.href)}]</Link>;
    case 'text':
      return token.tokens ? all(token.tokens) : showOperators(token.text);
    case 'escape':
      return token.text;
    case 'space':
      return null;
    default:
      return showOperators(token.raw);
  }
}

function format(text: string): ComponentChild {
  try {
    if (text.length <= LONGEST) return all(lexer(hideOperators(text)));
  } catch {
    // The lexer recurses, and a reply can nest deeper than the stack.
  }
  return <p>{text}</p>;
}

export function Markdown({ text }: { text: string }) {
  return <div class="markdown">{useMemo(() => format(text), [text])}</div>;
}
