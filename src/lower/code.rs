//! The function under construction: its blocks, its registers, and the spelling out of one pattern.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::diagnostic::{Diagnostic, Result};
use crate::kernel::{FunctionId, PointerBase};
use crate::program::{
    Access, Block, BlockId, Function, InstId, Instruction, Operand, OperandFlags, Origin, Register, RegisterOperand,
    VirtualId,
};
use crate::target::{
    BankId, Lanes, Lowering, LoweringPattern, Opcodes, PatternLine, PatternOperand, Placeholder, Target, Traits,
};

/// The most instructions in a lowered module.
pub const MAX_INSTRUCTIONS: usize = 1_000_000;

/// Where one word of a value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RegisterWord {
    pub register: VirtualId,
    pub index: u8,
    pub bank: BankId,
}

pub type RegisterWords = SmallVec<[RegisterWord; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum LoweredValue {
    Constant(i64),
    Words(RegisterWords),
}

impl LoweredValue {
    pub fn words(&self) -> &[RegisterWord] {
        match self {
            Self::Constant(_) => &[],
            Self::Words(words) => words,
        }
    }

    pub fn bank(&self) -> Option<BankId> {
        self.words().first().map(|word| word.bank)
    }

    /// Some of its words; past the last, they start again.
    pub fn slice(&self, range: Range<usize>) -> Self {
        match self {
            Self::Constant(_) => self.clone(),
            Self::Words(words) => {
                Self::Words(words.iter().copied().cycle().take(range.end).skip(range.start).collect())
            }
        }
    }
}

pub type LoweredValues = SmallVec<[LoweredValue; 3]>;

/// Identifies a value that lowering has computed for itself.
#[derive(PartialEq, Eq, Hash)]
pub struct CseKey {
    pub operation: &'static str,
    pub bank: BankId,
    pub words: usize,
    pub inputs: LoweredValues,
    pub versions: SmallVec<[u32; 4]>,
    /// Of one that is not shared between blocks.
    pub block: Option<BlockId>,
}

/// What an operand names that scheduling does not look into, but MIR has to spell.
#[derive(Clone, Copy, Debug)]
pub enum Symbol {
    /// A global or a local.
    Object(PointerBase),
    Function(FunctionId),
}

/// By instruction and position of the operand.
pub type Symbols = FxHashMap<(InstId, usize), Symbol>;

/// What a pattern needs apart from its registers.
#[derive(Clone, Debug, Default)]
pub struct AccessDetails {
    pub offset: i64,
    pub space: u32,
    pub accesses: SmallVec<[Access; 1]>,
}

#[derive(Clone, Copy, Default)]
pub struct VirtualState {
    pub words: u8,
    pub is_written: bool,
    /// Changes whenever its value may have.
    pub version: u32,
    /// The block that last wrote it, or the header of an open loop that will.
    pub changes_in: Option<BlockId>,
}

pub struct FunctionBuilder<'a> {
    pub target: &'a Target,
    pub rules: &'a Lowering,
    pub opcodes: &'a mut Opcodes,
    pub function: Function,
    pub states: SecondaryMap<VirtualId, VirtualState>,
    /// The block that instructions are appended to.
    pub cursor: BlockId,
    /// The open loops, outermost first, each as the block before it and its header.
    pub loops: Vec<(BlockId, BlockId)>,
    pub derived: FxHashMap<CseKey, RegisterWords>,
    /// The workload's line that is being lowered.
    pub line: u32,
    /// What a pattern's `%symbol` stands for now.
    pub symbol: Option<Symbol>,
    pub symbols: Symbols,
    room: usize,
}

impl<'a> FunctionBuilder<'a> {
    pub fn new(target: &'a Target, opcodes: &'a mut Opcodes, room: usize) -> Self {
        let mut function = Function::default();
        let cursor = function.blocks.push(Block::default());
        Self {
            target,
            rules: &target.lowering,
            opcodes,
            function,
            states: SecondaryMap::new(),
            cursor,
            loops: Vec::new(),
            derived: FxHashMap::default(),
            line: 1,
            symbol: None,
            symbols: Symbols::default(),
            room,
        }
    }

    /// Fresh registers for a value.
    pub fn allocate(&mut self, bank: BankId, words: usize) -> RegisterWords {
        let classes = &self.rules.bank(bank).classes;
        let mut all = RegisterWords::new();
        while all.len() < words {
            let count = classes.len().min(words - all.len());
            let register = self.function.virtuals.push(classes[count - 1]);
            self.states[register].words = count as u8;
            all.extend((0..count as u8).map(|index| RegisterWord { register, index, bank }));
        }
        all
    }

