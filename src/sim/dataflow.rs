//! Which earlier steps make the values that each step reads, in its iteration or an earlier one.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use crate::program::{Access, AccessFlags, Base, Function, Instruction, Register, RegisterOperand};
use crate::target::{Class, OutOfOrder, Target};

/// An instruction on the path. Those that issue are the steps.
pub struct PathInstruction<'a> {
    pub instruction: &'a Instruction,
    pub issues: bool,
    pub latency: u32,
}

/// A step whose result another needs.
#[derive(Clone, Copy, Debug)]
pub struct OperandProducer {
    pub step: u32,
    /// How many steps before the reader it issues.
    pub back: u32,
    /// Cycles added to its latency for this reader.
    pub delay: i32,
}

/// A store that lies more iterations back than this holds no load up.
const MAX_DISTANCE: u32 = 64;

/// A step's number in the run, counted from 1 through all iterations.
type StepNumber = u32;
const NO_STEP: StepNumber = 0;

/// The last writer of each half of each register.
struct LastWriters<'a> {
    function: &'a Function,
    /// The physical register units, then the virtual registers in the order in which they are met.
    halves: Vec<StepNumber>,
    /// Where each virtual register that has been met starts in `halves`.
    virtuals: Vec<Option<u32>>,
}

impl<'a> LastWriters<'a> {
    fn new(target: &Target, function: &'a Function) -> Self {
        let halves = vec![NO_STEP; target.registers.unit_count()];
        Self { function, halves, virtuals: vec![None; function.virtuals.len()] }
    }

    fn of(&mut self, operand: &RegisterOperand) -> &mut [StepNumber] {
        let span = match operand.register {
            Register::Physical(register) => register.units(),
            Register::Virtual(id) => {
                let size = usize::from(self.function.virtuals[id].halves);
                let first = *self.virtuals[id.index()].get_or_insert_with(|| {
                    let first = self.halves.len();
                    self.halves.resize(first + size, NO_STEP);
                    first as u32
                }) as usize;
                // From the operand's lowest lane to its highest.
                let end = size.min((u64::BITS - operand.lanes.leading_zeros()) as usize);
                let start = end.min(operand.lanes.trailing_zeros() as usize);
                first + start..first + end
            }
        };
        &mut self.halves[span]
    }

    /// The latest step whose result the instruction reads.
    fn latest(&mut self, instruction: &Instruction) -> StepNumber {
        let writers = instruction.reads().filter_map(|operand| self.of(operand).iter().copied().max());
        writers.max().unwrap_or(NO_STEP)
    }

    fn write(&mut self, instruction: &Instruction, step: StepNumber) {
        for operand in instruction.definitions() {
            self.of(operand).fill(step);
        }
    }

    /// Whether a load's address may differ from one iteration to the next.
    fn address_varies(&mut self, load: &Instruction) -> bool {
        // A first operand that is also the result is a value that the load combines with what it reads.
        let is_combined = |position: usize, operand: &RegisterOperand| {
            position == 0
                && load.reads().count() > 1
                && load.definitions().any(|result| result.register == operand.register)
        };
        let mut address = load.reads().enumerate().filter(|&(position, operand)| !is_combined(position, operand));
        address.any(|(_, operand)| self.of(operand).iter().any(|&writer| writer != NO_STEP))
    }
}

/// The addresses of an instruction's loads or stores that are known exactly. Code from assembly has none.
fn addresses(instruction: &Instruction, kind: AccessFlags) -> impl Iterator<Item = (Base, i64)> {
    let is_known = move |access: &&Access| access.flags.contains(kind) && access.base != Base::Unknown;
    instruction.accesses.iter().filter(is_known).map(|access| (access.base, access.offset))
}

/// A store that dependence analysis has proved to feed a load of a later iteration.
struct CarriedStore {
    step: u32,
    latency: u32,
    /// In iterations.
    distance: u32,
}

/// By the pointer of the load that they feed.
fn carried_stores(function: &Function, path: &[PathInstruction]) -> FxHashMap<Base, Vec<CarriedStore>> {
    let mut feeding = FxHashMap::<_, Vec<_>>::default();
    if function.memory.carried.is_empty() {
        return feeding;
    }
    let mut stores = FxHashMap::default();
    for (step, store) in (0..).zip(path.iter().filter(|found| found.issues)) {
        for (base, _) in addresses(store.instruction, AccessFlags::STORE) {
            stores.insert(base, (step, store.latency));
        }
    }
    for carried in function.memory.carried.iter().filter(|carried| (1..=MAX_DISTANCE).contains(&carried.distance)) {
        if let Some(&(step, latency)) = stores.get(&Base::Pointer(carried.from)) {
            let store = CarriedStore { step, latency, distance: carried.distance };
            feeding.entry(Base::Pointer(carried.to)).or_default().push(store);
        }
    }
    feeding
}

