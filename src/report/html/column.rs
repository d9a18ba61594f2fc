//! A function after one phase: its order, and why each instruction stands where it does.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::picture::{Catalogue, Identity, Text};
use crate::compile::Compiled;
use crate::dag::{Dag, SDep};
use crate::iglp::Placement;
use crate::liveness::{Liveness, RegAccesses, TrackingScope};
use crate::program::{BlockId, Budget, Function, InstId};
use crate::report::graph::register_name;
use crate::report::run_text::phase_name;
use crate::report::word;
use crate::reuse::Phase;
use crate::sched::Attempt;

/// How many of its nearest neighbours in the graph, on each side, and of its rivals an instruction names.
const NAMED: usize = 3;

#[derive(Serialize)]
pub struct Column {
    phase: Option<Phase>,
    name: &'static str,
    blocks: Vec<Block>,
    groups: Vec<Group>,
    /// The orders that the phase found and threw away.
    reverts: Vec<Revert>,
    decisions: BTreeMap<Identity, Decision>,
}

#[derive(Serialize)]
struct Block {
    number: u32,
    is_hot: bool,
    rows: Vec<(Identity, Text)>,
    /// The vector and scalar registers that are live at each row. Empty after allocation.
    pressure: Vec<[u32; 2]>,
}

#[derive(Serialize)]
struct Group {
    sync: i32,
    /// Its place in its pipeline, from 1.
    number: usize,
    mask: String,
    size: i32,
    directive: Identity,
    members: Vec<Identity>,
    /// The members that follow a member of a later group, each with the first such.
    late: Vec<(Identity, Option<Identity>)>,
}

#[derive(Serialize)]
struct Revert {
    block: u32,
    stage: String,
    reason: String,
    waves: [u32; 2],
    vector: [u32; 2],
}

/// The nearest edges from above, those to below, and the pick.
#[derive(Clone, Default, Serialize)]
struct Decision(Vec<Hold>, Vec<Hold>, Option<Pick>);

/// The other end, the reason, the latency and the register.
#[derive(Clone, Serialize)]
struct Hold(Identity, Text, u32, Option<Text>);

/// The end, the cycle, the rule, the number of rivals, and the first of them.
#[derive(Clone, Serialize)]
struct Pick(Text, u32, Option<Text>, usize, Vec<Identity>);

struct Builder<'c, 'a> {
    catalogue: &'c mut Catalogue<'a>,
    function: &'c Function,
    budget: &'c Budget,
}

impl Column {
    pub fn new(
        catalogue: &mut Catalogue<'_>,
        compiled: &Compiled,
        phase: Option<Phase>,
        function: &Function,
        budget: &Budget,
    ) -> Self {
        let mut builder = Builder { catalogue, function, budget };
        let (hot, liveness) = (function.hot_blocks(), (!function.allocated).then(|| Liveness::new(function)));
        let blocks =
            function.blocks.keys().map(|block| builder.block(block, hot.contains(&block), liveness.as_ref())).collect();
        let (mut groups, mut reverts, mut decisions) = (Vec::<Group>::new(), Vec::new(), BTreeMap::new());
        for attempt in phase.into_iter().flat_map(|phase| compiled.attempts_in(phase)) {
            if let Some(placement) = &attempt.placement {
                let newer = builder.groups(placement);
                groups.retain(|old| newer.iter().all(|new| new.directive != old.directive));
                groups.extend(newer);
            }
            match builder.revert(attempt) {
                Some(revert) => reverts.push(revert),
                None => decisions.extend(attempt.graph.iter().flat_map(|graph| builder.decisions(attempt, graph))),
            }
        }
        Self { phase, name: phase.map_or("input", phase_name), blocks, groups, reverts, decisions }
    }
}

impl Builder<'_, '_> {
    /// A bundle goes by its first member.
    fn identity(&mut self, id: InstId) -> Identity {
        self.catalogue.identity(self.function, self.function.unbundled(&id)[0])
    }

    fn members(&mut self, ids: &[InstId]) -> Vec<Identity> {
        let function = self.function;
        ids.iter().flat_map(|id| function.unbundled(id)).map(|&id| self.identity(id)).collect()
    }

