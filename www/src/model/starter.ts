export const STARTER = `name: My stilt
description: Drafts an answer, then improves it.
exit: improve

steps:
  - id: draft
    name: Draft
    fields:
      - { name: Question, type: text, from: input.context }
    systemPrompt: Answer the question.

  - id: improve
    name: Improve
    fields:
      - { name: Question, type: text, from: input.context }
      - { name: Draft, type: ingest, from: { stepId: draft } }
    systemPrompt: Correct any mistake in the draft, and make it clearer.
`;
