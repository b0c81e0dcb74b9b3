export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f6f6f3; --card: #fff; --ink: #1c1e24; --soft: #626772; --line: #e4e4df; --accent: #3b4fd8;
  --good: #12693f; --good-wash: #e2f4e9; --bad: #a8262b; --bad-wash: #fbe9e8; --odd: #7c5200; --odd-wash: #fcf0d4;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #121317; --card: #1b1d23; --ink: #e9eaee; --soft: #9ba1ae; --line: #2e313a; --accent: #95a3ff;
    --good: #7fdba6; --good-wash: #16301f; --bad: #ff9d99; --bad-wash: #3a1d1e; --odd: #f1c566; --odd-wash: #362b12;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1140px; margin: auto; padding: 40px 20px 64px; }
h1 { margin: 0; font-size: 30px; line-height: 1.25; letter-spacing: -0.02em; overflow-wrap: anywhere; }
h1 span { color: var(--soft); font-weight: 400; }
h2 { margin: 0; font-size: 18px; }
header p { margin: 6px 0; color: var(--soft); }
header .kicker { color: var(--accent); font: 600 13px ui-monospace, monospace; }
section { margin-top: 24px; padding: 24px 28px; background: var(--card); border: 1px solid var(--line); border-radius: 12px; }
.key { margin: 2px 0 14px; max-width: 90ch; color: var(--soft); font-size: 13px; }
.scroll { /* An edge has a shadow while there is more beyond it. */
  overflow-x: auto;
  background: linear-gradient(to left, var(--card) 24px, transparent) right / 48px 100% no-repeat local,
    linear-gradient(to left, #8888, transparent) right / 16px 100% no-repeat;
}
.remarks { margin: 16px 0 0; padding-left: 18px; color: var(--soft); font-size: 13px; overflow-wrap: anywhere; }
.remarks:empty { display: none; }

svg { display: block; min-width: 640px; margin-bottom: 12px; font-size: 13px; }
.grid { stroke: var(--line); }
.tick { fill: var(--soft); text-anchor: middle; }
.tick.y { text-anchor: end; }
.frontier { fill: none; stroke: var(--accent); stroke-width: 2; stroke-dasharray: 2 6; stroke-linecap: round; opacity: 0.6; }
.point { color: var(--accent); }
.point.direct { color: var(--ink); }
.point path { stroke: currentColor; stroke-width: 1.5; opacity: 0.5; }
.point circle { fill: currentColor; stroke: var(--card); stroke-width: 2; }
.point.other circle { fill: var(--card); stroke: currentColor; r: 5px; }
.point text { fill: var(--ink); font-weight: 600; stroke: var(--card); stroke-width: 4; paint-order: stroke; }

table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 8px 10px; border-top: 1px solid var(--line); text-align: left; white-space: nowrap; }
thead th { border: 0; color: var(--soft); font-size: 12px; font-weight: 500; }
tbody th { font-weight: 600; }
.figures tr > :not(:first-child) { text-align: right; }
.figures td:nth-child(2) { font-weight: 600; }
.badge, .expected, .question { display: inline-block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap; vertical-align: middle; }
.badge { padding: 1px 9px; border-radius: 99px; background: var(--page); color: var(--soft); font-size: 13px; font-weight: 500; }
.right, .better { background: var(--good-wash); color: var(--good); }
.wrong, .worse { background: var(--bad-wash); color: var(--bad); }
.unread, .failed { background: var(--odd-wash); color: var(--odd); }

.controls { display: flex; flex-wrap: wrap; gap: 8px; align-items: center; margin: 14px 0 10px; font-size: 14px; }
.controls > :not(output) { padding: 6px 12px; border: 1px solid var(--line); border-radius: 8px; background: var(--card); color: inherit; font: inherit; }
.controls input { flex: 0 1 280px; }
.controls output { margin-left: auto; color: var(--soft); }
button { cursor: pointer; }
button:disabled { cursor: default; opacity: 0.45; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
.case { cursor: pointer; font-size: 14px; }
.case:hover, .details { background: var(--page); }
.case td:first-child { color: var(--soft); }
.case td:nth-child(2) { width: 100%; min-width: 220px; max-width: 0; }
.case .badge, .expected { max-width: 130px; }
.question { width: 100%; padding: 0; border: 0; background: none; color: inherit; font: inherit; text-align: left; }
.details td { max-width: 0; white-space: normal; }
.cards { display: grid; grid-template-columns: repeat(auto-fit, minmax(230px, 1fr)); gap: 10px; margin: 4px 0 10px; }
article { display: flex; flex-direction: column; min-width: 0; padding: 12px 14px; background: var(--card); border: 1px solid var(--line); border-radius: 8px; }
h3 { display: flex; justify-content: space-between; gap: 8px; margin: 0; font-size: 13px; }
pre { flex: 1; max-height: 320px; margin: 8px 0; overflow: auto; font: inherit; font-size: 14px; white-space: pre-wrap; overflow-wrap: anywhere; }
article .key { margin: 0; overflow-wrap: anywhere; }
`;
