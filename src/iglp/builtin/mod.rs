//! The strategies that `iglp_opt` names. Models the subclasses of `IGLPStrategy` (AMDGPUIGroupLP.cpp).

mod context;
mod exp_counts;
mod exp_interleave;
mod single_wave;
#[cfg(test)]
mod tests;

pub use self::context::{StrategyBasis, StrategyContext};

use self::context::counts;
use super::builder::{GroupDirection, StrategyGroups};
use super::mask::SchedGroupMask;
use super::record::Precondition;
use super::region::IglpRegion;
use crate::profile::IglpStrategy;

/// Models `IGLPStrategy::shouldApplyStrategy` and `applyIGLPStrategy` (AMDGPUIGroupLP.cpp).
pub fn add_groups(
    strategy: IglpStrategy,
    groups: &mut StrategyGroups<'_, '_>,
    context: StrategyContext<'_>,
) -> StrategyBasis {
    match strategy {
        IglpStrategy::SmallGemm => alternate(groups, context.region, SchedGroupMask::DS, 2),
        IglpStrategy::SingleWaveGemm => single_wave::add_groups(groups, context),
        IglpStrategy::ExpInterleave => exp_interleave::add_groups(groups, context),
        IglpStrategy::SimpleExp => alternate(groups, context.region, SchedGroupMask::TRANS, 1),
    }
}

/// One matrix instruction, then `size` others, three times as often as there are matrix instructions.
/// Models `MFMASmallGemmOpt` and `MFMAExpSimpleInterleaveOpt` (AMDGPUIGroupLP.cpp).
fn alternate(
    groups: &mut StrategyGroups<'_, '_>,
    region: &IglpRegion<'_>,
    other: SchedGroupMask,
    size: usize,
) -> StrategyBasis {
    let mfmas = region.all(SchedGroupMask::MFMA).count();
    groups.set_direction(GroupDirection::BottomUp);
    for _ in 0..3 * mfmas {
        groups.add(other, size, []);
        groups.add(SchedGroupMask::MFMA, 1, []);
    }
    let failed =
        (mfmas == 0).then(|| Precondition { needs: "a matrix instruction in its region".into(), found: "none".into() });
    StrategyBasis { counts: counts([("mfma", mfmas)]), failed, stale: false }
}
