//! Reads one line of code.

use cranelift_entity::EntityRef;

use super::memory::{MemOperandReader, frame_index};
use super::registers::{RegisterNameCache, VRegTable};
use super::write::WrittenRegister;
use super::{inline_asm, stage};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::cursor::{Cursor, span, unescape};
use crate::program::{Assembly, BlockId, Instruction, Operand, OperandFlags, Origin, Register, RegisterOperand};
use crate::target::{Opcodes, Traits};

pub const REGISTER_FLAGS: [(&str, OperandFlags); 10] = [
    ("implicit", OperandFlags::IMPLICIT),
    ("renamable", OperandFlags::empty()),
    ("killed", OperandFlags::KILLED),
    ("implicit-def", OperandFlags::IMPLICIT.union(OperandFlags::DEFINITION)),
    ("dead", OperandFlags::DEAD),
    ("undef", OperandFlags::UNDEF),
    ("def", OperandFlags::DEFINITION),
    ("early-clobber", OperandFlags::EARLY_CLOBBER),
    ("internal", OperandFlags::INTERNAL),
    ("debug-use", OperandFlags::empty()),
];

#[rustfmt::skip]
const INSTRUCTION_FLAGS: [&str; 22] = [
    "nofpexcept", "contract", "nsw", "nuw", "disjoint", "nnan", "ninf", "nsz", "arcp", "afn", "reassoc", "exact", "nneg",
    "nusw", "inbounds", "samesign", "frame-setup", "frame-destroy", "nomerge", "noconvergent", "unpredictable", "lr-split",
];

/// What follows the operands, and looks like one.
#[rustfmt::skip]
const ATTACHMENTS: [&str; 9] = [
    "debug-location", "debug-instr-number", "mmra", "pcsections", "pre-instr-symbol", "post-instr-symbol",
    "heap-alloc-marker", "cfi-type", "deactivation-symbol",
];

/// What the lines of one function share. Models `MIParser` (MIParser.cpp).
pub struct InstructionReader<'a, 'b> {
    /// The whole file.
    pub text: &'a str,
    pub opcodes: &'b mut Opcodes,
    pub names: &'b mut RegisterNameCache<'a>,
    pub mentions: &'b mut Vec<WrittenRegister>,
    pub virtuals: VRegTable<'a>,
    pub memory: MemOperandReader<'a, 'b>,
    pub operands: Vec<Operand>,
}

