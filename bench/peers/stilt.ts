import { compile } from 'stilt';
import { BASE_URL, type Contestant } from '../workload.ts';

export const SOURCE = `name: Gated tree of thought
exit: answer
knobs:
  branches: { name: Branches, type: nodes, input: numerical, min: 1, max: 1000, default: 7 }
steps:
  - id: draft
    fields:
      - { name: Context, type: text, from: input.context }
      - { name: Branch Count, type: knobInfo, from: branches }
    systemPrompt: Sketch {Branch Count} separate lines of reasoning about the context above. Give each one a number.
  - id: evaluate
    nodes: "{{knobs.branches}}"
    fields:
      - { name: Draft, type: ingest, from: { stepId: draft } }
      - { name: Branch Number, type: nodeInfo }
      - { name: Total Branches, type: knobInfo, from: branches }
    systemPrompt: Judge branch {Branch Number} of {Total Branches}. Say 1 if it holds up, and 0 if not.
    continueIf: "1"
  - id: synthesize
    fields:
      - { name: Draft, type: ingest, from: { stepId: draft } }
      - { name: Evaluations, type: multi_ingest, from: [{ stepId: evaluate }] }
    systemPrompt: Merge the branches of the draft that held up into a single, well-ordered reply.
  - id: answer
    fields:
      - { name: Draft, type: ingest, from: { stepId: synthesize } }
    systemPrompt: Repeat the merged reply with no change.
`;

export const PROVIDER = { baseURL: BASE_URL, apiKey: 'k' };

export default ((fetch) => {
  const stilt = compile(SOURCE);
  return async (input, branches) =>
    (await stilt.run({ ...PROVIDER, fetch, model: 'm', input, knobs: { branches } })).text;
}) satisfies Contestant;
