// Outside material that some checks use where STILT_REFERENCE_DIR names it.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const folder = process.env.STILT_REFERENCE_DIR;

/** The text of a reference file, or nothing without the folder. */
export const reference = (path) => (folder ? readFileSync(join(folder, path), 'utf8') : undefined);
