//! From a statement to the instruction that MIR would have. Models `MCTargetAsmParser::matchAndEmitInstruction`
//! (MCTargetAsmParser.h), with the target's `assembly` section for its tables.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::expression::{SymbolValues, evaluate};
use super::form::MergedForm;
use super::statement::{AssemblyStatement, WrittenOperand};
use crate::diagnostic::{Diagnostic, Result};
use crate::program::{Instruction, Operand, OperandFlags, RegisterOperand};
use crate::target::{AssemblyForm, Destination, Opcode, Opcodes, PhysicalRegister, Role, Target, Traits, scatter};

/// The modifiers that are operands with a role.
pub const OFFSETS: [(Role, &str); 3] =
    [(Role::Offset, "offset"), (Role::Offset0, "offset0"), (Role::Offset1, "offset1")];

/// More than any processor has. Each new one is matched against all of the target's rules.
const MAX_MNEMONICS: usize = 8192;

pub struct DecodedInstruction {
    pub instruction: Instruction,
    pub destination: Destination,
    /// The last operand, where it is no register: a branch's label or number.
    pub last_operand: Option<String>,
    /// The registers and the displacement of an address that is written as one operand.
    pub address: Option<(Vec<PhysicalRegister>, i64)>,
    pub is_padding: bool,
}

/// A mnemonic, respelt.
struct Mnemonic<'a> {
    name: String,
    forms: Vec<&'a AssemblyForm>,
}

pub struct StatementDecoder<'a> {
    target: &'a Target,
    opcodes: Opcodes,
    mnemonics: FxHashMap<String, Rc<Mnemonic<'a>>>,
    /// Each mnemonic that no rule knows, with the opcode that was made of it.
    unknown: IndexMap<String, String>,
}

impl<'a> StatementDecoder<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self { target, opcodes: Opcodes::new(target), mnemonics: FxHashMap::default(), unknown: IndexMap::new() }
    }

    /// One for each mnemonic so far that no rule knows.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        let warn =
            |(mnemonic, opcode): (&String, &String)| Opcodes::unknown(&format!("the mnemonic `{mnemonic}`"), opcode);
        self.unknown.iter().map(warn).collect()
    }

    pub fn decode(&mut self, text: &str, symbols: &SymbolValues) -> Result<DecodedInstruction> {
        let target = self.target;
        let dual = target.assembly.dual.as_ref().and_then(|dual| Some((dual, text.split_once(&dual.separator)?)));
        let Some((dual, (first, second))) = dual else { return self.single(text, symbols) };
        let mut pair = self.single(first.trim(), symbols)?;
        let second = self.single(second.trim(), symbols)?.instruction;
        let first = pair.instruction;
        let name = format!("{}{}", first.opcode.name, second.opcode.name.replacen(&dual.prefix, &dual.joint, 1));
        let mut operands = [first.operands, second.operands].concat();
        operands.sort_by_key(|operand| match operand.register() {
            Some(operand) => (operand.is(OperandFlags::IMPLICIT), !operand.is_definition()),
            None => (false, true),
        });
        pair.instruction = Instruction::new(self.opcodes.get(&name), operands);
        Ok(pair)
    }

    fn mnemonic(&mut self, written: &str) -> Rc<Mnemonic<'a>> {
        if let Some(mnemonic) = self.mnemonics.get(written) {
            return mnemonic.clone();
        }
        let syntax = &self.target.assembly;
        let respelt = syntax.respell(&written.to_ascii_lowercase());
        let mut name = respelt.to_ascii_uppercase();
        for encoding in &syntax.encodings {
            name = name.replace(&encoding.to_ascii_uppercase(), encoding);
        }
        let mnemonic = Rc::new(Mnemonic { name, forms: syntax.forms_of(&respelt) });
        self.mnemonics.insert(written.to_owned(), mnemonic.clone());
        mnemonic
    }

    fn single(&mut self, text: &str, symbols: &SymbolValues) -> Result<DecodedInstruction> {
        let mut statement = AssemblyStatement::parse(text, self.target, symbols)?;
        if self.mnemonics.len() > MAX_MNEMONICS {
            let message = format!("the assembly has more than the limit of {MAX_MNEMONICS} different mnemonics");
            return Err(Diagnostic::limit(message));
        }
        let mnemonic = self.mnemonic(statement.mnemonic);
        let mut form = MergedForm::of_statement(&mnemonic.forms, &statement);
        let opcode = self.opcodes.get(&format!("{}{}", form.opcode.unwrap_or(&mnemonic.name), form.suffix));
        if !opcode.known {
            self.unknown.entry(statement.mnemonic.to_owned()).or_insert_with(|| opcode.name.clone());
            form = MergedForm::default();
        }
        self.widen(&mut statement, &form)?;
        let operands =
            OperandBuilder { target: self.target, symbols, statement: &statement, form: &form }.build(&opcode)?;
        let last = statement.operands.last().filter(|operand| operand.registers.is_empty());
        let mut with_registers = statement.operands.iter().filter(|operand| !operand.registers.is_empty());
        let address = with_registers.find_map(|operand| operand.value.map(|value| (operand.registers.to_vec(), value)));
        Ok(DecodedInstruction {
            instruction: Instruction::new(opcode, operands),
            destination: form.destination,
            last_operand: last.map(|operand| operand.text.to_owned()),
            address,
            is_padding: form.is_padding,
        })
    }

    /// Gives the first operand the registers that it stands for without naming them.
    fn widen(&self, statement: &mut AssemblyStatement, form: &MergedForm) -> Result<()> {
        let registers = &self.target.registers;
        let register = |position: usize| statement.operands.get(position)?.registers.first().copied();
        let Some((first, id)) = register(0).and_then(|first| Some((first, registers.file_of(first)?))) else {
            return Ok(());
        };
        let file = registers.file(id);
        let number = |register: PhysicalRegister| file.number_of(register);
        if let Some(last) = register(1).filter(|&last| form.is_run && registers.file_of(last) == Some(id)) {
            // A run may wrap round the end of its file.
            let count = (number(last) + file.count - number(first)) % file.count + 1;
            let run = (0..count).map(|step| registers.at(id, (number(first) + step) % file.count, 2));
            statement.operands[0].registers = run.collect();
            statement.operands.remove(1);
        } else if let Some(span) = form.span.map(u16::from) {
            if span == 0 || number(first) + span > file.count {
                return Err(Diagnostic::new(format!("no {span} registers start at `{}`", statement.operands[0].text)));
            }
            statement.operands[0].registers[0].halves = 2 * span;
        }
        Ok(())
    }
}

