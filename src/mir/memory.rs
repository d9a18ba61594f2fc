//! Reads memory operands.

use rustc_hash::FxHashMap;

use super::document::{FunctionText, field, mappings};
use super::ir::{AliasMetadata, EmbeddedIr, ValueName, ValueReader};
use crate::diagnostic::Result;
use crate::ir::IrBody;
use crate::ir::cursor::Cursor;
use crate::program::address::{ValueId, ValueType};
use crate::program::{Access, AccessFlags, Base, MemoryFacts, Pointer, PointerId};

/// The indices that stand for memory that has none: outgoing arguments, and what the target names itself.
const OUTGOING_ARGUMENTS: i32 = i32::MAX;
const TARGET_DEFINED: i32 = i32::MAX - 1;

/// Collects what one function's memory operands lead to.
pub struct MemOperandReader<'a, 'b> {
    ir: &'b EmbeddedIr<'a>,
    values: ValueReader<'a, 'b>,
    metadata: AliasMetadata<'a, 'b>,
    pointers: FxHashMap<ValueId, PointerId>,
    frame: FxHashMap<i32, Base>,
    facts: MemoryFacts,
}

impl<'a, 'b> MemOperandReader<'a, 'b> {
    pub fn new(ir: &'b EmbeddedIr<'a>, function: &FunctionText<'a>, body: &'b IrBody<'a>) -> Self {
        let has_tail_call = function.get("frameInfo").and_then(|info| field(info, "hasTailCall")) == Some("true");
        let mut frame = FxHashMap::default();
        for (table, is_fixed) in [("stack", false), ("fixedStack", true)] {
            for object in mappings(function.get(table).unwrap_or_default()) {
                let Some(id) = field(object, "id").and_then(|id| id.parse::<i32>().ok()) else { continue };
                let index = if is_fixed { !id } else { id };
                // A tail call overwrites the incoming arguments, so none of them is immutable then.
                let aliased = !is_fixed || field(object, "isAliased") == Some("true");
                let immutable = !has_tail_call && field(object, "isImmutable") == Some("true");
                let is_spill = field(object, "type") == Some("spill-slot");
                frame.insert(
                    index,
                    if is_spill { Base::Spill(index) } else { Base::Frame { index, aliased, immutable } },
                );
            }
        }
        Self {
            ir,
            values: ValueReader::new(ir, &function.name(), body),
            metadata: AliasMetadata::new(&ir.module, function.get("machineMetadataNodes").unwrap_or_default()),
            pointers: FxHashMap::default(),
            frame,
            facts: MemoryFacts { has_tail_call, ..MemoryFacts::default() },
        }
    }

    pub fn finish(mut self) -> MemoryFacts {
        self.facts.values = self.values.finish();
        self.facts.tags = self.metadata.tags;
        self.facts
    }

    /// Models `MIParser::parseMachineMemoryOperand` (MIParser.cpp).
    pub fn access(&mut self, cursor: &mut Cursor<'a>) -> Result<Access> {
        cursor.expect("(")?;
        let mut access = Access::default();
        self.kind_and_size(cursor, &mut access)?;
        let mut pointer = None;
        if cursor.eat_word("from") || cursor.eat_word("into") || cursor.eat_word("on") {
            let start = cursor.rest();
            let name = if cursor.eat("%ir.") {
                Some(ValueName::Local(cursor.name()))
            } else if cursor.eat("@") {
                Some(ValueName::Global(cursor.name()))
            } else {
                cursor.quoted(b'`').map(|text| ValueName::Constant(text, ValueType::default()))
            };
            match name {
                Some(name) => pointer = Some((name, &start[..start.len() - cursor.rest().len()])),
                None => access.base = self.pseudo_value(cursor)?,
            }
            let is_negative = cursor.eat("-");
            if is_negative || cursor.eat("+") {
                let distance: i64 = cursor.number().ok_or_else(|| cursor.expected("an offset"))?;
                access.offset = if is_negative { distance.saturating_neg() } else { distance };
            }
        }
        let mut nodes = [None; 3];
        while cursor.eat(",") {
            if cursor.eat("addrspace") {
                access.space = cursor.number().ok_or_else(|| cursor.expected("an address space"))?;
            } else if let Some(kind) =
                ["!tbaa !", "!alias.scope !", "!noalias !"].iter().position(|kind| cursor.eat(kind))
            {
                nodes[kind] = cursor.number();
            }
            cursor.skip_to(b",");
        }
        cursor.expect(")")?;
        access.tags = self.metadata.tags(nodes);
        if let Some((name, text)) = pointer {
            let (value, space) = self.values.pointer(name, access.space);
            access.space = space;
            let add = || {
                self.facts.pointers.push(Pointer { name: text.trim_ascii_end().to_owned(), space: access.space, value })
            };
            access.base = Base::Pointer(*self.pointers.entry(value).or_insert_with(add));
        }
        Ok(access)
    }

