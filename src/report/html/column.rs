//! A function after one phase: its order, and why each instruction stands where it does.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::catalogue::{Catalogue, InstructionKey, TextKey};
use crate::dag::{Dag, SDep};
use crate::iglp::IglpRecord;
use crate::liveness::{Liveness, RegAccesses, TrackingScope};
use crate::program::{BlockId, Budget, Function, InstId};
use crate::report::graph::register_name;
use crate::report::words::{phase_name, word};
use crate::reuse::Phase;
use crate::sched::Attempt;

/// How many of its nearest neighbours in the graph, on each side, and of its rivals an instruction names.
const NAMED: usize = 3;

#[derive(Serialize)]
pub struct PhaseColumn {
    phase: Option<Phase>,
    name: &'static str,
    blocks: Vec<ColumnBlock>,
    groups: Vec<ColumnGroup>,
    /// The orders that the phase reverted.
    reverts: Vec<RevertedOrder>,
    decisions: BTreeMap<InstructionKey, PlacementReasons>,
}

#[derive(Serialize)]
struct ColumnBlock {
    number: u32,
    name: String,
    is_hot: bool,
    rows: Vec<(InstructionKey, TextKey)>,
    /// The vector and scalar registers that are live at each row. Empty after allocation.
    pressure: Vec<[u32; 2]>,
}

#[derive(Serialize)]
struct ColumnGroup {
    sync: i32,
    /// Its place in its pipeline, from 1.
    number: usize,
    mask: String,
    size: i32,
    directive: InstructionKey,
    members: Vec<InstructionKey>,
    /// The members that follow a member of a later group, each with the first such.
    late: Vec<(InstructionKey, Option<InstructionKey>)>,
}

#[derive(Serialize)]
struct RevertedOrder {
    block: u32,
    block_name: String,
    stage: String,
    reason: String,
    waves: [u32; 2],
    vector: [u32; 2],
}

/// The nearest edges from above, those to below, and the pick.
#[derive(Clone, Default, Serialize)]
struct PlacementReasons(Vec<NearestEdge>, Vec<NearestEdge>, Option<PickSummary>);

/// The other end, the dependence's kind, the latency and the register.
#[derive(Clone, Serialize)]
struct NearestEdge(InstructionKey, TextKey, u32, Option<TextKey>);

/// The zone, the cycle, the heuristic, the number of rivals, and the first of them.
#[derive(Clone, Serialize)]
struct PickSummary(TextKey, u32, Option<TextKey>, usize, Vec<InstructionKey>);

struct ColumnBuilder<'c, 'a> {
    catalogue: &'c mut Catalogue<'a>,
    /// The phase that left `function`.
    phase: Phase,
    function: &'a Function,
    budget: &'c Budget,
}

impl PhaseColumn {
    pub fn of_input(catalogue: &mut Catalogue, budget: &Budget) -> Self {
        // The kernel phase has no machine code, so the function after it is the one that came in.
        Self { phase: None, name: "input", ..Self::after(Phase::Kernel, catalogue, budget) }
    }

    pub fn after(phase: Phase, catalogue: &mut Catalogue, budget: &Budget) -> Self {
        let compiled = catalogue.compiled;
        let function = compiled.after(phase);
        let is_assembly = phase == Phase::Waits && (compiled.is_by_compiler || catalogue.input.is_assembly());
        let mut builder = ColumnBuilder { catalogue, phase, function, budget };
        let hot = function.hot_blocks();
        let liveness = (!function.allocated).then(|| Liveness::new(function));
        let blocks = function.blocks.keys().map(|block| builder.block(block, hot.contains(&block), liveness.as_ref()));
        let mut column = Self {
            phase: Some(phase),
            name: if is_assembly { "assembly" } else { phase_name(phase) },
            blocks: blocks.collect(),
            groups: Vec::new(),
            reverts: Vec::new(),
            decisions: BTreeMap::new(),
        };
        for attempt in compiled.attempts_in(phase) {
            if let Some(placement) = &attempt.placement {
                // A later stage fills a region's groups anew.
                let newer = builder.groups(placement);
                column.groups.retain(|old| newer.iter().all(|new| new.directive != old.directive));
                column.groups.extend(newer);
            }
            // The model's reasons do not explain an order that the compiler made otherwise.
            let block_name = function.blocks[attempt.block].name();
            let scheduler = if phase == Phase::Reentry { Phase::PreRa } else { phase };
            let is_mispredicted =
                compiled.mispredicted.iter().any(|found| found.phase == scheduler && found.block == block_name);
            if let Some(revert) = builder.revert(attempt) {
                column.reverts.push(revert);
            } else if let Some(graph) = attempt.graph.as_ref().filter(|_| !is_mispredicted) {
                column.decisions.extend(builder.decisions(attempt, graph));
            }
        }
        column
    }
}

