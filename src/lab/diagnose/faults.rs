//! The errors: what the safety check finds in hand-written code.

use indexmap::IndexSet;

use super::change::{Change, Edit};
use super::draft::Draft;
use super::finding::{Culprit, FindingCause};
use super::hot_path::HotPath;
use super::ir_edits::is_wait_template;
use crate::hazard::Counters;
use crate::lab::{Severity, counted};
use crate::program::{Function, InstId, Instruction};
use crate::reuse::Phase;
use crate::safety::{self, FaultKind, FaultSite, SafetyFault};
use crate::target::Class;

pub fn find(hot: &HotPath<'_>) -> Vec<Draft> {
    let faults = safety::check_hand_written(hot.target, hot.code, hot.input.is_assembly());
    let (in_flight, mut too_close): (Vec<_>, Vec<_>) =
        faults.iter().partition(|fault| fault.cause() == FindingCause::UseBeforeWait.name());
    too_close.sort_by_key(|fault| is_commonly_broken(fault));
    let drafts = [(use_before_wait(hot, &in_flight), in_flight), (missing_wait_states(hot, &too_close), too_close)];
    let with_count = |(draft, faults): (Option<Draft>, Vec<&SafetyFault>)| {
        let more = faults.len().checked_sub(1).filter(|&more| more > 0);
        Some(draft?.note(more.map(|more| format!("and {}, which `run --verify` lists", counted(more, "more place")))))
    };
    drafts.into_iter().filter_map(with_count).collect()
}

/// LLVM keeps these rules, but the hand-written kernels that AMD ships in ROCm/aiter break them in hundreds of places.
fn is_commonly_broken(fault: &SafetyFault) -> bool {
    matches!(&fault.kind, FaultKind::TooFewWaitStates { rule, .. } if ["m0", "scalar_source"].contains(&rule.as_str()))
}

fn use_before_wait(hot: &HotPath<'_>, faults: &[&SafetyFault]) -> Option<Draft> {
    let SafetyFault { kind, producer, consumer, register } = faults.first()?;
    let (verb, counter) = match kind {
        FaultKind::ReadInFlight { counter } => ("reads", counter),
        FaultKind::OverwrittenInFlight { counter } => ("overwrites", counter),
        _ => unreachable!("these faults are of loads in flight"),
    };
    let result = match hot.code[producer.id].class() {
        Class::DsRead | Class::DsWrite => "an LDS result",
        _ => "a load's result",
    };
    let register = register.as_deref().unwrap_or("the register");
    let late_wait = wait_below(hot, consumer.id, counter);
    let place = if late_wait.is_some() { "above its wait" } else { "that no wait covers" };
    let mut draft =
        Draft::new(hot, FindingCause::UseBeforeWait, format!("{} {verb} {result} {place}", noun(hot, consumer)))
            .cite(hot, producer.id, format!("loads {register}, and counts on {counter}"))
            .cite(hot, consumer.id, format!("{verb} {register}, which may not have arrived"));
    if hot.input.is_assembly() {
        let reason =
            "on one path from the load at least, which the kernel's own conditions may rule out, no wait covers it";
        return Some(
            draft.blame(Culprit::Unknown, reason).help(format!("wait on {counter} for that load before its use")),
        );
    }
    let Some(late_wait) = late_wait else {
        return Some(
            draft.blame(Culprit::Source, "the compiler adds no wait for a load that is written in assembly").help(
                format!("wait on {counter} for that load before its first use, or let the compiler make the load"),
            ),
        );
    };
    draft = draft.cite(hot, late_wait, "the wait, too late");
    let fence = hot.dialect.in_source(
        Edit::FenceWaits,
        "put `__builtin_amdgcn_sched_barrier(0)` after each wait that you wrote",
        "call `llvm.amdgcn.sched.barrier(i32 0)` after each wait that you wrote",
    );
    let (culprit, mover) = mover(hot, consumer.id);
    Some(
        draft
            .blame(culprit, format!("nothing ties the use to the wait, and {mover} put it above"))
            .help("make the loaded values `\"+v\"` operands of the wait, so that their uses depend on it")
            .try_changes([fence]),
    )
}

fn noun(hot: &HotPath<'_>, site: &FaultSite) -> String {
    match hot.code[site.id].class() {
        Class::Matrix if site.text.contains("mfma") => "an MFMA".to_owned(),
        _ => format!("`{}`", mnemonic(site)),
    }
}

fn mnemonic(site: &FaultSite) -> &str {
    site.text.split(' ').next().expect("a split has a first piece")
}

/// The next wait on a counter in an instruction's block, in a kernel whose author has written any.
fn wait_below(hot: &HotPath<'_>, id: InstId, counter: &str) -> Option<InstId> {
    let (code, given, counters) = (hot.code, &hot.compiled.input, Counters::new(hot.target));
    if hot.input.is_assembly() || !given.instructions.values().any(is_wait) {
        return None;
    }
    let mut below = code.blocks.keys().flat_map(|block| code.members(block).skip_while(move |&other| other != id));
    below.find(|&other| counters.awaited(&code[other]).iter().any(|&(awaited, _)| counters.names()[awaited] == counter))
}

/// Before the compiler has added its own, each is the author's.
fn is_wait(instruction: &Instruction) -> bool {
    instruction.class() == Class::Wait || instruction.assembly.as_ref().is_some_and(|it| is_wait_template(&it.text))
}

