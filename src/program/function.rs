//! A function: its blocks, and the tables that own its instructions and virtual registers.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BlockId, InstId, Instruction, MemoryFacts, Register, RunConditions, SlotGaps, StatedGraph, VirtualId};
use crate::ir::TripCount;
use crate::target::{PhysicalRegister, RegisterClass};

/// Models `MachineBasicBlock` (MachineBasicBlock.h).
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
    /// How likely each successor is, as MIR gives it. Empty where it does not.
    pub successor_weights: Vec<u32>,
    pub live_ins: Vec<PhysicalRegister>,
    /// The name or number of the IR block that it was selected from, without `%`.
    pub ir_name: Option<Arc<str>>,
    /// Where the IR has branch weights, how likely it is to run beside the likeliest path, which has 1.
    pub likelihood: Option<f32>,
    /// On a loop's header, what the IR says of how often the loop runs.
    pub trips: Option<TripCount>,
    /// On the header of the loop that is the hot one whatever the others weigh.
    pub pin: Option<LoopChoice>,
}

impl Block {
    /// What every report calls it: its label in the compiler's assembly, else `bb.N`.
    pub fn name(&self) -> String {
        self.label.clone().unwrap_or_else(|| format!("bb.{}", self.number))
    }
}

/// Why a loop is the hot one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum LoopChoice {
    /// The user named it.
    Requested,
    /// The function has no other.
    OnlyLoop,
    /// No other has matrix instructions.
    OnlyMatrixLoop,
    /// Trip counts or branch weights limit the work of its rivals.
    Frequency,
    /// It has the most work if trip counts that are unknown are all the same.
    Guess,
    /// The waves of a thread trace spent most time in it.
    Traced,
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

/// What the input says of a function, apart from its code. Models `SIMachineFunctionInfo` (SIMachineFunctionInfo.h).
#[derive(Clone, Debug, Default)]
pub struct Attributes {
    /// The IR's string attributes, such as `amdgpu-waves-per-eu`.
    pub named: BTreeMap<String, String>,
    pub is_kernel: bool,
    pub lds_bytes: u32,
    /// Only the simulator reads these: no compiler can.
    pub conditions: RunConditions,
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

/// Models `MachineFunction` (MachineFunction.h).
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
    /// What the passes so far have left for the allocator.
    pub slot_gaps: SlotGaps,
    /// Present if the input is a graph.
    pub stated: Option<Arc<StatedGraph>>,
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
