//! For each register, the accesses that neither zone has scheduled, in their original order.
//!
//! LLVM moves each instruction as it is picked and asks `LiveIntervals` about the rest. These lists answer the same
//! questions without moving anything.

use std::iter::successors;

use crate::liveness::RegAccesses;

/// Stands for the end of a list, to keep a link small.
const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct AccessLink {
    node: u32,
    previous: u32,
    next: u32,
}

/// An access is named by its position in [`RegAccesses::all`].
pub struct UnscheduledAccesses {
    links: Vec<AccessLink>,
    /// By register.
    heads: Vec<u32>,
}

impl UnscheduledAccesses {
    /// Lists the accesses of the first `nodes` instructions, which leaves out a boundary.
    pub fn new(accesses: &RegAccesses, nodes: usize) -> Self {
        let mut links = vec![AccessLink { node: END, previous: END, next: END }; accesses.all.len()];
        let mut heads = vec![END; accesses.registers.len()];
        for node in (0..nodes).rev() {
            for at in accesses.span(node) {
                let next = std::mem::replace(&mut heads[accesses.all[at].register as usize], at as u32);
                links[at] = AccessLink { node: node as u32, previous: END, next };
                if let Some(next) = follow(next) {
                    links[next].previous = at as u32;
                }
            }
        }
        Self { links, heads }
    }

    /// The access keeps its own links, so [`Self::before`] and [`Self::after`] still find its neighbours.
    pub fn remove(&mut self, register: u32, at: usize) {
        let AccessLink { previous, next, .. } = self.links[at];
        match follow(previous) {
            Some(previous) => self.links[previous].next = next,
            None => self.heads[register as usize] = next,
        }
        if let Some(next) = follow(next) {
            self.links[next].previous = previous;
        }
    }

    pub fn node(&self, at: usize) -> usize {
        self.links[at].node as usize
    }

    pub fn of(&self, register: u32) -> impl Iterator<Item = usize> {
        successors(follow(self.heads[register as usize]), |&at| follow(self.links[at].next))
    }

    /// Nearest first.
    pub fn before(&self, at: usize) -> impl Iterator<Item = usize> {
        successors(follow(self.links[at].previous), |&at| follow(self.links[at].previous))
    }

    pub fn after(&self, at: usize) -> impl Iterator<Item = usize> {
        successors(follow(self.links[at].next), |&at| follow(self.links[at].next))
    }
}

fn follow(link: u32) -> Option<usize> {
    (link != END).then_some(link as usize)
}