    fn block(&mut self, block: BlockId, is_hot: bool, liveness: Option<&Liveness>) -> Block {
        let (function, input) = (self.function, self.catalogue.input);
        let row = |id: InstId| (self.identity(id), self.catalogue.text(input.describe(function, id)));
        let rows = function.members(block).map(row).collect();
        let mut pressure = Vec::new();
        if let Some(liveness) = liveness {
            let (live_in, live_out) = (liveness.live_in(block), liveness.live_out(block));
            let view = TrackingScope { live_in, live_out, by_lanes: true, follows: &|_| false };
            let mentions = RegAccesses::new(function, function.members(block), &view);
            let upwards = mentions.pressures(&input.target.registers, function, 0..mentions.count());
            pressure.extend(upwards.map(|live| [self.budget.vector_total(live.usage()), live.scalar()]));
            pressure.reverse();
        }
        Block { number: function.blocks[block].number, is_hot, rows, pressure }
    }

    fn groups(&mut self, placement: &Placement) -> Vec<Group> {
        let mut groups = Vec::new();
        for pipeline in &placement.pipelines {
            let first = groups.len();
            groups.extend((1..).zip(&pipeline.groups).map(|(number, group)| Group {
                sync: pipeline.sync,
                number,
                mask: group.mask.to_string(),
                size: group.size,
                directive: self.identity(group.directive),
                members: self.members(&group.members),
                late: Vec::new(),
            }));
            for conflict in &pipeline.conflicts {
                let ahead = conflict.preceded_by.first().map(|member| self.identity(member.instruction));
                groups[first + conflict.member.group as usize]
                    .late
                    .push((self.identity(conflict.member.instruction), ahead));
            }
        }
        groups
    }

    fn revert(&self, attempt: &Attempt) -> Option<Revert> {
        let verdict = attempt.verdict?;
        Some(Revert {
            block: attempt.region.block,
            stage: word(attempt.stage),
            reason: word(verdict.revert?),
            waves: [verdict.waves_before, verdict.waves_after],
            vector: [verdict.before, verdict.after].map(|peak| self.budget.vector_total(peak.usage())),
        })
    }

    fn decisions(&mut self, attempt: &Attempt, graph: &Dag) -> Vec<(Identity, Decision)> {
        let places: FxHashMap<InstId, usize> = attempt.after.iter().copied().zip(0..).collect();
        let picks: FxHashMap<InstId, _> = attempt.picks.iter().map(|pick| (pick.instruction, pick)).collect();
        let mut decisions = Vec::new();
        for (node, id) in graph.instructions() {
            let distance = |other: InstId| Some(places.get(&other)?.abs_diff(*places.get(&id)?));
            let [above, below] =
                [&graph[node].predecessors, &graph[node].successors].map(|edges| self.nearest(graph, edges, distance));
            let pick = picks.get(&id).map(|pick| {
                let rivals = pick.rivals.iter().take(NAMED).map(|&rival| self.identity(rival)).collect();
                let rule = pick.rule.map(|rule| self.catalogue.text(word(rule)));
                Pick(self.catalogue.text(word(pick.end)), pick.cycle, rule, pick.rivals.len(), rivals)
            });
            let decision = Decision(above, below, pick);
            decisions.extend(self.members(&[id]).into_iter().map(|member| (member, decision.clone())));
        }
        decisions
    }

    /// One edge to each of the nearest instructions: a true dependence, where there is a choice.
    fn nearest(&mut self, graph: &Dag, edges: &[SDep], distance: impl Fn(InstId) -> Option<usize>) -> Vec<Hold> {
        let measure = |edge: &SDep| {
            let other = graph[edge.node].instruction?;
            Some((distance(other)?, other, *edge))
        };
        let mut edges: Vec<_> = edges.iter().filter_map(measure).collect();
        edges.sort_by_key(|&(distance, other, edge)| (distance, other, edge.reason as u8));
        edges.dedup_by_key(|&mut (_, other, _)| other);
        let target = &self.catalogue.input.target;
        let hold = |(_, other, edge): (usize, InstId, SDep)| {
            let register = edge.register.map(|register| self.catalogue.text(register_name(target, register)));
            Hold(self.identity(other), self.catalogue.text(word(edge.reason)), edge.latency, register)
        };
        edges.into_iter().take(NAMED).map(hold).collect()
    }
}
