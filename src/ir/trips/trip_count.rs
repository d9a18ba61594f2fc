//! What is known of how often a loop runs.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

/// How many times a loop's header runs for each entry to the loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(tag = "kind", content = "count", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum TripCount {
    /// A constant.
    Exact(u64),
    /// A constant bound.
    AtMost(u64),
    /// The mean that the branch weights of the loop's exit imply.
    Expected(u64),
}

impl TripCount {
    /// The number, of whichever kind.
    pub fn count(self) -> u64 {
        let (Self::Exact(count) | Self::AtMost(count) | Self::Expected(count)) = self;
        count
    }
}

impl fmt::Display for TripCount {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Exact(count) => write!(formatter, "{count}"),
            Self::AtMost(count) => write!(formatter, "at most {count}"),
            Self::Expected(count) => write!(formatter, "about {count}"),
        }
    }
}