    /// Starts the block that the present one falls into.
    pub fn next_block(&mut self) -> BlockId {
        let number = self.function.blocks.len() as u32;
        let next = self.function.blocks.push(Block { number, ..Block::default() });
        self.function.blocks[self.cursor].successors.push(next);
        self.cursor = next;
        next
    }

    pub fn mark_changed(&mut self, register: VirtualId) {
        self.states[register].version += 1;
        self.states[register].changes_in = Some(self.cursor);
    }

    /// Appends the form's instructions. Every operand already fits its slot.
    pub fn spell(
        &mut self,
        form: &LoweringPattern,
        result: &[RegisterWord],
        inputs: &[LoweredValue],
        details: &AccessDetails,
    ) -> Result<()> {
        let temporaries: Vec<LoweredValue> =
            form.temporaries.iter().map(|&bank| LoweredValue::Words(self.allocate(bank, 1))).collect();
        let result = LoweredValue::Words(result.into());
        for line in &form.code {
            let mut operands = Vec::new();
            for (position, piece) in line.operands.iter().enumerate() {
                let side = if position < line.definitions { OperandFlags::DEFINITION } else { OperandFlags::empty() };
                let PatternOperand::Virtual { of, parts, flags } = piece else {
                    if let (PatternOperand::Symbol, Some(symbol)) = (piece, self.symbol) {
                        self.symbols.insert((self.function.instructions.next_key(), operands.len()), symbol);
                    }
                    operands.push(self.plain_operand(piece, side, details));
                    continue;
                };
                let input = match *of {
                    Placeholder::Result => &result,
                    Placeholder::Input(position) => &inputs[position],
                    Placeholder::Temporary(position) => &temporaries[position],
                };
                self.add_operands(&mut operands, input, parts.clone(), side | operand_flags(flags));
            }
            let instruction = self.instruction(line, operands, details);
            self.append(instruction)?;
        }
        Ok(())
    }

    fn instruction(&mut self, line: &PatternLine, operands: Vec<Operand>, details: &AccessDetails) -> Instruction {
        let opcode =
            if line.is_assembly { self.opcodes.inline_asm(&line.opcode) } else { self.opcodes.get(&line.opcode) };
        let mut instruction = Instruction::new(opcode, operands);
        if line.no_fp_exception {
            instruction.traits.remove(Traits::FP_EXCEPTION);
        }
        if instruction.is(Traits::LOAD | Traits::STORE) {
            instruction.accesses.clone_from(&details.accesses);
        }
        instruction
    }

    /// Appends one of the opcodes that every target has.
    pub fn generic(&mut self, name: &str, operands: Vec<Operand>) -> Result<()> {
        let opcode = self.opcodes.get(name);
        self.append(Instruction::new(opcode, operands))
    }

    /// The instructions made since there were `count`.
    pub fn added_since(&mut self, count: usize) -> impl Iterator<Item = &mut Instruction> {
        self.function.instructions.values_mut().skip(count)
    }

    /// Operands that keep these inputs alive.
    pub fn implicit_uses(&self, inputs: &[LoweredValue]) -> Vec<Operand> {
        let mut operands = Vec::new();
        for input in inputs.iter().filter(|input| input.bank().is_some()) {
            self.add_operands(&mut operands, input, None, OperandFlags::IMPLICIT);
        }
        operands
    }

    fn plain_operand(&self, piece: &PatternOperand, side: OperandFlags, details: &AccessDetails) -> Operand {
        match piece {
            PatternOperand::Physical { register, flags } => {
                let flags = side | operand_flags(flags);
                Operand::Register(RegisterOperand { register: Register::Physical(*register), lanes: 0, flags })
            }
            PatternOperand::Immediate(value) => Operand::Immediate(*value),
            PatternOperand::Offset => Operand::Immediate(details.offset),
            PatternOperand::Space => Operand::Immediate(details.space.into()),
            PatternOperand::Header => self.loops.last().map_or(Operand::Other, |&(_, header)| Operand::Block(header)),
            PatternOperand::Clobbers => Operand::Clobbers,
            PatternOperand::Symbol | PatternOperand::Other | PatternOperand::Virtual { .. } => Operand::Other,
        }
    }

