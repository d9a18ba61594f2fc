//! The registers that each class may take, in the order that they are tried.

use std::rc::Rc;

use super::ranges::Ranges;
use crate::program::Budget;
use crate::target::{FileId, PhysicalRegister, RegisterClass, Target};

pub struct Places<'a> {
    target: &'a Target,
    budget: &'a Budget,
    known: Vec<(RegisterClass, Rc<[u16]>)>,
}

impl<'a> Places<'a> {
    pub fn new(target: &'a Target, budget: &'a Budget) -> Self {
        Self { target, budget, known: Vec::new() }
    }

    /// The first unit of each register: those of the class's own file, then of its alternative.
    pub fn of(&mut self, class: RegisterClass) -> Rc<[u16]> {
        if let Some((_, places)) = self.known.iter().find(|(known, _)| *known == class) {
            return Rc::clone(places);
        }
        let files = [Some(class.file), class.alternative].into_iter().flatten();
        let places: Rc<[u16]> = files.flat_map(|file| self.within(file, class)).collect();
        self.known.push((class, Rc::clone(&places)));
        places
    }

    fn within(&self, id: FileId, class: RegisterClass) -> Vec<u16> {
        let (registers, model) = (&self.target.registers, &self.target.allocation);
        let (file, rules) = (registers.file(id), model.rules(registers, id));
        let spare = u32::from(model.spare.as_ref() == Some(&file.name));
        let limit = self.budget.allocatable(id).min(file.count.into()).saturating_sub(spare);
        let order: Vec<u16> = match rules {
            Some(rules) if !rules.order.is_empty() => rules.order.clone(),
            _ => (0..file.count).collect(),
        };
        let fits = |&number: &u16| {
            number % u16::from(class.alignment.max(1)) == 0 && u32::from(number) + class.size() <= limit
        };
        let per_register = if class.halves == 1 && rules.is_some_and(|rules| rules.separate_halves) { 2 } else { 1 };
        let places = order.into_iter().filter(fits).map(|number| file.first + 2 * number);
        let tuple = |first| PhysicalRegister { first, halves: class.halves.into() };
        let special = model.special(registers, id).flat_map(|special| {
            let firsts = (special.first..).step_by(2 * class.size().max(1) as usize);
            firsts.take_while(move |&first| special.contains(tuple(first)))
        });
        places
            .flat_map(|first| first..first + per_register)
            .chain(special)
            .filter(|&first| !registers.is_reserved(tuple(first)) && !self.budget.is_reserved(tuple(first)))
            .collect()
    }
}

/// The lowest register of the spare file above all that ranges hold, short of the one kept back.
pub fn spare(target: &Target, budget: &Budget, ranges: &Ranges) -> Option<PhysicalRegister> {
    let file = target.registers.file_named(target.allocation.spare.as_ref()?)?;
    let (start, last) = (target.registers.at(file, 0, 2), budget.allocatable(file).checked_sub(1)? as u16);
    let last = target.registers.at(file, last, 2);
    let held = ranges.all.values().filter_map(|range| Some(range.place? + u16::from(range.class.halves)));
    let end = held.filter(|&end| end > start.first && end <= last.first).max();
    Some(PhysicalRegister { first: end.map_or(start.first, |end| end.next_multiple_of(2)), halves: 2 })
}
