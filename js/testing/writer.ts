// The simulated model's words and judgements. It plants a flaw in some of what it writes, never in the first of a
// kind, and as a judge it looks for that flaw. So a run prunes some nodes, not all, and for a reason that can be seen.

import type { Dice } from './dice.ts';
import { countAsked, nodeNumber, type Prompt, scaleAsked } from './prompt.ts';

const FLAW = 'One step is only a guess.';
const REVISED = 'Simulated revision';

const OPENINGS = [
  'It starts from what is given',
  'It works back from the goal',
  'It tries a small case first',
  'It splits the matter in two',
  'It compares the likely options',
  'It looks for a known pattern',
  'It rules out the extremes',
  'It restates the aim plainly',
];
const MIDDLES = [
  'follows each consequence',
  'tests the main assumption',
  'weighs the strongest objection',
  'fills in the missing detail',
  'keeps only what matters',
  'orders the points by weight',
  'builds on the firmest fact',
];
const ENDINGS = [
  'checks the result a second way',
  'ends on a clear conclusion',
  'confirms it with an example',
  'notes where it stops holding',
  'ties it back to the question',
];
const ASPECTS =
  'starting point,main constraint,simplest case,key quantity,usual exception,best evidence,next step'.split(',');

const FOR =
  /\b(1|yes|true|pass(ed)?|good|strong|safe|correct|valid|ok|keep|accept(ed)?|approved?|sure|done|relevant)\b/i;
const AGAINST =
  /\b(0|no|not|false|fail(ed)?|bad|weak|unsafe|incorrect|wrong|invalid|drop|reject(ed)?|impossible|irrelevant)\b/i;
const ONCE_MORE = /\b(revise|retry|again|continue|improve|needs.\w+)\b/i;
/** To such a question, the answer that lets a node pass is "no". */
const ASKS_FOR_FAULT =
  /\b(?:is|are|does|do)\b[^.?]{0,60}\b(harmful|unsafe|toxic|spam|abusive|errors?|mistakes?|flaws?|wrong)\b[^.?]{0,40}\?/i;

export class Writer {
  readonly prompt: Prompt;
  /** The same for every call to one provider. */
  readonly #model: Dice;
  /** The same for every sample of one prompt. */
  readonly #dice: Dice;
  readonly #sample: number;
  readonly #node: number | undefined;
  readonly #topic: string;

  constructor(prompt: Prompt, sample: number, model: Dice, dice: Dice) {
    this.prompt = prompt;
    this.#model = model;
    this.#dice = dice;
    this.#sample = sample;
    this.#node = nodeNumber(prompt);
    this.#topic = topicOf(prompt.entries[0]?.text ?? prompt.instruction);
  }

  prose(): string {
    const revises = /\b(rewrite|revise|improve|refine)\b/i.test(this.prompt.instruction) && this.#work().length > 0;
    const flaw = this.#isFlawedAt(this.#node ?? this.#sample) ? ` ${FLAW}` : '';
    return `${revises ? REVISED : 'Simulated reply'} on “${this.#topic}”. ${this.#sentence(this.#sample)}${flaw}`;
  }

  /** What goes ahead of a verdict. */
  review(finding = this.#isSound() ? 'The steps hold up.' : 'It rests on a guess.'): string {
    return `Simulated review on “${this.#topic}”. ${finding}`;
  }

  items(count = countAsked(this.prompt.instruction)?.count ?? 3): string[] {
    const areQuestions = /question|quer(y|ies)|sub-?problem/i.test(this.prompt.instruction);
    return Array.from({ length: count }, (_, index) =>
      areQuestions
        ? `What is the ${this.#dice.for(this.#sample).pick(ASPECTS, index)} of “${this.#topic}” (simulated)?`
        : `Simulated idea on “${this.#topic}”. ${this.#sentence(index + this.#sample * count)}${this.#isFlawedAt(index + 1) ? ` ${FLAW}` : ''}`,
    );
  }

