//! Registers as assembly names them: `v[0:3]`, `vcc`, `%r14`.

use smallvec::SmallVec;

use super::expression::{SymbolValues, evaluate, is_name_character, split_name};
use crate::diagnostic::{Diagnostic, Result};
use crate::target::{PhysicalRegister, Target};

/// The registers that an operand names, whatever surrounds them.
pub fn registers_in(operand: &str, target: &Target, symbols: &SymbolValues) -> Result<SmallVec<[PhysicalRegister; 2]>> {
    let mut registers = SmallVec::new();
    let mut rest = operand;
    while let Some(start) = rest.find(|character| is_name_character(character) || character == '%') {
        let text = &rest[start..];
        let (name, after) = text.split_at(1 + split_name(&text[1..]).0.len());
        rest = after;
        if let Some(file) = target.assembly.prefixes.get(name)
            && let Some(inside) = after.trim_start().strip_prefix('[')
        {
            let (range, after) = inside.split_once(']').ok_or_else(|| Diagnostic::new("this `[` is never closed"))?;
            let (first, last) = range.split_once(':').unwrap_or((range, range));
            let (Some(first), Some(last)) = (evaluate(first, symbols), evaluate(last, symbols)) else {
                return Err(Diagnostic::new(format!("the register numbers of `{operand}` have no constant value")));
            };
            registers.push(run(target, file, first, last).ok_or_else(|| no_such_register(operand, target))?);
            rest = after;
        } else {
            registers.extend(single(name, target)?);
        }
    }
    Ok(registers)
}

fn no_such_register(text: &str, target: &Target) -> Diagnostic {
    Diagnostic::new(format!("{} has no register `{text}`", target.name))
}

/// None for a name that is not written like a register.
fn single(name: &str, target: &Target) -> Result<Option<PhysicalRegister>> {
    let syntax = &target.assembly;
    let half = syntax.halves.iter().flatten().enumerate().find_map(|(half, end)| Some((half, name.strip_suffix(end)?)));
    let whole = half.map_or(name, |(_, whole)| whole);
    let prefix = whole.trim_end_matches(|character: char| character.is_ascii_digit());
    if let Some(file) = syntax.prefixes.get(prefix).filter(|_| prefix.len() < whole.len()) {
        let register = whole[prefix.len()..].parse().ok().and_then(|number| run(target, file, number, number));
        let register = register.ok_or_else(|| no_such_register(name, target))?;
        return Ok(Some(
            half.map_or(register, |(half, _)| PhysicalRegister { first: register.first + half as u16, halves: 1 }),
        ));
    }
    if name.starts_with(|first: char| first.is_ascii_digit()) {
        return Ok(None);
    }
    let special = target.registers.physical(syntax.special.get(name).map_or(name, String::as_str));
    Ok(special.filter(|&register| target.registers.file_of(register).is_none()))
}

/// `file` may also be the stem of some special registers.
fn run(target: &Target, file: &str, first: i64, last: i64) -> Option<PhysicalRegister> {
    let registers = &target.registers;
    let numbered = |number: i64| match registers.file_named(file) {
        Some(id) => {
            let number = u16::try_from(number).ok().filter(|&number| number < registers.file(id).count)?;
            Some(registers.at(id, number, 2))
        }
        None => registers.physical(&format!("{file}{number}")),
    };
    let start = numbered(first)?.first;
    Some(PhysicalRegister { first: start, halves: numbered(last)?.first.checked_sub(start)? + 2 })
}

/// How assembly writes a register.
pub fn spell(register: PhysicalRegister, target: &Target) -> String {
    let syntax = &target.assembly;
    let file = target.registers.file_of(register).map(|file| target.registers.file(file));
    let prefixed = file.and_then(|file| Some((file, syntax.prefixes.iter().find(|(_, name)| **name == file.name)?.0)));
    let Some((file, prefix)) = prefixed else {
        let name = target.registers.name(register);
        return syntax.special.iter().find(|(_, known)| **known == name).map_or(name, |(spelt, _)| spelt.clone());
    };
    let start = register.first - file.first;
    let number = file.number_of(register);
    match (&syntax.halves, register.halves) {
        (Some(ends), 1) => format!("{prefix}{number}{}", ends[usize::from(start % 2)]),
        // A language that cannot name a part of a register names a pair by its first.
        (None, _) | (_, 2) => format!("{prefix}{number}"),
        (Some(_), halves) => format!("{prefix}[{number}:{}]", (start + halves - 1) / 2),
    }
}
