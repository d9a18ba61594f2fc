//! A wait-state rule with its names resolved, and the distance that it asks of a pair.

use super::table::Facts;
use super::{Kinds, Selector};
use crate::target::{HazardRule, Target};

pub struct Rule {
    pub producer: Selector,
    pub consumer: Selector,
    pub behind: Option<Kinds>,
    pub skips_exact: bool,
    pub slowest_passes: bool,
    /// A producer this many states back, or more, does not matter.
    pub reach: u64,
    cases: Vec<Case>,
}

struct Case {
    producer: Option<Kinds>,
    consumer: Option<Kinds>,
    passes: Option<u32>,
    exact: bool,
    same_opcode: bool,
    states: i16,
    plus_passes: bool,
}

impl Rule {
    pub fn new(target: &Target, rule: &HazardRule, compiler_reach: u32) -> Self {
        let kind = |name: &Option<String>| name.as_ref().map(|name| Kinds::named(&target.hazards, [name]));
        let longest = rule.needs.iter().map(|case| match case.plus_passes {
            true => compiler_reach,
            false => u32::try_from(case.states).unwrap_or(0),
        });
        let cases = rule.needs.iter().map(|case| Case {
            producer: kind(&case.producer),
            consumer: kind(&case.consumer),
            passes: case.passes,
            exact: case.exact,
            same_opcode: case.same_opcode,
            states: case.states,
            plus_passes: case.plus_passes,
        });
        Self {
            producer: Selector::new(target, &rule.producer),
            consumer: Selector::new(target, &rule.consumer),
            behind: kind(&rule.behind),
            skips_exact: rule.skips_exact,
            slowest_passes: rule.slowest_passes,
            reach: longest.max().unwrap_or(0).min(compiler_reach).into(),
            cases: cases.collect(),
        }
    }

    /// `exact` says whether the two name the very same register.
    pub fn distance(&self, producer: &Facts, consumer: &Facts, passes: u16, exact: bool) -> u32 {
        let fits = |case: &&Case| {
            case.producer.is_none_or(|kind| producer.kinds.meets(kind))
                && case.consumer.is_none_or(|kind| consumer.kinds.meets(kind))
                && case.passes.is_none_or(|wanted| wanted == u32::from(passes))
                && (exact || !case.exact)
                && (producer.opcode == consumer.opcode || !case.same_opcode)
        };
        let states = |case: &Case| i32::from(case.states) + if case.plus_passes { passes.into() } else { 0 };
        self.cases.iter().find(fits).map_or(0, |case| u32::try_from(states(case)).unwrap_or(0))
    }
}
