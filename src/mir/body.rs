//! Reads a function's blocks, and completes what hand-written MIR leaves out.

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::document::without_slot;
use super::instruction::{InstructionReader, block_number};
use super::write::{MirLayout, WrittenInstruction};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::ir::cursor::{Cursor, items, lines, span, unescape};
use crate::program::{Block, BlockId, Function, InstId, Operand, OperandFlags};
use crate::target::{PhysicalRegister, Traits};

/// What a bundle does if any of its members does.
const BUNDLE_EFFECTS: Traits = Traits::LOAD
    .union(Traits::STORE)
    .union(Traits::SIDE_EFFECTS)
    .union(Traits::CALL)
    .union(Traits::TERMINATOR)
    .union(Traits::NO_FALLTHROUGH);

pub struct MirBodyReader<'a, 'b> {
    source: &'a Source,
    reader: InstructionReader<'a, 'b>,
    layout: &'b mut MirLayout,
    function: Function,
    positions: FxHashMap<u32, BlockId>,
    /// The blocks that have a `successors` line, with its number.
    listed: FxHashMap<BlockId, u32>,
    /// The open bundle's header, and its position in the layout.
    bundle: Option<(InstId, usize)>,
}

impl<'a, 'b> MirBodyReader<'a, 'b> {
    pub fn new(source: &'a Source, reader: InstructionReader<'a, 'b>, layout: &'b mut MirLayout) -> Self {
        Self {
            source,
            reader,
            layout,
            function: Function::default(),
            positions: FxHashMap::default(),
            listed: FxHashMap::default(),
            bundle: None,
        }
    }

    pub fn read(mut self, body: &'a str, first_line: u32) -> Result<Function> {
        self.layout.functions.push(Vec::new());
        // A body of empty lines must not reserve more than its text could fill.
        let count = memchr::memchr_iter(b'\n', body.as_bytes()).count().min(body.len() / 16);
        self.function.instructions.reserve(count);
        self.layout.instructions.reserve(count);
        self.reader.mentions.reserve(count * 4);
        let mut number = first_line;
        for line in lines(body) {
            self.line(line, number).map_err(|error| error.at(self.source, number as usize))?;
            number = number.saturating_add(1);
        }
        if let Some((header, _)) = self.bundle {
            return Err(self.at(Diagnostic::new("this bundle is never closed"), header));
        }
        self.resolve_operands()?;
        self.resolve_successors()?;
        self.function.virtuals = self.reader.virtuals.classes;
        self.function.memory = self.reader.memory.finish().into();
        Ok(self.function)
    }

    fn at(&self, error: Diagnostic, id: InstId) -> Diagnostic {
        error.at(self.source, self.function[id].origin.expect("what is read has a line").line as usize)
    }

    fn line(&mut self, line: &'a str, number: u32) -> Result<()> {
        let code = without_slot(line);
        let mut cursor = Cursor::new(code);
        if cursor.at_end() || code.starts_with('#') {
            return Ok(());
        }
        let whole = span(self.reader.text, line);
        if cursor.eat("bb.") {
            let number = block_number(&mut cursor)?;
            let ir_name = ir_block_name(cursor.rest()).map(Into::into);
            return self.start_block(Block { number, ir_name, ..Block::default() }, whole.end);
        }
        let extent = self.layout.functions.last_mut().and_then(|blocks| blocks.last_mut());
        let (Some(extent), Some((block_id, block))) = (extent, self.function.blocks.last_mut()) else {
            return Err(Diagnostic::new("this line is outside any block").help("a function's body starts with `bb.0:`"));
        };
        if block.order.is_empty() {
            *extent = whole.start..whole.start;
            if cursor.eat("successors:") {
                *extent = whole.end..whole.end;
                self.listed.insert(block_id, number);
                for mut item in items(cursor.skip_to(b";")) {
                    item.expect("%bb.")?;
                    block.successors.push(BlockId::new(block_number(&mut item)? as usize));
                    let weight = item.rest().split_once("(0x").and_then(|(_, digits)| digits.split_once(')'));
                    block.successor_weights.extend(weight.and_then(|(digits, _)| u32::from_str_radix(digits, 16).ok()));
                }
                return Ok(());
            }
            if cursor.eat("liveins:") {
                *extent = whole.end..whole.end;
                while cursor.eat("$") {
                    let register = self.reader.names.physical(cursor.register_name())?;
                    let lanes = cursor.eat(":0x").then(|| u64::from_str_radix(cursor.word(), 16).ok()).flatten();
                    add_live_lanes(&mut block.live_ins, register, lanes);
                    cursor.eat(",");
                }
                return if cursor.at_end() { Ok(()) } else { Err(cursor.expected("a physical register")) };
            }
        }
        // Comments and blank lines travel with the instruction below them.
        let lines = std::mem::replace(&mut extent.end, whole.end)..whole.end;
        if cursor.eat("}") {
            let (_, position) = self.bundle.take().ok_or_else(|| Diagnostic::new("this `}` closes no bundle"))?;
            self.layout.instructions[position].closing = lines;
            return Ok(());
        }
        let first_mention = self.reader.mentions.len();
        let (instruction, opens_bundle) = self.reader.instruction(code, number)?;
        // LLVM asks the members' opcodes whether they may raise, but only the header for `nofpexcept`.
        let effects = instruction.traits & BUNDLE_EFFECTS | instruction.opcode.traits & Traits::FP_EXCEPTION;
        let id = self.function.instructions.push(instruction);
        match self.bundle {
            Some(_) if opens_bundle => return Err(Diagnostic::new("a bundle cannot hold another")),
            Some((header, _)) => {
                self.function.instructions[header].members.push(id);
                self.function.instructions[header].traits |= effects;
            }
            None => {
                block.order.push(id);
                self.bundle = opens_bundle.then_some((id, self.layout.instructions.len()));
            }
        }
        let code = span(self.reader.text, code);
        let mentions = first_mention..self.reader.mentions.len();
        self.layout.instructions.push(WrittenInstruction { line: number, lines, code, mentions, closing: 0..0 });
        Ok(())
    }

