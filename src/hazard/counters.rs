//! Which counters an instruction counts on, and which it waits for.

use smallvec::SmallVec;

use super::kinds::{Kinds, belongs};
use crate::program::{Instruction, Operand};
use crate::target::{Hazards, KindConditions, Target, WaitForm, gather, scatter};

/// A target's wait counters. A counter is named by its position in [`Self::names`].
#[derive(Clone, Debug)]
pub struct Counters {
    names: Vec<String>,
    events: Vec<(WaitEvent, Vec<KindConditions>)>,
    forms: Vec<WaitEncoding>,
    nop: String,
}

/// A kind of operation that a counter counts. Models `WaitEventType` (SIInsertWaitcnts.cpp).
#[derive(Clone, Copy, Debug)]
pub struct WaitEvent {
    pub kind: Kinds,
    pub counter: usize,
    pub in_order: bool,
}

/// How many operations each counter may leave unfinished. Models `AMDGPU::Waitcnt` (AMDGPUBaseInfo.h).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Waitcnt([Option<u32>; Hazards::MOST_COUNTERS]);

#[derive(Clone, Debug)]
struct WaitEncoding {
    spelling: WaitForm,
    /// Each counter with its bits.
    fields: Vec<(usize, u32)>,
}

impl Counters {
    pub fn new(target: &Target) -> Self {
        let hazards = &target.hazards;
        let counters = || hazards.counters.iter();
        let mut events = Vec::new();
        for (counter, (_, described)) in counters().enumerate() {
            for (names, in_order) in [(&described.in_order, true), (&described.out_of_order, false)] {
                events.extend(names.iter().map(|name| {
                    let event = WaitEvent { kind: Kinds::named(hazards, [name]), counter, in_order };
                    (event, hazards.kinds[name].clone())
                }));
            }
        }
        let form = |spelling: &WaitForm| {
            let bits = counters().map(|(name, _)| spelling.fields.get(name)).enumerate();
            let fields = bits.filter_map(|(counter, bits)| Some((counter, *bits?))).collect();
            WaitEncoding { spelling: spelling.clone(), fields }
        };
        Self {
            names: counters().map(|(name, _)| name.clone()).collect(),
            events,
            forms: hazards.waits.iter().map(form).collect(),
            nop: hazards.wait_states.as_ref().map(|model| model.nop.clone()).unwrap_or_default(),
        }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The counters that an instruction counts on, each with whether it finishes in order there.
    pub fn incremented(&self, instruction: &Instruction) -> SmallVec<[(usize, bool); 2]> {
        let events = self.events.iter().filter(|(_, members)| belongs(members, instruction));
        events.map(|(event, _)| (event.counter, event.in_order)).collect()
    }

    /// The counters that a wait names, each with the operations that it lets stay unfinished.
    pub fn awaited(&self, instruction: &Instruction) -> SmallVec<[(usize, u32); 3]> {
        self.read_wait(instruction).map_or_else(SmallVec::new, |(limits, _)| limits.iter().collect())
    }

    /// The wait states that a nop supplies; 0 for any other instruction.
    pub fn nop_states(&self, instruction: &Instruction) -> u32 {
        nop_states(&self.nop, instruction)
    }

    pub fn events(&self) -> impl Iterator<Item = WaitEvent> {
        self.events.iter().map(|&(event, _)| event)
    }

    /// The greatest number of unfinished operations that a wait can allow.
    pub fn loosest(&self, counter: usize) -> u32 {
        let fields = self.forms.iter().flat_map(|form| &form.fields).filter(|field| field.0 == counter);
        fields.map(|&(_, bits)| gather(bits, bits).saturating_sub(1)).min().unwrap_or(0)
    }

    /// What a wait asks for, and whether the compiler may relax it. Models `decodeWaitcnt` (AMDGPUBaseInfo.h).
    pub fn read_wait(&self, instruction: &Instruction) -> Option<(Waitcnt, bool)> {
        let name = &instruction.opcode.name;
        let is_soft = |form: &WaitEncoding| form.spelling.soft.as_ref() == Some(name);
        let form = self.forms.iter().find(|form| form.spelling.opcode == *name || is_soft(form))?;
        let immediate = instruction.operands.iter().find_map(Operand::immediate)? as u32;
        let mut limits = Waitcnt::default();
        // A field with all its bits set asks for nothing.
        for &(counter, bits) in form.fields.iter().filter(|&&(_, bits)| immediate & bits != bits) {
            limits.tighten(counter, gather(immediate, bits));
        }
        Some((limits, is_soft(form)))
    }

    /// The instructions that make up a wait, each with its immediate. Models `createNewWaitcnt` (SIInsertWaitcnts.cpp).
    pub fn spell_wait(&self, mut limits: Waitcnt) -> impl Iterator<Item = (&WaitForm, u32)> {
        self.forms.iter().filter_map(move |form| {
            let named = form.fields.iter().filter(|field| limits.get(field.0).is_some()).count();
            if named == 0 || form.spelling.needs_all && named < form.fields.len() {
                return None;
            }
            let field = |&(counter, bits): &(usize, u32)| limits.0[counter].take().map_or(bits, |n| scatter(n, bits));
            Some((&form.spelling, form.fields.iter().map(field).fold(0, |immediate, field| immediate | field)))
        })
    }
}

impl Waitcnt {
    pub fn get(&self, counter: usize) -> Option<u32> {
        self.0[counter]
    }

    pub fn tighten(&mut self, counter: usize, allowed: u32) {
        let limit = &mut self.0[counter];
        *limit = Some(limit.map_or(allowed, |limit| limit.min(allowed)));
    }

    pub fn merge(&mut self, other: Self) {
        other.iter().for_each(|(counter, allowed)| self.tighten(counter, allowed));
    }

    pub fn iter(self) -> impl Iterator<Item = (usize, u32)> {
        self.0.into_iter().enumerate().filter_map(|(counter, limit)| Some((counter, limit?)))
    }
}

pub(super) fn nop_states(nop: &str, instruction: &Instruction) -> u32 {
    // The operand has sixteen bits.
    let count = || u32::from(instruction.immediate(0).unwrap_or(0) as u16) + 1;
    if instruction.opcode.name == nop { count() } else { 0 }
}
