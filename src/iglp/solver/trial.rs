//! A partial assignment, the order that it implies, and what one more member would cost.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;

use super::Task;
use crate::dag::{NodeId, ReachCheckpoint, Reachability};
use crate::iglp::plan::{Line, Seat, Watch};
use crate::iglp::rule::Scene;
use crate::iglp::view::View;

pub struct Trial<'a> {
    view: &'a View<'a>,
    reach: Reachability,
    pub lines: &'a mut [Line],
    /// Each pipeline's members.
    seated: Vec<FixedBitSet>,
    watch: Option<&'a Watch>,
    added: Vec<(NodeId, NodeId)>,
}

/// The state before a placement.
#[derive(Clone, Copy)]
pub struct Mark {
    pub reach: ReachCheckpoint,
    added: usize,
}

impl<'a> Trial<'a> {
    pub fn new(view: &'a View<'a>, reach: Reachability, lines: &'a mut [Line], watch: Option<&'a Watch>) -> Self {
        Self { view, reach, seated: vec![view.empty_set(); lines.len()], lines, watch, added: Vec::new() }
    }

    pub fn scene(&self, line: usize) -> Scene<'_> {
        Scene { view: self.view, reach: &self.reach, added: &self.added, line: &self.lines[line] }
    }

    pub fn prices(&self, (line, node): Task) -> Prices<'_> {
        let (ahead, later) = (self.reach.ancestors(node).clone(), self.seated[line].clone());
        Prices {
            reach: &self.reach,
            seats: &self.lines[line].seats,
            behind: self.reach.descendants(node),
            later_but_ahead: ahead.intersection_count(&later),
            earlier_but_behind: 0,
            ahead,
            later,
            earlier_end: 0,
            later_start: 0,
        }
    }

    /// Seats the node and orders it with the other groups' members, the earlier groups first.
    pub fn place(&mut self, (line, node): Task, stage: usize) {
        let span = self.lines[line].span(stage);
        let Line { seats, stages, .. } = &mut self.lines[line];
        let (earlier, later) = (&seats[..span.start], &seats[span.end..]);
        let reach = &mut self.reach;
        if let Some(watch) = self.watch.filter(|watch| watch.to.contains(node.index())) {
            let sources = direct_edges(reach, node, earlier, &watch.from, Reachability::descendants);
            self.added.extend(sources.map(|source| (source, node)));
        }
        for seat in earlier.iter().rev() {
            if reach.are_unordered(node, seat.node) {
                reach.add(seat.node, node);
            }
        }
        if let Some(watch) = self.watch.filter(|watch| watch.from.contains(node.index())) {
            let sinks = direct_edges(reach, node, later, &watch.to, Reachability::ancestors);
            self.added.extend(sinks.map(|sink| (node, sink)));
        }
        for seat in later {
            if reach.are_unordered(node, seat.node) {
                reach.add(node, seat.node);
            }
        }
        seats.insert(span.end, Seat { stage: stage as u32, node });
        stages[stage].filled += 1;
        self.seated[line].insert(node.index());
    }

    pub fn mark(&mut self) -> Mark {
        Mark { reach: self.reach.checkpoint(), added: self.added.len() }
    }

    /// Takes back the latest placement.
    pub fn undo(&mut self, (line, node): Task, stage: usize, mark: Mark) {
        let last = self.lines[line].span(stage).end - 1;
        self.lines[line].seats.remove(last);
        self.lines[line].stages[stage].filled -= 1;
        self.seated[line].remove(node.index());
        self.reach.roll_back(mark.reach);
        self.added.truncate(mark.added);
    }
}

/// The watched members to which LLVM would give an edge of their own with the node: it goes through
/// them in order, and skips one that an edge so far has ordered. `towards` leads from a member to the node.
fn direct_edges<'a>(
    reach: &'a Reachability,
    node: NodeId,
    seats: &'a [Seat],
    watched: &'a FixedBitSet,
    towards: fn(&Reachability, NodeId) -> &FixedBitSet,
) -> impl Iterator<Item = NodeId> {
    let mut linked = FixedBitSet::with_capacity(watched.len());
    seats.iter().map(|seat| seat.node).filter(move |&member| reach.are_unordered(node, member)).filter(move |&member| {
        linked.insert(member.index());
        watched.contains(member.index()) && towards(reach, member).is_disjoint(&linked)
    })
}

/// Prices one node's groups from first to last, without touching the graph.
pub struct Prices<'a> {
    reach: &'a Reachability,
    seats: &'a [Seat],
    /// What must follow the node.
    behind: &'a FixedBitSet,
    /// What would precede it, once it is put after the members of the earlier groups.
    ahead: FixedBitSet,
    /// The members of the later groups.
    later: FixedBitSet,
    earlier_end: usize,
    later_start: usize,
    earlier_but_behind: usize,
    later_but_ahead: usize,
}

impl Prices<'_> {
    /// No later group costs less than this.
    pub fn floor(&self) -> u64 {
        self.earlier_but_behind as u64
    }

    /// Each call must name a later group than the one before.
    pub fn of(&mut self, stage: usize) -> u64 {
        let stage = stage as u32;
        let mut earlier_end = self.later_start;
        while let Some(seat) = self.seats.get(self.later_start).filter(|seat| seat.stage <= stage) {
            self.later.remove(seat.node.index());
            self.later_but_ahead -= usize::from(self.ahead.contains(seat.node.index()));
            self.later_start += 1;
            earlier_end += usize::from(seat.stage < stage);
        }
        let mut grew = false;
        // The last members come after most of the others, so few unions are needed.
        for seat in self.seats[self.earlier_end..earlier_end].iter().rev() {
            if self.behind.contains(seat.node.index()) {
                self.earlier_but_behind += 1;
            } else if !self.ahead.put(seat.node.index()) {
                self.ahead.union_with(self.reach.ancestors(seat.node));
                grew = true;
            }
        }
        self.earlier_end = earlier_end;
        if grew {
            self.later_but_ahead = self.ahead.intersection_count(&self.later);
        }
        (self.earlier_but_behind + self.later_but_ahead) as u64
    }
}
