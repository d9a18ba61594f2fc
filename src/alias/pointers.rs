//! Compares two pointers by how they are computed.

use smallvec::SmallVec;

use super::objects::{is_identified, origin, root};
use super::promises::{CONSTANT, FLAT, LDS, PRIVATE, are_spaces_disjoint};
use super::{Values, distance, sum};
use crate::program::address::{Arithmetic, Conversion, Extent, Root, ValueId, ValueKind};
use crate::target::Family;

/// A query that needs more comparisons than this is given up. Real ones need a few dozen.
const BUDGET: u32 = 1024;
const DEEPEST: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    None,
    Unknown,
    Partial,
    /// They start at the same address.
    Same,
}

impl Overlap {
    fn or_else(self, next: impl FnOnce() -> Self) -> Self {
        if self == Self::Unknown { next() } else { self }
    }

    /// What holds whichever of several cases comes about.
    fn of_all(mut cases: impl Iterator<Item = Self>) -> Self {
        let merge = |a: Self, b: Self| match (a, b) {
            (Self::None, Self::None) | (Self::Same, Self::Same) => Some(a),
            (Self::Partial | Self::Same, Self::Partial | Self::Same) => Some(Self::Partial),
            _ => None,
        };
        let first = cases.next().filter(|&first| first != Self::Unknown);
        first.and_then(|first| cases.try_fold(first, merge)).unwrap_or(Self::Unknown)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub value: ValueId,
    /// Absent if the access may lie anywhere in the object.
    pub bytes: Option<u64>,
}

impl Location {
    fn anywhere(value: ValueId) -> Self {
        Self { value, bytes: None }
    }

    fn at(self, value: ValueId) -> Self {
        Self { value, ..self }
    }
}

/// A comparison under way. If it comes up again, by way of a loop, it is assumed to find no overlap.
struct Hypothesis {
    pair: [Location; 2],
    across_iterations: bool,
    is_relied_on: bool,
}

pub struct Query<'a> {
    family: Family,
    values: &'a Values,
    hypotheses: SmallVec<[Hypothesis; 4]>,
    /// Whether the two sides may belong to different iterations of a loop.
    across_iterations: bool,
    budget: u32,
}

impl<'a> Query<'a> {
    pub fn new(family: Family, values: &'a Values) -> Self {
        Self { family, values, hypotheses: SmallVec::new(), across_iterations: false, budget: BUDGET }
    }

    pub fn overlap(&mut self, a: Location, b: Location) -> Overlap {
        let spaces = [a, b].map(|side| self.values[side.value].ty.space.unwrap_or(FLAT));
        let (a, b) = (a.at(self.without_casts(a.value)), b.at(self.without_casts(b.value)));
        let roots = [root(self.values, a.value), root(self.values, b.value)];
        let by_space = are_spaces_disjoint(self.family, spaces[0], spaces[1])
            || self.is_from_host(spaces, roots)
            || self.is_from_host([spaces[1], spaces[0]], [roots[1], roots[0]]);
        match by_space {
            true if roots[0] != roots[1] => Overlap::None,
            true => self.by_addresses(a, b, roots).or_else(|| Overlap::None),
            false => self.by_addresses(a, b, roots),
        }
    }

    /// Whether the first is a flat pointer that the host made, and the second lies where the host cannot point.
    fn is_from_host(&self, spaces: [u32; 2], roots: [ValueId; 2]) -> bool {
        self.family == Family::Amdgpu
            && matches!(spaces, [FLAT, LDS | PRIVATE])
            && match self.values[roots[0]].kind {
                ValueKind::Root(Root::Loaded { from }) => from == CONSTANT,
                ValueKind::Root(Root::Argument { of_kernel }) => of_kernel && is_identified(self.values, roots[1]),
                _ => false,
            }
    }

    fn without_casts(&self, pointer: ValueId) -> ValueId {
        let casts = std::iter::successors(Some(pointer), |&pointer| match &self.values[pointer].kind {
            ValueKind::Step(step) if step.constant != 0 || !step.indices.is_empty() => None,
            ValueKind::Derived(_) => None,
            _ => origin(self.values, pointer),
        });
        casts.take(DEEPEST).last().unwrap_or(pointer)
    }

