//! The blocks of one function.

use std::collections::BTreeSet;

use super::types::{FunctionUsage, vector};
use super::values::{IrWriter, TypedValue, given_name};
use crate::diagnostic::{Diagnostic, Result};
use crate::kernel::{
    Argument, CountedLoop, Element, Expression, KernelAccess, KernelOperator, KernelValueId, OperationId,
    OperationKind, WordRange, product_depth,
};

/// The type of an access in memory, and what follows its address.
fn memory_type(access: &KernelAccess) -> (String, &'static str, u32) {
    let kind =
        if access.bytes < 4 { format!("i{}", 8 * access.bytes) } else { vector(access.bytes as usize / 4, "i32") };
    (kind, if access.volatile { "volatile " } else { "" }, 1 << access.bytes.trailing_zeros().min(4))
}

/// The size of a type such as `<4 x half>`, if it is from 1 to 16 words.
fn words_in(kind: &str) -> Option<usize> {
    let (count, scalar) = kind.trim_matches(['<', '>']).split_once(" x ").unwrap_or(("1", kind));
    let bits: u16 = match scalar {
        "half" | "bfloat" => 16,
        "float" => 32,
        integer => integer.strip_prefix('i')?.parse().ok()?,
    };
    Some(usize::from(count.parse::<u16>().ok()?.checked_mul(bits)? / 32)).filter(|words| (1..=16).contains(words))
}

