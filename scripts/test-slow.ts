import { nodeTest } from './lib/node-test.ts';
import { installPackages } from './lib/system.mjs';

installPackages('pkg-tests/slow');
await nodeTest('pkg-tests/slow/*.slow.js');