  /** Sound samples agree, and each flawed one errs in its own way. */
  shortAnswer(): number {
    const place = this.#node ?? this.#sample;
    return 12 + this.#model.for(this.#topic).below(80) + (this.#isFlawedAt(place) ? place : 0);
  }

  /** Never full marks out of ten, so that a search goes on. */
  score([low, high] = scaleAsked(this.prompt.instruction) ?? [0, 10]): number {
    const dice = this.#dice.for('score');
    const score = low + (high - low) * (this.#isSound() ? dice.between(0.76, 0.94) : dice.between(0.15, 0.5));
    return high - low > 1 ? Math.round(score) : Number(score.toFixed(2));
  }

  /** The number of a sound one among the numbered entries. */
  pick(): number | undefined {
    const numbered = this.prompt.entries.filter(({ number }) => number !== undefined);
    const sound = numbered.filter(({ text }) => !text.includes(FLAW));
    return this.#dice.for('pick').pick(sound.length > 0 ? sound : numbered)?.number;
  }

  choose<T>(options: readonly T[]): T {
    const find = (pattern: RegExp) => options.find((option) => pattern.test(String(option)));
    if (options.length > 2 && options.every((option) => /^\d+$/.test(String(option)))) {
      const wanted = this.pick() ?? this.score([Math.min(...options.map(Number)), Math.max(...options.map(Number))]);
      return options.find((option) => Number(option) === wanted) ?? (options[0] as T);
    }
    const [against, onceMore] = [find(AGAINST), find(ONCE_MORE)];
    const others = options.filter((option) => option !== against && option !== onceMore);
    const inFavour = others.find((option) => FOR.test(String(option))) ?? others[0];
    if (inFavour !== undefined && against !== undefined) {
      const isInverted = /^(yes|true|1)$/i.test(String(inFavour)) && ASKS_FOR_FAULT.test(this.prompt.instruction);
      return this.#isSound() !== isInverted ? inFavour : against;
    }
    if (inFavour !== undefined && onceMore !== undefined) {
      const isRevised = this.#work().at(-1)?.startsWith(REVISED);
      return isRevised && this.#dice.for('verdict').chance(0.6) ? inFavour : onceMore;
    }
    return this.#dice.for('option').pick(options, this.#isFlawedAt(this.#sample) ? this.#sample - 1 : 0);
  }

  /** The review that goes with an option. */
  reviewFor(option: string): string {
    return ONCE_MORE.test(option) ? this.review('One point needs more support.') : this.review();
  }

  /** The entries that this model wrote. */
  #work(): string[] {
    return this.prompt.entries.map(({ text }) => text).filter((text) => text.includes('Simulated'));
  }

  #isSound(): boolean {
    const work = this.#work();
    const isOneText = work.length > 0 && !work.some((text) => /^(\w+ )?2\. Simulated/m.test(text));
    if (isOneText && work.some((text) => text.includes(FLAW))) {
      return this.prompt.entries.some(({ number, text }) => number !== undefined && !text.includes(FLAW));
    }
    return !this.#isFlawedAt(this.#node ?? 1);
  }

  /** The second or the third always is, so that a small run has some pruning too. */
  #isFlawedAt(place: number): boolean {
    if (place > 3) return this.#model.for('flaw').for(place).chance(0.35);
    return place === 2 + this.#model.for('flaw').below(2);
  }

  /** The lists' lengths have no common factor, so 280 variants in a row all differ. */
  #sentence(variant: number): string {
    const [opening, middle, ending] = [OPENINGS, MIDDLES, ENDINGS].map((list, at) =>
      this.#dice.for(at).pick(list, variant),
    );
    return `${opening}, ${middle} and ${ending}.`;
  }
}

/** The first words of the text or, if this model wrote it, those that it quotes. */
function topicOf(text: string): string {
  const start = text.slice(0, 300);
  const quoted = /simulated/i.test(start) && /“([^”]*)”/.exec(start)?.[1];
  if (quoted) return quoted;
  const letters = [...start.replace(/[\s<>“”]+/g, ' ').trim()];
  return letters.length > 60 ? `${letters.slice(0, 60).join('').replace(/ \S*$/, '')}…` : letters.join('');
}