impl ColumnBuilder<'_, '_> {
    fn key(&mut self, id: InstId) -> InstructionKey {
        self.catalogue.key(self.phase, id)
    }

    fn members(&mut self, ids: &[InstId]) -> Vec<InstructionKey> {
        let function = self.function;
        ids.iter().flat_map(|id| function.unbundled(id)).map(|&id| self.key(id)).collect()
    }

    fn block(&mut self, block: BlockId, is_hot: bool, liveness: Option<&Liveness>) -> ColumnBlock {
        let function = self.function;
        let input = self.catalogue.input;
        let row = |id: InstId| (self.key(id), self.catalogue.code(self.phase, id));
        let rows = function.members(block).map(row).collect();
        let mut pressure = Vec::new();
        if let Some(liveness) = liveness {
            let live_in = liveness.live_in(block);
            let live_out = liveness.live_out(block);
            let view = TrackingScope { live_in, live_out, by_lanes: true, follows: &|_| false };
            let mentions = RegAccesses::new(function, function.members(block), &view);
            let upwards = mentions.pressures(&input.target.registers, function, 0..mentions.count());
            pressure.extend(upwards.map(|live| [self.budget.vector_total(live.usage()), live.scalar()]));
            pressure.reverse();
        }
        ColumnBlock {
            number: function.blocks[block].number,
            name: function.blocks[block].name(),
            is_hot,
            rows,
            pressure,
        }
    }

    fn groups(&mut self, placement: &IglpRecord) -> Vec<ColumnGroup> {
        let mut groups = Vec::new();
        for pipeline in &placement.pipelines {
            let first = groups.len();
            groups.extend((1..).zip(&pipeline.groups).map(|(number, group)| ColumnGroup {
                sync: pipeline.sync,
                number,
                mask: group.mask.to_string(),
                size: group.size,
                directive: self.key(group.directive),
                members: self.members(&group.members),
                late: Vec::new(),
            }));
            for conflict in &pipeline.conflicts {
                let ahead = conflict.preceded_by.first().map(|member| self.key(member.instruction));
                groups[first + conflict.member.group as usize]
                    .late
                    .push((self.key(conflict.member.instruction), ahead));
            }
        }
        groups
    }

    fn revert(&self, attempt: &Attempt) -> Option<RevertedOrder> {
        let verdict = attempt.verdict?;
        Some(RevertedOrder {
            block: attempt.region.block,
            block_name: self.function.blocks[attempt.block].name(),
            stage: word(attempt.stage),
            reason: word(verdict.revert?),
            waves: [verdict.waves_before, verdict.waves_after],
            vector: [verdict.before, verdict.after].map(|peak| self.budget.vector_total(peak.usage())),
        })
    }

    fn decisions(&mut self, attempt: &Attempt, graph: &Dag) -> Vec<(InstructionKey, PlacementReasons)> {
        let places: FxHashMap<InstId, usize> = attempt.after.iter().copied().zip(0..).collect();
        let picks: FxHashMap<InstId, _> = attempt.picks.iter().map(|pick| (pick.instruction, pick)).collect();
        let mut decisions = Vec::new();
        for (node, id) in graph.instructions() {
            let distance = |other: InstId| Some(places.get(&other)?.abs_diff(*places.get(&id)?));
            let [above, below] =
                [&graph[node].predecessors, &graph[node].successors].map(|edges| self.nearest(graph, edges, distance));
            let pick = picks.get(&id).map(|pick| {
                let rivals = pick.rivals.iter().take(NAMED).map(|&rival| self.key(rival)).collect();
                let rule = pick.rule.map(|rule| self.catalogue.text(word(rule)));
                PickSummary(self.catalogue.text(word(pick.end)), pick.cycle, rule, pick.rivals.len(), rivals)
            });
            let decision = PlacementReasons(above, below, pick);
            decisions.extend(self.members(&[id]).into_iter().map(|member| (member, decision.clone())));
        }
        decisions
    }

    /// One edge to each of the nearest instructions: a true dependence, where there is a choice.
    fn nearest(&mut self, graph: &Dag, edges: &[SDep], distance: impl Fn(InstId) -> Option<usize>) -> Vec<NearestEdge> {
        let measure = |edge: &SDep| {
            let other = graph[edge.node].instruction?;
            Some((distance(other)?, other, *edge))
        };
        let mut edges: Vec<_> = edges.iter().filter_map(measure).collect();
        edges.sort_by_key(|&(distance, other, edge)| (distance, other, edge.reason as u8));
        edges.dedup_by_key(|&mut (_, other, _)| other);
        let target = &self.catalogue.input.target;
        let describe = |(_, other, edge): (usize, InstId, SDep)| {
            let register = edge.register.map(|register| self.catalogue.text(register_name(target, register)));
            NearestEdge(self.key(other), self.catalogue.text(word(edge.reason)), edge.latency, register)
        };
        edges.into_iter().take(NAMED).map(describe).collect()
    }
}
