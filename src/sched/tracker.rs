//! The register pressure that LLVM's list scheduler believes in, at each end of a growing order.
//!
//! It is not the true pressure. A register counts whole while any of its lanes is live, and only if
//! the region mentions it; a class that may live in two files counts in neither; and from the top,
//! an instruction that overwrites its own input seems to free it.

use std::iter::successors;

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::End;
use super::weights::{Counts, Weights};
use crate::dag::{Dag, NodeId};
use crate::liveness::{Mention, Mentions};
use crate::program::{Function, OperandFlags, Register, RegisterOperand};
use crate::target::Lanes;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct State {
    weight: Counts,
    is_physical: bool,
    /// What each end takes to be live, by [`End`].
    believed: [Lanes; 2],
    /// What is really live above the nodes taken at the bottom.
    below: Lanes,
    /// The first of its mentions that neither end has taken.
    first: u32,
}

/// Chains the untaken mentions of one register, in their original order.
#[derive(Clone, Copy)]
struct Link {
    node: u32,
    previous: u32,
    next: u32,
}

pub struct Tracker<'a> {
    mentions: &'a Mentions,
    states: Vec<State>,
    links: Vec<Link>,
    /// By node: whether its effect at the bottom is worked out lane by lane.
    is_irregular: Vec<bool>,
    /// By node and end: what taking it there would change, once asked.
    changes: Vec<[Option<Counts>; 2]>,
    /// By [`End`].
    pub current: [Counts; 2],
    pub highest: [Counts; 2],
    /// The highest pressure of the original order.
    pub original: Counts,
    /// What passes through the region without a fresh definition.
    pub passing: Counts,
    /// No one node adds more than this.
    pub largest_step: Counts,
}

impl<'a> Tracker<'a> {
    /// `mentions` holds the graph's nodes, then its boundary.
    pub fn new(function: &Function, dag: &Dag, mentions: &'a Mentions, weights: &Weights<'_>, by_lanes: bool) -> Self {
        let state = |register: Register, below: Lanes| State {
            weight: weights.of(function, register),
            is_physical: matches!(register, Register::Physical(_)),
            below,
            first: NONE,
            ..State::default()
        };
        let is_irregular = |operand: &RegisterOperand| {
            !operand.is(OperandFlags::IMPLICIT)
                && (operand.as_physical().is_some() || operand.is_definition() && operand.is(OperandFlags::SUBREGISTER))
        };
        let mut tracker = Self {
            mentions,
            states: mentions.registers.iter().map(|found| state(found.register, found.live_out)).collect(),
            links: vec![Link { node: NONE, previous: NONE, next: NONE }; mentions.all.len()],
            is_irregular: dag
                .instructions()
                .map(|(_, id)| by_lanes && function[id].registers().any(is_irregular))
                .collect(),
            changes: vec![[None; 2]; dag.size()],
            current: Default::default(),
            highest: Default::default(),
            original: Counts::default(),
            passing: Counts::default(),
            largest_step: Counts::default(),
        };
        tracker.discover_borders();
        (dag.size()..mentions.count()).for_each(|boundary| tracker.recede(boundary));
        tracker.chain(dag.size());
        tracker
    }

    /// What taking a node at one end would add to the pressure there.
    pub fn change(&mut self, end: End, node: NodeId) -> Counts {
        if let Some(known) = self.changes[node.index()][end as usize] {
            return known;
        }
        let mut change = Counts::default();
        for at in self.mentions.span(node.index()) {
            let state = &self.states[self.mentions.all[at].register as usize];
            if state.weight == Counts::default() {
                continue;
            }
            let (is_added, is_freed) = match end {
                End::Top => self.effect_at_top(at),
                End::Bottom => self.effect_at_bottom(at, self.is_irregular[node.index()]),
            };
            if is_added {
                change += state.weight;
            }
            if is_freed {
                change -= state.weight;
            }
        }
        *self.changes[node.index()][end as usize].insert(change)
    }

