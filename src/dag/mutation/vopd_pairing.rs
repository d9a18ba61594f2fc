//! Pairs vector instructions that `GCNCreateVOPD` can later issue as one.

use smallvec::SmallVec;

use super::load_overlap::LoadOverlap;
use super::macro_fusion::{fuse_pair, is_second_of_pair};
use crate::dag::{DagEditor, NodeId};
use crate::program::{Function, Instruction, Operand, OperandFlags, RegisterOperand};
use crate::target::{FileKind, PhysicalRegister, Target};

/// The constants that need no literal: small integers, and ±0.5, ±1, ±2, ±4 and 1/2π as f32.
const INLINE_INTEGERS: std::ops::RangeInclusive<i32> = -16..=64;
const INLINE_MAGNITUDES: [f32; 4] = [0.5, 1.0, 2.0, 4.0];
const INVERSE_TWO_PI: u32 = 0x3e22_f983;

/// A pair reads scalar registers and its literal through this many ports.
const SCALAR_PORTS: usize = 2;

/// What one instruction would ask of the hardware as half of a VOPD.
struct VopdComponent<'f> {
    node: NodeId,
    instruction: &'f Instruction,
    /// Whether it can be the X half. Every component can be the Y half.
    can_be_x: bool,
    shares_sources: bool,
    /// The result, then the sources: the number of each that is a vector register.
    vectors: SmallVec<[Option<u16>; 4]>,
    /// The first source, if scalar, then any mask.
    scalars: SmallVec<[PhysicalRegister; 2]>,
    /// Whether the first source is a register outside the vector file.
    has_scalar_source: bool,
    literals: SmallVec<[Operand; 2]>,
}

/// Fuses each instruction with the first later one that can be its other half.
///
/// Models `VOPDPairingMutation` (GCNVOPDUtils.cpp).
pub fn pair_vopd(editor: &mut DagEditor<'_>, target: &Target, function: &Function) {
    let components: Vec<VopdComponent<'_>> =
        editor.dag.instructions().filter_map(|(node, id)| VopdComponent::new(target, node, &function[id])).collect();
    let banks = &target.compiler.scheduling.dual_issue.banks;
    let profile = &target.profile.scheduler;
    let mut loads = LoadOverlap::new(function);
    for (position, first) in components.iter().enumerate() {
        if is_second_of_pair(editor.dag, first.node) {
            continue;
        }
        let fed = if profile.dual_issue_keeps_loads_apart { loads.fed_by(editor.dag, first.node) } else { Vec::new() };
        for second in &components[position + 1..] {
            if first.pairs_with(second, banks)
                && !is_second_of_pair(editor.dag, second.node)
                && !loads.would_wait(editor.dag, &fed, second.node)
                && fuse_pair(editor, first.node, second.node)
            {
                break;
            }
        }
    }
}

impl<'f> VopdComponent<'f> {
    /// Nothing if the opcode has no VOPD form.
    fn new(target: &Target, node: NodeId, instruction: &'f Instruction) -> Option<Self> {
        let rules = &target.compiler.scheduling.dual_issue;
        let name = instruction.opcode.name.as_str();
        let can_be_x = rules.either.matches(name);
        if !can_be_x && !rules.second.matches(name) {
            return None;
        }
        let is_explicit = |operand: &&Operand| operand.register().is_none_or(|found| !found.is(OperandFlags::IMPLICIT));
        let explicit: SmallVec<[&Operand; 4]> = instruction.operands.iter().filter(is_explicit).collect();
        let vectors: SmallVec<[Option<u16>; 4]> =
            explicit.iter().map(|operand| vector_number(target, operand.register()?.as_physical()?)).collect();

        let mut scalars = SmallVec::new();
        let mut literals = SmallVec::new();
        let mut has_scalar_source = false;
        // Only the first source can be anything but a vector register.
        if let Some(&source) = explicit.get(1)
            && vectors[1].is_none()
        {
            has_scalar_source = source.register().is_some();
            scalars.extend(source.register().and_then(RegisterOperand::as_physical));
            if needs_literal(source) {
                literals.push(*source);
            }
        }
        if rules.with_literal.matches(name) {
            literals
                .extend(explicit.iter().skip(2).filter(|operand| operand.register().is_none()).map(|&&found| found));
        }
        // A selection's mask is the one implicit operand that takes a scalar port: `exec` and `mode` are reserved,
        // and a register of a file only keeps a tuple live.
        let implicit = instruction.reads().filter(|read| read.is(OperandFlags::IMPLICIT));
        for register in implicit.filter_map(RegisterOperand::as_physical) {
            if !target.registers.is_reserved(register) && target.registers.file_of(register).is_none() {
                scalars.push(register);
            }
        }
        let shares_sources = rules.shared_sources.matches(name);
        Some(Self { node, instruction, can_be_x, shares_sources, vectors, scalars, has_scalar_source, literals })
    }

    /// Models `checkVOPDRegConstraints` (GCNVOPDUtils.cpp).
    fn pairs_with(&self, second: &Self, banks: &[u16]) -> bool {
        (self.can_be_x || second.can_be_x)
            && !self.has_bank_conflict(second, banks)
            && self.fits_scalar_ports(second)
            && !self.feeds(second)
    }

    /// The two results, and each two sources in the same place, must lie in different banks.
    fn has_bank_conflict(&self, second: &Self, banks: &[u16]) -> bool {
        let compared = if self.shares_sources && second.shares_sources { 1 } else { banks.len() };
        let mut places = self.vectors.iter().zip(&second.vectors).zip(banks).take(compared);
        places.any(|(numbers, &banks)| match numbers {
            (Some(own), Some(other)) => own.checked_rem(banks) == other.checked_rem(banks),
            _ => false,
        })
    }

    /// The encoding has room for one literal, which takes a port like a scalar register.
    fn fits_scalar_ports(&self, second: &Self) -> bool {
        let mut literals = self.literals.iter().chain(&second.literals);
        let literal = literals.next();
        // The second half's first source may share the first half's port; a mask never does.
        let is_shared =
            second.has_scalar_source && second.scalars.first().is_some_and(|scalar| self.scalars.contains(scalar));
        let ports = self.scalars.len() + second.scalars.len() - usize::from(is_shared) + usize::from(literal.is_some());
        ports <= SCALAR_PORTS && literals.all(|other| Some(other) == literal)
    }

    /// Both halves read before either writes, so the second cannot use the first's result.
    fn feeds(&self, second: &Self) -> bool {
        let results = || self.instruction.definitions().filter_map(RegisterOperand::as_physical);
        let mut inputs = second.instruction.registers().skip(1).filter_map(RegisterOperand::as_physical);
        inputs.any(|input| results().any(|result| result.overlaps(input)))
    }
}

/// A register's number in its file, unless it is a scalar or special one.
fn vector_number(target: &Target, register: PhysicalRegister) -> Option<u16> {
    let file = target.registers.file(target.registers.file_of(register)?);
    (file.kind != FileKind::Scalar).then(|| (register.first - file.first) / 2)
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
