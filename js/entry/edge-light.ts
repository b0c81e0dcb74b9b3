// Vercel's edge runtime may not compile bytes either, and has its own spelling of a module import.

import { provideModule } from '../core.ts';
import compiled from './stilt.wasm?module';

provideModule(() => compiled);