/// Puts a statement's operands in MIR's order.
struct OperandBuilder<'a> {
    target: &'a Target,
    symbols: &'a SymbolValues,
    statement: &'a AssemblyStatement<'a>,
    form: &'a MergedForm<'a>,
}

impl OperandBuilder<'_> {
    /// First those for which the opcode has a role, then the form's fields, the others, and the implicit ones.
    fn build(&self, opcode: &Opcode) -> Result<Vec<Operand>> {
        let mut written = self.written()?;
        let mut operands = Vec::new();
        for &role in &opcode.roles {
            let found = written.iter().position(|&(found, _)| found == role && role != Role::Other);
            operands.push(match found {
                Some(position) => written.remove(position).1,
                None => self.absent(role),
            });
        }
        let mut implicit = Vec::new();
        let mut others = Vec::new();
        for (role, operand) in written {
            match (role, operand) {
                // The `vcc` that a short encoding writes.
                (Role::Result, Operand::Register(result)) if !opcode.roles.is_empty() => {
                    implicit.push(Operand::Register(RegisterOperand {
                        flags: result.flags | OperandFlags::IMPLICIT,
                        ..result
                    }));
                }
                (Role::Other, _) => others.push(operand),
                _ => operands.push(operand),
            }
        }
        for &(name, default) in &self.form.fields {
            operands.push(self.field(name, default));
        }
        operands.extend(others);
        operands.extend(self.packed(opcode)?.map(Operand::Immediate));
        if opcode.traits.contains(Traits::CALL) {
            operands.push(Operand::Clobbers);
        }
        operands.extend(implicit);
        for (names, flags) in [(&self.form.writes, OperandFlags::DEFINITION), (&self.form.reads, OperandFlags::empty())]
        {
            for name in names {
                let register = self.target.registers.physical(name).expect("a target's forms name its registers");
                operands.push(Operand::physical(register, flags | OperandFlags::IMPLICIT));
            }
        }
        Ok(operands)
    }

    /// Each written operand with its role. A tied result is read right after the results, as in MIR.
    fn written(&self) -> Result<Vec<(Role, Operand)>> {
        let mut results = Vec::new();
        let mut tied = Vec::new();
        let mut sources = Vec::new();
        for position in 0..self.statement.operands.len().max(self.form.roles.len()) {
            let role = self.form.roles.get(position).copied().unwrap_or(Role::Other);
            let operand = self.statement.operands.get(position);
            let registers = operand.map_or(&[][..], |operand| &operand.registers);
            if role == Role::Result && registers.is_empty() {
                let mnemonic = self.statement.mnemonic;
                return Err(Diagnostic::new(format!("operand {} of `{mnemonic}` must be a register", position + 1)));
            }
            for &register in registers {
                let read = Operand::physical(register, OperandFlags::empty());
                if role == Role::Result {
                    results.push((role, Operand::physical(register, OperandFlags::DEFINITION)));
                    if self.form.is_tied {
                        tied.push((Role::Source2, read));
                    }
                } else {
                    sources.push((role, read));
                }
            }
            sources.extend(operand.filter(|_| registers.is_empty()).map(|operand| (role, constant(role, operand))));
        }
        // A written third source keeps its place.
        if sources.iter().any(|&(role, _)| role == Role::Source2) {
            tied.iter_mut().for_each(|(role, _)| *role = Role::Other);
        }
        Ok([results, tied, sources].concat())
    }

    /// What stands for an operand that is not written, or is written as a modifier.
    fn absent(&self, role: Role) -> Operand {
        OFFSETS.iter().find(|&&(found, _)| found == role).map_or(Operand::Other, |(_, name)| self.field(name, 0))
    }

    /// A modifier as an operand. One such as `offset:swizzle(SWAP,1)` is no constant, and stays opaque.
    fn field(&self, name: &str, default: i64) -> Operand {
        self.modifier(name).map_or(Operand::Other, |value| Operand::Immediate(value.unwrap_or(default)))
    }

    /// The value of a modifier's first argument, if the modifier is written. It is an error if that is no constant.
    fn modifier(&self, name: &str) -> Result<Option<i64>> {
        let Some(text) = self.statement.modifier(name) else { return Ok(None) };
        let first = text.split(',').next().unwrap_or(text).trim();
        let value = evaluate(first, self.symbols).or_else(|| self.target.assembly.constants.get(first).copied());
        value.map(Some).ok_or_else(|| Diagnostic::new(format!("`{name}` needs a constant, which `{text}` is not")))
    }

    /// The immediate of `s_waitcnt vmcnt(1) lgkmcnt(0)` and its like.
    fn packed(&self, opcode: &Opcode) -> Result<Option<i64>> {
        let Some(fields) = self.form.packed_fields(self.target, opcode) else { return Ok(None) };
        let statement = self.statement;
        if statement.modifiers.is_empty() {
            let is_number = matches!(statement.operands[..], [WrittenOperand { value: Some(_), .. }]);
            let error = || Diagnostic::new(format!("`{}` needs counters or a constant", statement.mnemonic));
            return if is_number { Ok(None) } else { Err(error()) };
        }
        let mut immediate = fields.values().fold(0, |all, bits| all | bits);
        for &(written, _) in &statement.modifiers {
            let name = written.trim_end_matches("_sat");
            let unknown = || Diagnostic::unknown("counter", name, fields.keys().map(String::as_str));
            let bits = *fields.get(name).ok_or_else(unknown)?;
            let most = (1_i64 << bits.count_ones()) - 1;
            let value = self.modifier(written)?.expect("the modifier is written");
            let value = if name == written { value } else { value.min(most) };
            if !(0..=most).contains(&value) {
                return Err(Diagnostic::new(format!("`{name}` counts from 0 to {most}, not to {value}")));
            }
            immediate = immediate & !bits | scatter(value as u32, bits);
        }
        Ok(Some(immediate.into()))
    }
}

/// Rules take an immediate among a vector instruction's sources for one of MIR's modifier words, so it stays opaque.
fn constant(role: Role, operand: &WrittenOperand) -> Operand {
    match operand.value {
        Some(value) if !matches!(role, Role::Source0 | Role::Source1 | Role::Source2) => Operand::Immediate(value),
        _ => Operand::Other,
    }
}
