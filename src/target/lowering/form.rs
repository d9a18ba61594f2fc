//! One pattern: the operands that it takes, and the lines of MIR that it stands for.

use std::ops::Range;

use indexmap::IndexMap;

use super::bank::{Bank, BankId, MAX_WORDS, bank_named};
use crate::diagnostic::{Diagnostic, Result};
use crate::target::{PhysicalRegister, Registers};

/// The operations that patterns may be given for; each may also take a suffix, as in `load_shared`.
const OPERATIONS: &str = "mov insert thread add sub mul and shl shr fadd fmul fmax fma exp rcp cvt pack perm matrix \
    advance symbol load load8 load16 store store8 store16 copy await barrier parameter call result return end branch";
const SUFFIXES: &str = "global shared constant private f16 bf16 f32 i8 kernel";
const INPUT_NAMES: [&str; 4] = ["a", "b", "c", "d"];

/// What a result or an input may be.
#[derive(Clone, Debug)]
pub struct OperandSlot {
    /// Anything else is first moved to the first of these.
    pub banks: Vec<BankId>,
    pub takes_immediate: bool,
    /// The input must be the very words of the result.
    pub is_tied: bool,
    pub words: u8,
}

#[derive(Clone, Copy, Debug)]
pub enum Placeholder {
    Result,
    Input(usize),
    /// A position in [`LoweringPattern::temporaries`].
    Temporary(usize),
}

/// An operand in a line. `flags` holds MIR's keywords, such as `implicit-def` and `dead`.
#[derive(Clone, Debug)]
pub enum PatternOperand {
    /// All of a placeholder's registers, or some of their 32-bit parts.
    Virtual {
        of: Placeholder,
        parts: Option<Range<u8>>,
        flags: Vec<&'static str>,
    },
    Physical {
        register: PhysicalRegister,
        flags: Vec<&'static str>,
    },
    Immediate(i64),
    /// The constant part of the address.
    Offset,
    /// The number of the address space.
    Space,
    /// The block that a loop starts with.
    Header,
    Clobbers,
    /// The global, the local or the function that the operation is about.
    Symbol,
    Other,
}

#[derive(Clone, Debug)]
pub struct PatternLine {
    /// An opcode's name or, if `is_assembly`, the mnemonic of inline assembly.
    pub opcode: String,
    pub is_assembly: bool,
    pub no_fp_exception: bool,
    /// The first `definitions` of them stand before the `=`.
    pub operands: Vec<PatternOperand>,
    pub definitions: usize,
}

#[derive(Clone, Debug)]
pub struct LoweringPattern {
    pub result: Option<OperandSlot>,
    pub inputs: Vec<OperandSlot>,
    pub temporaries: Vec<BankId>,
    pub code: Vec<PatternLine>,
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|item| !item.is_empty())
}

fn first_word(text: &str) -> (&str, &str) {
    text.trim().split_once(' ').unwrap_or((text.trim(), ""))
}

fn known(what: &str, name: &str, valid: &'static str) -> Result<&'static str> {
    valid.split(' ').find(|known| *known == name).ok_or_else(|| Diagnostic::unknown(what, name, valid.split(' ')))
}

impl LoweringPattern {
    /// Returns the operation's name too.
    pub(super) fn parse(
        signature: &str,
        code: &str,
        banks: &IndexMap<String, Bank>,
        registers: &Registers,
    ) -> Result<(String, Self)> {
        let (result, rest) = signature.split_once('=').map_or((None, signature), |(result, rest)| (Some(result), rest));
        let (operation, inputs) = first_word(rest);
        let (stem, suffix) = operation.split_once('_').map_or((operation, None), |(stem, suffix)| (stem, Some(suffix)));
        known("operation", stem, OPERATIONS)?;
        suffix.map(|suffix| known("suffix", suffix, SUFFIXES)).transpose()?;
        let result = result.map(|result| OperandSlot::parse(result.trim(), banks)).transpose()?;
        if result.as_ref().is_some_and(|result| result.banks.is_empty()) {
            return Err(Diagnostic::new("a result needs a bank"));
        }
        let inputs = items(inputs).map(|input| OperandSlot::parse(input, banks)).collect::<Result<_>>()?;
        let form = Self { result, inputs, temporaries: Vec::new(), code: Vec::new() };
        let mut reader = PatternReader { form, temporaries: Vec::new(), banks, registers };
        let lines = code.lines().filter(|line| !line.trim().is_empty());
        let code = lines.map(|line| reader.line(line)).collect::<Result<_>>()?;
        Ok((operation.to_owned(), Self { code, ..reader.form }))
    }

    pub fn result_words(&self) -> usize {
        self.result.as_ref().map_or(0, |result| result.words.into())
    }

    pub fn input_words(&self, position: usize) -> usize {
        self.inputs.get(position).map_or(0, |input| input.words.into())
    }
}

impl OperandSlot {
    fn parse(text: &str, banks: &IndexMap<String, Bank>) -> Result<Self> {
        let (names, words) = text.split_once(':').unwrap_or((text, "1"));
        let words = words.trim().parse().ok().filter(|words| (1..=MAX_WORDS).contains(words));
        let words = words.ok_or_else(|| Diagnostic::new(format!("`{text}` must have from 1 to {MAX_WORDS} words")))?;
        let mut slot = Self { banks: Vec::new(), takes_immediate: false, is_tied: false, words };
        for name in names.split('|').map(str::trim) {
            match name {
                "imm" => slot.takes_immediate = true,
                "same" => slot.is_tied = true,
                _ => slot.banks.push(bank_named(banks, name)?),
            }
        }
        Ok(slot)
    }
}

struct PatternReader<'a> {
    form: LoweringPattern,
    temporaries: Vec<&'a str>,
    banks: &'a IndexMap<String, Bank>,
    registers: &'a Registers,
}

