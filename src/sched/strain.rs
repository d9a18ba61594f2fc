//! How far taking a candidate would push register pressure past each of its limits.

use cranelift_entity::EntityRef;

use super::End;
use super::tracker::Tracker;
use super::weights::Counts;
use crate::dag::NodeId;

/// Less is better: relief before no change, no change before a rise, and a rise in a later set first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Overshoot(i32);

impl Overshoot {
    fn new(set: usize, amount: i32) -> Self {
        let rank = (Counts::default().0.len() - set) as i32;
        Self((if amount < 0 { -rank } else { rank } << 24) + amount)
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Strain {
    pub excess: Overshoot,
    pub critical: Overshoot,
    pub region: Overshoot,
}

/// The limits of one pressure set.
#[derive(Clone, Copy, Debug)]
pub struct SetLimits {
    pub set: usize,
    /// From here on, registers would spill.
    pub excess: i32,
    /// From here on, the function would lose a wave.
    pub critical: i32,
}

#[derive(Clone, Copy, Debug)]
pub enum Limits {
    /// Each set against the registers that exist, and against the highest pressure so far.
    Fixed(Counts),
    /// Two sets against an occupancy. Vector excess counts from `lookahead` below its limit, and then hides scalar excess.
    Occupancy { scalar: SetLimits, vector: SetLimits, lookahead: i32 },
}

pub struct Gauge<'a> {
    tracker: Tracker<'a>,
    limits: Limits,
    /// The highest pressure at the time that a node last changed each set.
    settled: Counts,
    strains: Vec<Strain>,
    pub was_strained: bool,
}

impl<'a> Gauge<'a> {
    pub fn new(tracker: Tracker<'a>, limits: Limits, nodes: usize) -> Self {
        Self {
            tracker,
            limits,
            settled: Counts::default(),
            strains: vec![Strain::default(); nodes],
            was_strained: false,
        }
    }

    /// Strains by node, valid for these candidates; nothing if none of them is strained.
    pub fn measure(&mut self, end: End, candidates: [&[NodeId]; 2]) -> Option<&[Strain]> {
        let current = self.tracker.current[end as usize];
        if let Limits::Occupancy { scalar, vector, .. } = self.limits {
            let is_far =
                |of: SetLimits| current.0[of.set] + self.tracker.largest_step.0[of.set] < of.critical.min(of.excess);
            if is_far(scalar) && is_far(vector) {
                return None;
            }
        }
        let mut is_strained = false;
        for &node in candidates.into_iter().flatten() {
            let change = self.tracker.change(end, node);
            let strain = match self.limits {
                Limits::Fixed(limits) => self.against_sets(end, limits, change),
                Limits::Occupancy { scalar, vector, lookahead } => {
                    against_occupancy([scalar, vector], lookahead, &current, &change)
                }
            };
            is_strained |= [strain.excess, strain.critical, strain.region] != [Overshoot::default(); 3];
            self.strains[node.index()] = strain;
        }
        self.was_strained |= is_strained;
        is_strained.then_some(&self.strains)
    }

    pub fn take(&mut self, end: End, node: NodeId) {
        let change = matches!(self.limits, Limits::Fixed(_)).then(|| self.tracker.change(end, node));
        self.tracker.take(end, node);
        for (set, _) in change.iter().flat_map(|change| change.0).enumerate().filter(|&(_, change)| change != 0) {
            self.settled.0[set] = self.settled.0[set].max(self.tracker.highest[end as usize].0[set]);
        }
    }

    fn against_sets(&self, end: End, limits: Counts, change: Counts) -> Strain {
        let Tracker { current, highest, original, passing, .. } = &self.tracker;
        let mut strain = Strain::default();
        // The first set that is strained speaks for all.
        for (set, &change) in change.0.iter().enumerate().rev().filter(|&(_, &change)| change != 0) {
            let (old, highest) = (current[end as usize].0[set], highest[end as usize].0[set]);
            let (new, limit) = (old + change, limits.0[set] + passing.0[set]);
            let excess = new.max(limit) - old.max(limit);
            if excess != 0 {
                strain.excess = Overshoot::new(set, excess);
            }
            if new > highest && original.0[set] > limits.0[set] && new > self.settled.0[set] {
                strain.critical = Overshoot::new(set, new - self.settled.0[set]);
            }
            if new > highest && new > original.0[set] {
                strain.region = Overshoot::new(set, new - highest);
            }
        }
        strain
    }
}

fn against_occupancy([scalar, vector]: [SetLimits; 2], lookahead: i32, current: &Counts, change: &Counts) -> Strain {
    let after = |of: SetLimits| current.0[of.set] + change.0[of.set];
    let past = |of: SetLimits, limit: i32| match after(of) - limit {
        ..0 => Overshoot::default(),
        amount => Overshoot::new(of.set, amount),
    };
    let excess = if current.0[vector.set] + lookahead >= vector.excess {
        past(vector, vector.excess)
    } else if current.0[scalar.set] >= scalar.excess {
        past(scalar, scalar.excess)
    } else {
        Overshoot::default()
    };
    let worse = if after(scalar) - scalar.critical > after(vector) - vector.critical { scalar } else { vector };
    Strain { excess, critical: past(worse, worse.critical), region: Overshoot::default() }
}
