import { stderr, stdout } from '../terminal.ts';

/** The answer on standard output, as it comes: exact for a pipe, and escaped and ended by a line break on a terminal. */
export class Answer {
  hasBegun = false;
  #isLineOpen = false;
  /** A carriage return waits to see if a line feed follows. */
  #held = '';

  write(token: string): void {
    this.hasBegun = true;
    if (token === '') return;
    const text = this.#held + token;
    this.#held = stdout.isTTY && text.endsWith('\r') ? '\r' : '';
    stdout.write(stdout.content(this.#held ? text.slice(0, -1) : text));
    this.#isLineOpen = !text.endsWith('\n');
  }

  /** With `isFollowed`, standard error has more to say, perhaps on the same screen or in the same file. */
  async end(isFollowed: boolean): Promise<void> {
    if (this.#isLineOpen && stdout.isTTY) stdout.line(stdout.content(this.#held));
    await stdout.flush();
    if (this.hasBegun && isFollowed && !stdout.closed.aborted) stderr.line();
  }
}
