// Checks on what a server sent, as a client sees it.

import assert from 'node:assert/strict';
import Ajv from 'ajv/dist/2020.js';
import { reference } from './reference.js';

const schemas = reference('openai-schemas.json');
const ajv = schemas && new Ajv({ strict: false, validateFormats: false }).addSchema(JSON.parse(schemas), 'openai');

/** Holds `value` to one of OpenAI's schemas, where the reference folder gives them. */
export function assertSchema(name, value) {
  if (ajv) assert.ok(ajv.validate(`openai#/$defs/${name}`, value), `${ajv.errorsText()} in ${JSON.stringify(value)}`);
}

/** The data of each event in a whole stream: parsed, but for `[DONE]`. */
export const eventsOf = (text) =>
  [...text.matchAll(/^data: (.*)$/gm)].map(([, data]) => (data === '[DONE]' ? data : JSON.parse(data)));

export const streamedText = (chunks) => chunks.map((chunk) => chunk.choices?.[0]?.delta.content ?? '').join('');
