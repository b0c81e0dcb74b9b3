import { nodeTest } from './lib/node-test.ts';

await nodeTest('pkg-tests/**/*.test.js');