impl IrWriter<'_> {
    pub fn run(mut self, usage: FunctionUsage) -> Result<String> {
        let function = self.function;
        self.start_block("entry".to_owned());
        for parameter in &function.parameters {
            self.current[parameter.value] = Some(given_name(function, parameter.value));
        }
        for local in &function.locals {
            let name = given_name(function, local.value);
            let space = self.target.lowering.spaces.private.number;
            self.line(format_args!("{name} = alloca [{} x i8], align 16, addrspace({space})", local.bytes));
            self.current[local.value] = Some(name);
        }
        self.body(&function.body)?;
        if !matches!(function.body.last().map(|&last| &function[last].action), Some(OperationKind::Return(_))) {
            self.line(if usage.returns { "ret i32 0" } else { "ret void" });
        }
        Ok(self.lines.concat())
    }

    fn start_block(&mut self, name: String) {
        self.lines.push(format!("{name}:\n"));
        self.block = name;
    }

    fn body(&mut self, body: &[OperationId]) -> Result<()> {
        body.iter().try_for_each(|&id| self.operation(id))
    }

    fn operation(&mut self, id: OperationId) -> Result<()> {
        match &self.function[id].action {
            &OperationKind::Compute { operator, result, ref arguments } => self.compute(operator, result, arguments),
            &OperationKind::Matrix { element, result, left, right, addend } => {
                self.matrix(element, result, [left, right], addend)?
            }
            &OperationKind::Gep { result, base, index, scale } => {
                let index = self.read(index, 1);
                let scale = self.evaluate(&Expression::from(scale));
                let bytes = if scale.name == "1" { index } else { self.binary("mul", &index, &scale) };
                let start = self.read(base.into(), 1);
                self.current[result] = Some(self.advance(start, &bytes).name);
            }
            OperationKind::Load { result, from } => {
                let address = self.address(from);
                let (kind, volatile, alignment) = memory_type(from);
                let loaded = self.emit(&kind, format_args!("load {volatile}{kind}, {address}, align {alignment}"));
                let loaded = self.convert("zext", loaded, &vector(result.words.into(), "i32"));
                self.write(*result, loaded);
            }
            OperationKind::Store { value, to } => {
                let address = self.address(to);
                let (kind, volatile, alignment) = memory_type(to);
                let value = self.read(*value, to.bytes.div_ceil(4) as usize);
                let value = self.convert("trunc", value, &kind);
                self.line(format_args!("store {volatile}{value}, {address}, align {alignment}"));
            }
            OperationKind::Memcpy { to, from } => {
                let alignment = memory_type(to).2;
                let bytes = to.bytes;
                let volatile = to.volatile;
                let [to, from] = [to, from]
                    .map(|access| self.address(access))
                    .map(|at| format!("{} align {alignment} {}", at.kind, at.name));
                self.line(format_args!("call void @llvm.memcpy.inline({to}, {from}, i32 {bytes}, i1 {volatile})"));
            }
            OperationKind::Call { result, callee, arguments } => {
                let arguments: Vec<String> =
                    arguments.iter().map(|&argument| self.read(argument, 1).to_string()).collect();
                let kind = self.usages[*callee].return_type();
                let name = &self.module.functions[*callee].name;
                let call = format!("call {kind} @{name}({})", arguments.join(", "));
                match result {
                    Some(result) => self.current[*result] = Some(self.emit(kind, call).name),
                    None => self.line(call),
                }
            }
            OperationKind::Use(arguments) => {
                for part in arguments.iter().filter_map(|argument| argument.part()) {
                    for word in 0..part.words {
                        let word = self.read(part.slice(word, 1).into(), 1);
                        self.line(format_args!("call void asm sideeffect \"\", \"v\"({word})"));
                    }
                }
            }
            OperationKind::Return(value) => {
                let value = self.read(*value, 1);
                self.line(format_args!("ret {value}"));
            }
            OperationKind::Barrier => {
                self.line("fence syncscope(\"workgroup\") release");
                self.line("call void @llvm.amdgcn.s.barrier()");
                self.line("fence syncscope(\"workgroup\") acquire");
            }
            OperationKind::Directive(directive) => {
                let (callee, arguments) = directive.intrinsic();
                let arguments: Vec<String> = arguments.iter().map(|argument| format!("i32 {argument}")).collect();
                self.line(format_args!("call void @{callee}({})", arguments.join(", ")));
            }
            OperationKind::Loop(inner) => self.repeat(id, inner)?,
        }
        Ok(())
    }

    fn compute(&mut self, operator: KernelOperator, result: WordRange, arguments: &[Argument]) {
        let is_word_by_word = matches!(
            operator,
            KernelOperator::Exp
                | KernelOperator::Rcp
                | KernelOperator::Cvt
                | KernelOperator::Pack
                | KernelOperator::Perm
        );
        let count = if is_word_by_word { 1 } else { result.words };
        for first in (0..result.words).step_by(count.into()) {
            let piece = |argument: &Argument| match argument.part() {
                Some(part) if part.words > 1 => part.slice(first, count).into(),
                _ => *argument,
            };
            let operands: Vec<TypedValue> =
                arguments.iter().map(|argument| self.read(piece(argument), count.into())).collect();
            let value = self.arithmetic(operator, operands, count.into());
            self.write(result.slice(first, count), value);
        }
    }

    fn arithmetic(&mut self, operator: KernelOperator, mut operands: Vec<TypedValue>, count: usize) -> TypedValue {
        use KernelOperator::*;
        let integers = vector(count, "i32");
        let floats = vector(count, "float");
        if matches!(operator, Fadd | Fmul | Fmax | Fma | Exp | Rcp | Cvt) {
            operands = operands.into_iter().map(|operand| self.convert("bitcast", operand, &floats)).collect();
        }
        let list = operands.iter().map(TypedValue::to_string).collect::<Vec<_>>().join(", ");
        let mut call = |kind: &str, name: &str| self.emit(kind, format_args!("call {kind} @llvm.{name}({list})"));
        let value = match (operator, operands.as_slice()) {
            (Thread, _) => call("i32", "amdgcn.workitem.id.x"),
            (Perm, _) => call("i32", "amdgcn.perm"),
            (Fmax, _) => call(&floats, "maxnum"),
            (Fma, _) => call(&floats, "fma"),
            (Exp, _) => call(&floats, "amdgcn.exp2"),
            (Rcp, _) => call(&floats, "amdgcn.rcp"),
            (Cvt, [single]) => {
                let half = self.convert("fptrunc", single.clone(), "half");
                let bits = self.convert("bitcast", half, "i16");
                self.convert("zext", bits, "i32")
            }
            (Pack, halves) => {
                let empty = TypedValue { kind: "<2 x half>".to_owned(), name: "poison".to_owned() };
                halves.iter().enumerate().fold(empty, |pair, (position, word)| {
                    let bits = self.convert("trunc", word.clone(), "i16");
                    let half = self.convert("bitcast", bits, "half");
                    self.emit(&pair.kind, format_args!("insertelement {pair}, {half}, i32 {position}"))
                })
            }
            (Shr, [left, right]) => self.binary("lshr", left, right),
            (_, [left, right]) => self.binary(operator.name(), left, right),
            _ => return operands.swap_remove(0),
        };
        self.convert("bitcast", value, &integers)
    }

    fn matrix(
        &mut self,
        element: Element,
        sums: WordRange,
        factors: [WordRange; 2],
        addend: Option<WordRange>,
    ) -> Result<()> {
        let offered = self.target.lowering.intrinsics.iter().filter(|intrinsic| intrinsic.element == element.name());
        let depth =
            product_depth(offered.clone().map(|intrinsic| intrinsic.words.get().into()), factors[0].words.into());
        let chosen =
            offered.into_iter().find(|intrinsic| Some(intrinsic.words.get().into()) == depth).and_then(|intrinsic| {
                let tile = words_in(&intrinsic.sums).filter(|&tile| usize::from(sums.words) % tile == 0)?;
                Some((intrinsic, words_in(&intrinsic.factor)?, tile as u8))
            });
        let Some((intrinsic, factor_words, tile)) = chosen else {
            return Err(Diagnostic::new(format!(
                "the target `{}` has no intrinsic for `matrix {element}`",
                self.target.name
            ))
            .help("add one under `lowering.intrinsics`, with types of 1 to 16 words"));
        };
        let depth = intrinsic.words.get().min(factors[0].words);
        let mut addend = addend;
        for first in (0..factors[0].words).step_by(depth.into()) {
            let [left, right] = factors.map(|factor| {
                let words = self.read(factor.slice(first, depth.min(factor.words - first)).into(), factor_words);
                self.convert("bitcast", words, &intrinsic.factor)
            });
            for start in (0..sums.words).step_by(tile.into()) {
                let before = self
                    .read(addend.map_or(Argument::Constant(0), |addend| addend.slice(start, tile).into()), tile.into());
                let before = self.convert("bitcast", before, &intrinsic.sums);
                let operands = [("%a", &left), ("%b", &right), ("%c", &before)];
                let call = operands
                    .iter()
                    .fold(intrinsic.call.clone(), |call, (mark, operand)| call.replace(mark, &operand.to_string()));
                let after = self.emit(&intrinsic.sums, format_args!("call {} {call}", intrinsic.sums));
                let after = self.convert("bitcast", after, &vector(tile.into(), "i32"));
                self.write(sums.slice(start, tile), after);
            }
            addend = Some(sums);
        }
        Ok(())
    }

    fn repeat(&mut self, id: OperationId, inner: &CountedLoop) -> Result<()> {
        let trips = self.evaluate(&inner.trips);
        self.current[inner.counter] = Some("0".to_owned());
        let assigned = self.function.walk_from(&inner.body).filter_map(|(_, action)| Some(action.result()?.value));
        let carried: BTreeSet<KernelValueId> =
            assigned.chain([inner.counter]).filter(|&value| self.current[value].is_some()).collect();
        let before = self.block.clone();
        let header = format!("loop{}", id.as_u32());
        let exit = format!("after{}", id.as_u32());
        self.line(format_args!("br label %{header}"));
        self.start_block(header.clone());
        let mut phis = Vec::new();
        for value in carried {
            let entering = self.whole(value);
            let phi = self.fresh(&entering.kind);
            phis.push((value, format!("  {} = phi {} [ {}, %{before} ]", phi.name, phi.kind, entering.name)));
            self.current[value] = Some(phi.name);
        }
        // The phis' second halves are known only once the body is written.
        let slot = self.lines.len();
        self.lines.push(String::new());
        self.body(&inner.body)?;
        let next = self.emit("i32", format_args!("add nuw {}, 1", self.whole(inner.counter)));
        let more = self.emit("i1", format_args!("icmp ult {next}, {}", trips.name));
        self.line(format_args!("br {more}, label %{header}, label %{exit}"));
        self.current[inner.counter] = Some(next.name);
        let phi = |(value, start): (KernelValueId, String)| {
            format!("{start}, [ {}, %{} ]\n", self.whole(value).name, self.block)
        };
        self.lines[slot] = phis.into_iter().map(phi).collect();
        self.start_block(exit);
        Ok(())
    }
}