    /// The address space to which a fence's `mmra !N` limits it.
    pub fn fenced_space(&self, mut cursor: Cursor<'a>) -> Option<u8> {
        if !cursor.eat_word("mmra") {
            return None;
        }
        let mut tag = self.ir.module.node(cursor.token())?.strings();
        match (tag.next()?, tag.next()?) {
            ("amdgpu-synchronize-as", "global") => Some(1),
            ("amdgpu-synchronize-as", "local") => Some(3),
            _ => None,
        }
    }

    fn kind_and_size(&self, cursor: &mut Cursor<'a>, access: &mut Access) -> Result<()> {
        loop {
            if cursor.eat("(") {
                access.bytes = self.bytes(Cursor::new(cursor.skip_to(&[])));
                cursor.expect(")")?;
                break;
            }
            if let Some(bytes) = cursor.number() {
                access.bytes = Some(bytes);
                break;
            }
            // A flag of the target's own.
            if cursor.string().is_some() {
                continue;
            }
            let before = *cursor;
            access.flags |= match cursor.word() {
                "load" => AccessFlags::LOAD,
                "store" => AccessFlags::STORE,
                "dereferenceable" => AccessFlags::DEREFERENCEABLE,
                "invariant" => AccessFlags::INVARIANT,
                "volatile" => AccessFlags::VOLATILE,
                "non-temporal" => AccessFlags::empty(),
                "unordered" => AccessFlags::ATOMIC,
                "monotonic" | "acquire" | "release" | "acq_rel" | "seq_cst" => {
                    AccessFlags::ATOMIC | AccessFlags::ORDERED
                }
                "syncscope" if cursor.group().is_some() => AccessFlags::empty(),
                "unknown-size" => break,
                _ => return Err(before.expected("a kind of access or its size")),
            };
        }
        if !access.flags.intersects(AccessFlags::LOAD | AccessFlags::STORE) {
            return Err(cursor.expected("`load` or `store` before this"));
        }
        Ok(())
    }

    /// The size of `s32`, `p1` or `<4 x s16>`.
    fn bytes(&self, mut kind: Cursor) -> Option<u32> {
        let count: u32 = if kind.eat("<") { kind.number().filter(|_| kind.eat("x"))? } else { 1 };
        let element = kind.word();
        let number: u32 = element.trim_start_matches(|letter: char| letter.is_ascii_alphabetic()).parse().ok()?;
        let bits = if element.starts_with('p') { self.ir.layout.pointer(number).bits } else { number };
        Some(count.checked_mul(bits)?.div_ceil(8))
    }

    /// Memory that the IR has no name for. Models `PseudoSourceValue` (PseudoSourceValue.h).
    fn pseudo_value(&self, cursor: &mut Cursor) -> Result<Base> {
        if let Some(index) = frame_index(cursor) {
            let unlisted = Base::Frame { index, aliased: index >= 0, immutable: false };
            return Ok(self.frame.get(&index).copied().unwrap_or(unlisted));
        }
        let before = *cursor;
        Ok(match cursor.word() {
            "constant-pool" | "got" | "jump-table" => Base::Constant,
            "stack" => Base::Frame { index: OUTGOING_ARGUMENTS, aliased: false, immutable: false },
            "unknown-address" => Base::Unknown,
            "custom" | "call-entry" => {
                cursor.skip_to(b",+");
                Base::Frame { index: TARGET_DEFINED, aliased: true, immutable: false }
            }
            _ => return Err(before.expected("an address")),
        })
    }
}

/// `%stack.N` or `%fixed-stack.N`. As in LLVM, fixed objects count down from -1.
pub fn frame_index(cursor: &mut Cursor) -> Option<i32> {
    let is_fixed = cursor.eat("%fixed-stack.");
    if !is_fixed && !cursor.eat("%stack.") {
        return None;
    }
    let number: i32 = cursor.number()?;
    if cursor.peek() == Some(b'.') {
        cursor.word();
    }
    Some(if is_fixed { !number } else { number })
}
