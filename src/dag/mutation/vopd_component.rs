//! What an instruction asks of the hardware as half of a dual-issued pair, and whether two halves fit together.

use std::ops::{Range, RangeInclusive};

use smallvec::SmallVec;

use crate::program::{Instruction, Operand, OperandFlags, RegisterOperand};
use crate::target::{FileKind, PhysicalRegister, Role, Target, Traits};

/// The constants that need no literal: small integers, and ±0.5, ±1, ±2, ±4 and 1/2π as f32 or f64.
const INLINE_INTEGERS: RangeInclusive<i64> = -16..=64;
const INLINE_MAGNITUDES: [f64; 4] = [0.5, 1.0, 2.0, 4.0];
const INVERSE_TWO_PI: [u64; 2] = [0x3e22_f983, 0x3fc4_5f30_6dc9_c882];

/// A pair reads scalar registers and its literal through this many ports.
const SCALAR_PORTS: usize = 2;
/// An operand names one of this many vector registers. A mode that both halves share says which.
const NAMED_VECTORS: u16 = 256;
/// The one modifier of a source that a pair keeps.
const NEGATE: i64 = 1;

/// Models `VOPD::ComponentInfo` (AMDGPUBaseInfo.h).
pub struct VopdComponent<'a> {
    instruction: &'a Instruction,
    can_be_x: bool,
    can_be_y: bool,
    /// For the result and each source, how many banks the encoding tells apart.
    banks: &'a [u16],
    shares_sources: bool,
    /// The result, then the sources: the numbers of each that is in vector registers.
    vectors: SmallVec<[Option<Range<u16>>; 4]>,
    /// The first source, which alone may be a scalar register.
    scalar_source: Option<PhysicalRegister>,
    /// That of a selection.
    mask: Option<PhysicalRegister>,
    literals: SmallVec<[Operand; 2]>,
}

impl<'a> VopdComponent<'a> {
    /// As half of a VOPD, which has room for a literal.
    pub fn short(target: &'a Target, instruction: &'a Instruction) -> Option<Self> {
        let rules = &target.compiler.scheduling.dual_issue;
        let name = instruction.opcode.name.as_str();
        let can_be_x = rules.either.matches(name);
        if !can_be_x && !rules.second.matches(name) {
            return None;
        }
        let explicit: SmallVec<[&Operand; 4]> = explicit_operands(instruction).collect();
        let mut component = Self::new(target, instruction, &explicit, &rules.banks);
        if rules.with_literal.matches(name) {
            component
                .literals
                .extend(explicit.iter().skip(2).copied().filter(|found| found.register().is_none()).copied());
        }
        Some(Self { can_be_x, can_be_y: true, ..component })
    }

    /// As half of a VOPD3, which has room for a third source, a mask and negations instead.
    pub fn long(target: &'a Target, instruction: &'a Instruction) -> Option<Self> {
        let rules = target.compiler.scheduling.dual_issue.long.as_ref()?;
        let name = instruction.opcode.name.as_str();
        let [can_be_x, can_be_y] =
            [&rules.first, &rules.second].map(|only| rules.either.matches(name) || only.matches(name));
        if !can_be_x && !can_be_y {
            return None;
        }
        let roles = [Role::Result, Role::Source0, Role::Source1, Role::Source2];
        let explicit = || instruction.opcode.roles.iter().zip(explicit_operands(instruction));
        let mut operands: SmallVec<[&Operand; 4]> =
            explicit().filter(|(role, _)| roles.contains(role)).map(|(_, operand)| operand).collect();
        let mut mask = None;
        let has_third = operands.len() == roles.len();
        if has_third && rules.without_third_source.matches(name) {
            operands.pop().filter(|&third| *third == Operand::Immediate(0))?;
        } else if !has_only_negations(instruction) {
            return None;
        } else if has_third && instruction.is(Traits::FUSES_CONDITION) {
            mask = operands.pop()?.register()?.as_physical();
        }
        let component = Self::new(target, instruction, &operands, &rules.banks);
        let fits = component.literals.is_empty() && component.vectors.iter().skip(2).all(Option::is_some);
        fits.then_some(Self { can_be_x, can_be_y, mask: mask.or(component.mask), ..component })
    }

    /// `operands` are the result and the sources.
    fn new(target: &Target, instruction: &'a Instruction, operands: &[&Operand], banks: &'a [u16]) -> Self {
        let registers = &target.registers;
        let vectors: SmallVec<[_; 4]> = operands.iter().map(|operand| vector_numbers(target, operand)).collect();
        let source = operands.get(1).copied().filter(|_| vectors[1].is_none());
        let is_wide = vectors.first().is_some_and(|result| result.as_ref().is_some_and(|numbers| numbers.len() > 1));
        // Of the implicit operands, `exec` and `mode` are reserved, and a register of a file only keeps a tuple live.
        let implicit = instruction.reads().filter(|read| read.is(OperandFlags::IMPLICIT));
        let is_mask = |&found: &PhysicalRegister| !registers.is_reserved(found) && registers.file_of(found).is_none();
        Self {
            instruction,
            can_be_x: false,
            can_be_y: false,
            banks,
            shares_sources: target.compiler.scheduling.dual_issue.shared_sources.matches(&instruction.opcode.name),
            scalar_source: source.and_then(Operand::register).and_then(RegisterOperand::as_physical),
            mask: implicit.filter_map(RegisterOperand::as_physical).find(is_mask),
            literals: source.filter(|source| needs_literal(source, is_wide)).copied().into_iter().collect(),
            vectors,
        }
    }