impl<'a> PatternReader<'a> {
    fn line(&mut self, text: &'a str) -> Result<PatternLine> {
        let (definitions, rest) = text.split_once('=').unwrap_or(("", text));
        let unflagged = rest.trim().strip_prefix("nofpexcept ");
        let (opcode, uses) = first_word(unflagged.unwrap_or(rest));
        let is_assembly = opcode == "INLINEASM";
        let (opcode, uses) = if is_assembly { first_word(uses) } else { (opcode, uses) };
        Ok(PatternLine {
            opcode: opcode.to_owned(),
            is_assembly,
            no_fp_exception: unflagged.is_some(),
            operands: items(definitions).chain(items(uses)).map(|piece| self.piece(piece)).collect::<Result<_>>()?,
            definitions: items(definitions).count(),
        })
    }

    fn piece(&mut self, text: &'a str) -> Result<PatternOperand> {
        let (flags, name) = text.rsplit_once(' ').unwrap_or(("", text));
        let flag = |flag| known("flag", flag, "implicit implicit-def dead killed early-clobber");
        let flags = flags.split_whitespace().map(flag).collect::<Result<_>>()?;
        Ok(match (name, name.split_at_checked(1)) {
            ("%offset", _) => PatternOperand::Offset,
            ("%space", _) => PatternOperand::Space,
            ("%header", _) => PatternOperand::Header,
            ("%clobbers", _) => PatternOperand::Clobbers,
            ("%symbol", _) => PatternOperand::Symbol,
            ("$noreg", _) => PatternOperand::Other,
            (_, Some(("$", register))) => {
                let unknown = || Diagnostic::new(format!("the target has no register `{name}`"));
                PatternOperand::Physical { register: self.registers.physical(register).ok_or_else(unknown)?, flags }
            }
            (_, Some(("%", name))) => {
                let (name, parts) = name.split_once('.').map_or((name, None), |(name, parts)| (name, Some(parts)));
                let of = self.placeholder(name)?;
                PatternOperand::Virtual { of, parts: parts.map(|parts| self.parts(of, parts)).transpose()?, flags }
            }
            _ => PatternOperand::Immediate(
                name.parse().map_err(|_| Diagnostic::new(format!("`{name}` is not an operand")))?,
            ),
        })
    }

    fn placeholder(&mut self, name: &'a str) -> Result<Placeholder> {
        if let Some((name, bank)) = name.split_once(':') {
            self.form.temporaries.push(bank_named(self.banks, bank)?);
            self.temporaries.push(name);
            return Ok(Placeholder::Temporary(self.temporaries.len() - 1));
        }
        let result = self.form.result.iter().map(|_| ("r", Placeholder::Result));
        let inputs = INPUT_NAMES.into_iter().zip((0..self.form.inputs.len()).map(Placeholder::Input));
        let valid = result.chain(inputs).chain(self.temporaries.iter().copied().zip((0..).map(Placeholder::Temporary)));
        let found = valid.clone().find(|(known, _)| *known == name).map(|(_, placeholder)| placeholder);
        found.ok_or_else(|| Diagnostic::unknown("placeholder", name, valid.map(|(known, _)| known)))
    }

    /// Reads `2` or `2..3`, which must lie within the placeholder in whichever bank it is.
    fn parts(&self, of: Placeholder, text: &str) -> Result<Range<u8>> {
        let slot = match of {
            Placeholder::Result => self.form.result.as_ref(),
            Placeholder::Input(position) => self.form.inputs.get(position),
            Placeholder::Temporary(_) => None,
        };
        let size =
            |slot: &OperandSlot| slot.banks.iter().map(|bank| self.banks[usize::from(bank.0)].width * slot.words).min();
        let (first, last) = text.split_once("..").unwrap_or((text, text));
        let parts = || {
            let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
            (first <= last && last < size(slot?)?).then(|| first..last + 1)
        };
        parts().ok_or_else(|| Diagnostic::new(format!("the operand has no part `{text}`")))
    }
}
