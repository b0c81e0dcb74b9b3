// Workers may not compile bytes, so the wasm is imported as a module.

import { provideModule } from '../core.ts';
import compiled from './stilt.wasm';

provideModule(() => compiled);
