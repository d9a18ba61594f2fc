//! Waits for a transfer to LDS that the compiler puts above an LDS access, as the two may alias.

use rustc_hash::FxHashSet;

use super::change::{Change, Edit};
use super::draft::Draft;
use super::finding::{Culprit, FindingCause};
use super::hot_path::{self, HotPath};
use super::stalled_waits::{StalledWait, StalledWaits};
use crate::lab::counted;
use crate::program::{Function, InstId, Instruction, RegisterOperand};
use crate::reuse::Phase;
use crate::sim::Relaxation;
use crate::target::{Class, Traits};

const OTHER_BUFFER: &str = "the accesses are to another buffer than this transfer fills";

/// A wait that is tighter than its author asked for.
struct AliasWait<'a> {
    wait: &'a StalledWait,
    transfer: usize,
    /// What the author's own wait at this place allows, if there is one.
    written: Option<u32>,
}

pub fn find(hot: &HotPath<'_>, stalled: &StalledWaits) -> Option<Draft> {
    let found: Vec<AliasWait> = stalled.waits.iter().filter_map(|wait| alias_wait(hot, stalled, wait)).collect();
    let worst = found.iter().max_by(|first, second| first.wait.stall.total_cmp(&second.wait.stall))?;

    let mut relaxation = Relaxation::default();
    for AliasWait { wait, written, .. } in &found {
        // Without a wait of the author's, a transfer has until the same place in the next iteration.
        let is_counted =
            |id: &&InstId| stalled.counters.incremented(&hot.code[**id]).iter().any(|it| it.0 == wait.counter);
        let allowed = written.unwrap_or_else(|| stalled.path.iter().filter(is_counted).count() as u32);
        relaxation.limits.insert(stalled.path[wait.position], (wait.counter, allowed));
    }
    let cost = hot.saving(&relaxation)?;

    let AliasWait { wait, transfer, written } = *worst;
    let access = if hot.code[stalled.path[wait.user]].is(Traits::STORE) { "write" } else { "read" };
    let got = stalled.spell(wait.counter, wait.allowed);
    let event = match written {
        Some(written) => format!("your `{}` became `{got}`", stalled.spell(wait.counter, written)),
        None => format!("a `{got}` was added"),
    };
    let title = format!("{event}, as an LDS {access} may alias a transfer to LDS");
    let (culprit, reason) = if hot.input.is_assembly() {
        (Culprit::Unknown, "if a compiler wrote this wait, it could not tell the two buffers apart")
    } else {
        (Culprit::WaitInsertion, "SIInsertWaitcnts tells a transfer from an LDS access by their alias scopes alone")
    };
    Some(
        Draft::new(hot, FindingCause::DmaAliasWait, title)
            .cite(hot, stalled.path[transfer], "the transfer")
            .cite(hot, stalled.path[wait.position], "waits for it")
            .cite(hot, stalled.path[wait.user], "may alias it, for all that the compiler knows")
            .cost(cost)
            .blame(culprit, reason)
            .note((found.len() > 1).then(|| format!("the {} has {}", hot.noun(), counted(found.len(), "such wait"))))
            .help(format!("start the transfer below the LDS accesses, if {OTHER_BUFFER}"))
            .try_changes([scopes(hot)]),
    )
}

fn alias_wait<'a>(hot: &HotPath<'_>, stalled: &StalledWaits, wait: &'a StalledWait) -> Option<AliasWait<'a>> {
    let at = |position: usize| &hot.code[stalled.path[position]];
    let transfer = wait.youngest().position;
    let is_for_transfer = at(transfer).is(Traits::LDS_DMA) && stalled.needed(hot, wait).is_empty();
    if !is_for_transfer || !is_lds_access(at(wait.user)) || at(wait.position).is_inline_asm() {
        return None;
    }
    let written = written_limit(hot, stalled, wait);
    if let Some(written) = written {
        return (written > wait.allowed).then_some(AliasWait { wait, transfer, written: Some(written) });
    }
    // The access may well need the transfer, unless the kernel alternates buffers and hands them over at barriers.
    let is_barrier = |position: usize| at(position).class() == Class::Barrier;
    let mut between = stalled.after(transfer).take_while(|&position| position != wait.user);
    let hands_over = (0..stalled.path.len()).any(is_barrier) && !between.any(is_barrier);
    let is_double_buffered = hands_over && has_moving_destination(hot, stalled, transfer);
    is_double_buffered.then_some(AliasWait { wait, transfer, written: None })
}

