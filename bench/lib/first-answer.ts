// Prints the wall and CPU time from importing one contestant to its first answer.

import assert from 'node:assert/strict';
import { loadContestant } from '../peers/index.ts';
import { BRANCHES, instantFetch, QUESTION } from '../workload.ts';

// Node loads its fetch classes on first use, which is the provider's cost and no contestant's.
await new Response('').text();
const fetch = instantFetch(2000);

const [start, before] = [performance.now(), process.cpuUsage()];
const answer = await (await loadContestant(process.argv[2] ?? ''))(fetch)(QUESTION, BRANCHES);
const [wall, { user, system }] = [performance.now() - start, process.cpuUsage(before)];
assert.equal(answer, 'DONE');
console.log(JSON.stringify({ wall, cpu: (user + system) / 1000 }));
