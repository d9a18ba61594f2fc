//! The defs and uses of each register of a function, and so which defs could be rematerialised.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::alias;
use crate::liveness::Liveness;
use crate::program::{BlockId, Function, InstId, Instruction, LoopInfo, Register, RegisterOperand, VirtualId};
use crate::target::{Lanes, PhysicalRegister, Target, Traits};

/// Ordered as the code is laid out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct InstPosition {
    pub block: BlockId,
    /// In the block's order.
    pub index: usize,
}

/// The only def of a register, which could as well run above its first user.
pub struct MovableDef {
    pub register: VirtualId,
    /// Those that the users read.
    pub lanes: Lanes,
    /// The first.
    pub user: InstPosition,
    pub position: InstPosition,
}

#[derive(Clone, Default)]
struct DefsAndUsers {
    defs: SmallVec<[InstPosition; 1]>,
    /// Instructions, not operands.
    users: SmallVec<[InstPosition; 1]>,
    read: Lanes,
}

/// Models the def-use lists of `MachineRegisterInfo` (MachineRegisterInfo.h), without debug instructions.
pub struct DefUseInfo<'a> {
    target: &'a Target,
    function: &'a Function,
    virtuals: Vec<DefsAndUsers>,
    /// Those that the function writes anywhere.
    written: Vec<PhysicalRegister>,
    loops: LoopInfo,
}

impl<'a> DefUseInfo<'a> {
    pub fn new(target: &'a Target, function: &'a Function) -> Self {
        let virtuals = vec![DefsAndUsers::default(); function.virtuals.len()];
        let mut info = Self { target, function, virtuals, written: Vec::new(), loops: function.loops() };
        for (block, contents) in &function.blocks {
            for (index, id) in contents.order.iter().enumerate().filter(|&(_, &id)| !function[id].is_debug()) {
                for operand in function.unbundled(id).iter().flat_map(|&member| function[member].registers()) {
                    info.add(operand, InstPosition { block, index });
                }
            }
        }
        info
    }

    fn add(&mut self, operand: &RegisterOperand, position: InstPosition) {
        match operand.register {
            Register::Physical(register) => {
                if operand.is_definition() && !self.written.contains(&register) {
                    self.written.push(register);
                }
            }
            Register::Virtual(register) => {
                let entry = &mut self.virtuals[register.index()];
                if operand.is_read() {
                    entry.read |= operand.lanes;
                }
                if operand.is_definition() {
                    entry.defs.push(position);
                } else if entry.users.last() != Some(&position) {
                    entry.users.push(position);
                }
            }
        }
    }

    /// The one instruction that defines a register.
    pub fn only_def(&self, register: VirtualId) -> Option<InstId> {
        let [InstPosition { block, index }] = self.virtuals[register.index()].defs[..] else { return None };
        Some(self.function.blocks[block].order[index])
    }

    /// An instruction's result, if that has one user and the instruction could as well run there.
    pub fn rematerializable(&self, id: InstId) -> Option<MovableDef> {
        self.movable(id).filter(|def| self.virtuals[def.register.index()].users.len() == 1)
    }

    /// The same with any number of users.
    ///
    /// Models `PreRARematStage::isReMaterializable` (GCNSchedStrategy.cpp).
    pub fn movable(&self, id: InstId) -> Option<MovableDef> {
        let instruction = &self.function[id];
        let is_pure = instruction.is(Traits::REMATERIALIZABLE)
            && !instruction.is(Traits::STORE | Traits::SIDE_EFFECTS | Traits::FP_EXCEPTION)
            && (!instruction.is(Traits::LOAD) || alias::is_invariant_load(self.function, id))
            && instruction.definitions().count() == 1;
        if !is_pure {
            return None;
        }
        let result = instruction.operands.first()?.register().filter(|operand| operand.is_definition())?;
        let register = result.as_virtual()?;
        let entry = &self.virtuals[register.index()];
        let ([position], Some(&user)) = (entry.defs.as_slice(), entry.users.first()) else { return None };
        let mut physical_reads = instruction.reads().filter_map(RegisterOperand::as_physical);
        let is_movable = physical_reads.all(|read| self.is_constant(read) || self.is_ignorable_use(instruction, read));
        is_movable.then_some(MovableDef { register, lanes: result.lanes & entry.read, user, position: *position })
    }

    /// Models `MachineRegisterInfo::isConstantPhysReg` (MachineRegisterInfo.cpp).
    fn is_constant(&self, register: PhysicalRegister) -> bool {
        self.target.registers.is_reserved(register) && !self.written.iter().any(|written| written.overlaps(register))
    }

    /// The lane mask only decides which lanes of most vector instructions are written, not what is written.
    ///
    /// Models `SIInstrInfo::isIgnorableUse` (SIInstrInfo.cpp).
    fn is_ignorable_use(&self, instruction: &Instruction, register: PhysicalRegister) -> bool {
        let scheduling = &self.target.compiler.scheduling;
        instruction.is(Traits::VALU)
            && scheduling.boundary_registers.iter().any(|name| self.target.registers.physical(name) == Some(register))
            && !scheduling.lane_dependent.matches(&instruction.opcode.name)
    }

    /// Whether every virtual register that a def reads is still live, and unchanged in every lane, above its use.
    ///
    /// Models `VirtRegAuxInfo::allUsesAvailableAt` (CalcSpillWeights.cpp).
    pub fn has_operands_at_use(&self, id: InstId, def: &MovableDef, liveness: &Liveness) -> bool {
        let operands: SmallVec<[(VirtualId, Lanes); 3]> =
            self.function[id].reads().filter_map(|operand| Some((operand.as_virtual()?, operand.lanes))).collect();
        if operands.is_empty() {
            return true;
        }
        let redefinitions: Vec<InstPosition> =
            operands.iter().flat_map(|(register, _)| &self.virtuals[register.index()].defs).copied().collect();
        if self.any_lies_between(&redefinitions, def) {
            return false;
        }
        let live = &liveness.at(self.function, def.user.block, &[def.user.index])[0];
        operands
            .iter()
            .all(|&(register, lanes)| live.iter().any(|&(found, live)| found == register && lanes & !live == 0))
    }

    /// Whether control can pass one of these instructions after a def's last run and before its use. A register that
    /// it writes then has another value number at the use.
    fn any_lies_between(&self, positions: &[InstPosition], def: &MovableDef) -> bool {
        let mut is_seen = vec![false; self.function.blocks.len()];
        // Each is searched upwards, to the def or to the top of its block.
        let mut ends = vec![def.user];
        while let Some(end) = ends.pop() {
            let has_def = def.position.block == end.block && def.position < end;
            let start = if has_def { def.position } else { InstPosition { block: end.block, index: 0 } };
            if positions.iter().any(|position| (start..end).contains(position)) {
                return true;
            }
            for block in self.loops.predecessors(end.block).filter(|_| !has_def) {
                if !std::mem::replace(&mut is_seen[block.index()], true) {
                    ends.push(InstPosition { block, index: usize::MAX });
                }
            }
        }
        false
    }
}
