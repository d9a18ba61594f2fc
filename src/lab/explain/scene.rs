//! A function and one of its regions, with all that the run knows of them.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::tags::Tags;
use super::twins::Twins;
use super::words::{abbreviate, spell};
use super::{Account, Cause, Finding, Mention};
use crate::compile::{Allocator, Compiled, Content, Input, Options, Outcome};
use crate::dag::{self, Dag, Region};
use crate::iglp::{self, Entry, Pipeline, Placement, Solver};
use crate::program::{BlockId, Directive, Function, InstId, Loops};
use crate::reuse::{Phase, Policy, Site, Store};
use crate::sched::{Attempt, phase_of};
use crate::target::SchedStage;

pub type Positions = FxHashMap<InstId, usize>;

pub fn positions(order: &[InstId]) -> Positions {
    order.iter().copied().zip(0..).collect()
}

pub struct Subject<'a> {
    pub input: &'a Input,
    pub options: &'a Options,
    pub store: &'a Store,
    pub compiled: &'a Compiled,
    /// As it came in.
    pub function: &'a Function,
    /// The same function, had each region kept its own counts. Only where some were stale.
    pub fresh: Option<&'a Compiled>,
    pub tags: Option<&'a Tags>,
    pub twins: Twins,
    pub loops: Loops,
}

impl<'a> Subject<'a> {
    pub fn new(
        input: &'a Input,
        options: &'a Options,
        outcome: &'a Outcome,
        compiled: &'a Compiled,
        fresh: Option<&'a Compiled>,
        tags: Option<&'a Tags>,
    ) -> Self {
        let (function, store, twins) = (&compiled.input, &outcome.store, Twins::new(compiled));
        Self { input, options, store, compiled, function, fresh, tags, twins, loops: function.loops() }
    }

    pub fn first_phase(&self) -> Phase {
        if self.function.allocated { Phase::PostRa } else { Phase::PreRa }
    }

    pub fn finding(&self, block: BlockId, cause: Cause, affected: usize, title: String) -> Finding {
        Finding {
            function: self.function.name.clone(),
            cause,
            phase: self.first_phase(),
            block: self.function.blocks[block].number,
            loop_depth: self.loops.depth(block),
            affected,
            title,
            instructions: Vec::new(),
            notes: Vec::new(),
            help: String::new(),
            pipeline: None,
        }
    }

    /// An instruction of the function as it came in.
    pub fn mention(&self, id: InstId, role: impl Into<String>) -> Mention {
        let (phase, text) = (self.first_phase(), self.text(self.function, id));
        Mention { phase, id, text, source: self.source(id), role: role.into() }
    }

    /// An instruction that allocation has added.
    pub fn mention_added(&self, id: InstId, role: impl Into<String>) -> Mention {
        let text = self.text(self.compiled.after(Phase::PostRa), id);
        Mention { phase: Phase::PostRa, id, text, source: None, role: role.into() }
    }

    fn text(&self, function: &Function, id: InstId) -> String {
        function[id].directive().map_or_else(|| abbreviate(&self.input.describe(function, id)), spell)
    }

    fn source(&self, id: InstId) -> Option<String> {
        let instruction = &self.function[id];
        if let Some(line) = self.input.module().and_then(|module| module.source_line(instruction)) {
            return Some(line.to_string());
        }
        let line = match self.input.content {
            Content::Ir(_) => self.tags?.line(id)?,
            _ => instruction.origin?.line,
        };
        Some(format!("{}:{line}", self.input.name))
    }
}

pub struct Scene<'a> {
    pub subject: &'a Subject<'a>,
    pub function: &'a Function,
    pub region: Region,
    /// From the top down; never empty.
    pub directives: Vec<(InstId, Directive)>,
    /// The first scheduler's first attempt.
    pub first: Cow<'a, Attempt>,
    /// That scheduler's later ones.
    pub later: Vec<&'a Attempt>,
    /// The post-RA scheduler's, unless that is the first.
    pub post_ra: Option<&'a Attempt>,
    /// In [`Attempt::before`] of the first attempt.
    pub written: Positions,
}

