//! The runs of instructions that are scheduled as one.

use std::ops::Range;

use crate::program::{BlockId, RegionKey};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub key: RegionKey,
    pub block: BlockId,
    /// Positions in the block's order. The boundary that ends the region, if any, is at `span.end`.
    pub span: Range<usize>,
}
