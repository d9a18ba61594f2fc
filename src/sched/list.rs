//! The list scheduler: grows an order from the top, the bottom or both.

use cranelift_entity::EntityRef;

use super::clock::Clock;
use super::costs::{Costs, Remaining, Tie};
use super::frontier::Frontier;
use super::rules::{Aim, Judge, tie_bias};
use super::strain::Gauge;
use super::{End, Pick};
use crate::dag::{Dag, NodeId, Reason};
use crate::hazard::Recognizer;
use crate::profile::SchedulerProfile;
use crate::program::{Function, Register};
use crate::target::{Class, Direction, Pass, Rule, Traits};

/// Pending nodes compete only while an end has no more than this many queued.
const PENDING_FIELD: usize = 256;

/// One region, ready to be ordered.
pub struct Job<'a> {
    pub function: &'a Function,
    pub dag: &'a Dag,
    pub costs: &'a Costs<'a>,
    pub pass: &'a Pass,
    pub profile: &'a SchedulerProfile,
    /// The longest path to the exit node.
    pub exit_depth: u32,
    /// The longest path from one iteration to the next, if the region's block is a loop.
    pub recurrence: u32,
    pub gauge: Option<Gauge<'a>>,
    pub recognizer: Option<&'a mut Recognizer>,
    pub trace: bool,
}

pub struct Ordered {
    pub order: Vec<NodeId>,
    pub picks: Vec<Pick>,
    /// Whether a candidate reached a limit on pressure.
    pub was_strained: bool,
}

#[derive(Clone, Copy)]
struct Choice {
    node: NodeId,
    end: End,
    is_pending: bool,
    rule: Option<Rule>,
}

struct Scheduler<'a> {
    job: Job<'a>,
    /// Indexed by [`End`].
    ends: [Frontier<'a>; 2],
    /// Each grows from its own end.
    orders: [Vec<NodeId>; 2],
    /// An end's last choice stands until a node comes free there, or it gets an aim.
    nominees: [Option<Choice>; 2],
    rivals: [Vec<NodeId>; 2],
    taken: Vec<bool>,
    remaining: Remaining,
    critical_path: u32,
    is_path_exposed: bool,
    has_ties: bool,
    field: Vec<NodeId>,
}

pub fn order(job: Job<'_>) -> Ordered {
    let mut scheduler = Scheduler::new(job);
    let mut picks = Vec::new();
    for _ in scheduler.job.dag.ids() {
        let Some(choice) = scheduler.choose() else { break };
        if scheduler.job.trace {
            picks.push(scheduler.describe(choice));
        }
        scheduler.take(choice);
    }
    let [mut order, bottom] = scheduler.orders;
    order.extend(bottom.into_iter().rev());
    Ordered { order, picks, was_strained: scheduler.job.gauge.is_some_and(|gauge| gauge.was_strained) }
}

impl<'a> Scheduler<'a> {
    fn new(mut job: Job<'a>) -> Self {
        let (dag, costs) = (job.dag, job.costs);
        let taken = vec![false; dag.size()];
        let mut recognizer = job.recognizer.take().filter(|_| job.pass.direction == Direction::TopDown);
        let mut ends = [End::Top, End::Bottom]
            .map(|end| Frontier::new(dag, costs, end, Clock::new(costs, end, recognizer.take())));
        ends.iter_mut().for_each(|frontier| frontier.open(dag, &taken));
        let last = ends[End::Bottom as usize].available.iter().map(|&node| costs[node].depth);
        let critical_path = last.fold(job.exit_depth, u32::max);
        let remaining = costs.total();
        Self {
            is_path_exposed: is_path_exposed(costs, &remaining, critical_path, job.recurrence),
            has_ties: costs.all().iter().any(|cost| cost.tie != Tie::None),
            job,
            ends,
            orders: Default::default(),
            nominees: [None; 2],
            rivals: Default::default(),
            taken,
            remaining,
            critical_path,
            field: Vec::new(),
        }
    }