/// Whether the transfer writes to another place in each iteration or, in an unrolled loop, after each barrier.
fn has_moving_destination(hot: &HotPath<'_>, stalled: &StalledWaits, transfer: usize) -> bool {
    let at = |position: usize| &hot.code[stalled.path[position]];
    let is_m0 = |result: &RegisterOperand| result.as_physical().is_some_and(|it| hot.target.registers.name(it) == "m0");
    let Some(address) = stalled.before(transfer).find(|&position| at(position).definitions().any(is_m0)) else {
        return false;
    };
    let is_barrier = |&position: &usize| at(position).class() == Class::Barrier;
    let barriers: Vec<usize> = stalled.after(transfer).filter(is_barrier).collect();
    let (first, last) = (barriers[0], barriers[barriers.len() - 1]);
    let mut other_phases = stalled.after(first).take_while(|&position| position != last && first != last);
    if other_phases.any(|position| at(position).is(Traits::LDS_DMA)) {
        return true;
    }
    let producers = stalled.producers(hot);
    let (mut waiting, mut seen) = (vec![address], FxHashSet::default());
    while let Some(position) = waiting.pop() {
        if producers[position].iter().any(|&producer| producer >= position) {
            return true;
        }
        waiting.extend(producers[position].iter().filter(|&&producer| seen.insert(producer)));
    }
    false
}

fn is_lds_access(instruction: &Instruction) -> bool {
    matches!(instruction.class(), Class::DsRead | Class::DsWrite)
}

/// The limit of the author's wait between the last transfer and the access.
fn written_limit(hot: &HotPath<'_>, stalled: &StalledWaits, wait: &StalledWait) -> Option<u32> {
    let limit = |instruction: &Instruction| {
        let awaited = stalled.counters.awaited(instruction);
        awaited.into_iter().find(|&(counter, _)| counter == wait.counter).map(|(_, allowed)| allowed)
    };
    let is_above_transfer = |instruction: &&Instruction| !instruction.is(Traits::LDS_DMA);
    // One in inline assembly stays as it is, and the compiler adds its own.
    let above = stalled.before(wait.user).map(|position| &hot.code[stalled.path[position]]);
    let inline = above.take_while(is_above_transfer).filter(|found| found.is_inline_asm()).find_map(limit);

    let by_builtin = hot.allocated(stalled.path[wait.user]).and_then(|access| {
        let scheduled = hot.compiled.after(Phase::PostRa);
        let order: Vec<InstId> = hot_path::instructions(scheduled).take_while(|&id| id != access).collect();
        order.iter().rev().map(|&id| &scheduled[id]).take_while(is_above_transfer).find_map(limit)
    });
    inline.into_iter().chain(by_builtin).min()
}

fn scopes(hot: &HotPath<'_>) -> Option<Change> {
    let selected: &Function = &hot.compiled.input;
    let those = |is_one: fn(&Instruction) -> bool| {
        hot_path::instructions(selected).filter(|&id| is_one(&selected[id])).collect()
    };
    let edit = Edit::SeparateTransfers {
        transfers: those(|instruction| instruction.is(Traits::LDS_DMA)),
        accesses: those(is_lds_access),
    };
    let change = hot.dialect.in_source(
        edit,
        "move the loop's body into an inlined function that takes the buffer to fill and the one to read as two \
         `__restrict__` pointers, which gives them alias scopes",
        "give the transfers and the LDS accesses alias scopes that exclude each other",
    );
    Some(change?.only_if(format!("{OTHER_BUFFER}, whose transfer your own waits and barriers have completed")))
}
