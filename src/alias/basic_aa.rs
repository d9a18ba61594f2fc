//! Compares two pointers by how they are computed.
//!
//! Models `BasicAAResult` (BasicAliasAnalysis.cpp), with the target's own alias analysis in front of it.

use smallvec::SmallVec;

use super::guarantees::{CONSTANT, FLAT, LDS, PRIVATE, are_spaces_disjoint};
use super::objects::{AddressValues, is_identified, origin, root};
use super::{decompose, distance};
use crate::program::address::{Arithmetic, Conversion, Extent, Root, ValueId, ValueKind};
use crate::target::{Family, Target};

/// A query that needs more comparisons than this is given up. Real ones need a few dozen.
const BUDGET: u32 = 1024;
const MAX_DEPTH: usize = 64;

/// Models `AliasResult` (AliasAnalysis.h).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(clippy::enum_variant_names, reason = "the names are LLVM's")]
pub enum AliasResult {
    NoAlias,
    MayAlias,
    PartialAlias,
    /// They start at the same address.
    MustAlias,
}

impl AliasResult {
    fn or_else(self, next: impl FnOnce() -> Self) -> Self {
        if self == Self::MayAlias { next() } else { self }
    }

    /// What holds whichever of several cases comes about. Models `MergeAliasResults`.
    fn of_all(mut cases: impl Iterator<Item = Self>) -> Self {
        let merge = |a: Self, b: Self| match (a, b) {
            (Self::NoAlias, Self::NoAlias) | (Self::MustAlias, Self::MustAlias) => Some(a),
            (Self::PartialAlias | Self::MustAlias, Self::PartialAlias | Self::MustAlias) => Some(Self::PartialAlias),
            _ => None,
        };
        let first = cases.next().filter(|&first| first != Self::MayAlias);
        first.and_then(|first| cases.try_fold(first, merge)).unwrap_or(Self::MayAlias)
    }
}

/// Models `MemoryLocation` (MemoryLocation.h).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryLocation {
    pub value: ValueId,
    /// Absent if the access may lie anywhere in the object.
    pub bytes: Option<u64>,
}

impl MemoryLocation {
    fn anywhere(value: ValueId) -> Self {
        Self { value, bytes: None }
    }

    fn at(self, value: ValueId) -> Self {
        Self { value, ..self }
    }
}

/// A comparison under way. If it comes up again, by way of a loop, it is assumed to find no overlap.
struct NoAliasAssumption {
    pair: [MemoryLocation; 2],
    across_iterations: bool,
    is_relied_on: bool,
}

/// Models `AAQueryInfo` (AliasAnalysis.h).
pub struct AliasQuery<'a> {
    family: Family,
    lookup_depth: u8,
    values: &'a AddressValues,
    assumptions: SmallVec<[NoAliasAssumption; 4]>,
    /// Whether the two sides may belong to different iterations of a loop.
    across_iterations: bool,
    budget: u32,
}

impl<'a> AliasQuery<'a> {
    pub fn new(target: &Target, values: &'a AddressValues) -> Self {
        Self {
            family: target.family,
            lookup_depth: target.profile.scheduler.lookup_depth,
            values,
            assumptions: SmallVec::new(),
            across_iterations: false,
            budget: BUDGET,
        }
    }

    /// Models `AAResults::alias` (AliasAnalysis.cpp).
    pub fn alias(&mut self, a: MemoryLocation, b: MemoryLocation) -> AliasResult {
        let spaces = [a, b].map(|side| self.values[side.value].ty.space.unwrap_or(FLAT));
        let [a, b] = [a, b].map(|side| side.at(self.without_casts(side.value)));
        let roots = [a, b].map(|side| root(self.values, side.value, self.lookup_depth));
        let by_space = are_spaces_disjoint(self.family, spaces[0], spaces[1])
            || self.is_from_host(spaces, roots)
            || self.is_from_host([spaces[1], spaces[0]], [roots[1], roots[0]]);
        if !by_space {
            return self.by_addresses(a, b, roots);
        }
        // One object may be seen through two address spaces, and what its addresses prove comes first.
        if roots[0] == roots[1] {
            self.by_addresses(a, b, roots).or_else(|| AliasResult::NoAlias)
        } else {
            AliasResult::NoAlias
        }
    }

