// Generated stilts of any size.

const chainStep = (index: number) => `  - id: step${index}
    name: Step ${index}
    fields:
      - name: Task
        type: text
        from: input.context
      - name: Draft
        type: ingest
        from:
          stepId: step${index - 1}
          loopRef: current
`;

/** A chain of `steps` steps, each with a prompt of `sentences` sentences: about 0.3 KB a step with one. */
export function chain(steps: number, sentences = 1): string {
  const prompt = `    systemPrompt: |\n${'      Improve the draft for the task, and keep whatever in it is right.\n'.repeat(sentences)}`;
  const first = '  - id: step0\n    fields: [{ name: Task, type: text, from: input.context }]\n';
  const all = Array.from({ length: steps }, (_, index) => (index === 0 ? first : chainStep(index)) + prompt);
  return `name: Chain\nexit: step${steps - 1}\nsteps:\n${all.join('')}`;
}

/** Gives `source` with another last line each time, as an editor would, so that no cache helps. */
export function edited(source: string): () => string {
  let edit = 0;
  return () => `${source}# ${edit++}\n`;
}

/** One step that rewrites its own last output `loops` times. */
export const looping = (loops: number) => `name: Loop
exit: rewrite
loops: ${loops}
steps:
  - id: rewrite
    fields:
      - { name: Task, type: text, from: input.context }
      - { name: Draft, type: ingest, from: { stepId: rewrite, loopRef: previous } }
    systemPrompt: Improve the draft.
`;