    pub fn take(&mut self, end: End, node: NodeId) {
        let span = self.mentions.span(node.index());
        let lanes = |tracker: &Self, at: usize| {
            let state = &tracker.states[tracker.mentions.all[at].register as usize];
            (state.believed, state.below)
        };
        let before: SmallVec<[_; 8]> = span.clone().map(|at| lanes(self, at)).collect();
        span.clone().for_each(|at| self.unchain(at));
        match end {
            End::Top => self.advance(node.index()),
            End::Bottom => self.recede(node.index()),
        }
        for (at, before) in span.zip(before) {
            if lanes(self, at) != before || !self.has_stand_ins(at) {
                self.forget_changes(self.mentions.all[at].register);
            }
        }
    }

    /// Whether two neighbours of a read that was just taken read as much, so that no other mention
    /// can tell that it is gone. This keeps a register with many readers from costing their square.
    fn has_stand_ins(&self, at: usize) -> bool {
        let taken = &self.mentions.all[at];
        let covers = |&other: &u32| {
            self.mentions
                .all
                .get(other as usize)
                .is_some_and(|other| other.written == 0 && taken.read & !other.read == 0)
        };
        let run = |step: fn(&Link) -> u32| {
            successors(Some(step(&self.links[at])), move |&other| self.links.get(other as usize).map(step))
                .take(2)
                .take_while(covers)
        };
        taken.written == 0 && run(|link| link.previous).count() + run(|link| link.next).count() >= 2
    }

    fn forget_changes(&mut self, register: u32) {
        let state = &self.states[register as usize];
        let mut other = if state.weight == Counts::default() { NONE } else { state.first };
        while let Some(link) = self.links.get(other as usize) {
            self.changes[link.node as usize] = [None; 2];
            other = link.next;
        }
    }

    /// Walks the original order upwards, finding what is live at either border as the walk meets it.
    fn discover_borders(&mut self) {
        let (mut current, mut is_fresh) = (Counts::default(), vec![false; self.states.len()]);
        for instruction in (0..self.mentions.count()).rev() {
            let (mut added, mut unused) = (Counts::default(), current);
            for mention in self.mentions.of(instruction) {
                let State { weight, believed: [live, live_out], below, .. } =
                    &mut self.states[mention.register as usize];
                let mut found = mention.useful & !*live;
                if mention.written != 0 && mention.useful == 0 && *live == 0 {
                    unused += *weight;
                }
                if *live != 0 && *live & !mention.useful == 0 {
                    current -= *weight;
                }
                *live &= !mention.useful;
                if mention.read != 0 {
                    if *live == 0 {
                        found |= *below & !mention.written;
                        added += *weight;
                    }
                    *live |= mention.live_above(*below);
                }
                if *live_out == 0 && found != 0 {
                    self.original += *weight;
                }
                *live_out |= found;
                *below = mention.live_above(*below);
                is_fresh[mention.register as usize] |= mention.useful != 0 && *live & mention.useful == 0;
            }
            current += added;
            self.original.raise_to(unused);
            self.original.raise_to(current);
        }
        for ((state, register), is_fresh) in self.states.iter_mut().zip(&self.mentions.registers).zip(is_fresh) {
            state.below = register.live_out;
            for end in [End::Top, End::Bottom].into_iter().filter(|&end| state.believed[end as usize] != 0) {
                self.current[end as usize] += state.weight;
            }
            if state.believed[End::Bottom as usize] != 0 && !is_fresh && !state.is_physical {
                self.passing += state.weight;
            }
        }
        self.highest = self.current;
    }

    fn chain(&mut self, nodes: usize) {
        for node in (0..nodes).rev() {
            let mut step = Counts::default();
            for at in self.mentions.span(node) {
                let state = &mut self.states[self.mentions.all[at].register as usize];
                self.links[at] = Link { node: node as u32, previous: NONE, next: state.first };
                if let Some(next) = self.links.get_mut(state.first as usize) {
                    next.previous = at as u32;
                }
                state.first = at as u32;
                step += state.weight;
            }
            self.largest_step.raise_to(step);
        }
    }

