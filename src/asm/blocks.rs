//! Makes a function of its labels and instructions: its blocks, their successors, and its memory accesses.

use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::branches::{BranchTargets, is_local};
use super::reader::{CodeItem, CodeLabel, CodeStatement};
use crate::program::{
    Access, AccessFlags, Base, Block, BlockId, Function, InstId, Instruction, MemoryFacts, Operand, PointerId,
};
use crate::target::{Destination, PhysicalRegister, Role, Traits};

/// The name of code that has no label.
const NAMELESS: &str = "kernel";
/// AMDGPU's private address space. No other target that has assembly tells spaces apart.
const STACK_SPACE: u32 = 5;

/// The name of the function that these items make up.
pub fn function_name(items: &[CodeItem]) -> &str {
    let above_code = items.iter().take_while(|item| !matches!(item, CodeItem::Statement(_)));
    let mut names =
        above_code.filter_map(|item| if let CodeItem::Label(label) = item { label.name.as_deref() } else { None });
    let first = names.next();
    first.filter(|name| !is_local(name)).or_else(|| names.find(|name| !is_local(name))).unwrap_or(NAMELESS)
}

pub struct FunctionAssembler<'a> {
    targets: &'a BranchTargets,
    /// The positions that some branch leads to.
    entered: &'a FxHashSet<usize>,
    /// Whether it spills, while no comment says where.
    scratch_is_spill: bool,
    function: Function,
    memory: MemoryFacts,
    /// The block of each position that is entered.
    blocks: FxHashMap<usize, BlockId>,
    numbers: FxHashMap<BlockId, u32>,
    branches: Vec<(BlockId, InstId, usize)>,
    /// The blocks that end by jumping to an address which is not known.
    indirect: Vec<BlockId>,
    /// The address that some registers have held since they were last written.
    pointers: FxHashMap<Vec<(PhysicalRegister, Option<InstId>)>, PointerId>,
    last_writers: FxHashMap<usize, InstId>,
}

impl<'a> FunctionAssembler<'a> {
    pub fn new(name: &str, targets: &'a BranchTargets, entered: &'a FxHashSet<usize>, scratch_is_spill: bool) -> Self {
        let mut function = Function { name: name.to_owned(), allocated: true, ..Function::default() };
        function.blocks.push(Block::default());
        Self {
            targets,
            entered,
            scratch_is_spill,
            function,
            memory: MemoryFacts::default(),
            blocks: FxHashMap::default(),
            numbers: FxHashMap::default(),
            branches: Vec::new(),
            indirect: Vec::new(),
            pointers: FxHashMap::default(),
            last_writers: FxHashMap::default(),
        }
    }

    pub fn add(&mut self, position: usize, item: CodeItem) {
        match item {
            CodeItem::Label(label) => self.label(position, label),
            CodeItem::Statement(statement) => self.statement(position, statement),
            CodeItem::Section => {}
        }
    }

    fn current(&self) -> BlockId {
        BlockId::new(self.function.blocks.len() - 1)
    }

    fn last_instruction(&self, block: BlockId) -> Option<&Instruction> {
        self.function.blocks[block].order.last().map(|&id| &self.function[id])
    }

    fn label(&mut self, position: usize, label: CodeLabel) {
        // Labels of debug information and the like part no blocks.
        if label.number.is_none() && !self.entered.contains(&position) && !label.is_symbol {
            return;
        }
        let is_taken = label.number.is_some() && self.numbers.contains_key(&self.current());
        if is_taken || self.last_instruction(self.current()).is_some() {
            self.function.blocks.push(Block::default());
        }
        let id = self.current();
        self.blocks.insert(position, id);
        self.numbers.extend(label.number.map(|number| (id, number)));
        let name = label.name.filter(|name| *name != self.function.name);
        let block = &mut self.function.blocks[id];
        block.label = block.label.take().or(name);
        block.ir_name = block.ir_name.take().or(label.ir_name.map(Into::into));
    }

