//! References and lints, as diagnostics with fixes; yields the checked stilt.

use crate::diagnostic::Diagnostic;
use crate::model::Stilt;

/// Every problem in `source`, in the order of the text.
pub fn validate(source: &str) -> Vec<Diagnostic> {
    unimplemented!("{source}")
}

/// The checked stilt or, if there is any error, every diagnostic.
pub fn compile(source: &str) -> Result<Stilt, Vec<Diagnostic>> {
    unimplemented!("{source}")
}
