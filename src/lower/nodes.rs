//! One instruction for each node of a graph, of which little but a class is known.
//!
//! The target's pattern for a typical operation of that class gives the opcode and the operands. Its inputs are
//! `undef`, and each data edge becomes an implicit use, so that pressure, waits and stalls follow the graph.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use smallvec::smallvec;

use super::code::{AccessDetails, FunctionBuilder, LoweredValue, MAX_INSTRUCTIONS, RegisterWords};
use crate::diagnostic::Result;
use crate::kernel::Space;
use crate::program::{
    Access, AccessFlags, Attributes, Base, Budget, Directive, Function, InstId, MemoryFacts, Operand, OperandFlags,
};
use crate::target::{BankId, Class, FileId, LoweringPattern, Opcodes, Target, Traits};

/// What is known of a node.
pub struct NodeRequest<'a> {
    pub class: Class,
    /// Used if the target has such an opcode of this class, and it is no memory access.
    pub opcode: Option<&'a str>,
    /// How many a memory access moves.
    pub words: usize,
    /// The nodes whose results it reads, each with whether this is their only reader.
    pub sources: Vec<(InstId, bool)>,
    pub line: u32,
}

pub struct NodeLowerer<'a> {
    code: FunctionBuilder<'a>,
    facts: MemoryFacts,
    results: SecondaryMap<InstId, RegisterWords>,
    /// Whether a node was lowered as a matrix product, whose result is an accumulator.
    is_product: SecondaryMap<InstId, bool>,
    is_read: SecondaryMap<InstId, bool>,
}

impl<'a> NodeLowerer<'a> {
    pub fn new(target: &'a Target, opcodes: &'a mut Opcodes) -> Self {
        Self {
            code: FunctionBuilder::new(target, opcodes, MAX_INSTRUCTIONS),
            facts: MemoryFacts::default(),
            results: SecondaryMap::new(),
            is_product: SecondaryMap::new(),
            is_read: SecondaryMap::new(),
        }
    }

    /// The id that the next node will get.
    pub fn next_id(&self) -> InstId {
        self.code.function.instructions.next_key()
    }

    pub fn next_block(&mut self) {
        self.code.next_block();
    }

    pub fn add_directive(&mut self, directive: Directive, line: u32) -> Result<()> {
        self.code.line = line;
        let (name, operands) = directive.spelling();
        self.code.generic(name, operands)
    }

    pub fn add(&mut self, node: &NodeRequest<'_>) -> Result<()> {
        let id = self.next_id();
        self.code.line = node.line;
        let mut sources: Vec<InstId> = node.sources.iter().map(|&(source, _)| source).collect();
        sources.iter().for_each(|&source| self.is_read[source] = true);
        if matches!(node.class, Class::Meta | Class::Wait | Class::Debug) {
            self.code.generic("KILL", Vec::new())?;
        } else {
            // A product adds to the result of another, and may do so in place if nothing else reads that.
            let addend =
                node.sources.iter().find(|&&(source, _)| node.class == Class::Matrix && self.is_product[source]);
            sources.retain(|&source| addend.is_none_or(|&(addend, _)| addend != source));
            self.spell(node, addend.copied())?;
        }
        let read: Vec<_> = sources.iter().map(|&source| LoweredValue::Words(self.results[source].clone())).collect();
        let uses = self.code.implicit_uses(&read);
        self.code.function[id].operands.extend(uses);
        Ok(())
    }

    pub fn finish(mut self, attributes: Attributes) -> Result<Function> {
        let live_out = self.code.implicit_uses(&self.unread_loads(&Budget::new(self.code.target, &attributes)));
        self.code.single("end_kernel", &[], &[], &AccessDetails::default())?;
        let end = self.code.function.instructions.values_mut().next_back().expect("the end is an instruction");
        end.operands.extend(live_out);
        Ok(Function { attributes, memory: Arc::new(self.facts), ..self.code.finish() })
    }

    /// The results of the loads that no node reads. They are for code after the graph, and left dead they would share a
    /// register, so that each load waited for the one before. The end needs all at once, so they get half the budget.
    fn unread_loads(&self, budget: &Budget) -> Vec<LoweredValue> {
        let FunctionBuilder { target, function, .. } = &self.code;
        let mut room: Vec<u32> =
            (0..target.registers.files.len()).map(|file| budget.available(FileId(file as u8)) / 2).collect();
        let mut kept = Vec::new();
        for (id, result) in self.results.iter().filter(|&(id, _)| !self.is_read[id]) {
            let Some(first) = result.first().filter(|_| function[id].is(Traits::LOAD)) else { continue };
            let room = &mut room[usize::from(function.virtuals[first.register].file.0)];
            let starts = result.iter().filter(|word| word.index == 0);
            if let Some(left) = room.checked_sub(starts.map(|word| function.virtuals[word.register].size()).sum()) {
                *room = left;
                kept.push(LoweredValue::Words(result.clone()));
            }
        }
        kept
    }

