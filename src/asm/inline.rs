//! The instructions that an `INLINEASM` holds. Models `AsmPrinter::emitInlineAsm` (AsmPrinterInlineAsm.cpp).

use rustc_hash::FxHashMap;

use super::decode::StatementDecoder;
use super::macros::{Expanded, MacroExpander};
use super::{lines, registers};
use crate::diagnostic::{Diagnostic, Result};
use crate::program::{Assembly, Function, InstId, Instruction, Operand, Register};
use crate::target::{Target, Traits};

/// The low bits of an operand's flag word give its kind, and the next ones count its machine operands.
/// Models `InlineAsm::Flag` (InlineAsm.h).
const KIND_BITS: u32 = 3;
const COUNT_MASK: i64 = 0x1fff;
const MEMORY_KIND: i64 = 6;

/// An unrolled loop repeats its statements, and a few reasons are enough.
const MAX_WARNINGS: usize = 8;

/// Replaces each `INLINEASM` of an allocated function by its instructions, and warns of any that it cannot read.
///
/// Blocks stay as they are, so a branch within the assembly counts as not taken.
pub fn expand_inline(function: &mut Function, target: &Target) -> Vec<Diagnostic> {
    let InlineExpansion { statements, warnings, .. } = InlineExpansion::new(function, target);
    if statements.is_empty() {
        return warnings;
    }
    let mut replacements = FxHashMap::<InstId, Vec<InstId>>::default();
    for (id, instructions) in statements {
        replacements
            .insert(id, instructions.into_iter().map(|instruction| function.instructions.push(instruction)).collect());
    }
    let replace = |ids: &[InstId]| -> Vec<InstId> {
        ids.iter()
            .flat_map(|id| replacements.get(id).map_or(std::slice::from_ref(id), Vec::as_slice))
            .copied()
            .collect()
    };
    for block in function.blocks.values_mut() {
        block.order = replace(&block.order);
        block.order.retain(|&id| {
            let members = &mut function.instructions[id].members;
            let is_bundle = !members.is_empty();
            *members = replace(members);
            // A bundle of nothing but empty statements goes with them.
            !(is_bundle && members.is_empty())
        });
    }
    function.specialise(target);
    warnings
}

/// A warning for each mnemonic in a function's inline assembly that no rule knows. It need not be allocated.
pub fn unknown_inline(function: &Function, target: &Target) -> Vec<Diagnostic> {
    InlineExpansion::new(function, target).unknown
}

#[derive(Default)]
struct InlineExpansion {
    statements: Vec<(InstId, Vec<Instruction>)>,
    warnings: Vec<Diagnostic>,
    unknown: Vec<Diagnostic>,
}

impl InlineExpansion {
    fn new(function: &Function, target: &Target) -> Self {
        let mut expansion = Self::default();
        let all = function.blocks.keys().flat_map(|block| function.members(block));
        let inline: Vec<InstId> = all.filter(|&id| function[id].opcode.name == "INLINEASM").collect();
        if inline.is_empty() || target.assembly.forms.is_empty() {
            return expansion;
        }
        // One statement may use the macros and symbols of another.
        let mut expander = MacroExpander::default();
        let mut decoder = StatementDecoder::new(target);
        for id in inline {
            let Some(template) = &function[id].assembly else { continue };
            let text = substitute(&template.text, function, id, target);
            match text.and_then(|text| decode(&text, &function[id], target, &mut expander, &mut decoder)) {
                Ok(instructions) => expansion.statements.push((id, instructions)),
                Err(error) => {
                    let message =
                        format!("inline assembly in `{}` is costed as one instruction: {error}", function.name);
                    let warning = Diagnostic::new(message).warning();
                    if expansion.warnings.len() < MAX_WARNINGS && !expansion.warnings.contains(&warning) {
                        expansion.warnings.push(warning);
                    }
                }
            }
        }
        expansion.unknown = decoder.warnings();
        expansion
    }
}

fn decode(
    text: &str,
    inline: &Instruction,
    target: &Target,
    expander: &mut MacroExpander,
    decoder: &mut StatementDecoder,
) -> Result<Vec<Instruction>> {
    let mut instructions = Vec::new();
    expander.expand(&lines::split(text, &target.assembly), &mut |expanded, _, symbols| {
        let Expanded::Statement(code) = expanded else { return Ok(()) };
        if code.is_empty() || code.starts_with('.') && !lines::is_raw_code(code) {
            return Ok(());
        }
        let mut instruction = decoder.decode(code, symbols)?.instruction;
        instruction.traits.remove(Traits::TERMINATOR | Traits::NO_FALLTHROUGH);
        instruction.origin = inline.origin;
        let assembly =
            Assembly { text: lines::single_spaced(code), is_inline: true, source_line: inline.source_line() };
        instruction.assembly = Some(assembly.into());
        instructions.push(instruction);
        Ok(())
    })?;
    Ok(instructions)
}

/// The template with `$0`, `${0:n}`, `$$` and `${:uid}` replaced.
pub fn substitute(template: &str, function: &Function, id: InstId, target: &Target) -> Result<String> {
    let operands = operand_texts(function, id, target);
    let mut text = String::new();
    let mut rest = template;
    while let Some((before, after)) = rest.split_once('$') {
        text += before;
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let (reference, after) = match after.strip_prefix('{').and_then(|braced| braced.split_once('}')) {
            Some(parts) => parts,
            None if after.starts_with('$') => after.split_at(1),
            None => after.split_at(digits),
        };
        rest = after;
        match reference.split_once(':').unwrap_or((reference, "")) {
            ("$", _) => text.push('$'),
            ("", "uid") => text += &id.as_u32().to_string(),
            ("", "private") => text += ".L",
            ("", "comment") => text += "//",
            (number, modifier) => {
                let operand = number.parse().ok().and_then(|number: usize| operands.get(number));
                let operand = operand.ok_or_else(|| Diagnostic::new(format!("it has no operand `${reference}`")))?;
                text += &if modifier == "n" { format!("-{operand}") } else { operand.clone() };
            }
        }
    }
    Ok(text + rest)
}

/// After the template and its flags, each operand of the template is a flag word and the operands that it counts.
fn operand_texts(function: &Function, id: InstId, target: &Target) -> Vec<String> {
    let spell = |operand: &Operand| match *operand {
        Operand::Immediate(value) => value.to_string(),
        Operand::Register(operand) => match operand.register {
            Register::Physical(register) => registers::spell(register, target),
            // Before allocation, any register of its file shows what the instruction is.
            Register::Virtual(id) => registers::spell(target.registers.at(function.virtuals[id].file, 0, 2), target),
        },
        _ => "symbol".to_owned(),
    };
    let mut texts = Vec::new();
    let mut rest = function[id].operands.get(2..).unwrap_or_default();
    while let Some(flag) = rest.split_off_first().filter(|flag| flag.register().is_none()) {
        // A dump describes the flag in words, of which nothing is kept.
        let word = flag.immediate().unwrap_or(1 << KIND_BITS);
        let Some(group) = rest.split_off(..(word >> KIND_BITS & COUNT_MASK) as usize) else { break };
        texts.push(match group {
            [base, Operand::Immediate(displacement), index] if word % (1 << KIND_BITS) == MEMORY_KIND => {
                let registers = [index, base].into_iter().filter(|operand| operand.register().is_some());
                format!("{displacement}({})", registers.map(spell).collect::<Vec<_>>().join(","))
            }
            _ => group.first().map(spell).unwrap_or_default(),
        });
    }
    texts
}
