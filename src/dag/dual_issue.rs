//! Pairs vector instructions that a later pass can issue as one.

use smallvec::SmallVec;

use super::fuse::{follows_partner, fuse};
use super::{Editor, NodeId};
use crate::program::{Function, Instruction, Operand, OperandFlags, RegisterOperand};
use crate::target::{FileKind, PhysicalRegister, Target};

/// The constants that need no literal: small integers, and ±0.5, ±1, ±2, ±4 and 1/2π as f32.
const INLINE_INTEGERS: std::ops::RangeInclusive<i32> = -16..=64;
const INLINE_MAGNITUDES: [f32; 4] = [0.5, 1.0, 2.0, 4.0];
const INVERSE_TWO_PI: u32 = 0x3e22_f983;

/// What one half of a pair asks of the hardware.
struct Half<'f> {
    node: NodeId,
    instruction: &'f Instruction,
    can_be_first: bool,
    shares_sources: bool,
    /// The result, then the sources: the number of each that is a vector register.
    vectors: SmallVec<[Option<u16>; 4]>,
    scalars: SmallVec<[PhysicalRegister; 2]>,
    literals: SmallVec<[Operand; 2]>,
}

pub fn pair_dual_issue(editor: &mut Editor<'_>, target: &Target, function: &Function) {
    let halves: Vec<Half<'_>> =
        editor.dag.instructions().filter_map(|(node, id)| Half::new(target, node, &function[id])).collect();
    let banks = &target.compiler.scheduling.dual_issue.banks;
    for (position, first) in halves.iter().enumerate() {
        if !follows_partner(editor.dag, first.node) {
            let mut partners = halves[position + 1..].iter().filter(|second| first.pairs_with(second, banks));
            partners.any(|second| fuse(editor, first.node, second.node));
        }
    }
}

impl<'f> Half<'f> {
    fn new(target: &Target, node: NodeId, instruction: &'f Instruction) -> Option<Self> {
        let (rules, name) = (&target.compiler.scheduling.dual_issue, instruction.opcode.name.as_str());
        let can_be_first = rules.either.matches(name);
        if !can_be_first && !rules.second.matches(name) {
            return None;
        }
        let vector_number = |operand: &Operand| {
            let register = operand.register()?.as_physical()?;
            let file = &target.registers.files[usize::from(target.registers.file_of(register)?.0)];
            (file.kind != FileKind::Scalar).then(|| (register.first - file.first) / 2)
        };
        let is_implicit = |operand: &&Operand| operand.register().is_some_and(|found| found.is(OperandFlags::IMPLICIT));
        let explicit: SmallVec<[&Operand; 4]> =
            instruction.operands.iter().filter(|found| !is_implicit(found)).collect();
        let first_source = explicit.get(1).copied().filter(|source| vector_number(source).is_none());
        // A selection's mask is the one implicit operand that takes a scalar port.
        let mask = instruction.reads().filter(|read| read.is(OperandFlags::IMPLICIT)).filter(|read| {
            read.as_physical().is_some_and(|register| !target.registers.is_reserved(register))
                && vector_number(&Operand::Register(**read)).is_none()
        });
        let scalars = first_source.and_then(Operand::register).into_iter().chain(mask);
        let fixed =
            explicit.iter().skip(2).filter(|found| rules.with_literal.matches(name) && found.register().is_none());
        Some(Self {
            node,
            instruction,
            can_be_first,
            shares_sources: rules.shared_sources.matches(name),
            vectors: explicit.iter().map(|operand| vector_number(operand)).collect(),
            scalars: scalars.filter_map(RegisterOperand::as_physical).collect(),
            literals: first_source
                .filter(|source| needs_literal(source))
                .into_iter()
                .chain(fixed.copied())
                .copied()
                .collect(),
        })
    }

    fn pairs_with(&self, second: &Self, banks: &[u16]) -> bool {
        let compared = if self.shares_sources && second.shares_sources { 1 } else { banks.len() };
        let mut operands = self.vectors.iter().zip(&second.vectors).zip(banks).take(compared);
        let shares_bank = operands
            .any(|((a, b), &banks)| a.zip(*b).is_some_and(|(a, b)| a.checked_rem(banks) == b.checked_rem(banks)));
        if shares_bank || !(self.can_be_first || second.can_be_first) {
            return false;
        }
        let literals = || self.literals.iter().chain(&second.literals);
        let literal = literals().next();
        // The second half's first source may share the first half's port; a mask never does.
        let is_shared = second.vectors.get(1) == Some(&None)
            && second.instruction.operands[1].register().is_some()
            && second.scalars.first().is_some_and(|scalar| self.scalars.contains(scalar));
        let ports = self.scalars.len() + second.scalars.len() - usize::from(is_shared) + usize::from(literal.is_some());
        let written = || self.instruction.definitions().filter_map(RegisterOperand::as_physical);
        let mut inputs = second.instruction.registers().skip(1).filter_map(RegisterOperand::as_physical);
        ports <= 2
            && literals().all(|other| Some(other) == literal)
            && !inputs.any(|input| written().any(|output| output.overlaps(input)))
    }
}

fn needs_literal(source: &Operand) -> bool {
    match *source {
        Operand::Register(_) => false,
        Operand::Immediate(value) => {
            let bits = value as u32;
            !INLINE_INTEGERS.contains(&(value as i32))
                && !INLINE_MAGNITUDES.contains(&f32::from_bits(bits).abs())
                && bits != INVERSE_TWO_PI
        }
        _ => true,
    }
}
