import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import * as editor from 'stilt/editor';
import { library } from 'stilt/library';
import { testsDir } from '../support/programs.js';

const { applyEdits, complete, definition, hover, nameAt, outline, references, rename, stamp, toYaml, validate } =
  editor;
const SOURCE = '\ufeffname: 👩‍🚀\r\nexit: a\r\nsteps:\r\n  - { id: a, systemPrompt: Go. }\r\n';

test('the example in the manual runs', async () => {
  const manual = readFileSync(join(testsDir, '../docs/editor.md'), 'utf8');
  const example = manual
    .split('```js\n')
    .find((block) => block.includes("from 'stilt/editor'"))
    .split('```')[0];
  const checked = example
    .replace("'stilt/editor'", JSON.stringify(import.meta.resolve('stilt/editor')))
    .replace(/^(.+); \/\/ → (.+)$/gm, 'assert.deepEqual($1, $2);');
  assert.ok(checked.split('assert.deepEqual').length > 4);
  await import(`data:text/javascript,${encodeURIComponent(`import assert from 'node:assert/strict';${checked}`)}`);
});

test('offsets are those of JavaScript strings, after emoji and lone surrogates too', () => {
  for (const source of [SOURCE, SOURCE.replace('👩', '\ud83d')]) {
    const at = source.indexOf('exit: a') + 6;
    assert.deepEqual(nameAt(source, at), { kind: 'step', name: 'a', from: at, to: at + 1 });
    assert.equal(definition(source, at).from, source.indexOf('id: a') + 4);
    assert.equal(applyEdits(source, rename(source, at, 'b')), source.replaceAll(': a', ': b'));
  }
  for (const offset of [-1, Number.NaN, 2 ** 40]) assert.equal(hover(SOURCE, offset), undefined);
});

test('a refusal is a StiltError that says why', () => {
  assert.throws(() => rename(SOURCE, 1, 'b'), { code: 'invalid_request', message: /only a step, a knob or a field/ });
  assert.throws(() => stamp(SOURCE, { id: 7 }), { code: 'invalid_request', message: /strings/ });
  assert.throws(() => stamp('[1]', { id: 'x' }), { code: 'invalid_config' });
  assert.throws(() => toYaml('{"a": '), { code: 'invalid_config' });
});

test('the deepest nesting that can be allowed fits the stack', () => {
  const nested = `${'{ not: '.repeat(196)}{ matches: '${'(?:'.repeat(30)}a${')'.repeat(30)}' }${' }'.repeat(196)}`;
  assert.deepEqual(
    validate(SOURCE.replace('Go.', `Go., continueIf: ${nested}`), { limits: { configDepth: 1000 } }),
    [],
  );
});

test('every prefix of every library file gives ranges inside the text', () => {
  assert.ok(Object.keys(library).length > 0);
  for (const source of Object.values(library)) {
    for (let end = 0; end <= source.length; end++) {
      const text = source.slice(0, end);
      const name = nameAt(text, end);
      const ranges = [
        validate(text).map((found) => [found, found.fix?.edits]),
        outline(text).map((item) => [item, item.nameRange, item.children]),
        complete(text, end),
        hover(text, end),
        name && [name, definition(text, end), references(text, end)],
      ];
      for (const { from, to } of ranges.flat(3).filter(Boolean)) assert.ok(from <= to && to <= end, text);
    }
  }
});
