import { defineConfig } from 'vite';

export default defineConfig({
  base: './',
  build: {
    // The first versions with `light-dark()`, which holds both themes.
    cssTarget: ['chrome123', 'firefox120', 'safari17.5'],
    // The CSP takes no font from a data URL.
    assetsInlineLimit: 0,
    // The wasm travels inside a script.
    chunkSizeWarningLimit: 8000,
    license: { fileName: 'licenses.md' },
  },
});
