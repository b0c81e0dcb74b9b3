import { parseArgs } from 'node:util';
import { BUILD_FLAGS, buildPackage } from './lib/package.ts';

await buildPackage(parseArgs({ options: BUILD_FLAGS }).values);
