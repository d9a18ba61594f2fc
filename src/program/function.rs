//! A function: its blocks, and the tables that own its instructions and virtual registers.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::{PrimaryMap, entity_impl};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Directive, InstId, Instruction, MemoryFacts, Register, VirtualId};
use crate::target::{Class, PhysicalRegister, RegisterClass};

/// A block's position in the function's layout.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlockId(u32);
entity_impl!(BlockId, "block");

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The `N` of `bb.N`, which need not be the block's position.
    pub number: u32,
    /// Its number before allocation, where llc has renumbered it since.
    pub former_number: Option<u32>,
    /// What the compiler's assembly calls it, such as `.LBB0_3`, where that is known.
    pub label: Option<String>,
    /// A bundle stands here as its header; debug instructions are included.
    pub order: Vec<InstId>,
    pub successors: Vec<BlockId>,
    pub live_ins: Vec<PhysicalRegister>,
}

/// Names a region within its function, before allocation and after.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct RegionKey {
    /// The block's number before allocation.
    pub block: u32,
    /// How many `iglp_opt` directives lie above the region in its block. Allocation adds and
    /// removes boundaries but never a directive, so this tells apart all regions that carry state.
    pub strategies_above: u32,
}

/// What the input says of a function, apart from its code.
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// The IR's string attributes, such as `amdgpu-waves-per-eu`.
    pub named: BTreeMap<String, String>,
    pub is_kernel: bool,
    pub lds_bytes: u32,
    /// The waves per SIMD that the passes before this one still thought possible.
    pub occupancy: Option<u32>,
    pub memory_bound: bool,
    pub wave_limited: bool,
    pub cluster_dwords: Option<u32>,
    /// The module's `syncscope` names in order of first mention, which is how fences number them.
    pub sync_scopes: Vec<String>,
    /// Registers kept for the stack pointer, the scratch descriptor and the like.
    pub reserved: Vec<PhysicalRegister>,
}

impl Attributes {
    /// Whether `target-features` has this entry, sign included.
    pub fn has_feature(&self, entry: &str) -> bool {
        self.named.get("target-features").is_some_and(|features| features.split(',').any(|found| found == entry))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub attributes: Attributes,
    pub blocks: PrimaryMap<BlockId, Block>,
    /// Only grows: an instruction keeps its id through every phase, and leaves by leaving its block.
    pub instructions: PrimaryMap<InstId, Instruction>,
    /// Indexed by the register's number in the MIR, which the scheduler sorts by.
    pub virtuals: PrimaryMap<VirtualId, RegisterClass>,
    /// For some virtual registers, the register that an earlier pass would like them to share.
    pub preferred: BTreeMap<VirtualId, Register>,
    pub memory: Arc<MemoryFacts>,
    /// Whether registers have been allocated.
    pub allocated: bool,
}

impl Function {
    /// A block's instructions in order, each bundle as its header.
    pub fn code(&self, block: BlockId) -> impl DoubleEndedIterator<Item = (InstId, &Instruction)> {
        self.blocks[block].order.iter().map(|&id| (id, &self[id]))
    }

    /// A block's instructions in order, without debug instructions, and each bundle as its members.
    pub fn members(&self, block: BlockId) -> impl DoubleEndedIterator<Item = InstId> {
        self.blocks[block].order.iter().flat_map(|id| self.unbundled(id)).copied().filter(|&id| !self[id].is_debug())
    }

    /// Those of a block's members that emit code.
    pub fn emitted(&self, block: BlockId) -> impl Iterator<Item = InstId> {
        self.members(block).filter(|&id| self[id].emits_code())
    }

    /// Takes note of which of `earlier`'s blocks each block with an `iglp_opt` was: the first of those
    /// with the nearest number of matrix instructions. llc drops, moves and renumbers blocks as it allocates.
    pub fn follow(&mut self, earlier: &Self) {
        let mut free = earlier.blocks_with_strategies();
        for (block, matrix) in self.blocks_with_strategies() {
            if let Some(at) = (0..free.len()).min_by_key(|&at| free[at].1.abs_diff(matrix)) {
                self.blocks[block].former_number = Some(earlier.blocks[free.remove(at).0].number);
            }
        }
    }

    /// Each with its number of matrix instructions.
    fn blocks_with_strategies(&self) -> Vec<(BlockId, usize)> {
        let has_strategy = |&block: &BlockId| {
            self.code(block).any(|(_, found)| matches!(found.directive(), Some(Directive::Strategy { .. })))
        };
        let matrix = |block| self.members(block).filter(|&id| self[id].class() == Class::Matrix).count();
        self.blocks.keys().filter(has_strategy).map(|block| (block, matrix(block))).collect()
    }

    /// The instruction itself or, for a bundle, its members.
    pub fn unbundled<'a>(&'a self, id: &'a InstId) -> &'a [InstId] {
        match self[*id].members.as_slice() {
            [] => std::slice::from_ref(id),
            members => members,
        }
    }
}

impl Index<InstId> for Function {
    type Output = Instruction;

    fn index(&self, id: InstId) -> &Instruction {
        &self.instructions[id]
    }
}

impl IndexMut<InstId> for Function {
    fn index_mut(&mut self, id: InstId) -> &mut Instruction {
        &mut self.instructions[id]
    }
}
