//! Which earlier steps make the values that each step reads, in its iteration or an earlier one.

use std::ops::Range;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::program::{Access, AccessFlags, Base, Function, Instruction, Register, RegisterOperand};
use crate::target::{Class, Target};

/// An instruction on the path. Those that issue are the steps.
pub struct Node<'a> {
    pub instruction: &'a Instruction,
    pub issues: bool,
    pub latency: u32,
}

/// A step whose result another needs.
#[derive(Clone, Copy, Debug)]
pub struct Source {
    pub step: u32,
    /// How many steps before the reader it issues.
    pub back: u32,
    /// Cycles added to its latency for this reader.
    pub delay: i32,
}

/// A store that lies more iterations back than this holds no load up.
const MAX_DISTANCE: u32 = 64;

/// A step's number in the run, counted from 1 through all iterations; 0 is none.
type Stamp = u32;

/// The last writer of each half of each register.
struct Writers<'a> {
    function: &'a Function,
    stamps: Vec<Stamp>,
    /// Where each virtual register that has been seen starts in `stamps`.
    virtuals: Vec<Option<u32>>,
}

impl Writers<'_> {
    fn of(&mut self, operand: &RegisterOperand) -> &mut [Stamp] {
        let span = match operand.register {
            Register::Physical(register) => register.units(),
            Register::Virtual(id) => {
                let halves = self.function.virtuals.get(id).map_or(0, |class| usize::from(class.halves));
                let Some(first) = self.virtuals.get_mut(id.index()) else { return &mut [] };
                let first = *first.get_or_insert_with(|| {
                    self.stamps.resize(self.stamps.len() + halves, 0);
                    (self.stamps.len() - halves) as u32
                }) as usize;
                let end = halves.min((u64::BITS - operand.lanes.leading_zeros()) as usize);
                first + end.min(operand.lanes.trailing_zeros() as usize)..first + end
            }
        };
        self.stamps.get_mut(span).unwrap_or_default()
    }

    fn latest(&mut self, instruction: &Instruction) -> Stamp {
        instruction.reads().filter_map(|operand| self.of(operand).iter().copied().max()).max().unwrap_or(0)
    }

    fn write(&mut self, instruction: &Instruction, stamp: Stamp) {
        instruction.definitions().for_each(|operand| self.of(operand).fill(stamp));
    }
}

/// The last store to each address that is known exactly.
type Stores = FxHashMap<(Base, i64), (Stamp, u32)>;

fn addresses(instruction: &Instruction, kind: AccessFlags) -> impl Iterator<Item = (Base, i64)> {
    let is_known = move |access: &&Access| access.flags.contains(kind) && access.base != Base::Unknown;
    instruction.accesses.iter().filter(is_known).map(|access| (access.base, access.offset))
}

/// By a load's pointer, the stores that dependence analysis has proved to feed it from an earlier
/// iteration: each one's step, its latency and the distance.
fn carried_stores(function: &Function, path: &[Node]) -> FxHashMap<Base, Vec<(u32, u32, u32)>> {
    let mut feeding = FxHashMap::<_, Vec<_>>::default();
    if function.memory.carried.is_empty() {
        return feeding;
    }
    let steps = (0..).zip(path.iter().filter(|node| node.issues));
    let stores: FxHashMap<_, _> = steps
        .flat_map(|(step, node)| {
            addresses(node.instruction, AccessFlags::STORE).map(move |(base, _)| (base, (step, node.latency)))
        })
        .collect();
    for carried in function.memory.carried.iter().filter(|carried| (1..=MAX_DISTANCE).contains(&carried.distance)) {
        if let Some(&(step, latency)) = stores.get(&Base::Pointer(carried.from)) {
            feeding.entry(Base::Pointer(carried.to)).or_default().push((step, latency, carried.distance));
        }
    }
    feeding
}

/// The sources of all steps, one step's after another's, and where each step's end.
pub fn sources(target: &Target, function: &Function, path: &[Node], repeats: bool) -> (Vec<Source>, Vec<u32>) {
    let steps = path.iter().filter(|node| node.issues).count() as u32;
    let virtuals = vec![None; function.virtuals.len()];
    let mut writers = Writers { function, stamps: vec![0; target.registers.unit_count()], virtuals };
    let core = target.hardware.out_of_order.as_ref();
    let mut stores = Stores::default();
    let carried = carried_stores(function, if repeats { path } else { &[] });
    let (mut sources, mut ends) = (Vec::with_capacity(2 * path.len()), Vec::with_capacity(path.len()));
    let mut stamp = 0;
    // A loop is walked twice, the first time only to learn what one iteration leaves to the next.
    for is_last_walk in [false, true].into_iter().skip(usize::from(!repeats)) {
        let this_iteration: Range<Stamp> = stamp + 1..Stamp::MAX;
        for &Node { instruction, issues, latency } in path {
            if !issues {
                if instruction.class() != Class::Debug {
                    let handed_on = writers.latest(instruction);
                    writers.write(instruction, handed_on);
                }
                continue;
            }
            stamp += 1;
            if is_last_walk {
                let mut add = |writer: Stamp, delay: i32| {
                    let step = if writer > steps { writer - steps } else { writer } - 1;
                    sources.push(Source { step, back: stamp - writer, delay });
                };
                // Only an out-of-order core takes the compiler's word on late reads.
                let delays = if core.is_some() { instruction.opcode.timing.read_delays.as_slice() } else { &[] };
                for (position, operand) in instruction.reads().enumerate() {
                    let mut previous = 0;
                    for &writer in writers.of(operand).iter().filter(|&&writer| writer != 0) {
                        if std::mem::replace(&mut previous, writer) != writer {
                            add(writer, delays.get(position).copied().unwrap_or(0));
                        }
                    }
                }
                if let Some(core) = core {
                    for &(store, latency) in addresses(instruction, AccessFlags::LOAD).filter_map(|at| stores.get(&at))
                    {
                        if this_iteration.contains(&store) || !moves(instruction, &mut writers) {
                            add(store, i32::from(core.store_to_load).saturating_sub_unsigned(latency));
                        }
                    }
                }
                let fed_by = addresses(instruction, AccessFlags::LOAD).filter_map(|(base, _)| carried.get(&base));
                for &(step, latency, distance) in fed_by.flatten() {
                    // An in-order core's memory keeps its own order, so there the load need only follow the store.
                    let delay = core.map_or(0, |core| i32::from(core.store_to_load)).saturating_sub_unsigned(latency);
                    sources.push(Source { step, back: distance * steps + ends.len() as u32 - step, delay });
                }
                ends.push(sources.len() as u32);
            }
            writers.write(instruction, stamp);
            if core.is_some() {
                stores.extend(addresses(instruction, AccessFlags::STORE).map(|at| (at, (stamp, latency))));
            }
        }
    }
    (sources, ends)
}

/// Whether a load's address may differ from one iteration to the next. Its last operands give the
/// address; one that is also its result is a value that it combines with what it loads.
fn moves(load: &Instruction, writers: &mut Writers) -> bool {
    let is_combined = |position: usize, operand: &RegisterOperand| {
        position == 0
            && load.reads().count() > 1
            && load.definitions().any(|result| result.register == operand.register)
    };
    let mut address = load.reads().enumerate().filter(|&(position, operand)| !is_combined(position, operand));
    address.any(|(_, operand)| writers.of(operand).iter().any(|&writer| writer != 0))
}
