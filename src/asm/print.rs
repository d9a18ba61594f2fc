//! Assembly for an instruction that was never assembly. Models `MCInstPrinter::printInst` (MCInstPrinter.h).
//!
//! It is for reading: MIR does not say enough of every modifier for the text to assemble.

use super::decode::OFFSETS;
use super::form::MergedForm;
use super::{inline, lines, registers};
use crate::program::{Function, InstId, Instruction, Operand, OperandFlags, Register, RegisterOperand};
use crate::target::{Role, Target, Traits, gather};

/// An instruction as assembly spells it, with a wait's counters by name. A target without assembly gets MIR.
pub fn print(target: &Target, function: &Function, id: InstId) -> String {
    let instruction = &function[id];
    if let Some(assembly) = &instruction.assembly {
        if instruction.opcode.name != "INLINEASM" {
            return assembly.text.clone();
        }
        let text = inline::substitute(&assembly.text, function, id, target).ok();
        return lines::single_spaced(&text.filter(|_| function.allocated).unwrap_or_else(|| assembly.text.clone()));
    }
    let syntax = &target.assembly;
    if syntax.forms.is_empty() || instruction.is(Traits::GENERIC | Traits::META) {
        return crate::program::display(target, function, id);
    }
    let (respelt, mut modifiers) = without_endings(target, &instruction.opcode.name);
    let printer = OperandPrinter { target, function, instruction };
    let form = printer.form(&respelt, &modifiers);
    let operands = match form.packed_fields(target, &instruction.opcode) {
        Some(fields) => printer.counters(fields),
        None => printer.operands(&form),
    };
    for (role, name) in OFFSETS.iter().filter(|(role, _)| !form.roles.contains(role)) {
        let offset = instruction.operand(*role).and_then(Operand::immediate);
        modifiers.extend(offset.filter(|&offset| offset != 0).map(|offset| format!("{name}:{offset}")));
    }
    lines::single_spaced(&format!("{} {operands} {}", syntax.printed(&respelt), modifiers.join(" ")))
}

/// The mnemonic that an opcode is named after, and the modifiers that the rest of its name stands for.
fn without_endings(target: &Target, opcode: &str) -> (String, Vec<String>) {
    let syntax = &target.assembly;
    let mut name = opcode.to_ascii_lowercase();
    let mut modifiers = Vec::new();
    let mut encoding = String::new();
    loop {
        let is_ending = |ending: &str| !ending.is_empty() && name.ends_with(ending);
        if let Some((ending, modifier)) = syntax.endings.iter().find(|(ending, _)| is_ending(ending)) {
            name.truncate(name.len() - ending.len());
            modifiers.push(modifier.clone());
        } else if let Some(ending) = syntax.encodings.iter().find(|ending| is_ending(ending)) {
            name.truncate(name.len() - ending.len());
            encoding.insert_str(0, ending);
        } else {
            break;
        }
    }
    // The encoding goes without saying where reading the bare mnemonic would add it.
    let is_implied = syntax.forms_of(&name).iter().any(|form| form.suffix == encoding && form.with.0.is_empty());
    (if is_implied { name } else { name + &encoding }, modifiers)
}

struct OperandPrinter<'a> {
    target: &'a Target,
    function: &'a Function,
    instruction: &'a Instruction,
}

