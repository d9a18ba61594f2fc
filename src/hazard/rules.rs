//! A wait-state rule with its names resolved, and the distance that it asks of a pair.

use super::facts::HazardFacts;
use super::kinds::Kinds;
use super::operands::OperandSelector;
use crate::target::{HazardRule, Target};

/// Models one test in a `check*Hazards` function (GCNHazardRecognizer.cpp); the rule's `source` says which.
pub struct WaitStateRule {
    /// Among the target's rules.
    pub position: usize,
    pub producer: OperandSelector,
    pub consumer: OperandSelector,
    pub behind: Option<Kinds>,
    pub spurious: Kinds,
    pub skips_exact: bool,
    pub slowest_passes: bool,
    /// A producer this many states back, or more, does not matter.
    pub reach: u64,
    cases: Vec<DistanceCase>,
}

struct DistanceCase {
    producer: Option<Kinds>,
    consumer: Option<Kinds>,
    passes: Option<u32>,
    exact: bool,
    same_opcode: bool,
    states: i16,
    plus_passes: bool,
}

impl WaitStateRule {
    pub fn new(target: &Target, rule: &HazardRule, position: usize, compiler_reach: u32) -> Self {
        let kind = |name: &Option<String>| name.as_ref().map(|name| Kinds::named(&target.hazards, [name]));
        // Passes are known only for a given producer, so a rule that adds them looks as far as the compiler does.
        let reaches = rule
            .needs
            .iter()
            .map(|case| if case.plus_passes { compiler_reach } else { case.states.max(0).unsigned_abs().into() });
        let cases = rule.needs.iter().map(|case| DistanceCase {
            producer: kind(&case.producer),
            consumer: kind(&case.consumer),
            passes: case.passes,
            exact: case.exact,
            same_opcode: case.same_opcode,
            states: case.states,
            plus_passes: case.plus_passes,
        });
        Self {
            position,
            spurious: Kinds::named(&target.hazards, &rule.spurious),
            producer: OperandSelector::new(target, &rule.producer),
            consumer: OperandSelector::new(target, &rule.consumer),
            behind: kind(&rule.behind),
            skips_exact: rule.skips_exact,
            slowest_passes: rule.slowest_passes,
            reach: reaches.max().unwrap_or(0).min(compiler_reach).into(),
            cases: cases.collect(),
        }
    }

    /// `exact` says whether the two name the very same register.
    pub fn distance(&self, producer: &HazardFacts, consumer: &HazardFacts, passes: u16, exact: bool) -> u32 {
        let fits = |case: &&DistanceCase| {
            case.producer.is_none_or(|kind| producer.kinds.meets(kind))
                && case.consumer.is_none_or(|kind| consumer.kinds.meets(kind))
                && case.passes.is_none_or(|wanted| wanted == u32::from(passes))
                && (exact || !case.exact)
                && (producer.opcode == consumer.opcode || !case.same_opcode)
        };
        let Some(case) = self.cases.iter().find(fits) else { return 0 };
        let added = if case.plus_passes { passes.into() } else { 0 };
        u32::saturating_add_signed(added, case.states.into())
    }
}