/// A walk along the path that knows the last writer of each register and address.
struct DataflowWalk<'a> {
    out_of_order: Option<&'a OutOfOrder>,
    /// The steps of one iteration.
    steps: u32,
    /// The step that is being looked at, and the first of its iteration.
    current: StepNumber,
    iteration_start: StepNumber,
    registers: LastWriters<'a>,
    /// On an out-of-order core, the last store to each address, with its latency.
    stores: FxHashMap<(Base, i64), (StepNumber, u32)>,
    carried: FxHashMap<Base, Vec<CarriedStore>>,
}

impl DataflowWalk<'_> {
    /// Goes through one iteration, and calls `visit` before each step takes effect.
    fn iterate(&mut self, path: &[PathInstruction], mut visit: impl FnMut(&mut Self, &Instruction)) {
        self.iteration_start = self.current + 1;
        for &PathInstruction { instruction, issues, latency } in path {
            if issues {
                self.current += 1;
                visit(self, instruction);
                self.registers.write(instruction, self.current);
                if self.out_of_order.is_some() {
                    for address in addresses(instruction, AccessFlags::STORE) {
                        self.stores.insert(address, (self.current, latency));
                    }
                }
            } else if instruction.class() != Class::Debug {
                // A free copy takes no time, but its readers still wait for its operand.
                let writer = self.registers.latest(instruction);
                self.registers.write(instruction, writer);
            }
        }
    }

    fn add_producers(&mut self, reader: &Instruction, producers: &mut Vec<OperandProducer>) {
        let Self { current, steps, .. } = *self;
        let producer = |writer: StepNumber, delay| {
            let step = if writer > steps { writer - steps - 1 } else { writer - 1 };
            OperandProducer { step, back: current - writer, delay }
        };

        // Only an out-of-order core takes the compiler's word that some operands are read late.
        let delays = if self.out_of_order.is_some() { reader.opcode.timing.read_delays.as_slice() } else { &[] };
        for (position, operand) in reader.reads().enumerate() {
            let delay = delays.get(position).copied().unwrap_or(0);
            let mut previous = NO_STEP;
            for &writer in self.registers.of(operand).iter() {
                if writer != NO_STEP && writer != previous {
                    producers.push(producer(writer, delay));
                    previous = writer;
                }
            }
        }

        // A load may start so long after a store starts. An in-order core's memory keeps its own order.
        let forwarding = self.out_of_order.map_or(0, |core| i32::from(core.store_to_load));
        for address in addresses(reader, AccessFlags::LOAD) {
            // The same memory operand names the same bytes in the last iteration only if its address stands still.
            if let Some(&(store, latency)) = self.stores.get(&address)
                && (store >= self.iteration_start || !self.registers.address_varies(reader))
            {
                producers.push(producer(store, forwarding.saturating_sub_unsigned(latency)));
            }
        }
        let position = current - self.iteration_start;
        for store in addresses(reader, AccessFlags::LOAD).filter_map(|(base, _)| self.carried.get(&base)).flatten() {
            let back = store.distance * steps + position - store.step;
            producers.push(OperandProducer {
                step: store.step,
                back,
                delay: forwarding.saturating_sub_unsigned(store.latency),
            });
        }
    }
}

/// The producers of all steps, one step's after another's, and where each step's end.
pub fn producers(
    target: &Target,
    function: &Function,
    path: &[PathInstruction],
    repeats: bool,
) -> (Vec<OperandProducer>, Vec<u32>) {
    let mut walk = DataflowWalk {
        out_of_order: target.hardware.out_of_order.as_ref(),
        steps: path.iter().filter(|found| found.issues).count() as u32,
        current: NO_STEP,
        iteration_start: NO_STEP,
        registers: LastWriters::new(target, function),
        stores: FxHashMap::default(),
        carried: FxHashMap::default(),
    };
    if repeats {
        walk.carried = carried_stores(function, path);
        // A loop is walked twice, the first time only to learn what one iteration leaves to the next.
        walk.iterate(path, |_, _| {});
    }
    let mut producers = Vec::with_capacity(2 * path.len());
    let mut ends = Vec::with_capacity(path.len());
    walk.iterate(path, |walk, reader| {
        walk.add_producers(reader, &mut producers);
        ends.push(producers.len() as u32);
    });
    (producers, ends)
}
