//! The one way in which a pipeline can change the order within a class.
//!
//! Groups take the instructions of a class in their written order. Where they have too few places, the last ones stay
//! in no group, and rise with whatever needs them. That frees the B operands of a GEMM that loads all of A first, and
//! the exponential that rescales the accumulators in attention.

use super::model::PlanModel;
use super::region::{GroupClass, MFMA, PlannedRegion, SURPLUS, VALU};

/// An instruction that has to pass fewer than this gains too little.
const FEWEST_PASSED: usize = 4;

impl PlanModel {
    pub fn has_surplus(&self) -> bool {
        self.regions.iter().any(|region| region.surplus_of.is_some())
    }

    /// One model for each class in which a surplus could pass others. VALU and SALU get none: they are so
    /// many that it would leave most of the order to chance.
    pub fn with_surpluses(&self) -> impl Iterator<Item = Self> {
        let first_users: Vec<_> = self.regions.iter().map(first_matrix_users).collect();
        (MFMA + 1..VALU).filter_map(move |class| {
            let regions = self.regions.iter().zip(&first_users);
            let surpluses: Vec<Vec<usize>> = regions.map(|(region, users)| surplus(region, users, class)).collect();
            let mut model = surpluses.iter().any(|surplus| !surplus.is_empty()).then(|| self.clone())?;
            for (region, surplus) in model.regions.iter_mut().zip(surpluses) {
                for position in surplus {
                    region.nodes[position].class = Some(SURPLUS);
                    region.surplus_of = Some(class);
                }
            }
            Some(model)
        })
    }
}

/// The members from the first that is written behind several that are needed later. At least half stay in groups.
fn surplus(region: &PlannedRegion, first_users: &[Option<usize>], class: GroupClass) -> Vec<usize> {
    let mut members: Vec<usize> = region.members(class).collect();
    let passed = |nth: usize| {
        let Some(own) = first_users[members[nth]] else { return 0 };
        members[..nth].iter().filter(|&&earlier| first_users[earlier].is_some_and(|user| user > own)).count()
    };
    match (members.len().div_ceil(2)..members.len()).find(|&nth| passed(nth) >= FEWEST_PASSED) {
        Some(start) => members.split_off(start),
        None => Vec::new(),
    }
}

/// By position, the first matrix instruction that depends on it.
fn first_matrix_users(region: &PlannedRegion) -> Vec<Option<usize>> {
    let mut users = vec![None; region.nodes.len()];
    for (position, node) in region.nodes.iter().enumerate().rev() {
        let through_others = node.successors.iter().filter_map(|&successor| users[usize::from(successor)]).min();
        users[position] = if node.class == Some(MFMA) { Some(position) } else { through_others };
    }
    users
}
