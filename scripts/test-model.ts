// Usage: npm run test:model -- [--quick] [--test-name-pattern=PATTERN]

import { nodeTest } from './lib/node-test.ts';
import { startModelServer } from './model/server.ts';

process.env.STILT_MODEL_URL = await startModelServer();
await nodeTest('pkg-tests/model/*.model.js');
