//! Makes the target's own instructions for copies, spills and reloads.

use smallvec::smallvec;

use crate::program::{Access, AccessFlags, Base, BlockId, Function, Instruction, Operand, OperandFlags};
use crate::target::{FileId, FileRules, Opcodes, PhysicalRegister, Target, Traits};

/// Wide moves need their registers' numbers to be even.
const PAIR_HALVES: u16 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpillDirection {
    Store,
    Reload,
}

/// The destination and the source of a copy that reads a value.
pub fn physical_copy(instruction: &Instruction) -> Option<(PhysicalRegister, PhysicalRegister)> {
    let (to, from) = instruction.as_copy().filter(|(_, from)| from.is_read())?;
    to.as_physical().zip(from.as_physical())
}

/// Stands for the target's hooks in `TargetInstrInfo`, with the rules of its `allocation` key.
pub struct MoveEmitter<'a> {
    target: &'a Target,
    pub opcodes: Opcodes,
    /// Free throughout the function, for copies that need two moves.
    spare: Option<PhysicalRegister>,
}

impl<'a> MoveEmitter<'a> {
    pub fn new(target: &'a Target, spare: Option<PhysicalRegister>) -> Self {
        Self { target, opcodes: Opcodes::new(target), spare }
    }

    fn rules(&self, register: PhysicalRegister) -> Option<&'a FileRules> {
        self.target.allocation.rules(&self.target.registers, self.file_of(register)?)
    }

    fn file_of(&self, register: PhysicalRegister) -> Option<FileId> {
        self.target.allocation.file_of(&self.target.registers, register)
    }

    /// An instruction on this register's file, which also reads that file's mask.
    fn make(&mut self, opcode: &str, file_of: PhysicalRegister, mut operands: Vec<Operand>) -> Instruction {
        let mask = self.rules(file_of).and_then(|rules| self.target.registers.physical(rules.mask.as_ref()?));
        operands.extend(mask.map(|mask| Operand::physical(mask, OperandFlags::IMPLICIT)));
        Instruction::new(self.opcodes.get(opcode), operands)
    }

    /// Whether an instruction on `halves` halves may begin at the start of this register.
    fn fits(&self, register: PhysicalRegister, halves: u8) -> bool {
        let registers = &self.target.registers;
        let base = registers.file_of(register).map_or(register.first, |file| registers.file(file).first);
        let halves = u16::from(halves);
        halves <= register.halves && (register.first - base).is_multiple_of(halves.min(PAIR_HALVES))
    }

    /// The widest move for the start of a copy, and how many halves it takes.
    fn widest_move(&self, to: PhysicalRegister, from: PhysicalRegister) -> Option<(&'a str, u16)> {
        let source = &self.target.registers.file(self.file_of(from)?).name;
        let rules = self.rules(to)?.moves.iter().filter(|(_, rule)| rule.from.contains(source));
        let fitting = rules.filter(|(_, rule)| self.fits(to, rule.halves) && self.fits(from, rule.halves));
        fitting.map(|(opcode, rule)| (opcode.as_str(), u16::from(rule.halves))).max_by_key(|&(_, halves)| halves)
    }

    pub fn unit_count(&self) -> usize {
        self.target.registers.unit_count()
    }

    /// Whether one move takes a value from `from` to `to`, or at least its start.
    pub fn joins(&self, to: PhysicalRegister, from: PhysicalRegister) -> bool {
        self.widest_move(to, from).is_some()
    }

    /// Whether a move of a constant into `from` could as well write `to`.
    pub fn can_redirect(&self, constant: &Instruction, from: PhysicalRegister, to: PhysicalRegister) -> bool {
        let has_form = self.rules(to).is_some_and(|rules| rules.expansions.contains_key(&constant.opcode.name));
        to.halves == from.halves
            && self.fits(to, to.halves.min(PAIR_HALVES) as u8)
            && (has_form || self.file_of(to) == self.file_of(from))
    }

    pub fn copy(&mut self, to: PhysicalRegister, from: PhysicalRegister) -> Instruction {
        let operands =
            vec![Operand::physical(to, OperandFlags::DEFINITION), Operand::physical(from, OperandFlags::empty())];
        Instruction::new(self.opcodes.get("COPY"), operands)
    }

    /// The moves of a copy, in an order that reads each part before overwriting it.
    /// Models `SIInstrInfo::copyPhysReg` (SIInstrInfo.cpp).
    fn moves(&mut self, to: PhysicalRegister, from: PhysicalRegister) -> Vec<Instruction> {
        let halves = to.halves.min(from.halves);
        let (to, from) = (PhysicalRegister { halves, ..to }, PhysicalRegister { halves, ..from });
        let mut steps: Vec<Vec<Instruction>> = Vec::new();
        let mut done = 0;
        while done < halves {
            let rest =
                |register: PhysicalRegister| PhysicalRegister { first: register.first + done, halves: halves - done };
            let (step, moved) = self.step(rest(to), rest(from));
            steps.push(step);
            done += moved;
        }
        if self.file_of(to) == self.file_of(from) && to.first > from.first {
            steps.reverse();
        }
        let is_wide = steps.len() > 1;
        let mut moves: Vec<Instruction> = steps.into_iter().flatten().collect();
        // LLVM names the whole tuples on the parts, which orders them for the next scheduler.
        if is_wide {
            moves[0].operands.push(Operand::physical(to, OperandFlags::IMPLICIT | OperandFlags::DEFINITION));
            for part in &mut moves {
                part.operands.push(Operand::physical(from, OperandFlags::IMPLICIT));
            }
        }
        moves
    }

    /// Moves the start of `from`: directly, through the spare register or, failing both, by a `COPY`.
    fn step(&mut self, to: PhysicalRegister, from: PhysicalRegister) -> (Vec<Instruction>, u16) {
        let direct = self.widest_move(to, from).map(|(opcode, halves)| (vec![(opcode, to, from)], halves));
        let relayed = || {
            let spare = self.spare?;
            let (inward, halves) = self.widest_move(spare, from)?;
            let (outward, outward_halves) = self.widest_move(to, spare)?;
            (halves == outward_halves).then(|| (vec![(inward, spare, from), (outward, to, spare)], halves))
        };
        let (hops, halves) = direct.or_else(relayed).unwrap_or_else(|| (vec![("COPY", to, from)], to.halves));
        let part = |register, flags| Operand::physical(PhysicalRegister { halves, ..register }, flags);
        let hop = |(opcode, to, from)| {
            self.make(opcode, to, vec![part(to, OperandFlags::DEFINITION), part(from, OperandFlags::empty())])
        };
        (hops.into_iter().map(hop).collect(), halves)
    }

    /// Moves a register to or from a slot, starting at the slot's half number `lane`.
    /// Gives nothing if the register's file cannot be spilled.
    /// Models `SIRegisterInfo::buildSpillLoadStore` (SIRegisterInfo.cpp).
    pub fn spill(
        &mut self,
        direction: SpillDirection,
        register: PhysicalRegister,
        slot: i32,
        lane: u16,
    ) -> Vec<Instruction> {
        let rules = self.rules(register).map_or(&[][..], |rules| &rules.spills);
        let mut code = Vec::new();
        let mut done = 0;
        while done < register.halves {
            let rest = PhysicalRegister { first: register.first + done, halves: register.halves - done };
            let widest = rules.iter().filter(|rule| self.fits(rest, rule.halves)).max_by_key(|rule| rule.halves);
            // A lone half takes the narrowest instruction that there is.
            let Some(rule) = widest.or_else(|| rules.iter().min_by_key(|rule| rule.halves)) else { break };
            let part = PhysicalRegister { halves: widest.map_or(1, |rule| rule.halves.into()), ..rest };
            let (opcode, flags, access) = match direction {
                SpillDirection::Store => (&rule.store, OperandFlags::empty(), AccessFlags::STORE),
                SpillDirection::Reload => (&rule.reload, OperandFlags::DEFINITION, AccessFlags::LOAD),
            };
            let offset = i64::from(lane + done) * i64::from(rule.half_bytes);
            let bytes = Some(u32::from(part.halves) * u32::from(rule.half_bytes));
            let operands = vec![Operand::physical(part, flags), Operand::FrameIndex(slot), Operand::Immediate(offset)];
            let accesses = smallvec![Access {
                flags: access,
                base: Base::Spill(slot),
                offset,
                bytes,
                space: rule.space,
                tags: None
            }];
            code.push(Instruction { accesses, ..self.make(opcode, part, operands) });
            done += part.halves;
        }
        code
    }

    fn rename(&mut self, instruction: &mut Instruction, name: &str) {
        let opcode = self.opcodes.get(name);
        // Traits that the input's flags had cleared stay cleared.
        instruction.traits = opcode.traits - (instruction.opcode.traits - instruction.traits);
        instruction.opcode = opcode;
    }

    /// Gives a pseudo-instruction or a matrix instruction the opcode that suits the file that it writes.
    fn select_opcode(&mut self, instruction: &mut Instruction) {
        if instruction.is(Traits::MOVE_IMMEDIATE | Traits::MFMA)
            && let Some(name) = instruction.opcode_for_result(self.target)
        {
            self.rename(instruction, &name);
        }
    }

    /// Replaces a block's copies and pseudo-instructions by real ones. The first move of each keeps the copy's id.
    /// Models `ExpandPostRA` (ExpandPostRAPseudos.cpp).
    pub fn expand(&mut self, function: &mut Function, block: BlockId) {
        for id in std::mem::take(&mut function.blocks[block].order) {
            self.select_opcode(&mut function[id]);
            let origin = function[id].origin;
            let moves = physical_copy(&function[id]).map(|(to, from)| self.moves(to, from));
            let mut moves = moves.into_iter().flatten().map(|part| Instruction { origin, ..part });
            match moves.next() {
                Some(first) => function[id] = first,
                // A copy of an undefined value moves nothing.
                None if function[id].as_copy().is_some() => self.rename(&mut function[id], "KILL"),
                None => {}
            }
            let rest = moves.map(|part| function.instructions.push(part));
            function.blocks[block].order.extend(std::iter::once(id).chain(rest));
        }
    }
}
