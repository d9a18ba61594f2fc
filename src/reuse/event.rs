//! What happened to an analysis, and where.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::program::RegionKey;

/// A step on the way from input to cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Phase {
    /// The analyses of a kernel, before it is lowered.
    Kernel,
    /// The first pass of the scheduler before register allocation.
    PreRa,
    /// Its later stages, which take some regions again.
    Reentry,
    /// Register allocation, copy expansion and bundling.
    Allocation,
    /// The scheduler after register allocation.
    PostRa,
    /// The insertion of counter waits and nops.
    Waits,
}

/// Who asks for an analysis.
#[derive(Clone, Copy, Debug)]
pub struct Site<'a> {
    pub function: &'a str,
    pub region: Option<RegionKey>,
    pub phase: Phase,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Use {
    Computed,
    Reused,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub analysis: String,
    pub function: String,
    pub region: Option<RegionKey>,
    pub phase: Phase,
    pub kind: Use,
    /// Steps done or, on reuse, spared. Each analysis counts its own kind of step.
    pub work: u64,
}