    fn start_block(&mut self, block: Block, header_end: usize) -> Result<()> {
        if self.bundle.is_some() {
            return Err(Diagnostic::new("the bundle above this block is never closed"));
        }
        let number = block.number;
        let id = self.function.blocks.push(block);
        self.layout.functions.last_mut().expect("`read` has started the function").push(header_end..header_end);
        match self.positions.insert(number, id) {
            Some(_) => Err(Diagnostic::new(format!("bb.{number} is defined twice"))),
            None => Ok(()),
        }
    }

    /// Now that every block and class is known, turns numbers into positions and fills in lanes.
    fn resolve_operands(&mut self) -> Result<()> {
        let Self { reader, positions, .. } = self;
        let mut resolve = |operand: &mut Operand| -> Result<()> {
            match operand {
                Operand::Block(block) => *block = position(positions, *block)?,
                Operand::Register(operand) => {
                    let Some(id) = operand.as_virtual() else { return Ok(()) };
                    let whole = reader.virtuals.class(id, reader.names)?.lanes();
                    if !operand.is(OperandFlags::SUBREGISTER) {
                        operand.lanes = whole;
                    } else if operand.lanes & !whole != 0 {
                        return Err(Diagnostic::new("a subregister here lies outside its register's class"));
                    }
                }
                _ => {}
            }
            Ok(())
        };
        let failure = (self.function.instructions.iter_mut()).find_map(|(id, instruction)| {
            Some((id, instruction.operands.iter_mut().try_for_each(&mut resolve).err()?))
        });
        failure.map_or(Ok(()), |(id, error)| Err(self.at(error, id)))
    }

    fn resolve_successors(&mut self) -> Result<()> {
        for block in self.function.blocks.keys() {
            let successors = match self.listed.get(&block) {
                Some(&line) => (self.function.blocks[block].successors.iter())
                    .map(|&number| {
                        position(&self.positions, number).map_err(|error| error.at(self.source, line as usize))
                    })
                    .collect::<Result<_>>()?,
                None => implied_successors(&self.function, block),
            };
            self.function.blocks[block].successors = successors;
        }
        Ok(())
    }
}

/// The IR block in what follows `bb.N`: `.NAME`, or `(%ir-block.NAME)` for a number or a name that needs quotes.
fn ir_block_name(header: &str) -> Option<String> {
    if let Some(named) = header.strip_prefix('.') {
        return named.split([' ', ':', '(']).next().map(str::to_owned);
    }
    let (_, reference) = header.split_once("%ir-block.")?;
    match reference.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next().map(unescape),
        None => reference.split([',', ')']).next().map(str::to_owned),
    }
}

fn position(positions: &FxHashMap<u32, BlockId>, number: BlockId) -> Result<BlockId> {
    positions
        .get(&number.as_u32())
        .copied()
        .ok_or_else(|| Diagnostic::new(format!("there is no bb.{}", number.index())))
}

/// The blocks that the code names, then the next one if control can fall into it.
/// Models `guessSuccessors` (MIRPrinter.cpp).
fn implied_successors(function: &Function, block: BlockId) -> Vec<BlockId> {
    let operands = function.code(block).flat_map(|(_, instruction)| &instruction.operands);
    let named = operands.filter_map(|operand| if let Operand::Block(named) = operand { Some(*named) } else { None });
    let last = function.code(block).rfind(|(_, instruction)| !instruction.is_debug());
    let falls_through = last.is_none_or(|(_, instruction)| !instruction.is(Traits::NO_FALLTHROUGH));
    let next = Some(BlockId::new(block.index() + 1)).filter(|&next| falls_through && function.blocks.is_valid(next));
    named.chain(next).collect::<indexmap::IndexSet<_>>().into_iter().collect()
}

/// Adds each run of a register's live lanes as a register of its own.
fn add_live_lanes(live_ins: &mut Vec<PhysicalRegister>, register: PhysicalRegister, lanes: Option<u64>) {
    let Some(lanes) = lanes else { return live_ins.push(register) };
    let is_live =
        |half: u16| half < register.halves && lanes.checked_shr(half.into()).is_some_and(|rest| rest & 1 == 1);
    for start in (0..register.halves).filter(|&half| is_live(half) && (half == 0 || !is_live(half - 1))) {
        let halves = (start..register.halves).take_while(|&half| is_live(half)).count() as u16;
        live_ins.push(PhysicalRegister { first: register.first + start, halves });
    }
}
