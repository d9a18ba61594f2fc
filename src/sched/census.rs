//! Who writes and who reads each register of a function, and so which definitions could move.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use crate::alias;
use crate::liveness::Liveness;
use crate::program::{BlockId, Function, InstId, Loops, Operand, Register, RegisterOperand, VirtualId};
use crate::target::{PhysicalRegister, Target, Traits};

/// A block, and a position in its order.
type Place = (BlockId, usize);

#[derive(Clone, Default)]
struct Tally {
    definitions: SmallVec<[Place; 1]>,
    users: u32,
    last_user: Option<Place>,
}

pub struct Census<'a> {
    target: &'a Target,
    function: &'a Function,
    tallies: Vec<Tally>,
    written: Vec<PhysicalRegister>,
    loops: Loops,
}

impl<'a> Census<'a> {
    pub fn new(target: &'a Target, function: &'a Function) -> Self {
        let (mut tallies, mut written) = (vec![Tally::default(); function.virtuals.len()], Vec::new());
        for block in function.blocks.keys() {
            for (position, (id, _)) in function.code(block).enumerate().filter(|(_, (_, found))| !found.is_debug()) {
                for operand in function.unbundled(&id).iter().flat_map(|&member| function[member].registers()) {
                    match (operand.register, operand.is_definition()) {
                        (Register::Physical(register), true) if !written.contains(&register) => written.push(register),
                        (Register::Physical(_), _) => {}
                        (Register::Virtual(register), true) => {
                            tallies[register.index()].definitions.push((block, position))
                        }
                        (Register::Virtual(register), false) => {
                            let tally = &mut tallies[register.index()];
                            tally.users +=
                                u32::from(tally.last_user.replace((block, position)) != Some((block, position)));
                        }
                    }
                }
            }
        }
        Self { target, function, tallies, written, loops: function.loops() }
    }

    /// If an instruction could as well run elsewhere: its result, and where that is read.
    pub fn sole_use(&self, id: InstId) -> Option<(VirtualId, BlockId, usize)> {
        let instruction = &self.function[id];
        let is_pure = instruction.is(Traits::REMATERIALIZABLE)
            && !instruction.is(Traits::STORE | Traits::SIDE_EFFECTS | Traits::FP_EXCEPTION)
            && (!instruction.is(Traits::LOAD) || alias::is_invariant_load(self.function, id))
            && instruction.definitions().count() == 1;
        let register = instruction.operands.first().and_then(Operand::register).filter(|_| is_pure)?.as_virtual()?;
        let tally = &self.tallies[register.index()];
        let (block, position) = tally.last_user.filter(|_| tally.definitions.len() == 1 && tally.users == 1)?;
        let scheduling = &self.target.compiler.scheduling;
        let is_the_same_anywhere = |operand: &RegisterOperand| {
            let Some(read) = operand.as_physical() else { return true };
            let is_lane_mask =
                || scheduling.boundary_registers.iter().any(|name| self.target.registers.physical(name) == Some(read));
            self.target.registers.is_reserved(read) && !self.written.iter().any(|written| written.overlaps(read))
                || instruction.is(Traits::VALU)
                    && is_lane_mask()
                    && !scheduling.lane_dependent.matches(&instruction.opcode.name)
        };
        instruction.reads().all(is_the_same_anywhere).then_some((register, block, position))
    }

    /// Whether all that an instruction reads is still live, and unchanged in every lane, above its one use.
    pub fn has_operands_at(&self, id: InstId, liveness: &Liveness, user: Place) -> bool {
        let result = self.function[id].definitions().find_map(RegisterOperand::as_virtual);
        let Some(&home) = result.and_then(|result| self.tallies[result.index()].definitions.first()) else {
            return false;
        };
        let enters_loop = self.loops.depth(user.0) > self.loops.depth(home.0);
        let is_between = |&place: &Place| {
            place > home && (place < user || enters_loop && self.loops.depth(place.0) > self.loops.depth(home.0))
        };
        let reads = || self.function[id].reads().filter_map(|operand| Some((operand.as_virtual()?, operand.lanes)));
        if reads().any(|(register, _)| user < home || self.tallies[register.index()].definitions.iter().any(is_between))
        {
            return false;
        }
        let live = reads().next().map(|_| liveness.at(self.function, user.0, &[user.1]).concat()).unwrap_or_default();
        reads().all(|(register, lanes)| live.iter().any(|&(found, live)| found == register && lanes & !live == 0))
    }
}
