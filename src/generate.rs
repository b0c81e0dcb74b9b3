//! The text of the committed files that are generated from the Rust types.

use ts_rs::{Config, TS};

use crate::diagnostic::{Diagnostic, Fix, Severity, TextEdit};

/// `js/generated/types.ts`.
pub fn typescript() -> String {
    let config = Config::default();
    let types = [Severity::decl(&config), TextEdit::decl(&config), Fix::decl(&config), Diagnostic::decl(&config)];
    let exports: Vec<String> = types.iter().map(|declaration| format!("export {declaration}\n")).collect();
    format!("// Generated from the Rust types by `npm run generate`.\n\n{}", exports.join("\n"))
}