    fn spell(&mut self, node: &NodeRequest<'_>, addend: Option<(InstId, bool)>) -> Result<()> {
        let id = self.next_id();
        let (form, bank) = self.form(node, addend.is_some_and(|(_, is_only_reader)| is_only_reader))?;
        let is_tied = form.inputs.iter().any(|slot| slot.is_tied);
        let sums = addend.map(|(addend, _)| self.results[addend].clone());
        let result = match &sums {
            Some(sums) if is_tied => sums.clone(),
            _ => self.code.allocate(bank, form.result_words()),
        };
        let mut inputs = Vec::new();
        for (position, slot) in form.inputs.iter().enumerate() {
            inputs.push(match (&sums, slot.banks.first()) {
                _ if slot.is_tied => LoweredValue::Words(result.clone()),
                (Some(sums), _) if position + 1 == form.inputs.len() => LoweredValue::Words(sums.clone()),
                (_, Some(&bank)) => LoweredValue::Words(self.code.allocate(bank, slot.words.into())),
                (_, None) => LoweredValue::Constant(0),
            });
        }
        let details = self.access(node);
        let is_access = !details.accesses.is_empty();
        self.code.spell(&form, &result, &inputs, &details)?;

        let named = node.opcode.filter(|_| !is_access).map(|name| self.code.opcodes.get(name));
        let instruction = &mut self.code.function[id];
        if let Some(opcode) = named.filter(|opcode| opcode.known && opcode.class == instruction.class()) {
            instruction.traits ^= instruction.opcode.traits ^ opcode.traits;
            // Floating-point exceptions would order it with others, which only the graph's own edges may.
            instruction.traits.remove(Traits::FP_EXCEPTION);
            instruction.opcode = opcode;
        }
        let is_read = |register| sums.iter().flatten().any(|word| word.register == register);
        for operand in instruction.operands.iter_mut().filter_map(Operand::register_mut) {
            if !operand.is_definition() && operand.as_virtual().is_some_and(|register| !is_read(register)) {
                operand.flags |= OperandFlags::UNDEF;
            }
        }
        self.results[id] = result;
        self.is_product[id] = node.class == Class::Matrix;
        Ok(())
    }

    /// The pattern, cut down to its one line of the node's class, and the bank of its result.
    fn form(&mut self, node: &NodeRequest<'_>, may_tie: bool) -> Result<(LoweringPattern, BankId)> {
        let rules = self.code.rules;
        let homes = rules.homes;
        let (operation, home) = match node.class {
            Class::Matrix => ("matrix_f16", if rules.sums_in_data > 0 { homes.data } else { homes.sum }),
            Class::Trans => ("exp", homes.data),
            Class::Salu => ("add", homes.uniform),
            Class::DsRead => ("load_shared", homes.data),
            Class::DsWrite => ("store_shared", homes.data),
            Class::VmemRead => ("load_global", homes.data),
            Class::VmemWrite => ("store_global", homes.data),
            Class::ScalarMemory => ("parameter", homes.uniform),
            Class::Barrier => ("barrier", homes.data),
            _ => ("fadd", homes.data),
        };
        let is_tied = |form: &LoweringPattern| form.inputs.iter().any(|slot| slot.is_tied);
        let words = |form: &LoweringPattern| match node.class {
            Class::DsWrite | Class::VmemWrite => form.input_words(form.inputs.len().saturating_sub(1)),
            _ => form.result_words(),
        };
        let serves = |form: &&LoweringPattern| form.result.as_ref().is_none_or(|slot| slot.banks.contains(&home));
        let forms = rules.forms(operation).iter().filter(serves);
        let form = forms.min_by_key(|form| (is_tied(form) != may_tie, words(form).abs_diff(node.words)));
        let form = form.ok_or_else(|| self.code.missing(operation))?;
        let own =
            form.code.iter().find(|line| !line.is_assembly && self.code.opcodes.get(&line.opcode).class == node.class);
        let line = own.or(form.code.first()).ok_or_else(|| self.code.missing(operation))?;
        Ok((LoweringPattern { code: vec![line.clone()], ..form.clone() }, home))
    }

    /// Each access goes to an object of its own, so that only the graph's edges order them.
    fn access(&mut self, node: &NodeRequest<'_>) -> AccessDetails {
        let (space, flags) = match node.class {
            Class::DsRead => (Space::Shared, AccessFlags::LOAD),
            Class::DsWrite => (Space::Shared, AccessFlags::STORE),
            Class::VmemRead | Class::ScalarMemory => (Space::Global, AccessFlags::LOAD),
            Class::VmemWrite => (Space::Global, AccessFlags::STORE),
            _ => return AccessDetails::default(),
        };
        let space = space.addressing(self.code.rules).number;
        let base = Base::Pointer(self.facts.add_object("node", space));
        let access = Access { flags, base, bytes: Some(4 * node.words as u32), space, ..Access::default() };
        AccessDetails { offset: 0, space, accesses: smallvec![access] }
    }
}