    /// Whether the first is a flat pointer that the host made, and the second lies where the host cannot point.
    /// Models `AMDGPUAAResult::alias` (AMDGPUAliasAnalysis.cpp).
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
        casts.take(MAX_DEPTH).last().expect("the walk starts with the pointer")
    }

    /// Models `BasicAAResult::isValueEqualInPotentialCycles`.
    fn are_equal(&self, a: ValueId, b: ValueId) -> bool {
        a == b && !(self.across_iterations && self.values[a].in_loop)
    }

    /// Models `BasicAAResult::aliasCheck`.
    fn by_addresses(&mut self, a: MemoryLocation, b: MemoryLocation, roots: [ValueId; 2]) -> AliasResult {
        if [a, b]
            .iter()
            .any(|side| side.bytes == Some(0) || matches!(self.values[side.value].kind, ValueKind::Undefined))
        {
            return AliasResult::NoAlias;
        }
        if self.are_equal(a.value, b.value) {
            return AliasResult::MustAlias;
        }
        if self.is_beyond_reach(roots[0], roots[1], b) || self.is_beyond_reach(roots[1], roots[0], a) {
            return AliasResult::NoAlias;
        }
        // If either access has no known size, LLVM forgets that of the other too.
        let (a, b) = if a.bytes.and(b.bytes).is_some() {
            (a, b)
        } else {
            (MemoryLocation::anywhere(a.value), MemoryLocation::anywhere(b.value))
        };
        let across_iterations = self.across_iterations;
        let is_this = |old: &&mut NoAliasAssumption| {
            old.across_iterations == across_iterations && (old.pair == [a, b] || old.pair == [b, a])
        };
        if let Some(assumption) = self.assumptions.iter_mut().find(is_this) {
            assumption.is_relied_on = true;
            return AliasResult::NoAlias;
        }
        if self.budget == 0 || self.assumptions.len() == MAX_DEPTH {
            return AliasResult::MayAlias;
        }
        self.budget -= 1;
        self.assumptions.push(NoAliasAssumption { pair: [a, b], across_iterations, is_relied_on: false });
        let found = self.by_structure(a, b, roots);
        let is_relied_on = self.assumptions.pop().expect("it was pushed above").is_relied_on;
        // What rests on an assumption that has turned out false is worth nothing.
        if is_relied_on && found != AliasResult::NoAlias { AliasResult::MayAlias } else { found }
    }

    /// Whether `access`, whose pointer goes back to `other`, cannot touch `object`.
    fn is_beyond_reach(&self, object: ValueId, other: ValueId, access: MemoryLocation) -> bool {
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
        // An access cannot lie in an object that is smaller than it is.
        is_distinct || self.extent(object).zip(access.bytes).is_some_and(|(extent, bytes)| extent.padded < bytes)
    }

    fn extent(&self, object: ValueId) -> Option<Extent> {
        match self.values[object].kind {
            ValueKind::Root(Root::Global { extent } | Root::Stack { extent, .. }) => extent,
            _ => None,
        }
    }

    /// Models `BasicAAResult::aliasCheckRecursive`.
    fn by_structure(&mut self, a: MemoryLocation, b: MemoryLocation, roots: [ValueId; 2]) -> AliasResult {
        // An access as large as its whole object meets any other access to that object.
        let fills_object = roots[0] == roots[1]
            && self.extent(roots[0]).is_some_and(|extent| [a.bytes, b.bytes].contains(&Some(extent.exact)));
        let either = |query: &mut Self, rule: fn(&mut Self, MemoryLocation, MemoryLocation) -> Option<AliasResult>| {
            rule(query, a, b).or_else(|| rule(query, b, a)).unwrap_or(AliasResult::MayAlias)
        };
        either(self, Self::by_gep)
            .or_else(|| either(self, Self::by_phi))
            .or_else(|| either(self, Self::by_select))
            .or_else(|| if fills_object { AliasResult::PartialAlias } else { AliasResult::MayAlias })
    }

    /// Models `BasicAAResult::aliasGEP`.
    fn by_gep(&mut self, a: MemoryLocation, b: MemoryLocation) -> Option<AliasResult> {
        let values = self.values;
        let is_step = |side: MemoryLocation| matches!(values[side.value].kind, ValueKind::Step(_));
        if !is_step(a) {
            return None;
        }
        let [first, second] = [a, b].map(|side| decompose::pointer(values, side.value, self.lookup_depth));
        let (Some(a_bytes), Some(b_bytes), true) = (a.bytes, b.bytes, first.bits == second.bits) else {
            // Without sizes, or in two widths of arithmetic, only the objects can be compared.
            let [one, other] = [a, b].map(|side| MemoryLocation::anywhere(root(values, side.value, self.lookup_depth)));
            let are_apart = (a.bytes.is_some() || is_step(b)) && self.alias(one, other) == AliasResult::NoAlias;
            return Some(if are_apart { AliasResult::NoAlias } else { AliasResult::MayAlias });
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
                return Some(AliasResult::NoAlias);
            }
            if constant == 0 {
                let [one, other] = sides.map(|(sum, bytes)| MemoryLocation { value: sum.base, bytes: Some(bytes) });
                return Some(self.alias(one, other));
            }
        }
        let is_undefined = matches!(values[first.base].kind, ValueKind::Undefined);
        let bases = if self.are_equal(first.base, second.base) && !is_undefined {
            AliasResult::MustAlias
        } else {
            self.alias(MemoryLocation::anywhere(first.base), MemoryLocation::anywhere(second.base))
        };
        Some(match bases {
            AliasResult::MustAlias
                if distance::clears(values, &gap, [first_bytes, second_bytes], self.across_iterations) =>
            {
                AliasResult::NoAlias
            }
            AliasResult::MustAlias if gap.terms.is_empty() => AliasResult::PartialAlias,
            AliasResult::MustAlias => AliasResult::MayAlias,
            other => other,
        })
    }

    /// Models `BasicAAResult::aliasSelect`.
    fn by_select(&mut self, a: MemoryLocation, b: MemoryLocation) -> Option<AliasResult> {
        let ValueKind::Select { condition, arms } = self.values[a.value].kind else { return None };
        let others = match self.values[b.value].kind {
            ValueKind::Select { condition: other, arms } if self.are_equal(condition, other) => arms,
            _ => [b.value; 2],
        };
        Some(AliasResult::of_all(arms.into_iter().zip(others).map(|(one, other)| self.alias(a.at(one), b.at(other)))))
    }

    /// Models `BasicAAResult::aliasPHI`.
    fn by_phi(&mut self, a: MemoryLocation, b: MemoryLocation) -> Option<AliasResult> {
        let values = self.values;
        let ValueKind::Phi { block, incoming } = &values[a.value].kind else { return None };
        // Two phis of one block choose together, so only the values from the same predecessor meet.
        if let ValueKind::Phi { block: other_block, incoming: others } = &values[b.value].kind
            && block == other_block
            && !self.across_iterations
        {
            return Some(AliasResult::of_all(incoming.iter().map(|&(from, one)| {
                match others.iter().find(|other| other.0 == from) {
                    Some(&(_, other)) => self.alias(a.at(one), b.at(other)),
                    None => AliasResult::MayAlias,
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
        inputs.retain(|input| root(values, *input, self.lookup_depth) != a.value);
        let advances = inputs.len() < count;
        // LLVM follows a phi into another only where that is its one input, to keep the search from exploding.
        if phis > 1 || phis == 1 && inputs.len() > 1 {
            return Some(AliasResult::MayAlias);
        }
        let a = if advances { MemoryLocation::anywhere(a.value) } else { a };
        let outer = std::mem::replace(&mut self.across_iterations, true);
        let found = AliasResult::of_all(inputs.into_iter().map(|input| self.alias(a.at(input), b)));
        self.across_iterations = outer;
        Some(if advances && found != AliasResult::NoAlias { AliasResult::MayAlias } else { found })
    }
}
