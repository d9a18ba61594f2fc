//! One attempt at one region: build the graph, mutate it, order it.

use cranelift_entity::EntityRef;

use super::costs::Costs;
use super::list::{self, Job};
use super::strain::{Gauge, Limits};
use super::tracker::Tracker;
use super::weights::Weights;
use super::{Attempt, Settings};
use crate::dag::{self, Dag, Editor, NodeId, Paths, Region};
use crate::hazard::Recognizer;
use crate::iglp::{IGroupLpMutation, IglpRecord, SchedulingPhase};
use crate::liveness::Mentions;
use crate::program::{Function, Register, VirtualId};
use crate::reuse::{Phase, Site, Store};
use crate::target::{Mutation, Stage, Target, Traits};

/// What stays the same while a function is scheduled.
pub struct Context<'a> {
    pub target: &'a Target,
    pub settings: &'a Settings<'a>,
    pub store: &'a mut Store,
}

/// How one region is to be scheduled this time.
pub struct Plan<'a> {
    pub stage: Stage,
    pub entry: SchedulingPhase,
    /// Whether IGLP is the only mutation.
    pub is_exclusive: bool,
    /// Before allocation: the region's instructions, then its boundary.
    pub mentions: Option<&'a Mentions>,
    pub limits: Option<(Limits, &'a Weights<'a>)>,
    pub recognizer: Option<&'a mut Recognizer>,
}

pub struct Scheduled {
    pub attempt: Attempt,
    pub graph: Dag,
    pub order: Vec<NodeId>,
    /// Whether a candidate reached a limit on pressure.
    pub was_strained: bool,
}

impl Scheduled {
    pub fn finish(self, settings: &Settings<'_>) -> Attempt {
        Attempt { graph: settings.graphs.then_some(self.graph), ..self.attempt }
    }
}

impl Context<'_> {
    /// Finds a new order, and leaves it to the caller to install.
    pub fn schedule(&mut self, function: &Function, region: &Region, plan: Plan<'_>) -> Scheduled {
        let (model, trace) = (&self.target.compiler, self.settings.trace);
        let pass = if plan.stage == Stage::PostRa { &model.scheduling.post_ra } else { &model.scheduling.pre_ra };
        let mut graph = dag::build(self.target, function, region);
        let mutations = pass.mutations.iter().filter(|&&mutation| !plan.is_exclusive || mutation == Mutation::Iglp);
        let placement = self.mutate(&mut graph, function, region, &plan, mutations.copied());
        let paths = Paths::new(&graph);
        paths.favour_deepest_operands(&mut graph);
        let costs = Costs::new(model, function, &graph, &paths);
        let gauge = plan.mentions.zip(plan.limits).map(|(mentions, (limits, weights))| {
            let tracker = Tracker::new(function, &graph, mentions, weights, model.scheduling.track_lanes);
            Gauge::new(tracker, limits, graph.size())
        });
        let is_loop = function.blocks[region.block].successors.contains(&region.block) && gauge.is_some();
        let recurrence = plan
            .mentions
            .filter(|_| is_loop)
            .map_or(0, |mentions| recurrence(function, region, &graph, &paths, mentions, model.scheduling.track_lanes));
        let (exit_depth, recognizer) = (paths.depth(graph.exit()), plan.recognizer);
        let profile = &self.settings.profile.scheduler;
        let job = Job {
            function,
            dag: &graph,
            costs: &costs,
            pass,
            profile,
            exit_depth,
            recurrence,
            gauge,
            recognizer,
            trace,
        };
        let list::Ordered { order, picks, was_strained } = list::order(job);
        let before = costs.all().iter().map(|cost| cost.instruction).collect();
        let after = order.iter().map(|&node| costs[node].instruction).collect();
        let attempt = Attempt { placement, picks, ..Attempt::new(region, plan.stage, before, after) };
        Scheduled { attempt, graph, order, was_strained }
    }

    pub fn mutate(
        &mut self,
        graph: &mut Dag,
        function: &Function,
        region: &Region,
        plan: &Plan<'_>,
        mutations: impl Iterator<Item = Mutation>,
    ) -> Option<IglpRecord> {
        let (target, mut placement) = (self.target, None);
        let editor = &mut Editor::new(graph);
        for mutation in mutations {
            match mutation {
                Mutation::ClusterLoads => dag::cluster_accesses(editor, target, function, Traits::LOAD),
                Mutation::ClusterStores => dag::cluster_accesses(editor, target, function, Traits::STORE),
                Mutation::FuseConditions => dag::fuse_conditions(editor, function),
                Mutation::PairDualIssue => dag::pair_dual_issue(editor, target, function),
                Mutation::FenceLatency if !self.settings.profile.scheduler.barrier_latency => {}
                Mutation::FenceLatency => dag::delay_fences(editor.dag, &target.compiler.scheduling.fences, function),
                Mutation::ConstrainCopies => dag::constrain_copies(editor, function, |register| {
                    plan.mentions.is_some_and(|mentions| is_local(mentions, region, function, register))
                }),
                Mutation::Iglp
                    if region.instructions(function).iter().any(|&id| function[id].directive().is_some()) =>
                {
                    let Settings { profile, solver, strategy, .. } = *self.settings;
                    let iglp = IGroupLpMutation { profile, phase: plan.entry, solver, strategy };
                    let site = Site { function: &function.name, region: Some(region.key), phase: phase_of(plan.stage) };
                    placement = iglp.apply(editor.release(), function, site, self.store);
                }
                Mutation::Iglp => {}
            }
        }
        placement
    }
}

