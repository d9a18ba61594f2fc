//! From an order to the pipelines that ask for it.

use super::model::{OrderPlan, PlanModel};
use super::region::{CLASSES, GroupClass, PlannedRegion, class_of};
use crate::dag;
use crate::iglp::{GroupSpec, PipelineSpec, SchedGroupMask};
use crate::program::Function;
use crate::target::{Class, Target};

/// The size of a last group that takes any class. An instruction that misses its place would otherwise
/// be put in a hole far above, and pull up all that it depends on.
const CATCH_ALL_SIZE: u32 = 16;

impl PlanModel {
    /// By slot, the groups that ask for a plan's order among the classes in `wanted`.
    pub fn pipelines_for(&self, plan: &OrderPlan, wanted: SchedGroupMask) -> Vec<PipelineSpec> {
        self.pipelines(wanted, |region| region.places(&plan.order).collect())
    }

    /// The same for the order that a function with the same regions has.
    pub fn pipelines_like(&self, target: &Target, function: &Function, wanted: SchedGroupMask) -> Vec<PipelineSpec> {
        let regions: Vec<_> =
            function.hot_blocks().into_iter().flat_map(|block| dag::regions(target, function, block)).collect();
        self.pipelines(wanted, |planned| {
            // A function with other barriers may have fewer regions. Its order is only a starting point.
            let Some(region) = planned.ordinal.and_then(|ordinal| regions.get(ordinal)) else { return Vec::new() };
            let members = region.instructions(function).iter().flat_map(|id| function.unbundled(id));
            // Waits and nops come after the schedulers, and take no place in a group.
            let members = members.filter(|&&id| function[id].class() != Class::Wait || function[id].origin.is_some());
            members.filter_map(|&id| class_of(function, id)).map(|class| (class, 1)).collect()
        })
    }

    fn pipelines(
        &self,
        wanted: SchedGroupMask,
        places: impl Fn(&PlannedRegion) -> Vec<(GroupClass, u32)>,
    ) -> Vec<PipelineSpec> {
        let mut pipelines = vec![PipelineSpec::default(); self.slots];
        for region in &self.regions {
            let mut groups = Vec::new();
            let mut all = SchedGroupMask::empty();
            for (class, size) in places(region) {
                let mask = CLASSES[usize::from(class)];
                if wanted.contains(mask) {
                    groups.push(GroupSpec { mask, size, sync: 0 });
                    all |= mask;
                }
            }
            // In a part of a region, it would take from the next part.
            if all.bits().count_ones() > 1 && region.ordinal.is_some() {
                groups.push(GroupSpec { mask: all, size: CATCH_ALL_SIZE, sync: 0 });
            }
            pipelines[region.slot] = PipelineSpec::of(groups);
        }
        pipelines
    }
}
