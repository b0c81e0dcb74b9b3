// A run's progress on standard error: a line for each step that has ended and, on a terminal, live ones below them.

import type { NodeStatus, RunEvent, StepPlace, StepStatus, StiltInfo, TraceNode } from 'stilt';
import { duration, integer } from '../format.ts';
import { escapeLine, stderr } from '../terminal.ts';

const FRAME_MS = 80;
const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const MOST_DOTS = 24;
const EXCERPT_LENGTH = 160;

const { style } = stderr;

type State = NodeStatus | 'running' | 'retrying';

/** Each differs in shape, and not only in colour. */
const DOTS: Record<State, string> = {
  running: style.cyan('○'),
  retrying: style.yellow('↻'),
  done: style.green('●'),
  pruned: style.yellow('×'),
  failed: style.red('!'),
  cancelled: style.dim('-'),
  skipped: style.dim('·'),
};

const MARKS: Record<StepStatus, string> = { ...DOTS, done: style.green('✓'), failed: style.red('✗') };

interface Step {
  place: StepPlace;
  startedAt: number;
  nodes: Map<number, State>;
  reused: number;
  /** A node of it has started. */
  hasRun?: boolean;
  /** It was shown as the one that is writing the answer. */
  isAnnounced?: boolean;
}

function excerpt(text: string): string {
  const characters = [
    ...text
      .slice(0, 4 * EXCERPT_LENGTH)
      .replace(/\s+/g, ' ')
      .trim(),
  ];
  return escapeLine(characters.slice(0, EXCERPT_LENGTH).join('')) + (characters.length > EXCERPT_LENGTH ? '…' : '');
}

const keyOf = ({ path, stepId, loop }: StepPlace): string => `${path}${stepId}:${loop}`;

export class Progress {
  readonly #info: StiltInfo;
  readonly #isVerbose: boolean;
  readonly #active = new Map<string, Step>();
  readonly #timer = stderr.isLive ? setInterval(() => this.#draw(), FRAME_MS) : undefined;
  /** Lines that are not written yet. */
  #waiting: string[] = [];
  #liveLines = 0;
  #isPaused = false;
  #hasLoops = false;
  #labelWidth = 0;

  constructor(info: StiltInfo, isVerbose: boolean) {
    this.#info = info;
    this.#isVerbose = isVerbose;
  }

  show(event: RunEvent): void {
    switch (event.type) {
      case 'run_start': {
        const { loops, depth } = event.estimate;
        this.#hasLoops = loops > 1;
        const labels = this.#info.steps.map(({ id }) => this.#label({ stepId: id, loop: loops - 1, depth, path: '' }));
        this.#labelWidth = Math.max(...labels.map(({ length }) => length));
        break;
      }
      case 'step_start':
        this.#step(event);
        break;
      case 'node_start':
      case 'call_start':
        this.#step(event).hasRun = true;
        this.#step(event).nodes.set(event.node, 'running');
        break;
      case 'call_end':
        if (event.retryInMs === undefined) break;
        this.#step(event).nodes.set(event.node, 'retrying');
        this.#note(event, 'retrying', `retrying in ${duration(event.retryInMs)}: ${excerpt(event.error ?? '')}`);
        break;
      case 'node_end':
        this.#endNode(event);
        break;
      case 'step_end': {
        const step = this.#step(event);
        this.#active.delete(keyOf(event));
        const isNews = step.hasRun || this.#isVerbose || (event.status === 'skipped' && event.depth === 0);
        if (isNews && !step.isAnnounced) this.#print(this.#row(step, MARKS[event.status], event.status));
      }
    }
  }

  /** The answer may go to the same screen, so nothing more is written until `end`. */
  pause(): void {
    for (const step of this.#active.values()) {
      step.isAnnounced = true;
      this.#waiting.push(`${style.cyan('→')} ${this.#label(step.place)}`);
    }
    this.end();
    this.#isPaused = true;
  }

  end(): void {
    clearInterval(this.#timer);
    this.#flush([]);
  }

  #endNode(node: TraceNode): void {
    const step = this.#step(node);
    step.nodes.set(node.node, node.status);
    step.hasRun ||= node.status !== 'skipped' && node.status !== 'cancelled';
    if (node.reused) step.reused += 1;
    // A call that failed and was pruned for it would otherwise pass unseen.
    if (this.#isVerbose || (node.status === 'pruned' && node.reason?.kind === 'error'))
      this.#note(node, node.status, excerpt(node.reason?.message ?? node.output ?? ''));
  }

  #step(place: StepPlace): Step {
    const step = this.#active.get(keyOf(place)) ?? { place, startedAt: performance.now(), nodes: new Map(), reused: 0 };
    this.#active.set(keyOf(place), step);
    return step;
  }

  #label({ stepId, loop, depth }: StepPlace): string {
    const isInLoop = this.#hasLoops && this.#info.steps.find(({ id }) => id === stepId)?.phase === 'loop';
    return `${'  '.repeat(depth)}${escapeLine(stepId)}${isInLoop ? `, loop ${loop}` : ''}`;
  }

  #row({ place, nodes, reused, startedAt }: Step, mark: string, status?: StepStatus): string {
    const counts = new Map<string, number>();
    for (const state of nodes.values()) counts.set(state, (counts.get(state) ?? 0) + 1);
    const tally = Object.keys(DOTS).flatMap((state) =>
      counts.has(state) ? `${integer(counts.get(state) ?? 0)} ${state}` : [],
    );
    if (reused > 0) tally.push(`${integer(reused)} reused`);
    const dots =
      nodes.size > MOST_DOTS || status === 'skipped'
        ? []
        : [...nodes].sort(([a], [b]) => a - b).map(([, state]) => DOTS[state]);
    const words = status === 'skipped' ? status : tally.join(', ').replace(/^1 done(, 1 |$)/, '');
    const time = status === 'skipped' ? '' : style.dim(duration(performance.now() - startedAt));
    const cells = [this.#label(place).padEnd(this.#labelWidth), dots.join(''), words, time];
    return `${mark} ${cells.filter(Boolean).join('  ')}`;
  }

  #note(place: StepPlace & { node: number }, state: State, text: string): void {
    this.#print(`  ${DOTS[state]} ${style.dim(`${this.#label(place).trim()}, node ${place.node}:`)} ${text}`);
  }

  #print(line: string): void {
    this.#waiting.push(line);
    if (!stderr.isLive && !this.#isPaused) this.#flush([]);
  }

  #draw(): void {
    const spinner = style.cyan(SPINNER.charAt(Math.floor(performance.now() / FRAME_MS) % SPINNER.length));
    // What scrolls off the top of the screen cannot be erased.
    const shown = [...this.#active.values()].slice(-Math.max(1, stderr.height - 2));
    this.#flush(shown.map((step) => this.#row(step, spinner)));
  }

  #flush(live: string[]): void {
    const text = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');
    const erase = this.#liveLines > 0 ? `\r\x1b[${this.#liveLines}A\x1b[J` : '';
    // With wrapping off, each live line takes one row however narrow the terminal is.
    stderr.write(erase + text(this.#waiting) + (live.length > 0 ? `\x1b[?7l${text(live)}\x1b[?7h` : ''));
    this.#waiting = [];
    this.#liveLines = live.length;
  }
}
