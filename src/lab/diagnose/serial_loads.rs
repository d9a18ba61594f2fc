//! Loads from memory that could be in flight together, but of which each issues after the wait for another.

use rustc_hash::FxHashSet;

use super::change::{Change, Edit};
use super::draft::Draft;
use super::finding::{Culprit, FindingCause};
use super::hot_path::{self, HotPath};
use super::stalled_waits::{StalledWait, StalledWaits};
use crate::compiler::Scheduler;
use crate::program::{AccessFlags, Function, InstId, Instruction};
use crate::reuse::Phase;
use crate::sim::Relaxation;
use crate::target::{Class, DagMutation, Traits};

const PREFETCH: &str = "issue the loads an iteration ahead of their uses";

/// A load that could have issued above an earlier wait.
#[derive(Clone, Copy)]
struct LateLoad<'a> {
    earlier: &'a StalledWait,
    wait: &'a StalledWait,
}

pub fn find(hot: &HotPath<'_>, stalled: &StalledWaits) -> Option<Draft> {
    let exposed = exposed_waits(hot, stalled);
    if exposed.len() < 2 {
        return None;
    }
    let at = |position: usize| &hot.code[stalled.path[position]];
    let earliest = earliest_positions(hot, stalled);
    let mut late = Vec::new();
    let mut hidden = FxHashSet::default();
    let (mut earlier, mut previous) = (exposed[0], exposed[0]);
    for &wait in &exposed[1..] {
        let could_lead = |position: usize| earliest[position] <= earlier.position;
        let load = wait.youngest().position;
        if load > previous.position && could_lead(load) {
            // Stores between share the counter, and would not be waited for either.
            let between = (previous.position..wait.position).filter(|&position| match at(position).class() {
                Class::VmemRead => could_lead(position),
                class => class == Class::VmemWrite,
            });
            hidden.extend(between.map(|position| stalled.path[position]));
            late.push(LateLoad { earlier, wait });
        } else {
            earlier = wait;
        }
        previous = wait;
    }
    let &LateLoad { earlier, wait } = late.first()?;
    let cost = hot.saving(&Relaxation { hidden: hidden.clone(), ..Relaxation::default() })?;

    let [first, second] = [earlier, wait].map(|wait| stalled.path[wait.youngest().position]);
    let title = format!(
        "loads are serial: the {} waits out the memory's latency {} times where once would do",
        hot.noun(),
        late.len() + 1
    );
    let draft = Draft::new(hot, FindingCause::ExposedLoad, title)
        .cite(hot, first, "the first load")
        .cite(hot, stalled.path[earlier.position], "waits for it")
        .cite(hot, second, "does not depend on it, but issues only now")
        .cite(hot, stalled.path[wait.position], "waits a whole latency again")
        .cost(cost);
    let between = || (earlier.position..wait.youngest().position).map(at);
    let readers = stalled.path.iter().zip(stalled.producers(hot));
    let users: Vec<InstId> =
        readers.filter(|(_, read)| read.contains(&earlier.youngest().position)).map(|(&id, _)| id).collect();
    let group = late.iter().take_while(|load| load.earlier.position == earlier.position);
    let end = group.last().expect("the first is in its own group").wait.position;
    let is_moved = |id: &InstId| *id == first || hidden.contains(id) && is_load(&hot.code[*id]);
    let loads: Option<Vec<InstId>> =
        stalled.path[..end].iter().copied().filter(is_moved).map(|id| hot.selected(id)).collect();
    let reordered = loads.clone().map(Edit::LoadsFirst).and_then(|edit| {
        hot.dialect.in_source(
            edit,
            "make all these loads first, and put `__builtin_amdgcn_sched_barrier(0)` after them",
            "make all these loads first, and call `llvm.amdgcn.sched.barrier(i32 0)` after them",
        )
    });
    Some(match scheduler_behind(hot, &users, second) {
        Some(scheduler) => by_scheduler(hot, draft, scheduler, loads),
        None if between().any(|found| found.is(Traits::TERMINATOR)) => draft
            .blame(Culprit::Source, "a branch lies between them, and no scheduler moves a load across one")
            .help("load everything before the first use: clamp the addresses, or use buffer loads, in place of the branches"),
        None if between().any(|found| found.class() == Class::VmemWrite) => draft
            .blame(Culprit::Source, "a store lies between them, and may alias the second")
            .help(format!("{PREFETCH}, if no store writes what they read"))
            .try_changes([restrict(hot), reordered.map(|change| change.only_if("no store between them writes what they read"))]),
        None => {
            let (culprit, reason) = if hot.input.is_assembly() {
                (Culprit::Unknown, "final code does not show whether the source or a scheduler chose this order")
            } else {
                (Culprit::Source, "they reach the schedulers in this order, and neither lifts the second")
            };
            draft
                .blame(culprit, reason)
                .help(PREFETCH)
                .try_changes([reordered]).try_changes(other_schedulers(hot))
        }
    })
}

fn is_load(instruction: &Instruction) -> bool {
    instruction.class() == Class::VmemRead && !instruction.is(Traits::LDS_DMA) && !instruction.is_spill()
}

