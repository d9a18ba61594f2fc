//! Turns the IR values that lead to a function's accesses, and no others, into the graph that alias analysis walks.
//!
//! A value gets its id when it is first mentioned, and is read later from a work list, so long chains need no
//! recursion. One that cannot be read stays opaque, which alias analysis takes to mean anything.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::capture::CaptureTracker;
use super::definitions::ValueDefinitions;
use super::embedded::EmbeddedIr;
use super::keywords::{operator, poison_flags, range_attribute, returns_its_argument};
use crate::ir::cursor::Cursor;
use crate::ir::{IrBody, IrInstruction, IrOperand, TypeSizes, address_space_of, attribute};
use crate::program::address::{Arithmetic, Conversion, Extent, Root, Step, Value, ValueId, ValueKind, ValueType};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ValueName<'a> {
    Local(&'a str),
    Global(&'a str),
    /// A constant as it is spelled, which is all the identity that it has.
    Constant(&'a str, ValueType),
}

pub struct ValueReader<'a, 'b> {
    ir: &'b EmbeddedIr<'a>,
    body: &'b IrBody<'a>,
    definitions: ValueDefinitions<'a, 'b>,
    sizes: TypeSizes<'a, 'b>,
    ids: FxHashMap<ValueName<'a>, ValueId>,
    values: PrimaryMap<ValueId, Value>,
    /// Values that have been mentioned but not read.
    pending: Vec<(ValueId, ValueName<'a>)>,
}

impl<'a, 'b> ValueReader<'a, 'b> {
    pub fn new(ir: &'b EmbeddedIr<'a>, function: &str, body: &'b IrBody<'a>) -> Self {
        Self {
            ir,
            body,
            // Hand-written MIR may have no IR.
            definitions: ir
                .module
                .function(function)
                .map(|found| ValueDefinitions::new(found, body))
                .unwrap_or_default(),
            sizes: TypeSizes::new(&ir.module, &ir.layout),
            ids: FxHashMap::default(),
            values: PrimaryMap::new(),
            pending: Vec::new(),
        }
    }

    /// The value that a memory operand names, and its address space. A constant there may be spelled with its type.
    pub fn pointer(&mut self, name: ValueName<'a>, stated_space: u32) -> (ValueId, u32) {
        let stated = self.ir.pointer_type(stated_space);
        let value = match name {
            ValueName::Constant(text, _) if text.starts_with("ptr") => {
                self.operand(IrOperand::read(&mut Cursor::new(text)))
            }
            ValueName::Constant(text, _) => self.mention(ValueName::Constant(text, stated), stated),
            // Hand-written MIR leaves the space to the IR.
            ValueName::Local(local)
                if stated_space == 0
                    && let Some(space) = self.space_of_local(local) =>
            {
                self.mention(name, self.ir.pointer_type(space))
            }
            ValueName::Global(global) if let Some(global) = self.ir.module.global(global) => {
                self.mention(name, self.ir.pointer_type(global.address_space))
            }
            _ => self.mention(name, stated),
        };
        (value, self.values[value].ty.space.unwrap_or(stated_space))
    }

    fn space_of_local(&self, name: &str) -> Option<u32> {
        let Some((instruction, _)) = self.definitions.instruction(name) else {
            return self.definitions.parameter(name)?.address_space();
        };
        match instruction.opcode {
            "alloca" => instruction.trailing_number("addrspace").unwrap_or(0).try_into().ok(),
            "getelementptr" | "select" => instruction.operands().nth(1)?.address_space(),
            _ => address_space_of(instruction.cast_type().unwrap_or(instruction.first_type())),
        }
    }

    pub fn finish(mut self) -> PrimaryMap<ValueId, Value> {
        let mut local_objects = Vec::new();
        while let Some((id, name)) = self.pending.pop() {
            let kind = self.read(id, name).unwrap_or(ValueKind::Opaque);
            if let ValueKind::Root(Root::Stack { .. } | Root::Restricted { .. }) = kind
                && let ValueName::Local(name) = name
            {
                local_objects.push((id, name));
            }
            self.values[id].kind = kind;
        }
        // A capture matters only if some pointer could have come from one: LLVM's `isEscapeSource`.
        let is_escape_source = |value: &Value| {
            matches!(
                value.kind,
                ValueKind::Root(Root::Loaded { .. } | Root::Received) | ValueKind::Convert(Conversion::ToPointer, ..)
            )
        };
        if !local_objects.is_empty() && self.values.values().any(is_escape_source) {
            let tracker = CaptureTracker::new(&self.ir.module, self.body);
            for (id, name) in local_objects {
                if let ValueKind::Root(Root::Stack { escapes, .. } | Root::Restricted { escapes }) =
                    &mut self.values[id].kind
                {
                    *escapes = tracker.may_be_captured(name);
                }
            }
        }
        self.values
    }

    fn mention(&mut self, name: ValueName<'a>, ty: ValueType) -> ValueId {
        *self.ids.entry(name).or_insert_with(|| {
            let id = self.values.push(Value::new(ty, ValueKind::Opaque));
            self.pending.push((id, name));
            id
        })
    }

    fn operand(&mut self, operand: IrOperand<'a>) -> ValueId {
        let ty = self.ir.value_type(operand.ty);
        let named = operand.local().map(ValueName::Local).or(operand.global().map(ValueName::Global));
        self.mention(named.unwrap_or(ValueName::Constant(operand.value, ty)), ty)
    }

    /// The next two operands, if both have this type. Alias analysis relies on that, and invalid IR need not keep it.
    fn two_of(&mut self, ty: ValueType, mut operands: impl Iterator<Item = IrOperand<'a>>) -> Option<[ValueId; 2]> {
        let pair = [self.operand(operands.next()?), self.operand(operands.next()?)];
        pair.iter().all(|&value| self.values[value].ty == ty).then_some(pair)
    }

    fn read(&mut self, id: ValueId, name: ValueName<'a>) -> Option<ValueKind> {
        if self.values[id].ty.bits == 0 {
            return None;
        }
        match name {
            ValueName::Global(name) => self.global(name),
            ValueName::Constant("poison" | "undef", _) => Some(ValueKind::Undefined),
            ValueName::Constant("null", _) => Some(ValueKind::Null),
            // Constants are held sign-extended.
            ValueName::Constant("true", _) => Some(ValueKind::Constant(-1)),
            ValueName::Constant("false", _) => Some(ValueKind::Constant(0)),
            ValueName::Constant(text, _) => match text.parse() {
                Ok(number) => Some(ValueKind::Constant(number)),
                Err(_) => self.operation(id, &IrInstruction::from_constant(text)?),
            },
            ValueName::Local(name) => {
                let Some((instruction, block)) = self.definitions.instruction(name) else {
                    return self.parameter(id, self.definitions.parameter(name)?);
                };
                self.values[id].in_loop = self.definitions.is_in_cycle(block);
                match instruction.opcode {
                    "phi" => self.phi(id, &instruction, block),
                    _ => self.operation(id, &instruction),
                }
            }
        }
    }

    /// A root, which only a pointer can be.
    fn root(&self, id: ValueId, root: Root) -> Option<ValueKind> {
        self.values[id].ty.space.map(|_| ValueKind::Root(root))
    }

    fn parameter(&mut self, id: ValueId, parameter: IrOperand<'a>) -> Option<ValueKind> {
        self.values[id].range = range_attribute(parameter.attributes);
        if ["noalias", "byval"].iter().any(|name| attribute(parameter.attributes, name).is_some()) {
            return self.root(id, Root::Restricted { escapes: true });
        }
        self.root(id, Root::Argument { of_kernel: self.definitions.is_kernel })
    }

    fn global(&mut self, name: &str) -> Option<ValueKind> {
        // A function, or a name that hand-written MIR does not define, is a global of unknown size.
        let global = self.ir.module.global(name).unwrap_or_default();
        if let Some(aliasee) = global.aliasee {
            return (!global.is_replaceable).then(|| ValueKind::Derived(self.operand(aliasee)));
        }
        let ty = global.value_type.filter(|_| !global.is_replaceable);
        Some(ValueKind::Root(Root::Global { extent: ty.and_then(|ty| self.extent(ty, 1, global.alignment)) }))
    }

    fn extent(&mut self, ty: &'a str, count: u64, alignment: Option<u64>) -> Option<Extent> {
        let exact = self.sizes.size(ty)?.checked_mul(count)?;
        Some(Extent { exact, padded: exact.checked_next_multiple_of(alignment.unwrap_or(1))? })
    }

    /// An instruction other than a phi, or a constant expression.
    fn operation(&mut self, id: ValueId, instruction: &IrInstruction<'a>) -> Option<ValueKind> {
        let ty = self.values[id].ty;
        let mut operands = instruction.operands();
        match instruction.opcode {
            "zext" => self.conversion(ty, instruction, Conversion::ZeroExtend),
            "sext" => self.conversion(ty, instruction, Conversion::SignExtend),
            "trunc" => self.conversion(ty, instruction, Conversion::Truncate),
            "inttoptr" => self.conversion(ty, instruction, Conversion::ToPointer),
            "ptrtoint" => self.conversion(ty, instruction, Conversion::ToInteger),
            "bitcast" | "addrspacecast" => {
                let source = self.operand(operands.next()?);
                (ty.space.is_some() && self.values[source].ty.space.is_some()).then_some(ValueKind::Cast(source))
            }
            "getelementptr" => self.getelementptr(instruction).map(ValueKind::Step),
            "call" if ty.space.is_some() => self.pointer_call(instruction),
            "call" => self.integer_call(id, instruction),
            "select" => {
                let condition = operands.next()?;
                let arms = self.two_of(ty, operands)?;
                Some(ValueKind::Select { condition: self.operand(condition), arms })
            }
            "load" => {
                self.values[id].range = self.range_metadata(instruction);
                self.root(id, Root::Loaded { from: operands.nth(1)?.address_space()? })
            }
            "alloca" => {
                let element = operands.next()?.ty;
                let count = operands.next().map_or(Some(1), |count| count.integer()?.try_into().ok());
                let extent = count.and_then(|count| self.extent(element, count, instruction.trailing_number("align")));
                self.root(id, Root::Stack { extent, escapes: true })
            }
            "extractvalue" | "extractelement" => self.root(id, Root::Received),
            opcode => {
                let operator = operator(opcode)?;
                let [left, right] = self.two_of(ty, operands)?;
                Some(ValueKind::Binary(operator, poison_flags(instruction), left, right))
            }
        }
    }

    fn conversion(&mut self, to: ValueType, cast: &IrInstruction<'a>, conversion: Conversion) -> Option<ValueKind> {
        let source = self.operand(cast.operands().next()?);
        let from = self.values[source].ty;
        let is_valid = match conversion {
            Conversion::ZeroExtend | Conversion::SignExtend => 0 < from.bits && from.bits < to.bits,
            Conversion::Truncate => from.bits > to.bits,
            Conversion::ToPointer | Conversion::ToInteger => true,
        };
        is_valid.then(|| ValueKind::Convert(conversion, poison_flags(cast), source))
    }

    /// In bytes. Models `GEPOperator::collectOffset` (Operator.cpp).
    fn getelementptr(&mut self, instruction: &IrInstruction<'a>) -> Option<Step> {
        let mut operands = instruction.operands();
        let mut indexed = operands.next()?.ty;
        let base = self.operand(operands.next()?);
        self.values[base].ty.space?;
        let mut step = Step { base, flags: poison_flags(instruction), constant: 0, indices: Vec::new() };
        for (position, index) in operands.enumerate() {
            let number: Option<i64> = index.value.parse().ok();
            // The first index steps over whole objects, and each later one into the type before it.
            if position > 0 {
                let Some(element) = self.sizes.element(indexed) else {
                    let (field, offset) = self.sizes.field(indexed, number?.try_into().ok()?)?;
                    indexed = field;
                    step.constant = step.constant.wrapping_add(offset as i64);
                    continue;
                };
                indexed = element;
            }
            let stride = self.sizes.size(indexed)? as i64;
            if let Some(number) = number {
                step.constant = step.constant.wrapping_add(number.wrapping_mul(stride));
                continue;
            }
            let index = self.operand(index);
            if self.values[index].ty.bits == 0 {
                return None;
            }
            step.indices.push((index, stride));
        }
        Some(step)
    }

    fn phi(&mut self, id: ValueId, phi: &IrInstruction<'a>, block: u32) -> Option<ValueKind> {
        let mut incoming = Vec::new();
        for (value, label) in phi.incoming() {
            incoming.push((self.definitions.block_number(label.into()), self.operand(value)));
        }
        let has_own_type = |&(_, value): &(u32, ValueId)| self.values[value].ty == self.values[id].ty;
        (!incoming.is_empty() && incoming.iter().all(has_own_type)).then_some(ValueKind::Phi { block, incoming })
    }

    /// The attributes of a call's result: those of the call, and those that its callee is declared with.
    fn result_attributes(&self, call: &IrInstruction<'a>) -> [&'a str; 2] {
        let callee = call.callee().and_then(|name| self.ir.module.function(&name));
        [call.keywords(), callee.map_or("", |callee| callee.before_name)]
    }

    fn pointer_call(&mut self, call: &IrInstruction<'a>) -> Option<ValueKind> {
        if call.callee().is_some_and(|callee| returns_its_argument(&callee)) {
            return Some(ValueKind::Derived(self.operand(call.arguments().next()?)));
        }
        let is_fresh = self.result_attributes(call).iter().any(|list| attribute(list, "noalias").is_some());
        Some(ValueKind::Root(if is_fresh { Root::Restricted { escapes: true } } else { Root::Received }))
    }

    fn integer_call(&mut self, id: ValueId, call: &IrInstruction<'a>) -> Option<ValueKind> {
        let declared = || self.result_attributes(call).into_iter().find_map(range_attribute);
        self.values[id].range = self.range_metadata(call).or_else(declared);
        let operator = operator(call.callee()?.strip_prefix("llvm.")?.split('.').next()?)?;
        let [left, right] = self.two_of(self.values[id].ty, call.arguments())?;
        Some(ValueKind::Binary(operator, Arithmetic::empty(), left, right))
    }

    /// The bounds of `!range`, if it has just one interval.
    fn range_metadata(&self, instruction: &IrInstruction<'a>) -> Option<(i64, i64)> {
        let mut bounds = self.ir.module.node(instruction.attachment("range")?)?.integers();
        let range = (bounds.next()?, bounds.next()?);
        bounds.next().is_none().then_some(range)
    }
}
