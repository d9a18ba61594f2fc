//! Which waves meet at a barrier, and whether half of them run a barrier behind the others.

use super::trace::Trace;
use crate::program::{BlockId, Function};
use crate::target::{Class, Target};

/// How the waves of a compute unit make up workgroups.
#[derive(Clone, Copy, Debug)]
pub struct Workgroups {
    /// The waves of one, on the SIMDs that are simulated.
    pub waves: u32,
    /// Whether the later half of each has passed one barrier more than the earlier, as in a ping-pong kernel.
    pub is_staggered: bool,
}

impl Workgroups {
    pub fn of(target: &Target, function: &Function) -> Self {
        let simds = u32::from(target.hardware.simds.get());
        let waves = stated_waves(target, function).unwrap_or(simds);
        Self { waves, is_staggered: waves > simds && is_staggered(target, function) }
    }

    /// As they matter to a trace with so many waves on each SIMD. Halves are staggered only where both are there.
    pub fn simulated(target: &Target, function: &Function, trace: &Trace, waves: u32) -> Self {
        let simds = u32::from(target.hardware.simds.get());
        let size = stated_waves(target, function).unwrap_or(simds).min(waves.max(1).saturating_mul(simds));
        let has_barrier = trace.opcodes.iter().any(|model| model.cost.joins_waves);
        Self { waves: size, is_staggered: size > simds && has_barrier && is_staggered(target, function) }
    }
}

/// Gives nothing where neither the launch nor the kernel states a size.
fn stated_waves(target: &Target, function: &Function) -> Option<u32> {
    let workgroup = target.hardware.workgroup.as_ref()?;
    let threads: u32 = match function.attributes.conditions.workgroup_waves {
        Some(waves) => waves.saturating_mul(target.occupancy.wave_size),
        None => {
            // The attribute is the user's text, and may hold no number.
            let sizes = workgroup.attributes.iter().find_map(|name| function.attributes.named.get(name))?;
            sizes.split(',').filter_map(|size| size.trim().parse().ok()).max()?
        }
    };
    let simds = u32::from(target.hardware.simds.get());
    Some(threads.saturating_mul(simds).div_ceil(workgroup.threads_per_round.get().into()).max(1))
}

/// A ping-pong kernel lets half of its waves branch round a barrier on their way to a loop that has barriers.
fn is_staggered(target: &Target, function: &Function) -> bool {
    let loops = function.loops();
    let Some(hot) = loops.hottest(function) else { return false };
    let barriers = |block: BlockId| {
        let barriers = function.members(block).filter(|&id| function[id].class() == Class::Barrier);
        barriers.filter(|&id| target.cost(&function[id].opcode).joins_waves).count()
    };
    let is_optional_barrier = |block: BlockId| {
        let &[next] = function.blocks[block].successors.as_slice() else { return false };
        let is_bypassed = loops.predecessors(block).any(|before| function.blocks[before].successors.contains(&next));
        // A block that also moves data is a conditional part of the work, which all waves take or none.
        let is_work = |class| {
            matches!(class, Class::Matrix | Class::DsRead | Class::DsWrite | Class::VmemRead | Class::VmemWrite)
        };
        is_bypassed && barriers(block) == 1 && !function.members(block).any(|id| is_work(function[id].class()))
    };
    let header = loops.header(hot);
    let above = loops.reverse_post_order().iter().copied().take_while(|&block| block != header);
    above.filter(|&block| is_optional_barrier(block)).count() % 2 == 1
        && loops.blocks(hot).any(|block| barriers(block) > 0)
}
