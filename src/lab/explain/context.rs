//! A function and one of its regions, with all that the run knows of them.

use std::borrow::Cow;

use super::finding::{Cause, CitedInstruction, DirectiveFinding};
use super::wording::{abbreviate, spell_directive};
use crate::compile::{Compiled, GroupMatcher, Input, Options, Positions, RegionGroups, positions};
use crate::correspondence::Correspondence;
use crate::dag::{self, Dag, Region};
use crate::iglp::{IGroupLpMutation, IglpRecord, SchedGroupMask, SchedulingPhase, Solver};
use crate::ir::SourcePosition;
use crate::lab::Severity;
use crate::lab::ir_map::IrMap;
use crate::profile::IglpProfile;
use crate::program::{BlockId, Directive, Function, InstId, LoopInfo};
use crate::reuse::{Phase, Policy, Site, Store};
use crate::sched::Attempt;
use crate::target::SchedStage;

pub struct FunctionContext<'a> {
    pub input: &'a Input,
    pub options: &'a Options,
    pub store: &'a Store,
    pub compiled: &'a Compiled,
    /// As it came in.
    pub function: &'a Function,
    pub short_name: &'a str,
    /// The same function, had each region kept its own IGLP counts. Present only where some were stale.
    pub with_own_counts: Option<&'a Compiled>,
    pub ir_map: Option<&'a IrMap>,
    pub across_allocation: Correspondence,
    /// Where the instructions that came in stand after the post-RA scheduler.
    pub final_positions: Positions,
    pub loops: LoopInfo,
}

impl<'a> FunctionContext<'a> {
    /// With neither a map to the IR nor a run on each region's own counts.
    pub fn new(
        input: &'a Input,
        options: &'a Options,
        store: &'a Store,
        compiled: &'a Compiled,
        short_name: &'a str,
    ) -> Self {
        Self {
            input,
            options,
            store,
            compiled,
            function: &compiled.input,
            short_name,
            with_own_counts: None,
            ir_map: None,
            across_allocation: compiled.across_allocation(),
            final_positions: compiled.final_positions(),
            loops: compiled.input.loops(),
        }
    }

    pub fn first_phase(&self) -> Phase {
        self.compiled.first_phase()
    }

    /// Whether a group with this mask can take the instruction.
    pub fn matches(&self, mask: SchedGroupMask, id: InstId) -> bool {
        mask.can_add(&self.input.target, self.function, id)
    }

    /// Each bit that takes the instruction.
    pub fn bits_of(&self, id: InstId) -> SchedGroupMask {
        SchedGroupMask::taking(&self.input.target, self.function, &self.function[id])
    }

    pub fn profile(&self) -> &IglpProfile {
        &self.input.target.profile.iglp
    }

    /// The part of a mask that the release does not ignore.
    pub fn known_bits(&self, mask: SchedGroupMask) -> SchedGroupMask {
        mask & SchedGroupMask::known(self.profile())
    }

    /// The release of LLVM that is modelled.
    pub fn release(&self) -> u32 {
        self.input.target.profile.release
    }

    pub fn finding(&self, block: BlockId, cause: Cause, affected: usize, title: String) -> DirectiveFinding {
        DirectiveFinding {
            function: self.function.name.clone(),
            short_name: self.short_name.to_owned(),
            cause,
            severity: if cause == Cause::UnknownStrategy { Severity::Error } else { Severity::Warning },
            phase: self.first_phase(),
            block: self.function.blocks[block].number,
            block_name: self.function.blocks[block].name(),
            copies: Vec::new(),
            loop_depth: self.loops.depth(block),
            affected,
            title,
            instructions: Vec::new(),
            notes: Vec::new(),
            help: String::new(),
            is_help_untried: false,
            pipeline: None,
            is_whole_hot_loop: false,
            tried: None,
            alternatives: Vec::new(),
            rejected: Vec::new(),
            advice: Vec::new(),
        }
    }

    /// An instruction of the function as it came in.
    pub fn cite(&self, id: InstId, role: impl Into<String>) -> CitedInstruction {
        let text = self.text(self.function, id);
        CitedInstruction { phase: self.first_phase(), id, text, source: self.source(id), role: role.into() }
    }

    /// An instruction that register allocation has added.
    pub fn cite_added(&self, id: InstId, role: impl Into<String>) -> CitedInstruction {
        let text = self.text(self.compiled.after(Phase::Allocation), id);
        CitedInstruction { phase: Phase::Allocation, id, text, source: None, role: role.into() }
    }

    /// Runs the IGLP mutation alone on a region's DAG, with counts of the region's own.
    pub fn solve(&self, function: &Function, dag: &mut Dag, solver: Solver) -> IglpRecord {
        let mutation = IGroupLpMutation {
            target: &self.input.target,
            phase: SchedulingPhase::Initial,
            solver,
            strategy: self.options.strategy.as_ref(),
            junction_threshold: self.options.junction_threshold,
        };
        let site = Site { function: &self.function.name, region: None, phase: self.first_phase() };
        let record = mutation.apply(dag, function, site, &mut Store::new(Policy::None));
        dag.expand_junctions(Dag::MOST_SHOWN_EDGES);
        record.expect("the region has a directive")
    }

    /// Where an instruction is written, after each call that it is inlined through. It takes debug information.
    pub fn written_at(&self, id: InstId) -> Option<Vec<SourcePosition>> {
        self.input.module()?.inlined_positions(&self.function[id])
    }

