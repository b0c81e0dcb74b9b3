import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import Ajv from 'ajv';
import { validate } from 'stilt';
import { library } from 'stilt/library';
import schema from 'stilt/schema.json' with { type: 'json' };
import { parse } from 'yaml';
import { testsDir } from '../support/programs.js';
import { reference } from '../support/reference.js';

const accepts = new Ajv({ strictTypes: false, keywords: ['markdownDescription'] }).compile(schema);

test('the schema accepts valid stilts', () => {
  const everything = readFileSync(join(testsDir, '../tests/authoring/fixtures/everything.yaml'), 'utf8');
  const cases = ['gated-tot', 'mini-two-step'].flatMap((name) => reference(`cases/${name}.yaml`) ?? []);
  for (const source of [everything, ...Object.values(library), ...cases]) {
    assert.ok(accepts(parse(source, { merge: true })), JSON.stringify(accepts.errors));
  }
});

test('the schema and the checker reject the same shapes', () => {
  const stilt = (step, top) => ({ exit: 'a', steps: [{ id: 'a', systemPrompt: 'Go.', ...step }], ...top });
  assert.ok(accepts(stilt()));
  for (const bad of [
    stilt({}, { exit: undefined }),
    stilt({}, { extra: 1 }),
    stilt({}, { knobs: { n: { input: 'numerical', min: 'low', max: 2 } } }),
    stilt({ id: undefined }),
    stilt({ type: 'llm' }),
    stilt({ type: 'template', template: 'x' }),
    stilt({ nodes: 0 }),
    stilt({ phase: 'after', stopIf: 'x' }),
    stilt({ split: { by: 'lines' } }),
    stilt({ continueIf: { not: { atLest: 1 } } }),
    stilt({ fields: [{ name: 'F', type: 'text', from: 'context' }] }),
    stilt({ fields: [{ name: 'F', type: 'ingest', from: 'a' }] }),
  ]) {
    assert.ok(!accepts(bad), JSON.stringify(bad));
    assert.equal(validate(bad)[0]?.severity, 'error');
  }
});
