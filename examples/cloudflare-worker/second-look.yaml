name: Second look
description: Answers, then checks the answer once and mends it.
exit: mend
steps:
  - id: draft
    fields:
      - &question { name: Question, type: text, from: input.context }
    systemPrompt: Answer the question.
  - id: mend
    fields:
      - *question
      - { name: Draft, type: ingest, from: { stepId: draft } }
    systemPrompt: Look for mistakes and gaps in the draft. Reply with the mended answer alone.