impl<'a> InstructionReader<'a, '_> {
    /// The instruction, and whether it opens a bundle. Until the function is complete, a block
    /// operand holds the block's number, and a whole virtual register has no lanes.
    pub fn instruction(&mut self, text: &'a str, line: u32) -> Result<(Instruction, bool)> {
        let cursor = &mut Cursor::new(text);
        self.operands.clear();
        while self.register(cursor, OperandFlags::DEFINITION)? {
            if !cursor.eat(",") {
                cursor.expect("=")?;
                break;
            }
        }
        // Of the flags before the opcode, only `nofpexcept` bears on scheduling.
        let mut may_raise = true;
        let mut name = cursor.word();
        while name.starts_with(|first: char| first.is_ascii_lowercase()) && INSTRUCTION_FLAGS.contains(&name) {
            may_raise &= name != "nofpexcept";
            name = cursor.word();
        }
        if !name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_') {
            return Err(cursor.expected("an opcode"));
        }
        stage::check_opcode(name, &self.names.target.name)?;
        let mut instruction = match name {
            "INLINEASM" => self.inline_assembly(cursor)?,
            _ => Instruction::new(self.opcodes.get(name), Vec::new()),
        };
        if !may_raise {
            instruction.traits.remove(Traits::FP_EXCEPTION);
        }
        let mut origin = Origin { line, debug_location: None };
        if name == "CFI_INSTRUCTION" {
            cursor.skip_to(b";");
        }
        let is_inline_asm = name == "INLINEASM";
        // The position of the flag word, spelled as words, whose registers are being read.
        let mut open_flag = None;
        while !cursor.at_end() && !matches!(cursor.peek(), Some(b':' | b'{')) {
            if is_inline_asm && let Some(flag) = inline_asm::operand_flag(cursor) {
                open_flag = Some(self.operands.len());
                self.operands.push(Operand::Immediate(flag));
                cursor.eat(",");
                continue;
            }
            if let Some(position) = open_flag {
                inline_asm::count_operand(&mut self.operands[position], cursor);
            }
            if instruction.is(Traits::FENCE) && cursor.rest().starts_with("mmra") {
                instruction.fenced_space = self.memory.fenced_space(*cursor);
            }
            self.operand(cursor, &mut origin)?;
            // A `/* comment */` may describe the operand.
            if cursor.peek() == Some(b'/') {
                cursor.skip_to(b",;:{");
            }
            if !cursor.eat(",") {
                break;
            }
        }
        if cursor.eat("::") {
            loop {
                instruction.accesses.push(self.memory.access(cursor)?);
                if !cursor.eat(",") {
                    break;
                }
            }
        }
        // A dump puts the source line, as a comment, before the brace.
        let opens_bundle = cursor.eat("{") || name == "BUNDLE" && cursor.rest().ends_with('{');
        if !cursor.at_end() {
            return Err(cursor.expected("`,` or the end of the line"));
        }
        instruction.operands = self.operands.clone();
        instruction.origin = Some(origin);
        Ok((instruction, opens_bundle))
    }

    /// Reads the text and the flag word, which are the first two operands.
    fn inline_assembly(&mut self, cursor: &mut Cursor<'a>) -> Result<Instruction> {
        cursor.expect("&")?;
        let text = unescape(cursor.name());
        let mut instruction = Instruction::new(self.opcodes.inline_asm(&text), Vec::new());
        instruction.assembly = Some(Assembly { text, is_inline: true, source_line: None }.into());
        let named = cursor.skip_to(b",;");
        let word = if named.is_empty() {
            cursor.expect(",")?;
            inline_asm::extra_info(cursor)?
        } else {
            inline_asm::extra_info_of_words(named)
        };
        cursor.eat(",");
        for (bit, effect) in inline_asm::EFFECTS {
            instruction.traits.set(effect, word & bit != 0);
        }
        self.operands.extend([Operand::Other, Operand::Immediate(word)]);
        Ok(instruction)
    }

    fn operand(&mut self, cursor: &mut Cursor<'a>, origin: &mut Origin) -> Result<()> {
        if let Some(value) = cursor.number::<i128>() {
            self.operands.push(Operand::Immediate(value as i64));
            return Ok(());
        }
        if self.register(cursor, OperandFlags::empty())? {
            return Ok(());
        }
        let operand = if cursor.eat("%bb.") {
            Some(Operand::Block(BlockId::new(block_number(cursor)? as usize)))
        } else if let Some(index) = frame_index(cursor) {
            Some(Operand::FrameIndex(index))
        } else if cursor.rest().starts_with("<regmask") {
            Some(Operand::Clobbers)
        } else if cursor.eat("$") {
            // A dump describes each operand of inline assembly as `$0:[regdef:VGPR_32]`.
            cursor.word();
            cursor.eat(":");
            Some(Operand::Other)
        } else {
            match cursor.word() {
                "debug-location" => {
                    origin.debug_location = cursor.eat("!").then(|| cursor.number()).flatten();
                    None
                }
                word if ATTACHMENTS.contains(&word) => None,
                word if word.contains("csr_") || word.ends_with("regs") || word == "CustomRegMask" => {
                    Some(Operand::Clobbers)
                }
                word if !word.is_empty() && matches!(cursor.peek(), Some(b'$' | b'%')) => {
                    return Err(Diagnostic::unknown("register flag", word, REGISTER_FLAGS.map(|flag| flag.0)));
                }
                "" if cursor.peek() == Some(b',') => return Err(cursor.expected("an operand")),
                _ => Some(Operand::Other),
            }
        };
        cursor.skip_to(b",;:{");
        self.operands.extend(operand);
        Ok(())
    }

    /// Reads a register with its flags, if one stands here.
    fn register(&mut self, outer: &mut Cursor<'a>, mut flags: OperandFlags) -> Result<bool> {
        let mut cursor = *outer;
        while cursor.peek().is_some_and(|first| first.is_ascii_lowercase()) {
            let word = cursor.word();
            match REGISTER_FLAGS.iter().find(|flag| flag.0 == word) {
                Some(flag) => flags |= flag.1,
                None => return Ok(false),
            }
        }
        let mut lanes = 0;
        let register = if cursor.eat("$") {
            match cursor.register_name() {
                "noreg" => None,
                name if name.starts_with(|first: char| first.is_ascii_digit()) => return Ok(false),
                name => Some(Register::Physical(self.names.physical(name)?)),
            }
        } else if cursor.eat("%") {
            let id = match cursor.register_name() {
                "bb" | "stack" | "fixed-stack" | "const" | "jump-table" | "subreg" | "ir" | "ir-block" => {
                    return Ok(false);
                }
                "" => return Err(cursor.expected("the name of a register")),
                name => self.virtuals.id(name)?,
            };
            if cursor.eat(".") {
                lanes = self.names.subregister(cursor.register_name())?;
                flags |= OperandFlags::SUBREGISTER;
            }
            if !cursor.rest().starts_with("::") && cursor.eat(":") {
                let class = cursor.register_name();
                if self.virtuals.classes[id].halves == 0 {
                    stage::check_class(class, cursor.rest(), &self.names.target.name)?;
                    self.virtuals.classes[id] = self.names.class(class)?;
                }
            }
            Some(Register::Virtual(id))
        } else {
            return Ok(false);
        };
        // A type, or the definition that the operand is tied to.
        while cursor.peek() == Some(b'(') {
            cursor.group();
        }
        self.operands.push(register.map_or(Operand::Other, |register| {
            self.mentions.push(WrittenRegister { start: span(self.text, outer.rest()).start, register, flags });
            Operand::Register(RegisterOperand { register, lanes, flags })
        }));
        *outer = cursor;
        Ok(true)
    }
}

pub fn block_number(cursor: &mut Cursor) -> Result<u32> {
    cursor.number().filter(|&number| number < u32::MAX).ok_or_else(|| cursor.expected("the number of a block"))
}
