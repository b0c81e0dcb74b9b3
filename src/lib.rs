//! The stilt language and its engine. Nothing here does I/O; `docs/architecture.md` is the map.

pub mod check;
pub mod config;
pub mod diagnostic;
#[cfg(feature = "generate")]
pub mod generate;
pub mod model;
pub mod number;
