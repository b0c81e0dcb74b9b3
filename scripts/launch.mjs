// Usage: node scripts/launch.mjs TASK [ARGUMENT...]
// Runs scripts/TASK.ts from a bare checkout, on any Node that the package supports.

import { installPackages } from './lib/system.mjs';

const [task] = process.argv.splice(2, 1);
installPackages('.');
const { register } = await import('tsx/esm/api');
register();
await import(`./${task}.ts`);
