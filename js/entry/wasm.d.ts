// The build resolves these to the wasm that belongs to the bundle.

declare module '*.wasm' {
  const compiled: WebAssembly.Module;
  export default compiled;
}

declare module '*.wasm?module' {
  const compiled: WebAssembly.Module;
  export default compiled;
}

declare module '*.wasm?base64' {
  const base64: string;
  export default base64;
}
