//! What the compiler believes of the decoder and of the work that is piling up behind it.

use smallvec::{SmallVec, smallvec};

use crate::hazard::{Decoder, Decoding};
use crate::program::{BlockId, Function, Instruction, Operand};
use crate::target::{Class, CompilerModel, Queueing, Traits};

/// Groups go to the core's sides in turn, and each side has its own blocking unit.
const SIDES: u32 = 2;

/// What it costs to decode an instruction next, most important part first. Below zero is a gain.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct DecodeCost {
    /// The decoder slots that it wastes.
    pub grouping: i64,
    /// Its cycles on an overloaded unit; for a blocking unit, one of the two extremes.
    pub resources: i64,
}

/// Models `SystemZHazardRecognizer` (SystemZHazardRecognizer.cpp).
#[derive(Clone)]
pub struct DecoderGroupRecognizer<'a> {
    model: &'a CompilerModel,
    decoder: Decoder,
    /// How many have been closed.
    groups: u32,
    /// By unit, the cycles of work that are decoded and not done. Each group takes one off.
    backlog: SmallVec<[u32; 8]>,
    /// A unit whose backlog is over the limit.
    overloaded: Option<usize>,
    /// The side and slot of the last instruction for a blocking unit, such as a division.
    last_blocking: Option<(u32, u32)>,
}

impl<'a> DecoderGroupRecognizer<'a> {
    pub fn new(model: &'a CompilerModel) -> Self {
        let decoder = Decoder::new(model.scheduling.decoder.group);
        let backlog = smallvec![0; model.units.len()];
        Self { model, decoder, groups: 0, backlog, overloaded: None, last_blocking: None }
    }

    /// The state at the top of `to`, given this one before the terminators of `from`.
    ///
    /// Models `SystemZPostRASchedStrategy::enterMBB` (SystemZMachineScheduler.cpp).
    pub fn across_edge(&self, function: &Function, from: BlockId, to: BlockId) -> Self {
        // LLVM forgets here that the open group holds an instruction with four registers.
        let mut state = Self { decoder: self.decoder.widened(), ..self.clone() };
        let code = function.code(from).map(|(_, instruction)| instruction);
        for instruction in code.skip_while(|found| !found.is(Traits::TERMINATOR)) {
            let is_direct = instruction.operands.iter().any(|operand| matches!(operand, Operand::Block(_)));
            let is_indirect = instruction.is(Traits::NO_FALLTHROUGH) && !is_direct;
            if is_indirect || instruction.operands.contains(&Operand::Block(to)) {
                state.emit(instruction);
                state.close_group();
                break;
            }
            state.emit_unscheduled(instruction);
        }
        state
    }

    /// The cycle in which the open group is dispatched.
    pub fn cycle(&self) -> u32 {
        self.groups / SIDES
    }

    /// Whether the instruction neither shapes a group nor needs a blocking unit.
    pub fn is_ordinary(&self, instruction: &Instruction) -> bool {
        let decoding = Decoding::of(instruction);
        !(decoding.begins_group || decoding.ends_group || self.is_blocking(instruction))
    }

    /// Models `SystemZHazardRecognizer::groupingCost` and `resourcesCost` (SystemZHazardRecognizer.cpp).
    pub fn cost(&self, instruction: &Instruction) -> DecodeCost {
        let decoding = Decoding::of(instruction);
        let free_slots = i64::from(self.decoder.slots()) - i64::from(self.decoder.filled());
        // One that would cut a group short anywhere else is welcome where it does not.
        let or_gain = |wasted: i64| if wasted > 0 { wasted } else { -1 };
        let grouping = if decoding.begins_group {
            or_gain(self.decoder.spare().into())
        } else if decoding.ends_group {
            or_gain(free_slots - i64::from(decoding.slots))
        } else {
            (!self.decoder.fits(decoding)).into()
        };
        let resources = if self.is_blocking(instruction) {
            // LLVM asks for the same slot as well as for the other side.
            let (side, slot) = self.place(decoding);
            let alternates =
                self.last_blocking.is_none_or(|(last_side, last_slot)| last_side != side && last_slot == slot);
            if alternates { i64::MIN } else { i64::MAX }
        } else {
            let held = instruction.opcode.timing.units.iter().find(|&&(unit, _)| Some(unit) == self.overloaded);
            held.map_or(0, |&(_, cycles)| cycles.into())
        };
        DecodeCost { grouping, resources }
    }

    /// Decodes an instruction that lies between regions. If it is a branch, it is not taken.
    pub fn emit_unscheduled(&mut self, instruction: &Instruction) {
        let closes = instruction.class() == Class::Branch && self.decoder.closes_at_untaken_branch();
        self.emit(instruction);
        if closes {
            self.close_group();
        }
    }

    /// Models `SystemZHazardRecognizer::EmitInstruction` (SystemZHazardRecognizer.cpp).
    pub fn emit(&mut self, instruction: &Instruction) {
        // Nothing is known of the decoder once a call returns.
        if instruction.is(Traits::CALL) {
            *self = Self::new(self.model);
            return;
        }
        let decoding = Decoding::of(instruction);
        if !self.decoder.fits(decoding) {
            self.close_group();
        }
        for &(unit, cycles) in &instruction.opcode.timing.units {
            if self.model.units[unit].queueing == Queueing::InOrder {
                self.last_blocking = Some(self.place(decoding));
                continue;
            }
            self.backlog[unit] = self.backlog[unit].saturating_add(cycles);
            let worst = self.overloaded.map_or(0, |worst| self.backlog[worst]);
            if self.backlog[unit] > worst.max(self.backlog_limit()) {
                self.overloaded = Some(unit);
            }
        }
        if self.decoder.add(decoding) {
            self.close_group();
        }
    }

    fn close_group(&mut self) {
        let groups = self.decoder.close();
        self.groups = self.groups.wrapping_add(groups);
        for cycles in &mut self.backlog {
            *cycles = cycles.saturating_sub(groups);
        }
        self.overloaded = self.overloaded.filter(|&unit| self.backlog[unit] > self.backlog_limit());
    }

    /// The side and the slot in which an instruction would be decoded.
    fn place(&self, decoding: Decoding) -> (u32, u32) {
        let side = self.groups % SIDES;
        if self.decoder.fits(decoding) { (side, self.decoder.filled()) } else { ((side + 1) % SIDES, 0) }
    }

    fn is_blocking(&self, instruction: &Instruction) -> bool {
        instruction.opcode.timing.units.iter().any(|&(unit, _)| self.model.units[unit].queueing == Queueing::InOrder)
    }

    fn backlog_limit(&self) -> u32 {
        self.model.scheduling.decoder.backlog_limit.into()
    }
}
