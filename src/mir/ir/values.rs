//! Reads the IR values that lead to a function's accesses, and no others.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::escape::escapes;
use super::listing::Listing;
use super::types::{Types, type_text};
use super::words::{first_space, opcode, operator, promises, range_attribute, returns_its_argument};
use super::{Definition, Index};
use crate::ir::cursor::{Cursor, items};
use crate::program::address::{Arithmetic, Conversion, Extent, Root, Step, Value, ValueId, ValueKind, ValueType};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Local(&'a str),
    Global(&'a str),
    /// A constant as it is spelt, which is all the identity that it has.
    Constant(&'a str, ValueType),
}

pub struct Values<'a, 'b> {
    index: &'b Index<'a>,
    function: Definition<'a>,
    listing: Listing<'a>,
    types: Types<'a, 'b>,
    ids: FxHashMap<Name<'a>, ValueId>,
    values: PrimaryMap<ValueId, Value>,
    /// Values that have been mentioned but not read.
    pending: Vec<(ValueId, Name<'a>)>,
}

impl<'a, 'b> Values<'a, 'b> {
    pub fn new(index: &'b Index<'a>, function: &str) -> Self {
        let function = index.definition(function).copied().unwrap_or_default();
        let (ids, values, pending) = Default::default();
        Self { index, function, listing: Listing::new(&function), types: Types::new(index), ids, values, pending }
    }

    /// The value that a memory operand names, and its address space. A constant there is spelt with its type.
    pub fn pointer(&mut self, name: Name<'a>, stated_space: u32) -> (ValueId, u32) {
        let stated = self.index.layout.pointer_type(stated_space);
        let value = match name {
            Name::Constant(text, _) if text.starts_with("ptr") => self.typed(Cursor::new(text)),
            Name::Constant(text, _) => self.mention(Name::Constant(text, stated), stated),
            // Hand-written MIR leaves the space to the IR.
            Name::Local(local) if stated_space == 0 => self.mention(name, self.local_type(local).unwrap_or(stated)),
            Name::Global(global) if let Some(text) = self.index.globals.get(global) => {
                self.mention(name, self.index.layout.pointer_type(first_space(text)))
            }
            _ => self.mention(name, stated),
        };
        (value, self.values[value].ty.space.unwrap_or(stated_space))
    }

    fn local_type(&self, name: &str) -> Option<ValueType> {
        let text =
            self.listing.instructions.get(name).map(|found| found.0).or(self.listing.parameters.get(name).copied())?;
        let is_cast = text.starts_with("addrspacecast") || text.starts_with("inttoptr");
        let pointer =
            if is_cast { text.rsplit_once(" to ")?.1 } else { text.split_at(text.find(" ptr ").unwrap_or(0)).1 };
        let space = if text.starts_with("alloca") {
            Some(first_space(text))
        } else {
            self.index.layout.value_type(pointer).space
        };
        Some(self.index.layout.pointer_type(space?))
    }

    pub fn finish(mut self) -> PrimaryMap<ValueId, Value> {
        let mut locals = Vec::new();
        while let Some((id, name)) = self.pending.pop() {
            let kind = self.read(id, name).unwrap_or(ValueKind::Opaque);
            if let (ValueKind::Root(Root::Stack { .. } | Root::Restricted { .. }), Name::Local(name)) = (&kind, name) {
                locals.push((id, name));
            }
            self.values[id].kind = kind;
        }
        // An escape matters only if some pointer could have come from one.
        let may_be_escaped = |value: &Value| {
            matches!(
                value.kind,
                ValueKind::Root(Root::Loaded { .. } | Root::Received) | ValueKind::Convert(Conversion::ToPointer, ..)
            )
        };
        if self.values.values().any(may_be_escaped) {
            for (id, name) in locals {
                if let ValueKind::Root(Root::Stack { escapes: flag, .. } | Root::Restricted { escapes: flag }) =
                    &mut self.values[id].kind
                {
                    *flag = escapes(self.index, self.function.body, name);
                }
            }
        }
        self.values
    }

    fn mention(&mut self, name: Name<'a>, ty: ValueType) -> ValueId {
        *self.ids.entry(name).or_insert_with(|| {
            let id = self.values.push(Value::new(ty, ValueKind::Opaque));
            self.pending.push((id, name));
            id
        })
    }

    /// An operand that is all of `cursor`'s text.
    fn operand(&mut self, mut cursor: Cursor<'a>, ty: ValueType) -> ValueId {
        let name = match () {
            () if cursor.eat("%") => Name::Local(cursor.name()),
            () if cursor.eat("@") => Name::Global(cursor.name()),
            () => Name::Constant(cursor.skip_to(b";").trim_ascii_end(), ty),
        };
        self.mention(name, ty)
    }

    fn typed(&mut self, mut cursor: Cursor<'a>) -> ValueId {
        let ty = self.index.layout.value_type(type_text(&mut cursor));
        self.operand(cursor, ty)
    }

    /// An argument of a call, whose attributes stand between its type and its value.
    fn argument(&mut self, mut cursor: Cursor<'a>) -> ValueId {
        let ty = self.index.layout.value_type(type_text(&mut cursor));
        loop {
            let mut after = cursor;
            match after.word() {
                "align" => drop(after.word()),
                "getelementptr" | "addrspacecast" | "inttoptr" | "ptrtoint" | "" => break,
                _ => drop(after.group()),
            }
            if after.at_end() {
                break;
            }
            cursor = after;
        }
        self.operand(cursor, ty)
    }

    fn read(&mut self, id: ValueId, name: Name<'a>) -> Option<ValueKind> {
        let ty = self.values[id].ty;
        match name {
            _ if ty.bits == 0 => None,
            Name::Global(name) => Some(self.global(name)),
            Name::Constant("poison" | "undef", _) => Some(ValueKind::Undefined),
            Name::Constant("null", _) => Some(ValueKind::Null),
            Name::Constant("true", _) => Some(ValueKind::Constant(-1)),
            Name::Constant("false", _) => Some(ValueKind::Constant(0)),
            Name::Constant(text, _) => {
                Cursor::new(text).number().map(ValueKind::Constant).or_else(|| self.operation(id, text, None))
            }
            Name::Local(name) => {
                if let Some(&(text, block)) = self.listing.instructions.get(name) {
                    self.values[id].in_loop = self.listing.is_in_loop(block);
                    return self.operation(id, text, Some(block));
                }
                let parameter = *self.listing.parameters.get(name)?;
                self.values[id].range = range_attribute(parameter);
                let is_restricted = parameter.contains(" noalias ") || parameter.contains(" byval(");
                let root = match is_restricted {
                    true => Root::Restricted { escapes: true },
                    false => Root::Argument { of_kernel: self.function.is_kernel() },
                };
                ty.space.map(|_| ValueKind::Root(root))
            }
        }
    }

    fn global(&mut self, name: &str) -> ValueKind {
        let mut cursor = Cursor::new(self.index.globals.get(name).copied().unwrap_or_default());
        let mut is_final = true;
        let extent = loop {
            match cursor.word() {
                "" => break None,
                "global" | "constant" => {
                    break self.extent(type_text(&mut cursor), 1, cursor.rest()).filter(|_| is_final);
                }
                "alias" if is_final => {
                    return items(cursor.rest())
                        .nth(1)
                        .map_or(ValueKind::Opaque, |to| ValueKind::Derived(self.typed(to)));
                }
                "alias" => return ValueKind::Opaque,
                "external" | "extern_weak" | "weak" | "linkonce" | "common" => is_final = false,
                _ => drop(cursor.group()),
            }
        };
        ValueKind::Root(Root::Global { extent })
    }

    fn extent(&mut self, ty: &'a str, count: u64, rest: &str) -> Option<Extent> {
        let exact = self.types.size(ty)?.checked_mul(count)?;
        let alignment = rest.rsplit_once(", align ").and_then(|(_, after)| Cursor::new(after).number());
        Some(Extent { exact, padded: exact.checked_next_multiple_of(alignment.unwrap_or(1))? })
    }

    /// An instruction of this block, or else a constant expression.
    fn operation(&mut self, id: ValueId, text: &'a str, block: Option<u32>) -> Option<ValueKind> {
        let mut cursor = Cursor::new(text);
        let name = opcode(&mut cursor);
        let flags = promises(&mut cursor);
        let list = if block.is_some() { cursor.rest() } else { cursor.group()? };
        let mut operands = items(list);
        let ty = self.values[id].ty;
        let mut converted =
            |values: &mut Self| Some(values.typed(Cursor::new(operands.next()?.rest().rsplit_once(" to ")?.0)));
        let conversion = match name {
            "zext" => Conversion::ZeroExtend,
            "sext" => Conversion::SignExtend,
            "trunc" => Conversion::Truncate,
            "inttoptr" => Conversion::ToPointer,
            "ptrtoint" => Conversion::ToInteger,
            "bitcast" | "addrspacecast" => {
                let source = converted(self)?;
                return ty.space.and(self.values[source].ty.space).map(|_| ValueKind::Cast(source));
            }
            "getelementptr" => return self.step(list, flags).map(ValueKind::Step),
            "phi" => return self.phi(cursor, ty, block?),
            "call" => return self.call(id, cursor),
            _ => return self.other(id, name, flags, list),
        };
        let source = converted(self)?;
        let (from, to) = (self.values[source].ty.bits, ty.bits);
        let is_sound = match conversion {
            Conversion::ZeroExtend | Conversion::SignExtend => 0 < from && from < to,
            Conversion::Truncate => from > to,
            Conversion::ToPointer | Conversion::ToInteger => true,
        };
        is_sound.then_some(ValueKind::Convert(conversion, flags, source))
    }

    fn other(&mut self, id: ValueId, name: &str, flags: Arithmetic, list: &'a str) -> Option<ValueKind> {
        let ty = self.values[id].ty;
        let mut operands = items(list);
        let mut first = operands.next()?;
        let root = match name {
            "select" => {
                let arms = [self.typed(operands.next()?), self.typed(operands.next()?)];
                return self.are_of(ty, arms).then(|| ValueKind::Select { condition: self.typed(first), arms });
            }
            "load" => {
                self.values[id].range = self.range_metadata(list);
                Root::Loaded { from: self.index.layout.value_type(operands.next()?.rest()).space? }
            }
            "alloca" => {
                let count = operands.next().filter(|count| count.rest().starts_with('i'));
                let count = count.map_or(Some(1), |mut count| (type_text(&mut count), count.number()).1);
                Root::Stack { extent: count.and_then(|count| self.extent(first.rest(), count, list)), escapes: true }
            }
            "extractvalue" | "extractelement" => Root::Received,
            _ => {
                let operator = operator(name)?;
                type_text(&mut first);
                let [left, right] = [self.operand(first, ty), self.operand(operands.next()?, ty)];
                return self.are_of(ty, [left, right]).then_some(ValueKind::Binary(operator, flags, left, right));
            }
        };
        ty.space.map(|_| ValueKind::Root(root))
    }

    fn are_of(&self, ty: ValueType, values: impl IntoIterator<Item = ValueId>) -> bool {
        values.into_iter().all(|value| self.values[value].ty == ty)
    }

    fn step(&mut self, list: &'a str, flags: Arithmetic) -> Option<Step> {
        let mut operands = items(list).filter(|operand| operand.peek() != Some(b'!'));
        let mut stepped = operands.next()?.rest();
        let mut step = Step { base: self.typed(operands.next()?), flags, constant: 0, indices: Vec::new() };
        self.values[step.base].ty.space?;
        for (position, index) in operands.enumerate() {
            let mut number = index;
            type_text(&mut number);
            let number: Option<i64> = number.number();
            if position > 0 {
                let Some(element) = self.types.element(stepped) else {
                    let offset;
                    (stepped, offset) = self.types.field(stepped, number?.try_into().ok()?)?;
                    step.constant = step.constant.wrapping_add(offset as i64);
                    continue;
                };
                stepped = element;
            }
            let stride = self.types.size(stepped)? as i64;
            match number {
                Some(number) => step.constant = step.constant.wrapping_add(number.wrapping_mul(stride)),
                None => step
                    .indices
                    .push((Some(self.typed(index)).filter(|&index| self.values[index].ty.bits > 0)?, stride)),
            }
        }
        Some(step)
    }

    fn phi(&mut self, mut cursor: Cursor<'a>, ty: ValueType, block: u32) -> Option<ValueKind> {
        type_text(&mut cursor);
        let mut incoming = Vec::new();
        for pair in items(cursor.rest()).map_while(|mut pair| pair.group()) {
            let mut parts = items(pair);
            let (value, mut label) = (parts.next()?, parts.next()?);
            label.eat("%");
            incoming.push((self.listing.block(label.name()), self.operand(value, ty)));
        }
        (!incoming.is_empty() && self.are_of(ty, incoming.iter().map(|pair| pair.1)))
            .then_some(ValueKind::Phi { block, incoming })
    }

    fn call(&mut self, id: ValueId, mut cursor: Cursor<'a>) -> Option<ValueKind> {
        let ty = self.values[id].ty;
        let result = cursor.skip_to(b"@");
        cursor.eat("@");
        let callee = cursor.name();
        let mut arguments = items(cursor.group().unwrap_or_default());
        let declared = self.index.definition(callee).map_or("", |callee| callee.before_name);
        if ty.space.is_none() {
            let range = self.range_metadata(cursor.rest());
            self.values[id].range = range.or_else(|| range_attribute(result)).or_else(|| range_attribute(declared));
            let operator = operator(callee.strip_prefix("llvm.")?.split('.').next()?)?;
            let [left, right] = [self.argument(arguments.next()?), self.argument(arguments.next()?)];
            return self.are_of(ty, [left, right]).then_some(ValueKind::Binary(
                operator,
                Arithmetic::empty(),
                left,
                right,
            ));
        }
        Some(match () {
            () if returns_its_argument(callee) => ValueKind::Derived(self.argument(arguments.next()?)),
            () if result.contains("noalias ") || declared.contains("noalias ") => {
                ValueKind::Root(Root::Restricted { escapes: true })
            }
            () => ValueKind::Root(Root::Received),
        })
    }

    fn range_metadata(&self, attachments: &str) -> Option<(i64, i64)> {
        let node = Cursor::new(attachments.split_once("!range !")?.1).number()?;
        let mut bounds = super::metadata::operands(self.index.metadata.get(&node)?);
        let mut bound = || bounds.next().and_then(|mut bound| (type_text(&mut bound), bound.number()).1);
        Some((bound()?, bound()?)).filter(|_| bound().is_none())
    }
}
