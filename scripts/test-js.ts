// Usage: npm run test:js -- [--quick] [--studio] [--test-name-pattern=PATTERN] [FILE...]

import { parseArgs } from 'node:util';
import { nodeTest } from './lib/node-test.ts';
import { BUILD_FLAGS } from './lib/package.ts';

const { values, positionals } = parseArgs({
  options: { ...BUILD_FLAGS, 'test-name-pattern': { type: 'string' } },
  allowPositionals: true,
});
const pattern = values['test-name-pattern'];
const files = positionals.length > 0 ? positionals : ['pkg-tests/**/*.test.js'];
await nodeTest([...(pattern ? [`--test-name-pattern=${pattern}`] : []), ...files], values);
