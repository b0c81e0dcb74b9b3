name: Evolve
description: Writes several drafts, crosses them in random pairs, and merges what comes out.
exit: merge
knobs:
  drafts: { name: Drafts, type: nodes, input: numerical, min: 2, max: 32, default: 6 }
steps:
  - id: draft
    nodes: drafts
    fields:
      - &task { name: Task, type: text, from: input.context }
    systemPrompt: Do the task.
  - id: cross
    nodes: drafts
    fields:
      - *task
      - { name: Draft, type: multi_ingest, from: [{ stepId: draft, nodeRef: { sample: 2 } }] }
    systemPrompt: Write a better answer from the strong parts of both drafts.
  - id: merge
    fields:
      - *task
      - { name: Candidate, type: multi_ingest, from: [{ stepId: cross }] }
    systemPrompt: Write the final answer from the best of the candidates.
