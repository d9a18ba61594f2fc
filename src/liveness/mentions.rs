//! What each instruction of a run does to each register, in a form that holds for any legal order.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::ended_lanes;
use crate::program::{Function, InstId, OperandFlags, Register, RegisterOperand, VirtualId};
use crate::target::Lanes;

/// All that one instruction does to one register.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mention {
    /// A position in [`Mentions::registers`].
    pub register: u32,
    /// Only lanes that hold a value.
    pub read: Lanes,
    pub written: Lanes,
    /// The written lanes that something reads.
    pub useful: Lanes,
}

impl Mention {
    pub fn live_above(&self, below: Lanes) -> Lanes {
        below & !self.written | self.read
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Mentioned {
    pub register: Register,
    pub live_in: Lanes,
    pub live_out: Lanes,
}

/// Instructions are numbered by their position in the run.
#[derive(Clone, Debug, Default)]
pub struct Mentions {
    pub registers: Vec<Mentioned>,
    pub all: Vec<Mention>,
    /// The registers that are live throughout and never mentioned.
    pub passing: Vec<(VirtualId, Lanes)>,
    starts: Vec<u32>,
}

/// How a run's registers are told apart.
pub struct View<'a> {
    pub live_in: &'a [(VirtualId, Lanes)],
    pub live_out: &'a [(VirtualId, Lanes)],
    /// If false, any part of a virtual register stands for the whole.
    pub by_lanes: bool,
    /// Whether to follow a physical register too.
    pub follows: &'a dyn Fn(&RegisterOperand) -> bool,
}

impl Mentions {
    pub fn new(function: &Function, run: impl Iterator<Item = InstId>, view: &View<'_>) -> Self {
        let mut mentions = Self { starts: vec![0], ..Self::default() };
        let mut numbers = FxHashMap::<Register, u32>::default();
        let mut forgetting = Vec::new();
        for id in run {
            let first = mentions.all.len();
            for operand in function.unbundled(&id).iter().flat_map(|&member| function[member].registers()) {
                let is_virtual = operand.as_virtual().is_some();
                if !(operand.is_definition() || operand.is_read()) || !(is_virtual || (view.follows)(operand)) {
                    continue;
                }
                let register = *numbers.entry(operand.register).or_insert_with(|| {
                    let live_in = Lanes::from(!is_virtual);
                    mentions.registers.push(Mentioned { register: operand.register, live_in, live_out: 0 });
                    mentions.registers.len() as u32 - 1
                });
                let known = (first..mentions.all.len()).find(|&at| mentions.all[at].register == register);
                let at = known.unwrap_or_else(|| {
                    mentions.all.push(Mention { register, ..Mention::default() });
                    forgetting.push(false);
                    mentions.all.len() - 1
                });
                mentions.all[at].add(operand, view.by_lanes && is_virtual);
                forgetting[at] |= operand.is_definition() && ended_lanes(operand) == Lanes::MAX;
                if !is_virtual {
                    let is_left_unread = operand.is_definition() && !operand.is(OperandFlags::DEAD);
                    mentions.registers[register as usize].live_out = Lanes::from(is_left_unread);
                }
            }
            mentions.starts.push(mentions.all.len() as u32);
        }
        let seen = |lanes: Lanes| if view.by_lanes { lanes } else { 1 };
        for &(register, lanes) in view.live_in {
            match numbers.get(&Register::Virtual(register)) {
                Some(&number) => mentions.registers[number as usize].live_in = seen(lanes),
                None => mentions.passing.push((register, lanes)),
            }
        }
        for &(register, lanes) in view.live_out {
            if let Some(&number) = numbers.get(&Register::Virtual(register)) {
                mentions.registers[number as usize].live_out = seen(lanes);
            }
        }
        mentions.trim(&forgetting);
        mentions
    }

    pub fn count(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// Where an instruction's mentions lie in [`Self::all`].
    pub fn span(&self, instruction: usize) -> Range<usize> {
        self.starts[instruction] as usize..self.starts[instruction + 1] as usize
    }

    pub fn of(&self, instruction: usize) -> &[Mention] {
        &self.all[self.span(instruction)]
    }

    /// By register, what is live below the run.
    pub fn live_out(&self) -> Vec<Lanes> {
        self.registers.iter().map(|register| register.live_out).collect()
    }

    fn trim(&mut self, forgetting: &[bool]) {
        let mut defined: Vec<Lanes> = self.registers.iter().map(|register| register.live_in).collect();
        for (mention, &forgets) in self.all.iter_mut().zip(forgetting) {
            let defined = &mut defined[mention.register as usize];
            mention.read &= *defined;
            *defined = if forgets { mention.written } else { *defined | mention.written };
        }
        let mut live = self.live_out();
        for mention in self.all.iter_mut().rev() {
            let live = &mut live[mention.register as usize];
            mention.useful = mention.written & *live;
            *live = mention.live_above(*live);
        }
    }
}

impl Mention {
    fn add(&mut self, operand: &RegisterOperand, by_lanes: bool) {
        let lanes = if by_lanes { operand.lanes } else { 1 };
        if operand.is_definition() {
            self.written |= lanes;
        }
        let keeps_the_rest = operand.is(OperandFlags::SUBREGISTER) && !operand.is(OperandFlags::UNDEF);
        if !operand.is_definition() || !by_lanes && keeps_the_rest {
            self.read |= lanes;
        }
    }
}