    fn text(&self, function: &Function, id: InstId) -> String {
        match function[id].directive() {
            Some(directive) => spell_directive(directive),
            None => abbreviate(&self.input.describe(function, id)),
        }
    }

    fn source(&self, id: InstId) -> Option<String> {
        let instruction = &self.function[id];
        if let Some(line) = self.input.module().and_then(|module| module.source_line(instruction)) {
            return Some(line.to_string());
        }
        // The MIR of an IR input is no file of the user's, so its lines would mean nothing.
        let line = match self.input.compiler() {
            Some(_) => self.ir_map?.line(id)?,
            None => instruction.origin?.line,
        };
        Some(format!("{}:{line}", self.input.name))
    }
}

/// A region with directives.
pub struct RegionContext<'a> {
    pub parent: &'a FunctionContext<'a>,
    pub function: &'a Function,
    pub region: &'a Region,
    /// The status of each of its groups.
    pub groups: &'a RegionGroups<'a>,
    /// From the top down; never empty.
    pub directives: Vec<(InstId, Directive)>,
    /// The first scheduler's first attempt.
    pub first: Cow<'a, Attempt>,
    /// The post-RA scheduler's, unless that is the first.
    pub post_ra: Option<&'a Attempt>,
    /// Positions in [`Self::code`].
    pub written: Positions,
    /// The order that the first scheduler left: the compiler's own, where that is known.
    pub scheduled: &'a [InstId],
}

impl<'a> RegionContext<'a> {
    pub fn new(parent: &'a FunctionContext<'a>, groups: &'a RegionGroups<'a>) -> Self {
        let function = parent.function;
        let region = &groups.region;
        let code = region.instructions(function).iter();
        let directives: Vec<_> = code.filter_map(|&id| Some((id, function[id].directive()?))).collect();
        let first = match groups.attempts.first() {
            Some(&attempt) if attempt.placement.is_none() => {
                Cow::Owned(Attempt { placement: Some(IglpRecord::default()), ..attempt.clone() })
            }
            Some(&attempt) => Cow::Borrowed(attempt),
            None => Cow::Owned(unscheduled(parent, region)),
        };
        let allocated = parent.across_allocation.later(directives[0].0).filter(|_| !function.allocated);
        let post_ra = allocated
            .and_then(|id| parent.compiled.attempts_in(Phase::PostRa).find(|found| found.before.contains(&id)));
        let written = positions(first.before.iter().copied());
        let scheduled = &groups.scheduled;
        Self { parent, function, region, groups, directives, first, post_ra, written, scheduled }
    }

    /// Whether the first scheduler lacks the IGLP mutation.
    pub fn is_ignored(&self) -> bool {
        self.groups.attempts.first().is_some_and(|attempt| attempt.placement.is_none())
    }

    /// In the order in which it reached the scheduler, without debug instructions.
    pub fn code(&self) -> &[InstId] {
        &self.first.before
    }

    /// Those of its instructions that match a mask, from the top down.
    pub fn matching(&self, mask: SchedGroupMask) -> impl Iterator<Item = InstId> {
        self.code().iter().copied().filter(move |&id| self.parent.matches(mask, id))
    }

    /// Those of the first scheduler.
    pub fn attempts(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        std::iter::once(self.first.as_ref()).chain(self.groups.attempts.iter().skip(1).copied())
    }

    /// The attempt whose order stands, unless all were reverted.
    pub fn standing(&self) -> Option<&Attempt> {
        self.attempts().rfind(|attempt| attempt.revert().is_none())
    }

    /// What the directives came to in the first attempt.
    pub fn record(&self) -> &IglpRecord {
        self.first.placement.as_ref().expect("the region has a directive")
    }

    /// Its `sched_group_barrier`s, from the top down.
    pub fn written_groups(&self) -> impl Iterator<Item = (InstId, Directive)> {
        self.directives.iter().copied().filter(|(_, directive)| matches!(directive, Directive::Group { .. }))
    }

    pub fn matcher(&self) -> GroupMatcher<'_> {
        GroupMatcher { target: &self.parent.input.target, function: self.function, written: &self.written }
    }

    pub fn finding(&self, cause: Cause, affected: usize, title: String) -> DirectiveFinding {
        self.parent.finding(self.region.block, cause, affected, title)
    }

    pub fn cite(&self, id: InstId, role: impl Into<String>) -> CitedInstruction {
        self.parent.cite(id, role)
    }

    /// What the directives would get on another DAG, or from another solver.
    pub fn solve(&self, dag: &mut Dag, solver: Solver) -> IglpRecord {
        self.parent.solve(self.function, dag, solver)
    }
}

/// Stands in for the attempt at a region that the scheduler skips, such as a lone directive.
fn unscheduled(context: &FunctionContext<'_>, region: &Region) -> Attempt {
    let mut graph = dag::build(&context.input.target, context.function, region);
    let record = context.solve(context.function, &mut graph, context.options.solver);
    let order: Vec<InstId> = graph.instructions().map(|(_, id)| id).collect();
    let stage = if context.function.allocated { SchedStage::PostRa } else { SchedStage::Initial };
    Attempt { placement: Some(record), graph: Some(graph), ..Attempt::new(region, stage, order.clone(), order) }
}
