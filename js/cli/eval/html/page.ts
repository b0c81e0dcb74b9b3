// The report as one page that loads nothing. The summary is plain markup; the cases are data, shown a page at a time.

import { createHash } from 'node:crypto';
import { plural } from '../../format.ts';
import { COMPARISON_KEY, comparisonRows, remarks, SCORING_NAMES, type Summary, settingRows } from '../summary.ts';
import { html, Markup } from './markup.ts';
import { costAxis, plot } from './plot.ts';
import { STYLE } from './style.ts';
import { showCases } from './viewer.ts';

const SCRIPT = `(${showCases})();`;
const allowed = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
const POLICY = `default-src 'none'; script-src ${allowed(SCRIPT)}; style-src ${allowed(STYLE)}; base-uri 'none'; form-action 'none'`;

function table([heading = [], ...rows]: string[][], lastCell = (text: string): Markup | string => text): Markup {
  const row = ([name = '', ...cells]: string[]): Markup =>
    html`<tr><th scope="row">${name}</th>${cells.map((cell, index) => html`<td>${index === cells.length - 1 ? lastCell(cell) : cell}</td>`)}</tr>`;
  return html`<div class="scroll"><table class="figures"><thead><tr>${heading.map((name) => html`<th>${name}</th>`)}</tr></thead>
<tbody>${rows.map(row)}</tbody></table></div>`;
}

export function pageStart(summary: Summary): string {
  const { stilt, data, model, scoring, caseCount, settings, simulated } = summary;
  const badge = (verdict: string): Markup => html`<span class="badge ${verdict}">${verdict}</span>`;
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${stilt} on ${data}</title><style>${new Markup(STYLE)}</style></head>
<body><main>
<header><p class="kicker">stilt eval</p><h1>${stilt} <span>on ${data}</span></h1>
<p>${plural(caseCount, 'case')} · ${model} · scored by ${SCORING_NAMES[scoring]}
${simulated ? html` <span class="badge failed">simulated model</span>` : ''}</p></header>
<section><h2>Accuracy against ${costAxis(summary).name}</h2>
<p class="key">Bars are 95% intervals. The line joins the settings that no cheaper one matched.</p>
<div class="scroll">${plot(summary)}</div>${table(settingRows(summary))}
<ul class="remarks">${remarks(summary).map((remark) => html`<li>${remark}</li>`)}</ul></section>
<section><h2>Is the difference real?</h2><p class="key">${COMPARISON_KEY}</p>${table(comparisonRows(summary), badge)}</section>
<section><h2>Cases</h2><noscript><p>The cases need JavaScript. They are also in report.json.</p></noscript>
<div class="controls"><input id="search" type="search" placeholder="Search questions and answers" aria-label="Search">
<select id="filter" aria-label="Filter"><option value="all">All cases</option><option value="split">Settings disagree</option>
<option value="none">No setting is right</option><option value="failed">A run failed</option>
${settings.map(({ label }, index) => html`<option value="${index}">Missed by ${label}</option>`)}</select>
<output id="range"></output><button id="previous" type="button">Previous</button><button id="next" type="button">Next</button></div>
<div class="scroll"><table class="cases"><thead><tr><th>line</th><th>question</th><th>expected</th>
${settings.map(({ label }) => html`<th class="setting">${label}</th>`)}</tr></thead><tbody id="cases"></tbody></table></div></section>
</main>
`.text;
}

export function caseElement(json: string): string {
  return `<script type="application/json">${json.replaceAll('<', '\\u003c')}</script>\n`;
}

export function pageEnd(): string {
  return `<script>${SCRIPT}</script></body></html>\n`;
}
