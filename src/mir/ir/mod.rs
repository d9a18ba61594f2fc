//! What the machine code needs of the IR that its file embeds: how addresses are computed, and metadata.
//!
//! The text is read by [`crate::ir`]. An instruction or a node is looked into only when something refers to it.

mod capture;
mod definitions;
mod embedded;
mod keywords;
mod metadata;
mod values;

pub use self::embedded::EmbeddedIr;
pub use self::metadata::AliasMetadata;
pub use self::values::{ValueName, ValueReader};
