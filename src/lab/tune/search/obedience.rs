//! Whether a function's final order is the one that its groups ask for.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::compile::Compiled;
use crate::dag;
use crate::iglp::SchedGroupMask;
use crate::program::{Directive, Function, InstId};
use crate::target::{Class, Target};

/// What `explain` would find fault with among the hot loop's groups and strategies, in words.
pub fn unmet_request(target: &Target, compiled: &Compiled) -> Option<String> {
    let groups = compiled.hot_groups(target);
    for record in groups.regions.iter().filter_map(|region| region.record()) {
        match &record.strategy {
            Some(used) if used.failed.is_some() => return Some("the strategy does not apply".to_owned()),
            Some(used) if used.stale => return Some("the strategy uses another region's counts".to_owned()),
            _ => {}
        }
    }
    let tally = groups.tally();
    (tally.unmet() > 0).then(|| format!("groups: {tally}"))
}

/// A quick test for the usual ways of meeting a pipeline: every slot has an instruction in its turn, or every
/// instruction a slot but for a surplus. `code` is what our phases made of `given`.
pub fn looks_obeyed(target: &Target, given: &Function, code: &Function) -> bool {
    let mut positions = SecondaryMap::<InstId, Option<usize>>::new();
    let hot_blocks = given.hot_blocks();
    for (position, id) in hot_blocks.iter().flat_map(|&block| code.members(block)).enumerate() {
        positions[id] = Some(position);
    }
    hot_blocks.into_iter().flat_map(|block| dag::regions(target, given, block)).all(|region| {
        let mut pipelines = BTreeMap::<i32, Vec<SchedGroupMask>>::new();
        let mut order = Vec::new();
        let mut in_reach = 0;
        for &id in region.instructions(given) {
            if let Some(Directive::Group { mask, size, sync }) = given[id].directive() {
                let slots = std::iter::repeat_n(SchedGroupMask::from_bits_retain(mask), size.max(0) as usize);
                pipelines.entry(sync).or_default().extend(slots);
                in_reach = order.len();
            } else if given[id].class() != Class::Copy && positions[id].is_some() {
                order.push(id);
            }
        }
        // No group takes what is written below them all.
        order.truncate(in_reach);
        order.sort_by_key(|&id| positions[id]);
        let classes: Vec<SchedGroupMask> =
            order.into_iter().map(|id| SchedGroupMask::taking(target, given, &given[id])).collect();
        pipelines.values().all(|slots| {
            let named = slots.iter().fold(SchedGroupMask::empty(), |named, &slot| named | slot);
            let classes: Vec<SchedGroupMask> =
                classes.iter().copied().filter(|class| class.intersects(named)).collect();
            is_subsequence(slots, &classes) || fills_in_turn(&classes, slots)
        })
    })
}

fn is_subsequence(part: &[SchedGroupMask], whole: &[SchedGroupMask]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|mask| rest.any(|other| other.intersects(*mask)))
}

/// Whether every instruction has a slot in its turn, but for as many of each class as it lacks slots.
pub(super) fn fills_in_turn(classes: &[SchedGroupMask], slots: &[SchedGroupMask]) -> bool {
    let mut surpluses = FxHashMap::<SchedGroupMask, usize>::default();
    for &class in classes {
        *surpluses.entry(class).or_default() += 1;
    }
    for (&class, count) in &mut surpluses {
        *count = count.saturating_sub(slots.iter().filter(|slot| slot.intersects(class)).count());
    }
    let mut rest = slots.iter();
    classes.iter().all(|&class| {
        let surplus = surpluses.entry(class).or_default();
        if *surplus > 0 && rest.as_slice().first().is_none_or(|next| !next.intersects(class)) {
            *surplus -= 1;
            return true;
        }
        rest.any(|slot| slot.intersects(class))
    })
}