    /// One operand for each register that holds the chosen 32-bit parts of the input.
    fn add_operands(
        &self,
        operands: &mut Vec<Operand>,
        input: &LoweredValue,
        parts: Option<Range<u8>>,
        flags: OperandFlags,
    ) {
        let words = match input {
            LoweredValue::Constant(value) => return operands.push(Operand::Immediate(*value)),
            LoweredValue::Words(words) => words,
        };
        let width = |word: &RegisterWord| self.rules.bank(word.bank).width;
        let all =
            words.iter().flat_map(|word| (0..width(word)).map(move |part| (word, word.index * width(word) + part)));
        let is_chosen = |position: &u8| parts.as_ref().is_none_or(|parts| parts.contains(position));
        let chosen: SmallVec<[_; 8]> = (0..).zip(all).filter(|(at, _)| is_chosen(at)).map(|(_, part)| part).collect();
        let is_packed = |word: &RegisterWord| self.rules.bank(word.bank).is_packed;
        let runs = chosen
            .chunk_by(|(one, at), (next, then)| one.register == next.register && (is_packed(one) || at + 1 == *then));
        for run in runs {
            let (word, first) = run[0];
            let is_whole = is_packed(word) || run.len() == usize::from(self.states[word.register].words * width(word));
            let (lanes, flags) = if is_whole {
                (self.function.virtuals[word.register].lanes(), flags)
            } else {
                // A 32-bit part has two lanes.
                ((Lanes::MAX >> (64 - 2 * run.len())) << (2 * first), flags | OperandFlags::SUBREGISTER)
            };
            operands.push(Operand::Register(RegisterOperand {
                register: Register::Virtual(word.register),
                lanes,
                flags,
            }));
        }
    }

    fn append(&mut self, mut instruction: Instruction) -> Result<()> {
        if self.function.instructions.len() >= self.room {
            let message = format!("the workload passes the limit of {MAX_INSTRUCTIONS} instructions");
            return Err(Diagnostic::limit(message));
        }
        for operand in instruction.operands.iter_mut().filter_map(Operand::register_mut) {
            let Some(register) = operand.as_virtual().filter(|_| operand.is_definition()) else { continue };
            // The first write of a part must not read the rest.
            if !std::mem::replace(&mut self.states[register].is_written, true) && operand.is(OperandFlags::SUBREGISTER)
            {
                operand.flags |= OperandFlags::UNDEF;
            }
            self.mark_changed(register);
        }
        instruction.origin = Some(Origin { line: self.line, debug_location: None });
        let id = self.function.instructions.push(instruction);
        self.function.blocks[self.cursor].order.push(id);
        Ok(())
    }

    /// Marks results that nothing reads, and lists the registers that the function is entered with.
    pub fn finish(mut self) -> Function {
        let mut is_read = SecondaryMap::<VirtualId, bool>::new();
        let reads = self.function.instructions.values().flat_map(Instruction::reads);
        reads.filter_map(RegisterOperand::as_virtual).for_each(|register| is_read[register] = true);
        for operand in
            self.function.instructions.values_mut().flat_map(|i| &mut i.operands).filter_map(Operand::register_mut)
        {
            if operand.is_definition() && operand.as_virtual().is_some_and(|register| !is_read[register]) {
                operand.flags |= OperandFlags::DEAD;
            }
        }
        let entry = BlockId::from_u32(0);
        let mut known = Vec::new();
        let mut live_ins = Vec::new();
        for operand in self.function.code(entry).flat_map(|(_, i)| i.reads().chain(i.definitions())) {
            let Some(register) = operand.as_physical().filter(|register| !known.contains(register)) else { continue };
            known.push(register);
            if operand.is_read() && !self.target.registers.is_reserved(register) {
                live_ins.push(register);
            }
        }
        self.function.blocks[entry].live_ins = live_ins;
        self.function.specialise(self.target);
        self.function
    }
}

fn operand_flags(keywords: &[&str]) -> OperandFlags {
    let flag = |keyword: &&str| match *keyword {
        "implicit" => OperandFlags::IMPLICIT,
        "implicit-def" => OperandFlags::IMPLICIT | OperandFlags::DEFINITION,
        "dead" => OperandFlags::DEAD,
        "killed" => OperandFlags::KILLED,
        "early-clobber" => OperandFlags::EARLY_CLOBBER,
        other => unreachable!("a pattern with the flag `{other}` is refused when its target is loaded"),
    };
    keywords.iter().map(flag).collect()
}