impl<'a> OperandPrinter<'a> {
    /// The forms that reading the printed text would find.
    fn form(&self, respelt: &str, modifiers: &[String]) -> MergedForm<'a> {
        let mut merged = MergedForm::default();
        let has_result = self.instruction.definitions().any(|result| !result.is(OperandFlags::IMPLICIT));
        for form in self.target.assembly.forms_of(respelt) {
            let adds_result = form.operands.as_ref().is_some_and(|roles| roles.contains(&Role::Result));
            let holds = if form.count.is_some() || !form.with.0.is_empty() {
                let is_named = form.count.is_none() && form.with.0.iter().any(|word| modifiers.contains(word));
                is_named || adds_result && has_result
            } else {
                form.has
                    .iter()
                    .all(|&role| self.instruction.operand(role).is_some_and(|found| found.register().is_some()))
            };
            if holds {
                merged.add(form);
            }
        }
        merged
    }

    fn counters(&self, fields: &indexmap::IndexMap<String, u32>) -> String {
        let Some(word) = self.instruction.operands.iter().find_map(Operand::immediate) else { return String::new() };
        let awaited = fields.iter().filter(|&(_, &bits)| word as u32 & bits != bits);
        let named: Vec<String> =
            awaited.map(|(name, &bits)| format!("{name}({})", gather(word as u32, bits))).collect();
        if named.is_empty() { format!("{word:#x}") } else { named.join(" ") }
    }

    fn operands(&self, form: &MergedForm) -> String {
        let roles = &self.instruction.opcode.roles;
        let texts: Vec<String> =
            if roles.is_empty() || form.roles.is_empty() { self.in_order(form) } else { self.by_role(form) };
        texts.join(", ")
    }

    fn by_role(&self, form: &MergedForm) -> Vec<String> {
        let instruction = self.instruction;
        let mut unused: Vec<(Role, &Operand)> = instruction.opcode.roles.iter().copied().zip(self.explicit()).collect();
        let mut implicit_results = instruction.operands.iter().filter(|operand| {
            operand
                .register()
                .is_some_and(|found| found.flags.contains(OperandFlags::IMPLICIT | OperandFlags::DEFINITION))
        });
        // A short encoding's carry or mask is implicit in MIR.
        let is_carry = |operand: &&RegisterOperand| {
            let is_reserved = operand.as_physical().is_none_or(|register| self.target.registers.is_reserved(register));
            let is_special = operand.as_physical().is_some_and(|found| self.target.registers.file_of(found).is_none());
            operand.is(OperandFlags::IMPLICIT) && is_special && !is_reserved
        };
        let carry = instruction.reads().find(is_carry).map(|&carry| Operand::Register(carry));
        let mut texts = Vec::new();
        for &role in form.roles.iter().filter(|&&role| !(form.is_tied && role == Role::Source2)) {
            let found = unused.iter().position(|&(found, _)| found == role).map(|position| unused.remove(position).1);
            match (found, role) {
                (Some(operand), _) => texts.push(self.operand(operand)),
                (None, Role::Result) => texts.extend(implicit_results.next().map(|operand| self.operand(operand))),
                (None, Role::Source2) => texts.extend(carry.map(|carry| self.operand(&carry))),
                (None, Role::Address) if !instruction.is(Traits::DS) => texts.push("off".to_owned()),
                (None, Role::ScalarAddress) if instruction.is(Traits::GLOBAL | Traits::SCRATCH) => {
                    texts.push("off".to_owned())
                }
                (None, _) => {}
            }
        }
        texts
    }

    /// For an opcode whose operands have no roles.
    fn in_order(&self, form: &MergedForm) -> Vec<String> {
        let is_result = |operand: &&Operand| operand.register().is_some_and(|found| found.is_definition());
        let (results, mut sources): (Vec<&Operand>, Vec<&Operand>) = self.explicit().partition(is_result);
        if self.instruction.is(Traits::VALU) {
            sources = without_modifier_words(&sources);
        }
        let register = |operand: &Operand| operand.register().map(|found| found.register);
        if form.is_tied
            && let Some(result) = results.first()
            && let Some(position) = sources.iter().position(|source| register(source) == register(result))
        {
            sources.remove(position);
        }
        let mut texts: Vec<String> = results.iter().map(|operand| self.operand(operand)).collect();
        let has_address = self.instruction.is(Traits::LOAD | Traits::STORE) || form.roles.contains(&Role::Address);
        let joins_address = has_address && self.target.assembly.joined_addresses;
        let mut rest = sources.as_slice();
        while let Some(&operand) = rest.split_off_first() {
            match rest {
                // A base, a displacement and perhaps an index.
                [Operand::Immediate(displacement), after @ ..] if joins_address && operand.register().is_some() => {
                    let index = after.first().filter(|index| index.register().is_some());
                    rest = &after[usize::from(index.is_some())..];
                    let index = index.map_or_else(String::new, |index| format!("{},", self.operand(index)));
                    texts.push(format!("{displacement}({index}{})", self.operand(operand)));
                }
                _ if *operand == Operand::Other => {}
                _ => texts.push(self.operand(operand)),
            }
        }
        texts
    }

    fn explicit(&self) -> impl Iterator<Item = &'a Operand> {
        let is_explicit =
            |operand: &&Operand| !operand.register().is_some_and(|found| found.is(OperandFlags::IMPLICIT));
        self.instruction.operands.iter().filter(is_explicit).filter(|&&operand| operand != Operand::Clobbers)
    }

    fn operand(&self, operand: &Operand) -> String {
        match *operand {
            Operand::Register(operand) => match operand.register {
                Register::Physical(register) => registers::spell(register, self.target),
                Register::Virtual(id) => id.to_string(),
            },
            // Beyond the inline constants, a number is mostly a mask or a float's bits.
            Operand::Immediate(value @ 65..) if self.instruction.is(Traits::VALU | Traits::SALU) => {
                format!("{value:#x}")
            }
            Operand::Immediate(value @ -0x8000_0000..-0xffff) if self.instruction.is(Traits::VALU | Traits::SALU) => {
                format!("{:#x}", value as u32)
            }
            Operand::Immediate(value) => value.to_string(),
            Operand::Block(block) => self.function.blocks[block].name(),
            Operand::FrameIndex(index) => format!("stack.{index}"),
            Operand::Clobbers | Operand::Other => "off".to_owned(),
        }
    }
}

/// In a long encoding on floats, a word of modifiers stands before each source, and `clamp` and `omod` follow.
fn without_modifier_words<'a>(sources: &[&'a Operand]) -> Vec<&'a Operand> {
    let is_word = |operand: &Operand| operand.immediate().is_some_and(|word| (0..16).contains(&word));
    let has_words = sources.len() >= 4 && sources.iter().step_by(2).all(|operand| is_word(operand));
    if !has_words {
        return sources.iter().copied().take(3).collect();
    }
    let mut kept: Vec<&Operand> = sources.iter().copied().skip(1).step_by(2).take(3).collect();
    while kept.len() > 1 && kept.last().is_some_and(|last| last.immediate() == Some(0)) {
        kept.pop();
    }
    kept
}