/// Whether it is atomic or volatile, or invalidates a cache. In assembly, only the bits that bypass a cache tell.
fn is_ordered(instruction: &Instruction) -> bool {
    let is_marked =
        instruction.accesses.iter().any(|it| it.flags.intersects(AccessFlags::VOLATILE | AccessFlags::ORDERED));
    let mut words = instruction.assembly.iter().flat_map(|assembly| assembly.text.split_whitespace());
    let bypasses = words.any(|word| ["glc", "sc0", "sc1"].contains(&word) || word.starts_with("scope:"));
    is_marked || bypasses || instruction.is(Traits::ATOMIC) || instruction.opcode.name.contains("INV")
}

/// Those that stall for most of the latency of a load of their own iteration.
fn exposed_waits<'a>(hot: &HotPath<'_>, stalled: &'a StalledWaits) -> Vec<&'a StalledWait> {
    let estimate = &hot.compiled.estimate;
    let Some(clocks) = estimate.memory_latency else { return Vec::new() };
    let latency = f64::from(clocks) / f64::from(estimate.clocks_per_cycle);
    let is_exposed = |wait: &&StalledWait| {
        let load = wait.youngest();
        load.is_of_this_iteration && is_load(&hot.code[stalled.path[load.position]]) && 2.0 * wait.stall >= latency
    };
    stalled.waits.iter().filter(is_exposed).collect()
}

/// For each instruction, the position above which it cannot issue for the waits that its operands need, for a branch
/// on a loaded value, for a barrier or for an ordered access.
fn earliest_positions(hot: &HotPath<'_>, stalled: &StalledWaits) -> Vec<usize> {
    let producers = stalled.producers(hot);
    let mut earliest: Vec<usize> = Vec::with_capacity(stalled.path.len());
    let mut floor = 0;
    for (position, &id) in stalled.path.iter().enumerate() {
        let of_this_iteration = producers[position].iter().filter(|&&producer| producer < position);
        let ready = |&producer: &usize| match hot.code[stalled.path[producer]].class() {
            Class::VmemRead => stalled.covered_at[producer].map_or(position, |wait| wait + 1),
            // What an LDS read finds may have been loaded and written a moment before.
            Class::DsRead => producer,
            _ => earliest[producer],
        };
        let own = of_this_iteration.map(ready).fold(floor, usize::max);
        earliest.push(own);
        let instruction = &hot.code[id];
        if instruction.class() == Class::Barrier || instruction.is(Traits::CALL) || is_ordered(instruction) {
            // What follows an ordered load must also follow its wait.
            floor = stalled.covered_at[position].unwrap_or(position) + 1;
        } else if instruction.is(Traits::TERMINATOR) {
            floor = own;
        }
    }
    earliest
}

/// The scheduler that first put a user of the first load above the second load, if one did.
fn scheduler_behind(hot: &HotPath<'_>, users: &[InstId], load: InstId) -> Option<Scheduler> {
    let is_serial = |function: &Function, earlier: &dyn Fn(InstId) -> Option<InstId>| {
        let (load, users) = (earlier(load)?, users.iter().filter_map(|&user| earlier(user)).collect::<Vec<_>>());
        let first = hot_path::instructions(function).find(|id| *id == load || users.contains(id))?;
        (!users.is_empty()).then_some(first != load)
    };
    if !is_serial(hot.compiled.after(Phase::Allocation), &|id| hot.allocated(id))? {
        return Some(Scheduler::PostRa);
    }
    (!is_serial(&hot.compiled.input, &|id| hot.selected(id))?).then_some(Scheduler::PreRa)
}

fn by_scheduler(hot: &HotPath<'_>, draft: Draft, scheduler: Scheduler, loads: Option<Vec<InstId>>) -> Draft {
    let dialect = hot.dialect;
    let barrier = loads.map(Edit::BarrierAfter).and_then(|edit| {
        dialect.in_source(
            edit,
            "put `__builtin_amdgcn_sched_barrier(0)` after the last of these loads",
            "call `llvm.amdgcn.sched.barrier(i32 0)` after the last of these loads",
        )
    });
    let (culprit, name) = match scheduler {
        Scheduler::PreRa => (Culprit::PreRaScheduler, "pre-RA"),
        Scheduler::PostRa => (Culprit::PostRaScheduler, "post-RA"),
    };
    let pairs = hot.target.compiler.scheduling.post_ra.mutations.contains(&DagMutation::PairDualIssue);
    let without_pairs = dialect.flag("-amdgpu-enable-vopd=0").filter(|_| pairs && scheduler == Scheduler::PostRa);
    draft
        .blame(
            culprit,
            format!("the {name} scheduler made the loads serial, by lifting a use of the first above the second"),
        )
        .help(PREFETCH)
        .try_changes([barrier, without_pairs, dialect.scheduler_off(scheduler)])
        .try_changes(other_schedulers(hot))
}

fn other_schedulers(hot: &HotPath<'_>) -> [Option<Change>; 2] {
    ["max-memory-clause", "max-ilp"].map(|name| hot.dialect.scheduler(hot.target, name))
}

fn restrict(hot: &HotPath<'_>) -> Option<Change> {
    let change = hot.dialect.in_source(
        Edit::RestrictParameters,
        "mark the pointer parameters `__restrict__`",
        "mark the pointer parameters `noalias`",
    );
    Some(change?.only_if("nothing that is written through one of them is reached through another"))
}