    fn choose(&mut self) -> Option<Choice> {
        let end = match self.job.pass.direction {
            Direction::Both => return self.choose_from_both(),
            Direction::TopDown => End::Top,
            Direction::BottomUp => End::Bottom,
        };
        self.only_choice(end).or_else(|| {
            let clock = &self.ends[end as usize].clock;
            let spare = clock.critical_unit.filter(|_| clock.is_resource_limited);
            // Before allocation, LLVM gives a single end no aim.
            let aim = if self.job.function.allocated {
                Aim { shorten_path: true, spare, demand: None }
            } else {
                Aim::default()
            };
            self.nominate(end, aim)
        })
    }

    fn choose_from_both(&mut self) -> Option<Choice> {
        if let Some(choice) = self.only_choice(End::Bottom).or_else(|| self.only_choice(End::Top)) {
            return Some(choice);
        }
        let [bottom, top] = [End::Bottom, End::Top].map(|end| {
            let aim = self.aim(end);
            let standing =
                self.nominees[end as usize].filter(|old| !self.taken[old.node.index()] && aim == Aim::default());
            let choice = standing.map(|old| Choice { is_pending: false, ..old }).or_else(|| self.nominate(end, aim));
            self.nominees[end as usize] = choice;
            choice
        });
        let (bottom, top) = bottom.zip(top)?;
        let standing = |choice: Choice| {
            let (frontier, opposite) = self.sides(choice.end);
            let continues = frontier.cluster.is_some() && self.job.costs[choice.node].cluster == frontier.cluster;
            (tie_bias(self.job.costs, choice.end, opposite, choice.node), continues)
        };
        // A pending nominee never beats the other end's, unless both are pending.
        Some(match (bottom.is_pending, top.is_pending) {
            (true, _) => top,
            (false, true) => Choice { is_pending: standing(top).0 != standing(bottom).0, ..bottom },
            (false, false) if standing(top) > standing(bottom) => top,
            (false, false) => bottom,
        })
    }

    fn only_choice(&mut self, end: End) -> Option<Choice> {
        self.ends[end as usize].settle();
        match self.ends[end as usize].available[..] {
            [node] if !self.lets_pending_compete(end) => Some(Choice { node, end, is_pending: false, rule: None }),
            _ => None,
        }
    }

    fn lets_pending_compete(&self, end: End) -> bool {
        let Frontier { available, pending, .. } = &self.ends[end as usize];
        !pending.is_empty()
            && self.job.profile.pending_candidates
            && !self.job.pass.pending_rules.is_empty()
            && self.job.costs.model.buffer > 0
            && available.len() + pending.len() <= PENDING_FIELD
    }

    fn aim(&self, end: End) -> Aim {
        let (frontier, opposite) = self.sides(end);
        let (clock, costs, ahead) = (&frontier.clock, self.job.costs, frontier.latency_ahead());
        let (busiest, work) = opposite.clock.busiest_with(&self.remaining);
        let is_rest_limited = !costs.model.units.is_empty() && work > costs.work_in(ahead.saturating_add(1));
        let is_late = clock.cycle > 0 && clock.cycle.saturating_add(ahead) > self.critical_path;
        let differs = clock.critical_unit != busiest;
        Aim {
            shorten_path: is_late && !is_rest_limited,
            spare: clock.critical_unit.filter(|_| differs && clock.is_resource_limited),
            demand: busiest.filter(|_| differs && is_rest_limited),
        }
    }

    fn nominate(&mut self, end: End, aim: Aim) -> Option<Choice> {
        let competes = self.lets_pending_compete(end);
        let (frontier, opposite) = (&self.ends[end as usize], &self.ends[1 - end as usize]);
        let pending: &[NodeId] = if competes { &frontier.pending } else { &[] };
        let strains = self.job.gauge.as_mut().and_then(|gauge| gauge.measure(end, [&frontier.available, pending]));
        let (costs, is_path_exposed, has_ties) = (self.job.costs, self.is_path_exposed, self.has_ties);
        let judge = Judge { costs, frontier, opposite, aim, is_path_exposed, strains, has_ties };
        let (field, rivals) = (&mut self.field, &mut self.rivals[end as usize]);
        field.clone_from(&frontier.available);
        rivals.clear();
        let rule = judge.narrow(&self.job.pass.rules, field, self.job.trace.then_some(rivals));
        let best = Choice { node: *field.first()?, end, is_pending: false, rule };
        field.truncate(1);
        field.extend(pending);
        let mut pending_rivals = Vec::new();
        let rule = judge.narrow(&self.job.pass.pending_rules, field, self.job.trace.then_some(&mut pending_rivals));
        let node = *field.first()?;
        if node == best.node {
            return Some(best);
        }
        *rivals = pending_rivals;
        Some(Choice { node, end, is_pending: true, rule })
    }