    fn statement(&mut self, position: usize, mut statement: CodeStatement) {
        let is_entered = self.entered.contains(&position);
        if let Some(last) = self.last_instruction(self.current()) {
            let is_cut_off = last.is(Traits::NO_FALLTHROUGH);
            if is_cut_off && !is_entered && statement.decoded.is_padding {
                return;
            }
            // A block may end with two branches, but a return below a loop's branch is not part of the loop.
            let is_branch = statement.decoded.instruction.is(Traits::TERMINATOR)
                && !matches!(statement.decoded.destination, Destination::Exit | Destination::Register);
            let ends_terminators = last.is(Traits::TERMINATOR) && !is_branch;
            if is_entered || is_cut_off || ends_terminators {
                self.function.blocks.push(Block::default());
            }
        }
        let block = self.current();
        if is_entered {
            self.blocks.insert(position, block);
            let label = &mut self.function.blocks[block].label;
            *label = label.take().or(statement.address.map(|address| format!("{address:#x}")));
        }
        let access = self.access(&statement);
        statement.decoded.instruction.accesses.extend(access);
        let id = self.function.instructions.push(statement.decoded.instruction);
        self.function.blocks[block].order.push(id);
        for written in self.function[id].definitions().filter_map(|operand| operand.as_physical()) {
            self.last_writers.extend(written.units().map(|unit| (unit, id)));
        }
        match self.targets.get(&position) {
            Some(&to) => self.branches.push((block, id, to)),
            None if statement.decoded.destination == Destination::Register => self.indirect.push(block),
            None => {}
        }
    }

    /// What is known of an access: that it is a spill's, or that it has the same address as another.
    fn access(&mut self, statement: &CodeStatement) -> Option<Access> {
        let instruction = &statement.decoded.instruction;
        let mut flags = AccessFlags::empty();
        flags.set(AccessFlags::LOAD, instruction.is(Traits::LOAD));
        flags.set(AccessFlags::STORE, instruction.is(Traits::STORE));
        if flags.is_empty() {
            return None;
        }
        let address = statement.decoded.address.as_ref();
        let modifier = instruction.operand(Role::Offset).and_then(Operand::immediate);
        let offset = address.map(|&(_, displacement)| displacement).or(modifier).unwrap_or(0);
        if statement.spill_bytes.is_some() || self.scratch_is_spill && instruction.is(Traits::SCRATCH) {
            let data = instruction.operand(Role::Data).or(instruction.operand(Role::Result));
            let size = data.and_then(|data| data.register()?.as_physical()).map(|data| 2 * u32::from(data.halves));
            let bytes = statement.spill_bytes.or(size);
            return Some(Access { flags, base: Base::Spill(0), offset, bytes, space: STACK_SPACE, tags: None });
        }
        let values =
            address?.0.iter().map(|&register| (register, self.last_writers.get(&register.units().start).copied()));
        let pointer = *self.pointers.entry(values.collect()).or_insert_with(|| self.memory.add_argument("address", 0));
        Some(Access { flags, base: Base::Pointer(pointer), offset, ..Access::default() })
    }

    pub fn finish(mut self) -> Function {
        self.connect();
        self.number_blocks();
        self.function.memory = self.memory.into();
        self.function
    }

    fn connect(&mut self) {
        let mut successors = vec![IndexSet::new(); self.function.blocks.len()];
        for &(block, id, to) in &self.branches {
            // A branch to another function is a tail call.
            let Some(&to) = self.blocks.get(&to) else { continue };
            successors[block.index()].insert(to);
            let operands = &mut self.function[id].operands;
            match operands.iter().rposition(|operand| operand.register().is_none()) {
                Some(written) => operands[written] = Operand::Block(to),
                None => operands.insert(0, Operand::Block(to)),
            }
        }
        for (block, next) in self.function.blocks.keys().zip(self.function.blocks.keys().skip(1)) {
            if !self.last_instruction(block).is_some_and(|last| last.is(Traits::NO_FALLTHROUGH)) {
                successors[block.index()].insert(next);
            }
        }
        // Jump tables are not read. A block that nothing else leads to is a case of the nearest such jump above it.
        let reached: FxHashSet<BlockId> = successors.iter().flatten().copied().collect();
        for case in self.function.blocks.keys().skip(1).filter(|block| !reached.contains(block)) {
            let above = self.indirect.partition_point(|&jump| jump < case);
            if let Some(jump) = self.indirect.get(above.saturating_sub(1)) {
                successors[jump.index()].insert(case);
            }
        }
        for (block, successors) in self.function.blocks.values_mut().zip(successors) {
            block.successors = successors.into_iter().collect();
        }
    }

    /// Blocks keep the compiler's numbers. The others take the lowest that are free.
    fn number_blocks(&mut self) {
        let stated: FxHashSet<u32> = self.numbers.values().copied().collect();
        let mut free = (0..).filter(|number| !stated.contains(number));
        let mut given = FxHashSet::default();
        for (id, block) in &mut self.function.blocks {
            let own = self.numbers.get(&id).copied().filter(|&number| given.insert(number));
            block.number = own.or_else(|| free.next()).expect("there are fewer blocks than numbers");
        }
    }
}
