//! From an order to the pipelines that ask for it.

use super::model::{OrderPlan, PlanModel};
use super::region::{CLASSES, GroupClass, MFMA, PlannedRegion, SURPLUS, class_of};
use crate::dag;
use crate::iglp::{GroupSpec, PipelineSpec, SchedGroupMask};
use crate::program::Function;
use crate::target::{Class, Target};

/// The size of a last group that takes any class. An instruction that misses its place would otherwise
/// be put in a hole far above, and pull up all that it depends on.
const CATCH_ALL_SIZE: u32 = 16;

/// What a pipeline says of an order.
#[derive(Clone, Copy, Debug)]
pub struct Grouping {
    /// The rest is left to the scheduler.
    pub classes: SchedGroupMask,
    pub surplus_places: SurplusPlaces,
}

/// The groups are filled anew after allocation. A surplus has risen by then, and takes places like any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SurplusPlaces {
    /// It has none, so after allocation the rest of its class is late.
    None,
    /// It has those in its turn, and the last ones of its class go instead. Before allocation the rest of its class is
    /// then early, unless so many spare places for matrix instructions, just above, draw the surplus up first.
    InTurn { spare_matrix_places: u32 },
}

impl Grouping {
    pub fn of(classes: SchedGroupMask) -> Self {
        Self { classes, surplus_places: SurplusPlaces::InTurn { spare_matrix_places: 0 } }
    }
}

impl PlanModel {
    /// By slot, the groups that ask for a plan's order.
    pub fn pipelines_for(&self, plan: &OrderPlan, grouping: Grouping) -> Vec<PipelineSpec> {
        self.pipelines(grouping.classes, |region| {
            let mut places: Vec<(GroupClass, u32)> = region.places(&plan.order).collect();
            match (grouping.surplus_places, places.iter().position(|&(class, _)| class == SURPLUS)) {
                (_, None) => {}
                (SurplusPlaces::None, _) => places.retain(|&(class, _)| class != SURPLUS),
                (SurplusPlaces::InTurn { spare_matrix_places }, Some(first)) => {
                    places.insert(first, (MFMA, spare_matrix_places));
                }
            }
            places
        })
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
            for (class, size) in without_room_for_surplus(region, places(region)) {
                let mask = CLASSES[usize::from(class)];
                if wanted.contains(mask) {
                    groups.push(GroupSpec { mask, size, sync: 0 });
                    all.set(mask, region.surplus_of != Some(class));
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

/// Without the last places of the class that has a surplus.
fn without_room_for_surplus(region: &PlannedRegion, mut places: Vec<(GroupClass, u32)>) -> Vec<(GroupClass, u32)> {
    let Some(short) = region.surplus_of else { return places };
    let mut room = region.members(short).count();
    places.retain_mut(|(class, _)| {
        if region.written_class(Some(*class)) != Some(short) {
            return true;
        }
        *class = short;
        let fits = room > 0;
        room -= usize::from(fits);
        fits
    });
    places
}
