import { test } from 'node:test';
import { execute } from '../support/programs.js';
import { assertReport, startScenario } from '../support/scenario.js';

test('npm installs the tarball outside the checkout, with nothing from a registry', async () => {
  using project = await startScenario({ installed: false });
  const options = { cwd: project.dir };
  await execute('npm', ['install', '--offline', process.env.STILT_TARBALL], options);
  assertReport(JSON.parse(await execute(process.execPath, ['print.js'], options)));
  await execute('node_modules/.bin/stilt', ['--help'], options);
});