impl<'a> Scene<'a> {
    /// Nothing for a region without directives.
    pub fn new(subject: &'a Subject<'a>, region: Region) -> Option<Self> {
        let (function, compiled) = (subject.function, subject.compiled);
        let code = region.instructions(function).iter();
        let directives: Vec<_> = code.filter_map(|&id| Some((id, function[id].directive()?))).collect();
        let &(directive, _) = directives.first()?;
        let mut own = attempts_at(compiled, directive);
        let first = own.next().map_or_else(|| Cow::Owned(unscheduled(subject, &region)), Cow::Borrowed);
        let twin = subject.twins.after(directive).filter(|_| compiled.allocator != Allocator::Input);
        let post_ra =
            twin.and_then(|twin| compiled.attempts_in(Phase::PostRa).find(|found| found.before.contains(&twin)));
        let written = positions(&first.before);
        Some(Self { subject, function, region, directives, first, later: own.collect(), post_ra, written })
    }

    pub fn attempts(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        std::iter::once(self.first.as_ref()).chain(self.later.iter().copied())
    }

    /// The attempt whose order stands, unless all were reverted.
    pub fn decisive(&self) -> Option<&Attempt> {
        self.attempts().rfind(|attempt| attempt.revert().is_none())
    }

    /// The order that the first scheduler left.
    pub fn obtained(&self) -> &[InstId] {
        self.attempts().next_back().unwrap_or(&self.first).kept()
    }

    pub fn placement(&self) -> Option<&Placement> {
        self.first.placement.as_ref()
    }

    /// By sync id.
    pub fn pipelines(&self) -> Vec<&Pipeline> {
        let mut pipelines: Vec<_> = self.placement().into_iter().flat_map(|found| &found.pipelines).collect();
        pipelines.sort_by_key(|pipeline| pipeline.sync);
        pipelines
    }

    pub fn finding(&self, cause: Cause, affected: usize, title: String) -> Finding {
        self.subject.finding(self.region.block, cause, affected, title)
    }

    pub fn mention(&self, id: InstId, role: impl Into<String>) -> Mention {
        self.subject.mention(id, role)
    }

    /// What the directives would get on another graph, or from another solver.
    pub fn solve(&self, graph: &mut Dag, solver: Solver) -> Option<Placement> {
        solve(self.subject, self.function, graph, solver)
    }

    pub fn account(&self, function: usize, findings: &[Finding]) -> Account {
        let mut orders = vec![(phase_of(self.first.stage), self.first.kept().to_vec())];
        orders.extend(self.later.last().map(|attempt| (Phase::Reentry, attempt.kept().to_vec())));
        orders.extend(self.post_ra.map(|attempt| (Phase::PostRa, attempt.after.clone())));
        Account {
            function,
            block: self.region.block,
            directives: self.directives.iter().map(|&(id, _)| id).collect(),
            pipelines: self.pipelines().into_iter().cloned().collect(),
            written: self.first.before.clone(),
            orders,
            causes: findings.iter().map(|finding| finding.cause).collect(),
        }
    }
}

/// The first scheduler's attempts at the region that holds an instruction.
pub fn attempts_at(compiled: &Compiled, id: InstId) -> impl Iterator<Item = &Attempt> {
    let is_own = move |attempt: &&Attempt| (attempt.stage == SchedStage::PostRa) == compiled.input.allocated;
    compiled.attempts.iter().filter(is_own).filter(move |attempt| attempt.before.contains(&id))
}

/// Stands in for the attempt at a region that the scheduler skips, such as a lone directive.
fn unscheduled(subject: &Subject<'_>, region: &Region) -> Attempt {
    let mut graph = dag::build(&subject.input.target, subject.function, region);
    let placement = solve(subject, subject.function, &mut graph, subject.options.solver);
    let order: Vec<InstId> = graph.instructions().map(|(_, id)| id).collect();
    let stage = if subject.function.allocated { SchedStage::PostRa } else { SchedStage::Initial };
    Attempt { placement, graph: Some(graph), ..Attempt::new(region, stage, order.clone(), order) }
}

pub fn solve(subject: &Subject<'_>, function: &Function, graph: &mut Dag, solver: Solver) -> Option<Placement> {
    let request = iglp::Request { entry: Entry::Initial, solver, strategy: subject.options.strategy.as_ref() };
    let site = Site { function: &subject.function.name, region: None, phase: subject.first_phase() };
    iglp::apply(graph, function, &request, site, &mut Store::new(Policy::None))
}
