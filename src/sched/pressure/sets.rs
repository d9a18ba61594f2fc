//! What a register adds to each of the target's pressure sets.

use std::ops::{AddAssign, Index, IndexMut, SubAssign};

use crate::program::{Function, Register};
use crate::target::{FileId, MAX_PRESSURE_SETS, Pattern, PhysicalRegister, PressureSet, RegisterClass, Target};

/// One count of units for each pressure set: a pressure, a weight or a change. A fixed number lets all be
/// added at once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SetPressure([i32; MAX_PRESSURE_SETS]);

impl SetPressure {
    pub fn is_zero(&self) -> bool {
        *self == Self::default()
    }

    pub fn raise_to(&mut self, other: Self) {
        self.0 = std::array::from_fn(|set| self.0[set].max(other.0[set]));
    }
}

impl AddAssign for SetPressure {
    fn add_assign(&mut self, other: Self) {
        self.0 = std::array::from_fn(|set| self.0[set] + other.0[set]);
    }
}

impl SubAssign for SetPressure {
    fn sub_assign(&mut self, other: Self) {
        self.0 = std::array::from_fn(|set| self.0[set] - other.0[set]);
    }
}

impl Index<usize> for SetPressure {
    type Output = i32;

    fn index(&self, set: usize) -> &i32 {
        &self.0[set]
    }
}

impl IndexMut<usize> for SetPressure {
    fn index_mut(&mut self, set: usize) -> &mut i32 {
        &mut self.0[set]
    }
}

/// A [`PressureSet`] with its names looked up.
struct ResolvedSet<'a> {
    rule: &'a PressureSet,
    file: Option<FileId>,
    /// A class rule and its weight.
    classes: Vec<(u8, u8)>,
    also: Vec<PhysicalRegister>,
}

/// Models `MachineRegisterInfo::getPressureSets` (MachineRegisterInfo.h) and the tables behind it.
pub struct PressureSets<'a> {
    target: &'a Target,
    sets: Vec<ResolvedSet<'a>>,
}

impl<'a> PressureSets<'a> {
    pub fn new(target: &'a Target) -> Self {
        let registers = &target.registers;
        let resolve = |rule: &'a PressureSet| {
            let classes = rule.classes.iter().filter_map(|(name, &weight)| Some((registers.class(name)?.rule, weight)));
            ResolvedSet {
                rule,
                file: registers.file_named(&rule.file),
                classes: classes.collect(),
                also: rule.also.iter().filter_map(|name| registers.physical(name)).collect(),
            }
        };
        Self {
            target,
            sets: target.compiler.scheduling.pressure.sets.iter().take(MAX_PRESSURE_SETS).map(resolve).collect(),
        }
    }

    /// The first set that counts a file.
    pub fn set_of(&self, file: FileId) -> Option<usize> {
        self.sets.iter().position(|set| set.file == Some(file))
    }

    pub fn limits(&self) -> SetPressure {
        self.by_set(|set| set.rule.limit.into())
    }

    pub fn weight(&self, function: &Function, register: Register) -> SetPressure {
        match register {
            Register::Virtual(id) => self.by_set(|set| set.class_weight(function.virtuals[id])),
            Register::Physical(register) => self.by_set(|set| set.physical_weight(self.target, register)),
        }
    }

    fn by_set(&self, units: impl Fn(&ResolvedSet<'_>) -> u32) -> SetPressure {
        let mut pressure = SetPressure::default();
        for (index, set) in self.sets.iter().enumerate() {
            pressure[index] = units(set) as i32;
        }
        pressure
    }
}

impl ResolvedSet<'_> {
    fn class_weight(&self, class: RegisterClass) -> u32 {
        // An `av_*` class belongs to a set of its own in LLVM, which its scheduler never reads.
        if Some(class.file) != self.file || class.alternative.is_some() {
            0
        } else if self.classes.is_empty() {
            self.units(class.halves.into())
        } else {
            self.classes.iter().find(|&&(rule, _)| rule == class.rule).map_or(0, |&(_, weight)| weight.into())
        }
    }

    fn physical_weight(&self, target: &Target, register: PhysicalRegister) -> u32 {
        let listed = &self.rule.physical;
        let is_listed = || *listed == Pattern::default() || listed.matches(&target.registers.name(register));
        let is_in_file = || self.file.is_some() && target.registers.file_of(register) == self.file;
        let is_special = self.also.iter().any(|special| special.overlaps(register));
        if is_special || (is_in_file() && is_listed()) { self.units(register.halves.into()) } else { 0 }
    }

    fn units(&self, halves: u32) -> u32 {
        if self.rule.by_halves { halves } else { halves.div_ceil(2) }
    }
}
