//! Where each branch leads, and so where each function starts.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::expression::{SymbolValues, evaluate, split_name};
use super::reader::{CodeItem, CodeStatement};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::target::{Destination, Target, Traits};

/// By position in the list of items: the position that a branch leads to.
pub type BranchTargets = FxHashMap<usize, usize>;

/// The positions of a file's labels and addresses.
struct Places<'a> {
    /// In ascending order. Numbers, and a disassembler's `L0`, are defined many times.
    labels: FxHashMap<&'a str, Vec<usize>>,
    /// By section and address.
    addresses: FxHashMap<(usize, u64), usize>,
    branch_word: Option<u8>,
}

/// `L0` and so on, which `llvm-objdump --symbolize-operands` numbers anew under each symbol.
fn is_symbolized(name: &str) -> bool {
    name.strip_prefix('L').is_some_and(|number| number.parse::<u32>().is_ok())
}

/// Whether a label cannot be a function's.
pub fn is_local(name: &str) -> bool {
    name.starts_with(|first: char| first == '.' || first.is_ascii_digit()) || is_symbolized(name)
}

impl<'a> Places<'a> {
    fn new(items: &'a [CodeItem], target: &Target) -> Self {
        let mut places = Self {
            labels: FxHashMap::default(),
            addresses: FxHashMap::default(),
            branch_word: target.assembly.branch_word,
        };
        let mut section = 0;
        for (position, item) in items.iter().enumerate() {
            match item {
                CodeItem::Section => section = position,
                CodeItem::Label(label) => {
                    if let Some(name) = &label.name {
                        places.labels.entry(name).or_default().push(position);
                    }
                }
                CodeItem::Statement(statement) => {
                    places.addresses.extend(statement.address.map(|address| ((section, address), position)));
                }
            }
        }
        places
    }

    /// `symbol` is the position of the last symbol that a disassembler printed above `from`.
    fn label(&self, name: &str, from: usize, symbol: usize) -> Option<usize> {
        let first_after = |name: &str, start: usize| {
            let positions = self.labels.get(name)?;
            positions.get(positions.partition_point(|&position| position < start)).copied()
        };
        if !name.starts_with(|first: char| first.is_ascii_digit()) {
            return first_after(name, symbol).or_else(|| first_after(name, 0));
        }
        if let Some(number) = name.strip_suffix('f') {
            return first_after(number, from);
        }
        let positions = self.labels.get(name.strip_suffix('b')?)?;
        positions[..positions.partition_point(|&position| position < from)].last().copied()
    }

    /// The label of `(label-here)&4294967295`, which a long branch adds to its own address.
    fn far_label(&self, operand: &str, from: usize, symbol: usize) -> Option<usize> {
        let (name, rest) = split_name(operand.trim_start_matches('('));
        self.label(name, from, symbol).filter(|_| rest.trim_start().starts_with('-'))
    }

    /// The same in a disassembly, where the instruction after an `s_getpc` adds a constant to its own address.
    fn far_address(&self, items: &[CodeItem], position: usize, section: usize) -> Option<usize> {
        let [.., CodeItem::Statement(previous), CodeItem::Statement(add)] = &items[..=position] else { return None };
        if !previous.decoded.instruction.opcode.name.starts_with("S_GETPC") {
            return None;
        }
        // Until it is linked, the offset of another symbol is zero.
        let offset =
            evaluate(add.decoded.last_operand.as_deref()?, &SymbolValues::default()).filter(|&offset| offset != 0)?;
        self.addresses.get(&(section, add.address?.checked_add_signed((offset as i32).into())?)).copied()
    }

    fn address(&self, operand: &str, branch: &CodeStatement, section: usize) -> Option<usize> {
        let number = evaluate(operand, &SymbolValues::default())?;
        let address = match self.branch_word {
            // The offset has sixteen bits, which a disassembler prints without their sign.
            Some(bytes) => branch.address?.checked_add_signed((i64::from(number as i16) + 1) * i64::from(bytes))?,
            None => number.cast_unsigned(),
        };
        self.addresses.get(&(section, address)).copied()
    }
}

pub fn resolve(items: &[CodeItem], source: &Source, target: &Target) -> Result<BranchTargets> {
    let places = Places::new(items, target);
    let mut targets = BranchTargets::default();
    let mut section = 0;
    let mut symbol = 0;
    // A branch too far for its offset computes a label's address, and jumps through a register.
    let mut computed = None;
    for (position, item) in items.iter().enumerate() {
        let statement = match item {
            CodeItem::Statement(statement) => statement,
            CodeItem::Section => {
                section = position;
                continue;
            }
            CodeItem::Label(label) => {
                if label.is_symbol && !label.name.as_deref().is_some_and(is_symbolized) {
                    symbol = position;
                }
                continue;
            }
        };
        let decoded = &statement.decoded;
        let operand = decoded.last_operand.as_deref().unwrap_or_default().trim_matches('"');
        if !decoded.instruction.is(Traits::TERMINATOR) {
            let far =
                places.far_label(operand, position, symbol).or_else(|| places.far_address(items, position, section));
            computed = far.or(computed).filter(|_| !decoded.instruction.is(Traits::CALL));
            continue;
        }
        let written = places.address(operand, statement, section).or_else(|| places.label(operand, position, symbol));
        let found = match decoded.destination {
            Destination::Exit => None,
            Destination::Register => computed,
            // Until it is linked, a tail call jumps to itself.
            Destination::LabelOrFunction => written.filter(|&found| found != position),
            Destination::Label if written.is_some() => written,
            Destination::Label => {
                let line = decoded.instruction.origin.expect("a statement has a line").line;
                let error = Diagnostic::new(format!("this branch leads to `{operand}`, which is not in the file"));
                return Err(error
                    .help("a branch needs a label, unless it is disassembled with its address")
                    .at(source, line as usize));
            }
        };
        computed = None;
        targets.extend(found.map(|found| (position, found)));
    }
    Ok(targets)
}

/// The items of each function. One starts at a label that is declared to be a function's. Where nothing could
/// declare it, one also starts at a label that the code above neither falls into nor branches across.
pub fn function_extents(
    items: &[CodeItem],
    targets: &BranchTargets,
    is_declared: impl Fn(&str) -> bool,
) -> Vec<Range<usize>> {
    // At each position, how many more branches begin than end.
    let mut openings = vec![0_i32; items.len() + 1];
    for (&from, &to) in targets {
        if matches!(&items[from], CodeItem::Statement(branch) if branch.decoded.destination == Destination::Label) {
            openings[from.min(to) + 1] += 1;
            openings[from.max(to) + 1] -= 1;
        }
    }
    let mut starts = vec![0];
    let mut crossing = 0;
    let mut falls_through = false;
    let mut in_declared = false;
    let mut has_code = false;
    for (position, item) in items.iter().enumerate() {
        crossing += openings[position];
        match item {
            CodeItem::Statement(statement) if falls_through || !has_code || !statement.decoded.is_padding => {
                falls_through = !statement.decoded.instruction.is(Traits::NO_FALLTHROUGH);
                has_code = true;
            }
            CodeItem::Label(label) => {
                let Some(name) = &label.name else { continue };
                let is_apart = !falls_through && crossing == 0 && !is_local(name);
                let may_start = label.is_symbol && (has_code || starts.len() == 1) || !in_declared && has_code;
                if is_declared(name) || is_apart && may_start {
                    starts.push(position);
                    in_declared = is_declared(name);
                    falls_through = false;
                    has_code = false;
                }
            }
            _ => {}
        }
    }
    starts.push(items.len());
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}
