import assert from 'node:assert/strict';
import { chmodSync, lstatSync, statSync, symlinkSync } from 'node:fs';
import { test } from 'node:test';
import { compile, validate } from 'stilt';
import { oneCall, openShell, SHORTLIST } from './shell.js';

const withTypo = (before, after = '') =>
  `exit: a\nsteps:\n  - { id: a, systemPrompt: "${before}", nodez: 1${after} }\n`;

test('carets stand under the mistake after tabs, CJK and emoji, and a long line is windowed', async (t) => {
  const files = {
    'plain.yaml': withTypo('x'.repeat(12)),
    'wide.yaml': withTypo('\t你好👩‍👩‍👧e\u0301x'),
    'long.yaml': withTypo('x'.repeat(100_000), `, name: ${'y'.repeat(100_000)}`),
  };
  const shell = await openShell(t, { files });
  const snippet = async (name) => (await shell.run(['check', name])).stdout.split('\n').slice(3, 5);
  const [plain, wide, long] = await Promise.all(Object.keys(files).map(snippet));
  assert.equal(plain[1].indexOf('^^^^^'), plain[0].indexOf('nodez'));
  assert.equal(wide[1], plain[1]);
  assert.match(long[0], /^3 \| …x+", nodez: 1, name: y+…$/);
  assert.ok(long[0].length <= 100);
  assert.equal(long[1].indexOf('^^^^^'), long[0].indexOf('nodez'));
});

test('a file’s text and name cannot drive the terminal, and colour is as asked', async (t) => {
  const shell = await openShell(t, { files: { 'a\x1b[2J.yaml': `${oneCall('Hi')}"k\\e[2J\u202e": 1 # \x9b2J\n` } });
  const { stdout, code } = await shell.run(['check', '.']);
  assert.equal(code, 1);
  assert.match(stdout, /a\\x1b\[2J\.yaml/);
  for (const character of '\x1b\x9b\u202e') assert.ok(!stdout.includes(character));
  assert.ok((await shell.run(['check', '.'], { env: { FORCE_COLOR: '1' } })).stdout.includes('\x1b[1;31merror'));
  assert.ok(!(await shell.startInTerminal(['check', '.'], { env: { NO_COLOR: '1' } }).ended).stdout.includes('\x1b'));
});

test('a folder is searched for stilts, and other files are left alone', async (t) => {
  const broken = withTypo('Hi');
  const files = {
    'good.yml': oneCall('Hi'),
    'a/b/bad.yaml': broken,
    'package.json': '{"name":"x"}',
    'compose.yaml': 'services: {}',
    'node_modules/x.yaml': broken,
    '.hidden/x.yaml': broken,
    'empty/notes.txt': '',
  };
  const shell = await openShell(t, { files });
  symlinkSync('..', shell.path('a/loop'));
  const { stdout, code } = await shell.run(['check', '.', '--json']);
  assert.equal(code, 1);
  assert.deepEqual(
    JSON.parse(stdout),
    validate(broken).map((diagnostic) => ({ file: 'a/b/bad.yaml', ...diagnostic })),
  );

  const partly = await shell.run(['check', 'none.yaml', 'empty', 'good.yml']);
  assert.equal(partly.code, 2);
  assert.match(partly.stderr, /`none.yaml`.*no stilt in the folder empty/s);
  assert.equal(partly.stdout, 'Checked 1 stilt: no problems.\n');
});

test('--fix changes only the mistakes, and keeps a BOM, CRLF, the mode and a link', async (t) => {
  const clean = `\ufeff# 你好 😀\n${SHORTLIST}`.replaceAll('\n', '\r\n');
  const broken = clean
    .replace('continueIf', 'continueif')
    .replace('    nodes:', '    nodez:')
    .replace('knobs.plans', 'knobs.plan');
  const shell = await openShell(t, { files: { 'real.yaml': broken } });
  chmodSync(shell.path('real.yaml'), 0o664);
  symlinkSync('real.yaml', shell.path('link.yaml'));
  const { code, stderr } = await shell.run(['check', '--fix', 'link.yaml']);
  assert.equal(shell.read('real.yaml'), clean);
  assert.equal(code, 0);
  assert.equal(stderr.match(/^Fixed link.yaml:\d+/gm).length, 3);
  assert.equal(statSync(shell.path('real.yaml')).mode & 0o777, 0o664);
  assert.ok(lstatSync(shell.path('link.yaml')).isSymbolicLink());

  assert.equal((await shell.run(['check', '--strict', 'real.yaml'])).code, 1);
  await shell.run(['check', '--strict', '--fix', 'real.yaml']);
  assert.match(shell.read('real.yaml'), /extract:/);
});

test('preview gives the library’s prompts, with outputs from flags and files, and input from a pipe', async (t) => {
  const shell = await openShell(t, { files: { 'a.yaml': SHORTLIST, 'plans.txt': '\ufeffOne\r\nTwo\r\n' } });
  const outputs = ['-o', 'list=@plans.txt', '-o', 'check=1', '-o', 'check=0', '-o', 'check=1'];
  const { stdout } = await shell.run(['preview', 'a.yaml', '--json', ...outputs], { input: 'Why?\n' });
  const expected = compile(SHORTLIST).preview({ input: 'Why?', outputs: { list: 'One\nTwo', check: ['1', '0', '1'] } });
  assert.deepEqual(JSON.parse(stdout).calls, JSON.parse(JSON.stringify(expected)));

  const one = await shell.run(['preview', 'a.yaml', 'Why?', '--step', 'check', '--node', '2', '--knob', 'plans=8']);
  assert.deepEqual(one.stdout.match(/^──.*/gm), ['── check, node 2 ──']);
  assert.match(one.stdout, /Estimate: 5 calls.*plans=3/);
  assert.match(one.stderr, /using 3 in place of 8/);
});