pub fn phase_of(stage: Stage) -> Phase {
    match stage {
        Stage::Initial => Phase::PreRa,
        Stage::PostRa => Phase::PostRa,
        Stage::Unclustered | Stage::LowOccupancy | Stage::Rematerialize => Phase::Reentry,
    }
}

/// Whether a register is born after a region's first instruction and dies before its last, as LLVM counts it.
fn is_local(mentions: &Mentions, region: &Region, function: &Function, register: VirtualId) -> bool {
    let Some(number) = mentions.registers.iter().position(|found| found.register == Register::Virtual(register)) else {
        return false;
    };
    let last = mentions.count() - usize::from(region.boundary(function).is_some()) - 1;
    let is_mentioned_late =
        (last..mentions.count()).flat_map(|at| mentions.of(at)).any(|found| found.register as usize == number);
    mentions.registers[number].live_in | mentions.registers[number].live_out == 0 && !is_mentioned_late
}

/// LLVM's estimate of the latency from one iteration to the next: through a register's last write
/// and a read of the value that came around the loop.
fn recurrence(
    function: &Function,
    region: &Region,
    graph: &Dag,
    paths: &Paths,
    mentions: &Mentions,
    by_lanes: bool,
) -> u32 {
    let order = &function.blocks[region.block].order;
    let mut is_written_outside = vec![(false, false); function.virtuals.len()];
    for (position, &id) in order.iter().enumerate().filter(|(position, _)| !region.span.contains(position)) {
        for register in function[id].definitions().filter_map(|operand| operand.as_virtual()) {
            let (above, below) = &mut is_written_outside[register.index()];
            *(if position < region.span.start { above } else { below }) = true;
        }
    }
    let mut last_writes: Vec<Option<NodeId>> = vec![None; mentions.registers.len()];
    let mut carried_reads = Vec::new();
    for node in graph.ids() {
        for mention in mentions.of(node.index()) {
            let last_write = &mut last_writes[mention.register as usize];
            if mention.read != 0 && last_write.is_none() && !(by_lanes && mention.written != 0) {
                carried_reads.push((mention.register as usize, node));
            }
            if mention.written != 0 {
                *last_write = Some(node);
            }
        }
    }
    let around = |(register, reader): (usize, NodeId)| {
        let (found, writer) = (&mentions.registers[register], last_writes[register]?);
        let Register::Virtual(id) = found.register else { return None };
        let latency = graph[writer].latency;
        let by_depth = (paths.depth(writer) + latency).saturating_sub(paths.depth(reader));
        let by_height = (paths.height(reader) + latency).saturating_sub(paths.height(writer));
        (found.live_out != 0 && is_written_outside[id.index()] == (false, false)).then_some(by_depth.min(by_height))
    };
    carried_reads.into_iter().filter_map(around).max().unwrap_or(0)
}