/// The first pass after which fewer of the author's waits lie above an instruction in its block.
fn mover(hot: &HotPath<'_>, id: InstId) -> (Culprit, &'static str) {
    let waits_above = |function: &Function, id: InstId| {
        let block = function.blocks.keys().find(|&block| function.members(block).any(|other| other == id))?;
        let above = function.members(block).take_while(|&other| other != id);
        Some(above.filter(|&other| is_wait(&function[other])).count())
    };
    let is_lifted = |before: &Function, after: Phase, id: Option<InstId>| {
        Some(waits_above(hot.compiled.after(after), id?)? < waits_above(before, id?)?)
    };
    let by_pre_ra = is_lifted(&hot.compiled.input, Phase::Reentry, hot.selected(id));
    match (by_pre_ra, is_lifted(hot.compiled.after(Phase::Allocation), Phase::PostRa, hot.allocated(id))) {
        (Some(true), _) => (Culprit::PreRaScheduler, "the pre-RA scheduler"),
        (_, Some(true)) => (Culprit::PostRaScheduler, "the post-RA scheduler"),
        (Some(false), Some(false)) => (Culprit::InstructionSelection, "the source or a pass before the schedulers"),
        _ => (Culprit::Unknown, "the source or the compiler"),
    }
}

fn missing_wait_states(hot: &HotPath<'_>, faults: &[&SafetyFault]) -> Option<Draft> {
    let SafetyFault { kind, producer, consumer, register } = faults.first()?;
    let on = register.as_ref().map(|register| format!(" on {register}")).unwrap_or_default();
    let (title, role, help) = match kind {
        FaultKind::TooFewWaitStates { rule, needed, found } => {
            let is_read = |register| {
                hot.code[consumer.id].reads().any(|read| read.as_physical().is_some_and(|it| it.overlaps(register)))
            };
            let mut results = hot.code[producer.id].definitions().filter_map(|result| result.as_physical());
            let event = if results.any(is_read) {
                "a result is read".to_owned()
            } else {
                format!("{} issues", noun(hot, consumer))
            };
            (
                format!("{event} after {}, and needs {needed}", counted(*found as usize, "wait state")),
                format!("{} too early (rule `{rule}`)", counted((needed - found) as usize, "wait state")),
                format!("put {} between the two", counted((needed - found) as usize, "more wait state")),
            )
        }
        FaultKind::Unrepaired { rule, opcode } => (
            format!("{} needs a `{}` above it", noun(hot, consumer), opcode.to_ascii_lowercase()),
            format!("comes with none between (rule `{rule}`)"),
            format!("put a `{}` between the two", opcode.to_ascii_lowercase()),
        ),
        _ => unreachable!("these faults are of wait states"),
    };
    let mut draft = Draft::new(hot, FindingCause::MissingWaitStates, title)
        .cite(hot, producer.id, format!("starts the hazard{on}"))
        .cite(hot, consumer.id, role)
        .blame(Culprit::Source, "the compiler counts no wait states for what is written in assembly")
        .help(format!("{help}, or use the builtin, whose wait states the compiler counts"))
        .try_changes([padding(hot, faults)]);
    if hot.input.is_assembly() && is_commonly_broken(faults[0]) {
        draft.finding.severity = Severity::Note;
        draft.finding.notes.push("LLVM keeps this rule, but AMD's own hand-written kernels often do not".to_owned());
    }
    Some(draft)
}

/// Nops within the inline assembly itself, which no scheduler can move away. They supply all the wait states, since the
/// instructions that lie between today may not after the next edit.
fn padding(hot: &HotPath<'_>, faults: &[&SafetyFault]) -> Option<Change> {
    let longest = hot.target.hazards.wait_states.as_ref()?.longest_nop.max(1);
    let (mut at_end, mut at_start, mut states) = (IndexSet::new(), IndexSet::new(), 0);
    for SafetyFault { kind, producer, consumer, .. } in faults {
        let FaultKind::TooFewWaitStates { needed, .. } = *kind else { return None };
        states = needed.max(states);
        if producer.is_inline_asm {
            at_end.insert(mnemonic(producer).to_owned());
        } else if consumer.is_inline_asm {
            at_start.insert(mnemonic(consumer).to_owned());
        } else {
            return None;
        }
    }
    let nop = |done: u32| format!("s_nop {}", (states - done).min(longest) - 1);
    let nops: Vec<String> = (0..states).step_by(longest as usize).map(nop).collect();
    let clause = |verb: &str, mnemonics: &IndexSet<String>| {
        let list = mnemonics.iter().map(|mnemonic| format!("`{mnemonic}`")).collect::<Vec<_>>().join(" or ");
        (!mnemonics.is_empty())
            .then(|| format!("{verb} the inline assembly of each {list} with `{}`", nops.join("\\n")))
    };
    let clauses: Vec<String> = [clause("end", &at_end), clause("begin", &at_start)].into_iter().flatten().collect();
    let words = clauses.join(", and ");
    let [at_end, at_start] = [at_end, at_start].map(Vec::from_iter);
    hot.dialect.in_source(Edit::PadInlineAssembly { nops: nops.join("\n"), at_end, at_start }, &words, &words)
}
