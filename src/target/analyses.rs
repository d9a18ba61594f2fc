//! What the analyses of a kernel ask of a machine.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Analyses {
    #[serde(default)]
    pub source: String,
    /// The cost below which a call is inlined, before any bonus.
    pub inline_threshold: u32,
    /// Multiplies the threshold, bonus included.
    pub inline_multiplier: u32,
    #[serde(default)]
    pub inline_bonus: Option<InlineBonus>,
    /// Whether shared, constant and private globals live only as long as a kernel.
    pub kernel_lifetime: bool,
    /// Where an address may be the sum of two registers, so that strength reduction leaves it alone.
    pub indexed_addressing: IndexedAddressing,
}

/// Raises the inlining threshold of a call whose two sides work on the same memory.
/// Models `SystemZTTIImpl::adjustInliningThreshold`.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InlineBonus {
    /// The bonus for a copied argument or a shared global, and the cap on the total.
    pub most: u32,
    /// Accesses count only when there are more than this many.
    pub uses: u32,
    /// A global counts only in a callee of fewer instructions than this.
    pub callee_instructions: u32,
    /// The bonus for each access to a local of the caller.
    pub per_access: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum IndexedAddressing {
    Nowhere,
    /// In a workgroup's memory.
    Shared,
    /// In all memory; a sum of two integers then counts as an address too.
    Everywhere,
}