    fn are_equal(&self, a: ValueId, b: ValueId) -> bool {
        a == b && !(self.across_iterations && self.values[a].in_loop)
    }

    fn by_addresses(&mut self, a: Location, b: Location, roots: [ValueId; 2]) -> Overlap {
        if [a, b]
            .iter()
            .any(|side| side.bytes == Some(0) || matches!(self.values[side.value].kind, ValueKind::Undefined))
        {
            return Overlap::None;
        }
        if self.are_equal(a.value, b.value) {
            return Overlap::Same;
        }
        if self.is_beyond_reach(roots[0], roots[1], b) || self.is_beyond_reach(roots[1], roots[0], a) {
            return Overlap::None;
        }
        let (a, b) = if a.bytes.and(b.bytes).is_some() {
            (a, b)
        } else {
            (Location::anywhere(a.value), Location::anywhere(b.value))
        };
        let across_iterations = self.across_iterations;
        let is_this = |old: &&mut Hypothesis| {
            old.across_iterations == across_iterations && (old.pair == [a, b] || old.pair == [b, a])
        };
        if let Some(hypothesis) = self.hypotheses.iter_mut().find(is_this) {
            hypothesis.is_relied_on = true;
            return Overlap::None;
        }
        if self.budget == 0 || self.hypotheses.len() == DEEPEST {
            return Overlap::Unknown;
        }
        self.budget -= 1;
        self.hypotheses.push(Hypothesis { pair: [a, b], across_iterations, is_relied_on: false });
        let found = self.by_structure(a, b, roots);
        let is_relied_on = self.hypotheses.pop().is_some_and(|hypothesis| hypothesis.is_relied_on);
        if is_relied_on && found != Overlap::None { Overlap::Unknown } else { found }
    }

    /// Whether `access`, whose pointer goes back to `other`, cannot touch `object`.
    fn is_beyond_reach(&self, object: ValueId, other: ValueId, access: Location) -> bool {
        let escapes = match self.values[object].kind {
            ValueKind::Null => return self.values[object].ty.space == Some(FLAT),
            ValueKind::Root(Root::Global { .. }) => None,
            ValueKind::Root(Root::Stack { escapes, .. } | Root::Restricted { escapes }) => Some(escapes),
            _ => return false,
        };
        let is_distinct = match self.values[other].kind {
            ValueKind::Root(Root::Argument { .. }) => escapes.is_some(),
            ValueKind::Root(Root::Loaded { .. } | Root::Received) | ValueKind::Convert(Conversion::ToPointer, ..) => {
                escapes == Some(false)
            }
            _ => object != other && is_identified(self.values, other),
        };
        is_distinct || self.extent(object).zip(access.bytes).is_some_and(|(extent, bytes)| extent.padded < bytes)
    }

    fn extent(&self, object: ValueId) -> Option<Extent> {
        match self.values[object].kind {
            ValueKind::Root(Root::Global { extent } | Root::Stack { extent, .. }) => extent,
            _ => None,
        }
    }

    fn by_structure(&mut self, a: Location, b: Location, roots: [ValueId; 2]) -> Overlap {
        let fills_object = roots[0] == roots[1]
            && self.extent(roots[0]).is_some_and(|extent| [a.bytes, b.bytes].contains(&Some(extent.exact)));
        let either = |query: &mut Self, rule: fn(&mut Self, Location, Location) -> Option<Overlap>| {
            rule(query, a, b).or_else(|| rule(query, b, a)).unwrap_or(Overlap::Unknown)
        };
        either(self, Self::by_step)
            .or_else(|| either(self, Self::by_phi))
            .or_else(|| either(self, Self::by_select))
            .or_else(|| if fills_object { Overlap::Partial } else { Overlap::Unknown })
    }

