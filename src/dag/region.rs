//! The runs of instructions that are scheduled as one.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::program::{BlockId, Directive, Function, InstId, Instruction, RegionKey, RegisterOperand};
use crate::target::{PhysicalRegister, Target, Traits};

/// Models `SchedRegion` (MachineScheduler.h).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    pub key: RegionKey,
    pub block: BlockId,
    /// Positions in the block's order. The boundary that ends the region, if any, is at `span.end`.
    pub span: Range<usize>,
}

impl Region {
    pub fn instructions<'f>(&self, function: &'f Function) -> &'f [InstId] {
        &function.blocks[self.block].order[self.span.clone()]
    }

    pub fn boundary(&self, function: &Function) -> Option<InstId> {
        function.blocks[self.block].order.get(self.span.end).copied()
    }

    /// Whether it has two instructions or more. LLVM skips any other, and counts debug instructions here.
    pub fn has_choice(&self) -> bool {
        self.span.len() > 1
    }

    /// Whether it holds an `iglp_opt` or a `sched_group_barrier`.
    ///
    /// Models `hasIGLPInstrs` (GCNSchedStrategy.cpp).
    pub fn has_groups(&self, function: &Function) -> bool {
        let mut directives = self.instructions(function).iter().filter_map(|&id| function[id].directive());
        directives.any(|directive| !matches!(directive, Directive::Barrier { .. }))
    }

    /// Installs a new order of its instructions. A debug instruction follows the one that it followed.
    ///
    /// Models `ScheduleDAGMI::placeDebugValues` (MachineScheduler.cpp).
    pub fn reorder(&self, function: &mut Function, order: &[InstId]) {
        let old = self.instructions(function);
        let mut new = Vec::with_capacity(old.len());
        if order.len() == old.len() {
            new.extend_from_slice(order);
        } else {
            let mut followers = FxHashMap::default();
            for run in old.chunk_by(|_, &next| function[next].is_debug()) {
                // Only the first run can lack a real instruction. It stays at the top.
                if function[run[0]].is_debug() {
                    new.extend_from_slice(run);
                } else {
                    followers.insert(run[0], run);
                }
            }
            new.extend(order.iter().flat_map(|id| followers[id]));
        }
        assert_eq!(new.len(), old.len(), "a new order has each instruction of its region");
        function.blocks[self.block].order.splice(self.span.clone(), new);
    }
}

/// A block's regions from top to bottom, apart from those with nothing but debug instructions.
///
/// Models `getSchedRegions` (MachineScheduler.cpp).
pub fn regions(target: &Target, function: &Function, block: BlockId) -> Vec<Region> {
    let names = &target.compiler.scheduling.boundary_registers;
    let guarded: SmallVec<[PhysicalRegister; 2]> =
        names.iter().filter_map(|name| target.registers.physical(name)).collect();
    let order = &function.blocks[block].order;
    let ends = (0..order.len()).filter(|&position| is_boundary(&function[order[position]], &guarded));
    // The key names the block as it was before allocation, so that both schedulers find the same entry in the store.
    let number = function.blocks[block].former_number.unwrap_or(function.blocks[block].number);
    let mut key = RegionKey { block: number, strategies_above: 0 };
    let mut regions = Vec::new();
    let mut start = 0;
    for end in ends.chain([order.len()]) {
        let inside = || order[start..end].iter().map(|&id| &function[id]);
        if inside().any(|instruction| !instruction.is_debug()) {
            regions.push(Region { key, block, span: start..end });
        }
        let strategies = inside().filter(|found| matches!(found.directive(), Some(Directive::Strategy { .. })));
        key.strategies_above += strategies.count() as u32;
        start = end + 1;
    }
    regions
}

/// All regions as LLVM visits them: blocks in layout order, each from its last region to its first.
pub fn regions_in_visiting_order(target: &Target, function: &Function) -> Vec<Region> {
    function.blocks.keys().flat_map(|block| regions(target, function, block).into_iter().rev()).collect()
}

/// Models `SIInstrInfo::isSchedulingBoundary` (SIInstrInfo.cpp).
fn is_boundary(instruction: &Instruction, guarded: &[PhysicalRegister]) -> bool {
    let mut written = instruction.definitions().filter_map(RegisterOperand::as_physical);
    instruction.is(Traits::CALL | Traits::TERMINATOR | Traits::BOUNDARY)
        || instruction.directive() == Some(Directive::Barrier { mask: 0 })
        || written.any(|register| guarded.iter().any(|guard| guard.overlaps(register)))
}
