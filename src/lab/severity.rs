//! How much a finding matters.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

/// How much a finding matters. A later variant is graver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing, with nothing to mend.
    Note,
    /// The code is correct, but slower than it could be or not as it was asked for.
    Warning,
    /// The code may compute a wrong result, or the compiler may crash on it.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}
