//! A pipeline with more slots than there are instructions, as an author writes who rounds a group's size up.

use rustc_hash::FxHashMap;

use super::matcher::{GroupMatcher, GroupRequest, fill_most};
use crate::program::InstId;

/// Slots times instructions. A larger pipeline is judged as it is written.
const MOST_WORK: usize = 1 << 24;

/// The same groups without their spare slots, if the order meets all the others.
///
/// A slot is spare if every instruction that could fill it has another, in its turn.
pub fn without_spare_slots(
    matcher: GroupMatcher<'_>,
    groups: &[GroupRequest],
    order: &[InstId],
) -> Option<Vec<GroupRequest>> {
    if groups.iter().map(|group| group.size.min(order.len())).sum::<usize>().saturating_mul(order.len()) > MOST_WORK {
        return None;
    }
    let candidates = matcher.candidates(groups, order);
    // No rounding leads to a group that nothing matches.
    if groups.iter().zip(&candidates).any(|(group, own)| group.size > 0 && own.is_empty()) {
        return None;
    }
    let taken = fill_slots(groups, &candidates);
    let is_spare =
        is_none_left_over(groups, &candidates, &taken) && !starves_a_later_group(groups, &candidates, &taken);
    let trim = |(group, taken): (&GroupRequest, &Vec<usize>)| GroupRequest {
        size: taken.len(),
        is_fillable: true,
        members: taken.iter().map(|&position| order[position]).collect(),
        ..*group
    };
    is_spare.then(|| groups.iter().zip(&taken).map(trim).collect())
}

/// Whether the order has the `stranded` instructions in their turn too, as far as the groups have slots for them.
pub fn has_stranded_in_turn(
    matcher: GroupMatcher<'_>,
    groups: &[GroupRequest],
    stranded: &[InstId],
    order: &[InstId],
) -> bool {
    // Any group may take a member of its pipeline.
    let mut groups = groups.to_vec();
    if let Some(first) = groups.first_mut() {
        first.members.extend(stranded);
    }
    let candidates = matcher.candidates(&groups, order);
    is_none_left_over(&groups, &candidates, &fill_slots(&groups, &candidates))
}

/// For each group, the positions that it has where the order fills as many slots as it can.
fn fill_slots(groups: &[GroupRequest], candidates: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let slots_of = |group: usize| std::iter::repeat_n(group, groups[group].size.min(candidates[group].len()));
    let slots: Vec<usize> = (0..groups.len()).flat_map(slots_of).collect();
    let filled = fill_most(&vec![1; slots.len()], |slot| candidates[slots[slot]].clone());
    let mut taken = vec![Vec::new(); groups.len()];
    for (&group, positions) in slots.iter().zip(filled) {
        taken[group].extend(positions.into_iter().flatten());
    }
    taken
}

/// Whether no assignment fills more slots, in any order. Otherwise an instruction is out of its turn: a short group
/// could take it, or could take one from a group that could.
fn is_none_left_over(groups: &[GroupRequest], candidates: &[Vec<usize>], taken: &[Vec<usize>]) -> bool {
    let owners: FxHashMap<usize, usize> =
        taken.iter().enumerate().flat_map(|(group, own)| own.iter().map(move |&position| (position, group))).collect();
    let mut is_reached: Vec<bool> = groups.iter().zip(taken).map(|(group, own)| own.len() < group.size).collect();
    let mut waiting: Vec<usize> = (0..groups.len()).filter(|&group| is_reached[group]).collect();
    while let Some(group) = waiting.pop() {
        for position in &candidates[group] {
            let Some(&owner) = owners.get(position) else { return false };
            if !std::mem::replace(&mut is_reached[owner], true) {
                waiting.push(owner);
            }
        }
    }
    true
}

/// Whether a group is larger than all its candidates together, and so leaves a later and smaller one empty.
fn starves_a_later_group(groups: &[GroupRequest], candidates: &[Vec<usize>], taken: &[Vec<usize>]) -> bool {
    let mut oversized = (0..groups.len()).filter(|&group| groups[group].size > candidates[group].len());
    oversized.any(|group| {
        let has_lost =
            |later: usize| taken[group].iter().any(|position| candidates[later].binary_search(position).is_ok());
        (group + 1..groups.len()).any(|later| {
            (1..groups[group].size).contains(&groups[later].size) && taken[later].is_empty() && has_lost(later)
        })
    })
}
