//! One instruction, whose operands are read on demand.

use std::borrow::Cow;

use super::cursor::{Cursor, items, unescaped};
use super::metadata::{Attachment, attachments};
use super::opcodes::{is_binary, is_cast, is_tail_marker, is_terminator};
use super::operand::{IrOperand, read_keywords, read_type, read_value};

/// An instruction or a debug record. Models `Instruction` (Instruction.h).
#[derive(Clone, Copy, Debug)]
pub struct IrInstruction<'a> {
    /// From its first token to its last, over as many lines as it takes.
    pub text: &'a str,
    /// Without its `%` and quotes.
    pub result: Option<&'a str>,
    /// `call` for a tail call too. A debug record has its own name, such as `#dbg_value`.
    pub opcode: &'a str,
    /// What follows the opcode.
    rest: &'a str,
    /// The operands of a constant expression.
    bracketed: Option<&'a str>,
}

/// The parts of a call that follow its result's type.
struct CallParts<'a> {
    callee: &'a str,
    arguments: &'a str,
}

impl<'a> IrInstruction<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut cursor = Cursor::new(text);
        let result = cursor.eat("%").then(|| cursor.name());
        cursor.eat("=");
        let mut opcode = cursor.token();
        if is_tail_marker(opcode) {
            opcode = cursor.token();
        }
        Self { text, result, opcode, rest: cursor.rest(), bracketed: None }
    }

    /// A constant expression such as `getelementptr inbounds (i8, ptr @a, i64 4)`, as the instruction that it stands
    /// for. Models `ConstantExpr::getAsInstruction` (Constants.cpp).
    pub fn from_constant(text: &'a str) -> Option<Self> {
        let instruction = Self::new(text);
        let operands = Cursor::new(instruction.rest).tokens().last()?.strip_prefix('(')?.strip_suffix(')')?;
        Some(Self { bracketed: Some(operands), ..instruction })
    }

    /// All its text but its result and its opcode.
    pub fn after_opcode(&self) -> &'a str {
        self.rest
    }

    pub fn is_terminator(&self) -> bool {
        is_terminator(self.opcode)
    }

    /// Whether its result is never an integer or a pointer. Most of a kernel is such work, which needs no index.
    pub fn is_data(&self) -> bool {
        let builds = matches!(self.opcode, "insertelement" | "insertvalue" | "shufflevector");
        builds || matches!(self.opcode, "fadd" | "fsub" | "fmul" | "fptrunc" | "fpext")
    }

    pub fn is_call(&self) -> bool {
        matches!(self.opcode, "call" | "invoke" | "callbr")
    }

    /// Whether it is a debug record or a call of a debug intrinsic, which make no code.
    pub fn is_debug(&self) -> bool {
        self.opcode.starts_with('#') || self.callee().is_some_and(|callee| callee.starts_with("llvm.dbg."))
    }

    /// What stands between the opcode and the first type: flags, a comparison's predicate, the attributes of a call's result.
    pub fn keywords(&self) -> &'a str {
        read_keywords(&mut Cursor::new(self.rest))
    }

    pub fn has_keyword(&self, keyword: &str) -> bool {
        Cursor::new(self.keywords()).tokens().any(|token| token == keyword)
    }

    /// Such as `slt`, for a comparison.
    pub fn predicate(&self) -> Option<&'a str> {
        if matches!(self.opcode, "icmp" | "fcmp") { Cursor::new(self.keywords()).tokens().last() } else { None }
    }

    /// The first type that is written: that of a call's result, of a phi, of what is loaded, or of the first operand.
    pub fn first_type(&self) -> &'a str {
        read_type(&mut self.past_keywords())
    }

    /// The type that a cast gives.
    pub fn cast_type(&self) -> Option<&'a str> {
        let mut cursor = self.past_keywords();
        IrOperand::read(&mut cursor);
        (is_cast(self.opcode) && cursor.eat_word("to")).then(|| read_type(&mut cursor))
    }

    /// The operands as they are listed, without `align` and attachments. The type that `load`, `alloca` and
    /// `getelementptr` list first is an operand with no value. Calls have [`Self::arguments`] and phis
    /// [`Self::incoming`] instead.
    pub fn operands(&self) -> impl Iterator<Item = IrOperand<'a>> + use<'a> {
        let list = if self.is_call() || self.opcode == "phi" { "" } else { self.past_keywords().rest() };
        let is_binary = is_binary(self.opcode);
        let mut shared_type = None;
        items(list).map_while(move |mut item| {
            if item.peek() == Some(b'!') || item.eat_word("align") || item.eat_word("addrspace") {
                return None;
            }
            // A constant expression spells the type of both operands, an instruction only that of the first.
            if let Some(ty) = shared_type {
                let mut typed = item;
                let operand = IrOperand::read(&mut typed);
                let is_typed = operand.ty == ty && !operand.value.is_empty();
                return Some(if is_typed {
                    operand
                } else {
                    IrOperand { ty, attributes: "", value: read_value(&mut item) }
                });
            }
            let operand = IrOperand::read(&mut item);
            shared_type = is_binary.then_some(operand.ty);
            Some(operand)
        })
    }

    /// A phi's values, each with the label of the block that it comes from.
    pub fn incoming(&self) -> impl Iterator<Item = (IrOperand<'a>, &'a str)> + use<'a> {
        let mut cursor = if self.opcode == "phi" { self.past_keywords() } else { Cursor::new("") };
        let ty = read_type(&mut cursor);
        items(cursor.rest()).map_while(move |mut item| {
            let mut pair = Cursor::new(item.group()?);
            let value = IrOperand { ty, attributes: "", value: read_value(&mut pair) };
            (pair.eat(",") && pair.eat("%")).then(|| (value, pair.name()))
        })
    }

    /// The labels that a terminator names, in order: for `br`, the one for true first; for `switch`, the default.
    pub fn successors(&self) -> Vec<&'a str> {
        let mut labels = Vec::new();
        let mut cursor = Cursor::new(if self.is_terminator() { self.rest } else { "" });
        while !cursor.at_end() {
            // The cases of a `switch` stand in square brackets.
            if !cursor.eat("[") && cursor.token() == "label" && cursor.eat("%") {
                labels.push(cursor.name());
            }
        }
        labels
    }

    /// The function that a direct call names, with escapes decoded.
    pub fn callee(&self) -> Option<Cow<'a, str>> {
        Some(unescaped(self.call_parts()?.callee.strip_prefix('@')?.trim_matches('"')))
    }

    pub fn arguments(&self) -> impl Iterator<Item = IrOperand<'a>> + use<'a> {
        items(self.call_parts().map_or("", |parts| parts.arguments)).map(|mut item| IrOperand::read(&mut item))
    }

    pub fn attachments(&self) -> impl Iterator<Item = Attachment<'a>> + use<'a> {
        attachments(self.rest)
    }

    /// The node of an attachment such as `prof`, for [`super::IrModule::node`].
    pub fn attachment(&self, kind: &str) -> Option<&'a str> {
        self.attachments().find(|found| found.kind == kind).map(|found| found.node)
    }

    /// The number after a keyword that follows the operands, such as `align` or an alloca's `addrspace`.
    pub fn trailing_number(&self, keyword: &str) -> Option<u64> {
        let mut item = items(self.rest).skip(1).find_map(|mut item| item.eat_word(keyword).then_some(item))?;
        item.eat("(");
        item.number()
    }

    fn past_keywords(&self) -> Cursor<'a> {
        let mut cursor = Cursor::new(self.bracketed.unwrap_or(self.rest));
        read_keywords(&mut cursor);
        cursor
    }

    fn call_parts(&self) -> Option<CallParts<'a>> {
        if !self.is_call() {
            return None;
        }
        let mut cursor = self.past_keywords();
        read_type(&mut cursor);
        // The parameter types of a variadic callee.
        cursor.group();
        let callee = if matches!(cursor.peek()?, b'@' | b'%') { cursor.token() } else { cursor.skip_to(b"(") };
        Some(CallParts { callee, arguments: cursor.group()? })
    }
}