    fn unchain(&mut self, at: usize) {
        let Link { previous, next, .. } = self.links[at];
        let state = &mut self.states[self.mentions.all[at].register as usize];
        match self.links.get_mut(previous as usize) {
            Some(link) => link.next = next,
            None => state.first = next,
        }
        if let Some(link) = self.links.get_mut(next as usize) {
            link.previous = previous;
        }
    }

    /// Which of `lanes` are live just above an untaken mention, with the untaken ones left in their order.
    fn live_from(&self, mut at: u32, state: &State, mut lanes: Lanes) -> Lanes {
        let mut live = 0;
        while let Some(mention) = self.mentions.all.get(at as usize).filter(|_| lanes != 0) {
            live |= mention.read & lanes;
            lanes &= !(mention.read | mention.written);
            at = self.links[at as usize].next;
        }
        live | state.below & lanes
    }

    /// The lanes whose values end at a mention, if `next` is the one that follows it.
    fn last_read(&self, mention: &Mention, next: u32) -> Lanes {
        let state = &self.states[mention.register as usize];
        mention.read & !self.live_from(next, state, mention.read & !mention.written)
    }

    /// Whether the register comes to count, and whether it ceases to.
    fn effect_at_top(&self, at: usize) -> (bool, bool) {
        let (mention, Link { mut previous, next, .. }) = (&self.mentions.all[at], self.links[at]);
        let live = self.states[mention.register as usize].believed[End::Top as usize];
        let mut freed = if live & !mention.read == 0 { self.last_read(mention, next) } else { 0 };
        while let Some(earlier) = self.mentions.all.get(previous as usize).filter(|_| live != 0 && live & !freed == 0) {
            freed &= !earlier.read;
            previous = self.links[previous as usize].previous;
        }
        (live == 0 && mention.useful != 0, live != 0 && live & !freed == 0)
    }

    fn effect_at_bottom(&self, at: usize, is_irregular: bool) -> (bool, bool) {
        let mention = &self.mentions.all[at];
        let state = &self.states[mention.register as usize];
        let (live, is_read, is_useful) = (state.believed[End::Bottom as usize], mention.read != 0, mention.useful != 0);
        if !is_irregular {
            return (is_read && (live == 0 || is_useful || state.is_physical), is_useful);
        }
        let is_freed = is_useful && live != 0 && live & !mention.useful == 0;
        (is_read && live == 0, is_freed && !(is_read && self.live_from(at as u32, state, live) != 0))
    }

    fn advance(&mut self, node: usize) {
        let (mut added, mut unused) = (Counts::default(), Counts::default());
        for mention in self.mentions.of(node) {
            let ended = self.last_read(mention, self.states[mention.register as usize].first);
            let State { weight, believed: [live, _], .. } = &mut self.states[mention.register as usize];
            if *live != 0 && *live & !ended == 0 {
                self.current[End::Top as usize] -= *weight;
            }
            *live &= !ended;
            if *live == 0 && mention.written != 0 {
                *(if mention.useful != 0 { &mut added } else { &mut unused }) += *weight;
            }
            *live |= mention.useful;
        }
        self.current[End::Top as usize] += added;
        unused += self.current[End::Top as usize];
        self.highest[End::Top as usize].raise_to(unused);
    }

    fn recede(&mut self, node: usize) {
        let current = &mut self.current[End::Bottom as usize];
        let mut unused = *current;
        for mention in self.mentions.of(node) {
            let State { weight, believed: [_, live], below, .. } = &mut self.states[mention.register as usize];
            let was_live = *live != 0;
            if mention.written != 0 && !was_live {
                unused += *weight;
            }
            *below = mention.live_above(*below);
            *live = *live & !mention.useful | if mention.read != 0 { *below } else { 0 };
            match (was_live, *live != 0) {
                (false, true) => *current += *weight,
                (true, false) => *current -= *weight,
                _ => {}
            }
        }
        unused.raise_to(*current);
        self.highest[End::Bottom as usize].raise_to(unused);
    }
}
