//! Usage: `stilt-bindgen INPUT.wasm OUT_DIR`. Writes `stilt.js`, `stilt.d.ts` and `stilt_bg.wasm`.

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [input, out_dir] = arguments.as_slice() else { bail!("usage: stilt-bindgen INPUT.wasm OUT_DIR") };
    Bindgen::new()
        .input_path(input)
        .out_name("stilt")
        .web(true)?
        .typescript(true)
        .omit_default_module_path(true)
        .remove_producers_section(true)
        .generate(out_dir)
}