    /// `second` comes later in the code, and is of the same encoding.
    ///
    /// Models `checkVOPDRegConstraints` and `tryMatchVOPDPair` (GCNVOPDUtils.cpp).
    pub fn pairs_with(&self, target: &Target, second: &Self) -> bool {
        let checks_places = target.profile.scheduler.dual_issue_checks_places;
        let same_sources = target.compiler.scheduling.dual_issue.same_sources;
        let fits =
            |same_sources| !self.has_bank_conflict(second, same_sources) && self.fits_ports(second, checks_places);
        let fits_swapped = || {
            // As the X half, the later one would overwrite what the earlier one has yet to read.
            let overwrites = checks_places && second.feeds(self, true);
            !(overwrites && second.instruction.is(Traits::DOT)) && fits(same_sources && !overwrites)
        };
        ((self.can_be_x && second.can_be_y && fits(same_sources))
            || (self.can_be_y && second.can_be_x && fits_swapped()))
            && !self.feeds(second, checks_places)
    }

    /// The two results, and each two sources in the same place, must lie in different banks.
    fn has_bank_conflict(&self, second: &Self, same_sources: bool) -> bool {
        let skips_sources = self.shares_sources && second.shares_sources;
        let mut places = self.vectors.iter().zip(&second.vectors).zip(self.banks).enumerate();
        places.any(|(place, (numbers, &banks))| {
            let (Some(own), Some(other)) = numbers else { return false };
            let is_excused = place > 0 && (skips_sources || (same_sources && own == other));
            let bank = |number: u16| number.checked_rem(banks);
            let meet = || own.clone().any(|own| other.clone().any(|other| bank(own) == bank(other)));
            own.start / NAMED_VECTORS != other.start / NAMED_VECTORS || (!is_excused && meet())
        })
    }

    /// The encoding has room for one literal, which takes a port like a scalar register.
    fn fits_ports(&self, second: &Self, masks_share_ports: bool) -> bool {
        let mut literals = self.literals.iter().chain(&second.literals);
        let literal = literals.next();
        let mut ports: SmallVec<[PhysicalRegister; 4]> = SmallVec::new();
        for half in [self, second] {
            ports.extend(half.scalar_source.filter(|source| !ports.contains(source)));
            ports.extend(half.mask.filter(|mask| !(masks_share_ports && ports.contains(mask))));
        }
        ports.len() + usize::from(literal.is_some()) <= SCALAR_PORTS && literals.all(|other| Some(other) == literal)
    }

    /// Both halves read before either writes, so one cannot use the other's result. Unless `only_reads`, an implicit
    /// def counts as a use.
    fn feeds(&self, other: &Self, only_reads: bool) -> bool {
        let results = || self.instruction.definitions().filter_map(RegisterOperand::as_physical);
        let inputs = other.instruction.registers().skip(1).filter(|operand| !(only_reads && operand.is_definition()));
        inputs.filter_map(RegisterOperand::as_physical).any(|input| results().any(|result| result.overlaps(input)))
    }
}

fn explicit_operands(instruction: &Instruction) -> impl Iterator<Item = &Operand> {
    instruction
        .operands
        .iter()
        .filter(|operand| operand.register().is_none_or(|found| !found.is(OperandFlags::IMPLICIT)))
}

/// A source's modifiers stand before it, and those of the result behind all operands with a role.
fn has_only_negations(instruction: &Instruction) -> bool {
    explicit_operands(instruction).enumerate().all(|(position, operand)| match instruction.opcode.roles.get(position) {
        Some(Role::Other) => operand.immediate().is_some_and(|modifiers| modifiers & !NEGATE == 0),
        Some(_) => true,
        None => *operand == Operand::Immediate(0),
    })
}

/// An operand's numbers in its file, unless it is no register, or a scalar or special one.
fn vector_numbers(target: &Target, operand: &Operand) -> Option<Range<u16>> {
    let register = operand.register()?.as_physical()?;
    let file = target.registers.file(target.registers.file_of(register)?);
    let first = (register.first - file.first) / 2;
    (file.kind != FileKind::Scalar).then(|| first..first + register.halves.div_ceil(2))
}

fn needs_literal(source: &Operand, is_wide: bool) -> bool {
    let value = match *source {
        Operand::Register(_) => return false,
        Operand::Immediate(value) => value,
        _ => return true,
    };
    let (integer, bits, float) = if is_wide {
        (value, value as u64, f64::from_bits(value as u64))
    } else {
        ((value as i32).into(), (value as u32).into(), f32::from_bits(value as u32).into())
    };
    !INLINE_INTEGERS.contains(&integer)
        && !INLINE_MAGNITUDES.contains(&float.abs())
        && bits != INVERSE_TWO_PI[usize::from(is_wide)]
}
