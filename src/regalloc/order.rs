//! The registers that each class may take, in the order that they are tried.

use std::rc::Rc;

use super::interval::FirstUnit;
use super::intervals::LiveIntervals;
use crate::program::Budget;
use crate::target::{FileId, PhysicalRegister, RegisterClass, Target};

/// Models `RegisterClassInfo::getOrder` (RegisterClassInfo.h).
pub struct AllocationOrder<'a> {
    target: &'a Target,
    budget: &'a Budget,
    known: Vec<(RegisterClass, Rc<[FirstUnit]>)>,
}

impl<'a> AllocationOrder<'a> {
    pub fn new(target: &'a Target, budget: &'a Budget) -> Self {
        Self { target, budget, known: Vec::new() }
    }

    /// The registers of the class's own file, then of its alternative.
    pub fn of(&mut self, class: RegisterClass) -> Rc<[FirstUnit]> {
        if let Some((_, order)) = self.known.iter().find(|(known, _)| *known == class) {
            return Rc::clone(order);
        }
        let files = [Some(class.file), class.alternative].into_iter().flatten();
        let order: Rc<[FirstUnit]> = files.flat_map(|file| self.within(file, class)).collect();
        self.known.push((class, Rc::clone(&order)));
        order
    }

    fn within(&self, id: FileId, class: RegisterClass) -> Vec<FirstUnit> {
        let Target { registers, allocation, .. } = self.target;
        let file = registers.file(id);
        let rules = allocation.rules(registers, id);
        let spare = u32::from(allocation.spare.as_ref() == Some(&file.name));
        let limit = self.budget.allocatable(id).min(file.count.into()).saturating_sub(spare);
        let numbers: Vec<u16> = match rules {
            Some(rules) if !rules.order.is_empty() => rules.order.clone(),
            _ => (0..file.count).collect(),
        };
        let takes_either_half = class.halves == 1 && rules.is_some_and(|rules| rules.separate_halves);

        let mut order = Vec::new();
        for place in numbers.into_iter().map(|number| file.place(number)) {
            if place % u16::from(class.alignment.max(1)) == 0 && u32::from(place) + class.size() <= limit {
                let first = file.first + 2 * place;
                order.push(first);
                if takes_either_half {
                    order.push(first + 1);
                }
            }
        }
        let tuple = |first| PhysicalRegister { first, halves: class.halves.into() };
        for special in allocation.special(registers, id) {
            let firsts = (special.first..).step_by(2 * class.size().max(1) as usize);
            order.extend(firsts.take_while(|&first| special.contains(tuple(first))));
        }
        order.retain(|&first| !registers.is_reserved(tuple(first)) && !self.budget.is_reserved(tuple(first)));
        order
    }
}

/// The register for copies that take two moves. One is kept back at the top of its file, and afterwards the lowest
/// above all assigned ones serves. Models `SIMachineFunctionInfo::VGPRForAGPRCopy` (SIMachineFunctionInfo.h).
pub fn spare(target: &Target, budget: &Budget, intervals: &LiveIntervals) -> Option<PhysicalRegister> {
    let file = target.registers.file_named(target.allocation.spare.as_ref()?)?;
    let lowest = target.registers.at(file, 0, 2);
    let kept_back = target.registers.at(file, budget.allocatable(file).checked_sub(1)? as u16, 2);
    let ends = intervals.all.values().filter_map(|interval| Some(interval.unit? + u16::from(interval.class.halves)));
    let end = ends.filter(|&end| end > lowest.first && end <= kept_back.first).max();
    Some(PhysicalRegister { first: end.map_or(lowest.first, |end| end.next_multiple_of(2)), halves: 2 })
}
