//! Numbers the texts and the instructions of one function, so that a page names each only once.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::asm;
use crate::compile::{Compiled, Input};
use crate::correspondence::Correspondence;
use crate::program::{InstId, Instruction};
use crate::report::letters;
use crate::report::listing::source_line;
use crate::reuse::Phase;
use crate::target::Class;

/// An instruction through all phases: a position in [`Catalogue::instructions`].
pub type InstructionKey = usize;
/// A position in [`Catalogue::texts`].
pub type TextKey = usize;

/// The phases within which an id means one instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum IdSpace {
    BeforeAllocation,
    Allocated,
    /// The compiler's assembly.
    Assembly,
}

/// Its class letter if it emits code or is a `sched_barrier`, its opcode, and where it was written.
#[derive(Serialize)]
struct InstructionEntry(Option<char>, TextKey, Option<TextKey>);

#[derive(Serialize)]
pub struct Catalogue<'a> {
    texts: IndexSet<String>,
    instructions: Vec<InstructionEntry>,
    #[serde(skip)]
    pub input: &'a Input,
    #[serde(skip)]
    pub compiled: &'a Compiled,
    #[serde(skip)]
    across_allocation: Correspondence,
    #[serde(skip)]
    into_assembly: Option<Correspondence>,
    #[serde(skip)]
    keys: FxHashMap<(IdSpace, InstId), InstructionKey>,
}

impl<'a> Catalogue<'a> {
    pub fn new(input: &'a Input, compiled: &'a Compiled) -> Self {
        Self {
            texts: IndexSet::new(),
            instructions: Vec::new(),
            input,
            compiled,
            across_allocation: compiled.across_allocation(),
            into_assembly: (compiled.is_by_compiler && !input.is_assembly()).then(|| compiled.across_waits()),
            keys: FxHashMap::default(),
        }
    }

    pub fn text(&mut self, text: impl Into<String>) -> TextKey {
        self.texts.insert_full(text.into()).0
    }

    /// An instruction after `phase`, in one line: assembly if that is final code, else MIR. A wait is always assembly,
    /// since MIR packs its counters into one number.
    pub fn code(&mut self, phase: Phase, id: InstId) -> TextKey {
        let function = self.compiled.after(phase);
        let is_assembly = function[id].emits_code() && (phase == Phase::Waits || is_plain_wait(&function[id]));
        self.text(if is_assembly {
            asm::print(&self.input.target, function, id)
        } else {
            self.input.describe(function, id)
        })
    }

    /// Of an instruction after `phase`, which is entered if it is new. A bundle goes by its first member.
    pub fn key(&mut self, phase: Phase, id: InstId) -> InstructionKey {
        let function = self.compiled.after(phase);
        let id = function.unbundled(&id)[0];
        let earliest = self.earliest_id(phase, id);
        if let Some(&known) = self.keys.get(&earliest) {
            return known;
        }
        let opcode = self.text(function[id].opcode.name.as_str());
        let place = self.place(phase, &function[id]).map(|place| self.text(place));
        let key = self.instructions.len();
        self.instructions.push(InstructionEntry(letters::letter(&function[id]), opcode, place));
        self.keys.insert(earliest, key);
        key
    }

    /// The same, for an instruction that has been entered.
    pub fn find(&self, phase: Phase, id: InstId) -> Option<InstructionKey> {
        let id = self.compiled.after(phase).unbundled(&id)[0];
        self.keys.get(&self.earliest_id(phase, id)).copied()
    }

    /// Follows an instruction back as far as it has a counterpart.
    fn earliest_id(&self, phase: Phase, mut id: InstId) -> (IdSpace, InstId) {
        if let Some(into_assembly) = self.into_assembly.as_ref().filter(|_| phase == Phase::Waits) {
            let Some(earlier) = into_assembly.earlier(id) else { return (IdSpace::Assembly, id) };
            id = earlier;
        }
        if !self.compiled.after(phase).allocated {
            return (IdSpace::BeforeAllocation, id);
        }
        match self.across_allocation.earlier(id) {
            Some(earlier) => (IdSpace::BeforeAllocation, earlier),
            None => (IdSpace::Allocated, id),
        }
    }

    /// The line of the kernel's source, else that of the input.
    fn place(&self, phase: Phase, instruction: &Instruction) -> Option<String> {
        if let Some(source) = source_line(self.input, self.compiled, phase, instruction) {
            return Some(source.to_string());
        }
        // What a compiler printed is in no file of the user's.
        let origin = instruction.origin.filter(|_| self.input.compiler().is_none())?;
        Some(format!("{}:{}", self.input.name, origin.line))
    }
}

/// One that names no register, which before allocation assembly could not spell.
fn is_plain_wait(instruction: &Instruction) -> bool {
    instruction.class() == Class::Wait && instruction.registers().all(|operand| operand.as_physical().is_some())
}
