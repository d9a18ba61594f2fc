//! Random changes to a pipeline's groups, for what the planner cannot foresee.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::choice::{Group, Pipeline};
use super::plan::log_uniform;

/// Changes one of the pipelines, if any has groups.
pub fn change(pipelines: &mut [Pipeline], random: &mut ChaCha8Rng) {
    let places =
        pipelines.iter().enumerate().flat_map(|(slot, found)| (0..found.groups().len()).map(move |at| (slot, at)));
    let places: Vec<(usize, usize)> = places.collect();
    let Some(&(slot, at)) = places.get(random.random_range(0..places.len().max(1))) else { return };
    let mut groups = pipelines[slot].groups().to_vec();
    let (group, last) = (groups[at], groups.len() - 1);
    let distance = log_uniform(random, groups.len() / 2);
    let other = if random.random_bool(0.5) { at.saturating_sub(distance) } else { last.min(at + distance) };
    let part = log_uniform(random, group.size as usize) as u32;
    match random.random_range(0..22) {
        0..7 => {
            groups[at].size -= part;
            insert(&mut groups, other, Group { size: part, ..group }, random);
        }
        // Allocation adds and removes moves, which take places of their own afterwards.
        7..11 => groups[at].size += log_uniform(random, 8) as u32,
        11..13 => groups[at].size -= part,
        13..16 => {
            // Within one group, the scheduler is free to order the members.
            let span = at..groups.len().min(at + 1 + log_uniform(random, 6));
            let join =
                |all: Group, next: &Group| Group { mask: all.mask | next.mask, size: all.size + next.size, ..all };
            let joined = groups[span.clone()].iter().skip(1).fold(group, join);
            groups.splice(span, [joined]);
        }
        16 => groups.truncate(groups.len() - distance),
        17 => groups.retain(|found| found.mask != group.mask),
        18 => {
            // Two classes get a pipeline of their own, which is solved first.
            let is_paired = |found: &&Group| found.sync == 0 && [group.mask, groups[other].mask].contains(&found.mask);
            let paired: Vec<Group> = groups.iter().filter(is_paired).map(|&found| Group { sync: 1, ..found }).collect();
            groups.retain(|found| found.sync == 0 && found.mask != group.mask);
            groups.extend(paired);
        }
        19 => groups.swap(at, other),
        _ => {
            // It gets the size of the last like it, and the next like it makes up the difference.
            let size = groups[..at].iter().rfind(|found| found.mask == group.mask).unwrap_or(&group).size;
            groups[at].size = size;
            if let Some(next) = groups[at + 1..].iter_mut().find(|found| found.mask == group.mask) {
                next.size = (next.size + group.size).saturating_sub(size);
            }
        }
    }
    pipelines[slot] = Pipeline::of(groups);
}

/// Puts a group into the middle of another, or at either end of it.
fn insert(groups: &mut Vec<Group>, at: usize, new: Group, random: &mut ChaCha8Rng) {
    let host = groups[at];
    let before = random.random_range(0..=host.size);
    groups.splice(at..=at, [Group { size: before, ..host }, new, Group { size: host.size - before, ..host }]);
}
