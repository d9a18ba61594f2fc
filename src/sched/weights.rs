//! What a register adds to each of the target's pressure sets.

use std::ops::{AddAssign, SubAssign};

use crate::program::{Function, Register};
use crate::target::{FileId, PhysicalRegister, PressureSet, RegisterClass, Target};

/// One count for each pressure set; a target's further sets are not tracked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts(pub [i32; 8]);

impl Counts {
    pub fn raise_to(&mut self, other: Self) {
        self.0 = std::array::from_fn(|set| self.0[set].max(other.0[set]));
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.0 = std::array::from_fn(|set| self.0[set] + other.0[set]);
    }
}

impl SubAssign for Counts {
    fn sub_assign(&mut self, other: Self) {
        self.0 = std::array::from_fn(|set| self.0[set] - other.0[set]);
    }
}

struct Set<'a> {
    rule: &'a PressureSet,
    file: Option<FileId>,
    /// A class rule and its weight.
    classes: Vec<(u8, u8)>,
    also: Vec<PhysicalRegister>,
}

pub struct Weights<'a> {
    target: &'a Target,
    sets: Vec<Set<'a>>,
}

impl<'a> Weights<'a> {
    pub fn new(target: &'a Target) -> Self {
        let registers = &target.registers;
        let resolve = |rule: &'a PressureSet| Set {
            rule,
            file: registers.file_named(&rule.file),
            classes: rule
                .classes
                .iter()
                .filter_map(|(name, &weight)| Some((registers.class(name)?.rule, weight)))
                .collect(),
            also: rule.also.iter().filter_map(|name| registers.physical(name)).collect(),
        };
        Self { target, sets: target.compiler.scheduling.pressure.sets.iter().map(resolve).collect() }
    }

    /// The first set that counts a file.
    pub fn set_of(&self, file: FileId) -> Option<usize> {
        self.sets.iter().take(Counts::default().0.len()).position(|set| set.file == Some(file))
    }

    pub fn limits(&self) -> Counts {
        self.counts(|set| set.rule.limit.into())
    }

    pub fn of(&self, function: &Function, register: Register) -> Counts {
        match register {
            Register::Virtual(id) => self.counts(|set| set.weigh_class(function.virtuals[id])),
            Register::Physical(register) => self.counts(|set| set.weigh_physical(self.target, register)),
        }
    }

    fn counts(&self, count: impl Fn(&Set<'_>) -> u32) -> Counts {
        Counts(std::array::from_fn(|set| self.sets.get(set).map_or(0, |set| count(set) as i32)))
    }
}

impl Set<'_> {
    fn weigh_class(&self, class: RegisterClass) -> u32 {
        if Some(class.file) != self.file || class.alternative.is_some() {
            0
        } else if self.classes.is_empty() {
            self.size(class.halves.into())
        } else {
            self.classes.iter().find(|&&(rule, _)| rule == class.rule).map_or(0, |&(_, weight)| weight.into())
        }
    }

    fn weigh_physical(&self, target: &Target, register: PhysicalRegister) -> u32 {
        let is_listed =
            || self.rule.physical == Default::default() || self.rule.physical.matches(&target.registers.name(register));
        let counts = self.also.iter().any(|special| special.overlaps(register))
            || self.file.is_some() && target.registers.file_of(register) == self.file && is_listed();
        u32::from(counts) * self.size(register.halves.into())
    }

    fn size(&self, halves: u32) -> u32 {
        if self.rule.by_halves { halves } else { halves.div_ceil(2) }
    }
}
