//! Random changes to a pipeline's groups, for what the planner cannot foresee.

use indexmap::IndexMap;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use crate::iglp::{GroupSpec, PipelineSpec};
use crate::lab::tune::plan::log_uniform;

#[derive(Clone, Copy)]
pub enum GroupMutation {
    /// Some of a group's places move to another position.
    MovePart,
    /// Allocation adds and removes moves, which take places of their own afterwards.
    Grow,
    Shrink,
    /// Neighbours become one group, within which the scheduler is free.
    Join,
    DropTail,
    /// A class is left to the scheduler.
    DropClass,
    /// Two classes get a pipeline of their own, which is solved first.
    SplitOff,
    Swap,
    /// A group gets the size of the last like it, so that they roll into a loop. The next makes up the difference.
    Even,
    /// A group's places go to its nearest like on one side.
    Gather,
    /// A stretch of groups becomes one loop with the same places.
    Roll,
}

/// Each with its weight.
pub type Mutations = &'static [(GroupMutation, i32)];

pub const ANY_MUTATION: Mutations = &[
    (GroupMutation::MovePart, 7),
    (GroupMutation::Grow, 4),
    (GroupMutation::Shrink, 2),
    (GroupMutation::Join, 3),
    (GroupMutation::DropTail, 1),
    (GroupMutation::DropClass, 1),
    (GroupMutation::SplitOff, 1),
    (GroupMutation::Swap, 1),
    (GroupMutation::Even, 2),
    (GroupMutation::Gather, 2),
];
/// Those that tend to save lines.
pub const SHORTENING: Mutations = &[
    (GroupMutation::Gather, 6),
    (GroupMutation::Roll, 8),
    (GroupMutation::Join, 3),
    (GroupMutation::Even, 3),
    (GroupMutation::DropTail, 1),
    (GroupMutation::DropClass, 1),
];

fn choose_mutation(mutations: Mutations, random: &mut ChaCha8Rng) -> GroupMutation {
    let mut drawn = random.random_range(0..mutations.iter().map(|&(_, weight)| weight).sum());
    for &(mutation, weight) in mutations {
        if drawn < weight {
            return mutation;
        }
        drawn -= weight;
    }
    unreachable!("the number is drawn below the sum of the weights")
}

/// Changes one of the pipelines, if any has groups. Each group is as likely to be the subject as any other.
pub fn mutate(pipelines: &mut [PipelineSpec], mutations: Mutations, random: &mut ChaCha8Rng) {
    let mut places = Vec::new();
    for (slot, pipeline) in pipelines.iter().enumerate() {
        places.extend((0..pipeline.groups().len()).map(|at| (slot, at)));
    }
    let Some(&(slot, at)) = places.get(random.random_range(0..places.len().max(1))) else { return };
    let mut groups = pipelines[slot].groups().to_vec();
    let group = groups[at];
    let distance = log_uniform(random, groups.len() / 2);
    let other =
        if random.random_bool(0.5) { at.saturating_sub(distance) } else { (at + distance).min(groups.len() - 1) };
    let part = log_uniform(random, group.size as usize) as u32;
    match choose_mutation(mutations, random) {
        GroupMutation::MovePart => {
            groups[at].size -= part;
            insert(&mut groups, other, GroupSpec { size: part, ..group }, random);
        }
        GroupMutation::Grow => groups[at].size += log_uniform(random, 8) as u32,
        GroupMutation::Shrink => groups[at].size -= part,
        GroupMutation::Join => {
            let end = groups.len().min(at + 1 + log_uniform(random, 6));
            let mut joined = group;
            for next in groups.drain(at + 1..end) {
                joined.mask |= next.mask;
                joined.size += next.size;
            }
            groups[at] = joined;
        }
        GroupMutation::DropTail => groups.truncate(groups.len() - distance),
        GroupMutation::DropClass => groups.retain(|found| found.mask != group.mask),
        GroupMutation::SplitOff => {
            let masks = [group.mask, groups[other].mask];
            let paired = groups.iter().filter(|found| found.sync == 0 && masks.contains(&found.mask));
            let paired: Vec<GroupSpec> = paired.map(|&found| GroupSpec { sync: 1, ..found }).collect();
            groups.retain(|found| found.sync == 0 && found.mask != group.mask);
            groups.extend(paired);
        }
        GroupMutation::Gather => {
            let is_alike = |&found: &usize| groups[found].mask == group.mask && groups[found].sync == group.sync;
            let like = if other < at { (0..at).rfind(is_alike) } else { (at + 1..groups.len()).find(is_alike) };
            if let Some(like) = like {
                groups[like].size += group.size;
                groups.remove(at);
            }
        }
        GroupMutation::Roll => {
            let length = random.random_range(4..=(2 * distance).max(8));
            let start = at.saturating_sub(length / 2);
            let stretch = start..groups.len().min(start + length);
            let rolled = roll(&groups[stretch.clone()], group, random.random_range(1..=2));
            groups.splice(stretch, rolled);
        }
        GroupMutation::Swap => groups.swap(at, other),
        GroupMutation::Even => {
            let size = groups[..at].iter().rfind(|found| found.mask == group.mask).unwrap_or(&group).size;
            groups[at].size = size;
            if let Some(next) = groups[at + 1..].iter_mut().find(|found| found.mask == group.mask) {
                next.size = (next.size + group.size).saturating_sub(size);
            }
        }
    }
    pipelines[slot] = PipelineSpec::of(groups);
}

/// Puts a group into the middle of the one at `at`, or at either end of it.
fn insert(groups: &mut Vec<GroupSpec>, at: usize, new: GroupSpec, random: &mut ChaCha8Rng) {
    let split = groups[at];
    let before = random.random_range(0..=split.size);
    groups
        .splice(at..=at, [GroupSpec { size: before, ..split }, new, GroupSpec { size: split.size - before, ..split }]);
}

/// A loop in which the groups like `pivot` have so many places on each trip. The places that the trips do not share
/// evenly go to the side on which most of their kind were.
pub(super) fn roll(groups: &[GroupSpec], pivot: GroupSpec, per_trip: u32) -> Vec<GroupSpec> {
    // By mask and sync id: the places, and the sum of their distances from the middle.
    let mut kinds = IndexMap::<_, (u32, i64)>::new();
    for (position, group) in (0..).zip(groups) {
        let (places, lean) = kinds.entry((group.mask, group.sync)).or_default();
        *places += group.size;
        *lean += i64::from(group.size) * (2 * position + 1 - groups.len() as i64);
    }
    let trips = (kinds[&(pivot.mask, pivot.sync)].0 / per_trip).max(1);
    let (mut before, mut body, mut after) = (Vec::new(), Vec::new(), Vec::new());
    for ((mask, sync), (places, lean)) in kinds {
        body.push(GroupSpec { mask, sync, size: places / trips });
        (if lean < 0 { &mut before } else { &mut after }).push(GroupSpec { mask, sync, size: places % trips });
    }
    [before, body.repeat(trips as usize), after].concat()
}
