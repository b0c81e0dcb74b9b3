import { fileURLToPath } from 'node:url';
import { library } from 'stilt/library';
import { launchBrowser, serveFolder } from '../../pkg-tests/support/browser.js';
import { median, ms, printTable, quantile, SMOKE } from '../lib/report.ts';
import { chain } from '../lib/sources.ts';

type Page = Awaited<ReturnType<Awaited<ReturnType<typeof launchBrowser>>['newPage']>>;

const [WARM_UP, KEYSTROKES, NODES] = SMOKE ? [0, 2, 50] : [10, 60, 1000];
/** A fast typist's pace. */
const PAUSE_MS = SMOKE ? 0 : 70;

const WIDE = `name: Wide
exit: sample
steps:
  - id: sample
    nodes: ${NODES}
    fields: [{ name: Task, type: text, from: input.context }]
    systemPrompt: Do the task.
    continueIf: "1"
`;

const spread = (times: number[]) => [median(times), quantile(times, 0.95), Math.max(...times)].map(ms);

async function paste(page: Page, source: string): Promise<void> {
  const editor = page.getByRole('textbox', { name: 'Stilt source' });
  await editor.press('ControlOrMeta+a');
  await editor.evaluate((content, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData('text/plain', text);
    content.dispatchEvent(new ClipboardEvent('paste', { clipboardData }));
  }, source);
}

/** In the page: the time from the next key press until each of `selectors` has changed and been laid out. */
function timeNextKey(selectors: string[]): { time: Promise<number> } {
  const roots = [document, document.querySelector('.editor')?.shadowRoot ?? document];
  const textOf = (selector: string) => roots.map((root) => root.querySelector(selector)?.textContent).join();
  const before = selectors.map(textOf);
  let pressedAt = 0;
  const onKey = (event: Event): void => {
    pressedAt = event.timeStamp;
  };
  addEventListener('keydown', onKey, { once: true, capture: true });
  const time = new Promise<number>((resolve) => {
    const observer = new MutationObserver(() => {
      if (selectors.some((selector, index) => textOf(selector) === before[index])) return;
      observer.disconnect();
      document.querySelector('.prompt')?.getBoundingClientRect();
      resolve(performance.now() - pressedAt);
    });
    for (const root of roots) observer.observe(root, { subtree: true, childList: true, characterData: true });
  });
  return { time };
}

/** Types a letter at the cursor and deletes it, in turn. */
async function keystrokes(page: Page, selectors: string[]): Promise<number[]> {
  const times: number[] = [];
  for (let stroke = 0; stroke < WARM_UP + KEYSTROKES; stroke++) {
    await page.waitForTimeout(PAUSE_MS);
    const pending = await page.evaluateHandle(timeNextKey, selectors);
    await page.keyboard.press(stroke % 2 ? 'Backspace' : 'q');
    times.push(await pending.evaluate(({ time }) => time));
  }
  return times.slice(WARM_UP);
}

async function typing(page: Page, name: string, source: string): Promise<string[][]> {
  // Both stilts end in the last step's prompt.
  await paste(page, `${source.trimEnd()} Typed:`);
  await page.locator('.prompt', { hasText: 'Typed:' }).waitFor();
  const inPrompt = await keystrokes(page, ['.prompt']);
  await paste(page, `${source}    phase: loop`);
  const inKeyword = await keystrokes(page, ['.problems', '.cm-lintRange-error']);
  return [
    [`${name}: a key in a prompt, to the new preview`, ...spread(inPrompt)],
    [`${name}: a key that makes or mends an error, to its underline and message`, ...spread(inKeyword)],
  ];
}

/** In the page: a provider that takes no CPU from it, and the length of each frame of the next run. */
function watchRun(): { frames: Promise<number[]> } {
  let calls = 0;
  globalThis.fetch = async () => {
    const choices = [{ message: { content: calls++ % 3 ? '1' : '0' }, finish_reason: 'stop' }];
    await new Promise((resolve) => setTimeout(resolve, 40 + (calls % 40)));
    return Response.json({ choices });
  };
  const frames = new Promise<number[]>((resolve) => {
    const starts: number[] = [];
    const onFrame = (): void => {
      if (calls > 0) starts.push(performance.now());
      if (!document.querySelector('.run-status.done')) requestAnimationFrame(onFrame);
      else resolve(starts.slice(1).map((start, index) => start - (starts[index] ?? 0)));
    };
    onFrame();
  });
  return { frames };
}

/** In the page. */
async function inspectNodes(): Promise<number[]> {
  const times: number[] = [];
  for (const dot of [...document.querySelectorAll<HTMLElement>('button.dot')].slice(-30)) {
    await new Promise(requestAnimationFrame);
    const start = performance.now();
    await new Promise((resolve) => {
      new MutationObserver(resolve).observe(dot, { attributeFilter: ['aria-pressed'] });
      dot.click();
    });
    document.querySelector('.inspector')?.getBoundingClientRect();
    times.push(performance.now() - start);
  }
  return times;
}

async function timeline(page: Page): Promise<string[][]> {
  await paste(page, WIDE);
  await page.getByTitle('Choose a provider').click();
  await page.getByRole('radio', { name: 'Your own provider' }).check();
  await page.getByLabel('Base URL').fill(new URL(page.url()).origin);
  await page.getByRole('combobox', { name: 'Model' }).fill('instant');
  await page.getByRole('button', { name: 'Apply' }).click();
  const pending = await page.evaluateHandle(watchRun);
  await page.getByRole('button', { name: 'Run', exact: true }).click();
  return [
    [
      `${NODES} nodes: a frame of the live timeline (16.7 ms at 60 Hz)`,
      ...spread(await pending.evaluate(({ frames }) => frames)),
    ],
    [`${NODES} nodes: a click on one, to its details`, ...spread(await page.evaluate(inspectNodes))],
  ];
}

export async function report(): Promise<void> {
  const site = await serveFolder(fileURLToPath(new URL('studio', import.meta.resolve('stilt'))));
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await page.goto(site.url);
    printTable('Studio in Chromium', [
      ['', 'median', '95th percentile', 'longest'],
      ...(await typing(page, 'gated-tot', library['gated-tot'])),
      ...(await typing(page, '200 steps', chain(200))),
      ...(await timeline(page)),
    ]);
  } finally {
    await browser.close();
    site.close();
  }
}
