//! The kinds of memory.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::target::{Addressing, Lowering};

/// A kind of memory. Objects in different spaces never overlap, except `global` and `constant`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Space {
    /// Main memory.
    #[default]
    Global,
    /// A workgroup's memory: LDS on AMDGPU.
    Shared,
    /// Main memory that nothing writes.
    Constant,
    /// A thread's stack.
    Private,
}

impl Space {
    pub const ALL: [Self; 4] = [Self::Global, Self::Shared, Self::Constant, Self::Private];

    pub fn name(self) -> &'static str {
        match self {
            Self::Global => "global",
            Self::Shared => "shared",
            Self::Constant => "constant",
            Self::Private => "private",
        }
    }

    pub fn addressing(self, rules: &Lowering) -> Addressing {
        match self {
            Self::Global => rules.spaces.global,
            Self::Shared => rules.spaces.shared,
            Self::Constant => rules.spaces.constant,
            Self::Private => rules.spaces.private,
        }
    }
}