    fn by_step(&mut self, a: Location, b: Location) -> Option<Overlap> {
        let values = self.values;
        let is_step = |side: Location| matches!(values[side.value].kind, ValueKind::Step(_));
        if !is_step(a) {
            return None;
        }
        let (first, second) = (sum::of(values, a.value), sum::of(values, b.value));
        let (Some(a_bytes), Some(b_bytes), true) = (a.bytes, b.bytes, first.bits == second.bits) else {
            let [one, other] = [a, b].map(|side| Location::anywhere(root(values, side.value)));
            let are_apart = (a.bytes.is_some() || is_step(b)) && self.overlap(one, other) == Overlap::None;
            return Some(if are_apart { Overlap::None } else { Overlap::Unknown });
        };
        let mut sides = [(first, a_bytes), (second, b_bytes)];
        if first.terms.len() < second.terms.len() {
            sides.reverse();
        }
        let [(first, first_bytes), (second, second_bytes)] = sides;
        let gap = distance::between(first, second, |value| self.are_equal(value, value));
        if gap.terms.is_empty() {
            // A step that stays within its object cannot come from before the start of one.
            let is_start =
                |base: ValueId| matches!(values[base].kind, ValueKind::Root(Root::Global { .. } | Root::Stack { .. }));
            let constant = i128::from(gap.constant);
            if first.flags.contains(Arithmetic::IN_BOUNDS) && constant >= second_bytes.into() && is_start(second.base)
                || second.flags.contains(Arithmetic::IN_BOUNDS)
                    && -constant >= first_bytes.into()
                    && is_start(first.base)
            {
                return Some(Overlap::None);
            }
            if constant == 0 {
                let [one, other] = sides.map(|(sum, bytes)| Location { value: sum.base, bytes: Some(bytes) });
                return Some(self.overlap(one, other));
            }
        }
        let bases =
            match self.are_equal(first.base, second.base) && !matches!(values[first.base].kind, ValueKind::Undefined) {
                true => Overlap::Same,
                false => self.overlap(Location::anywhere(first.base), Location::anywhere(second.base)),
            };
        Some(match bases {
            Overlap::Same if distance::clears(values, &gap, [first_bytes, second_bytes], self.across_iterations) => {
                Overlap::None
            }
            Overlap::Same if gap.terms.is_empty() => Overlap::Partial,
            Overlap::Same => Overlap::Unknown,
            other => other,
        })
    }

    fn by_select(&mut self, a: Location, b: Location) -> Option<Overlap> {
        let ValueKind::Select { condition, arms } = self.values[a.value].kind else { return None };
        let others = match self.values[b.value].kind {
            ValueKind::Select { condition: other, arms } if self.are_equal(condition, other) => arms,
            _ => [b.value; 2],
        };
        Some(Overlap::of_all(arms.into_iter().zip(others).map(|(one, other)| self.overlap(a.at(one), b.at(other)))))
    }

    fn by_phi(&mut self, a: Location, b: Location) -> Option<Overlap> {
        let values = self.values;
        let ValueKind::Phi { block, incoming } = &values[a.value].kind else { return None };
        if let ValueKind::Phi { block: other_block, incoming: others } = &values[b.value].kind
            && block == other_block
            && !self.across_iterations
        {
            return Some(Overlap::of_all(incoming.iter().map(|&(from, one)| {
                match others.iter().find(|other| other.0 == from) {
                    Some(&(_, other)) => self.overlap(a.at(one), b.at(other)),
                    None => Overlap::Unknown,
                }
            })));
        }
        let mut inputs: SmallVec<[ValueId; 4]> =
            incoming.iter().map(|pair| pair.1).filter(|&input| input != a.value).collect();
        inputs.sort_unstable();
        inputs.dedup();
        let phis = inputs.iter().filter(|&&input| matches!(values[input].kind, ValueKind::Phi { .. })).count();
        // A pointer that advances each time round may be anywhere in the object that it started in.
        let count = inputs.len();
        inputs.retain(|input| root(values, *input) != a.value);
        let advances = inputs.len() < count;
        if phis > 1 || phis == 1 && inputs.len() > 1 {
            return Some(Overlap::Unknown);
        }
        let a = if advances { Location::anywhere(a.value) } else { a };
        let outer = std::mem::replace(&mut self.across_iterations, true);
        let found = Overlap::of_all(inputs.into_iter().map(|input| self.overlap(a.at(input), b)));
        self.across_iterations = outer;
        Some(if advances && found != Overlap::None { Overlap::Unknown } else { found })
    }
}