    fn take(&mut self, Choice { node, end, is_pending, .. }: Choice) {
        if is_pending {
            self.ends[end as usize].wait_for(node);
        }
        self.ends.iter_mut().for_each(|frontier| frontier.withdraw(node));
        self.taken[node.index()] = true;
        if let Some(gauge) = &mut self.job.gauge {
            gauge.take(end, node);
        }
        let frontier = &mut self.ends[end as usize];
        let ready = frontier.start(node);
        frontier.clock.issue(&self.job.costs[node], ready, &mut self.remaining);
        if frontier.release_beyond(self.job.dag, node, &self.taken) {
            self.nominees[end as usize] = None;
        }
        self.orders[end as usize].push(node);
        if !self.job.function.allocated {
            self.draw_copies(end, node);
        }
    }

    /// Moves the copies that only serve a node's physical registers up against it.
    fn draw_copies(&mut self, end: End, node: NodeId) {
        let (dag, order) = (self.job.dag, &mut self.orders[end as usize]);
        let behind = |node: NodeId| if end == End::Top { &dag[node].predecessors } else { &dag[node].successors };
        let ahead = |node: NodeId| if end == End::Top { &dag[node].successors } else { &dag[node].predecessors };
        // All arrive just above one instruction: the node itself, or the one below it.
        let anchor = if end == End::Top { Some(node) } else { order.iter().rev().nth(1).copied() };
        for edge in behind(node) {
            if edge.reason != Reason::Data || !matches!(edge.register, Some(Register::Physical(_))) {
                continue;
            }
            let is_copy = dag[edge.node].instruction.map(|id| &self.job.function[id]).is_some_and(|instruction| {
                instruction.class() == Class::Copy || instruction.is(Traits::MOVE_IMMEDIATE)
            });
            if !is_copy || ahead(edge.node).len() > 1 || Some(edge.node) == anchor {
                continue;
            }
            let Some(from) = order.iter().rposition(|&found| found == edge.node) else { continue };
            order.remove(from);
            let to = order.iter().rposition(|&found| Some(found) == anchor);
            order.insert(to.map_or(0, |to| to + usize::from(end == End::Bottom)), edge.node);
        }
    }

    fn sides(&self, end: End) -> (&Frontier<'a>, &Frontier<'a>) {
        (&self.ends[end as usize], &self.ends[1 - end as usize])
    }

    fn describe(&self, Choice { node, end, is_pending, rule }: Choice) -> Pick {
        let instruction = |node: NodeId| self.job.costs[node].instruction;
        let rivals = self.rivals[end as usize].iter().filter(|&&rival| rule.is_some() && rival != node);
        let (cycle, rivals) = (self.ends[end as usize].clock.cycle, rivals.copied().map(instruction).collect());
        Pick { instruction: instruction(node), end, cycle, rule, rivals, was_pending: is_pending }
    }
}

/// Whether hiding the longest path would take more iterations in flight than the buffer holds.
fn is_path_exposed(costs: &Costs<'_>, total: &Remaining, critical_path: u32, recurrence: u32) -> bool {
    if costs.model.buffer == 0 || recurrence == 0 || recurrence >= critical_path {
        return false;
    }
    let iteration = costs.work_in(recurrence).max(total.issue);
    let in_flight = costs.work_in(critical_path).saturating_mul(total.issue).div_ceil(iteration);
    in_flight > costs.issue_work(costs.model.buffer)
}
