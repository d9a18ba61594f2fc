//! Small kernels as LLVM IR, one instruction for each operation, to ask `opt` about them.
//!
//! Integers and pointers are 64 bits wide, so that no extension hides an address from LLVM. No value
//! may be carried round a loop.

use std::collections::HashMap;
use std::io::Write;
use std::process::{Command, Stdio};

use crate::kernel::{
    Argument, Expression, KernelAccess, KernelFunction, KernelModule, KernelOperator, KernelValueId, OperationId,
    OperationKind, Space,
};
use crate::target::Target;

/// What `opt` prints on both streams, or nothing where LLVM is absent.
pub fn opt(module: &KernelModule, target: &Target, flags: &[&str]) -> Option<String> {
    if !crate::compiler::testing::has_llvm() {
        return None;
    }
    let ir = to_ir(module, target);
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(ir.as_bytes()).unwrap();
    let mut command = Command::new("opt-22");
    command.arg("-S").arg(format!("-mcpu={}", target.name)).args(flags).arg(file.path()).stdin(Stdio::null());
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stderr, output.stdout].concat()).unwrap();
    assert!(output.status.success(), "{text}\n{ir}");
    Some(text)
}

pub fn to_ir(module: &KernelModule, target: &Target) -> String {
    let mut text = format!("target datalayout = \"e\"\ntarget triple = \"{}\"\n", target.triple);
    text += "declare void @llvm.fake.use(...)\ndeclare void @llvm.amdgcn.s.barrier()\n";
    let is_gpu = target.analyses.kernel_lifetime;
    for global in module.globals.values() {
        let (name, space, bytes) = (&global.name, address_space(global.space, is_gpu), global.bytes);
        let initial = if global.space == Space::Shared { "undef" } else { "zeroinitializer" };
        text += &format!("@{name} = internal {space} global [{bytes} x i8] {initial}\n");
    }
    for function in module.functions.values() {
        let (names, block) = (HashMap::new(), "entry".to_owned());
        text += &Printer { module, function, is_gpu, names, lines: Vec::new(), block }.function();
    }
    text
}

fn address_space(space: Space, is_gpu: bool) -> &'static str {
    match space {
        Space::Global if is_gpu => "addrspace(1)",
        Space::Shared if is_gpu => "addrspace(3)",
        _ => "",
    }
}

struct Printer<'a> {
    module: &'a KernelModule,
    function: &'a KernelFunction,
    is_gpu: bool,
    names: HashMap<KernelValueId, String>,
    lines: Vec<String>,
    block: String,
}

impl Printer<'_> {
    fn function(mut self) -> String {
        let function = self.function;
        let given = function.parameters.iter().map(|p| p.value).chain(function.locals.iter().map(|local| local.value));
        self.names.extend(given.map(|value| (value, format!("%{}", function.values[value].name))));
        let parameters = function.parameters.iter().map(|parameter| match &parameter.range {
            Some(range) => {
                format!("i64 range(i64 {}, {}) {}", range.start(), range.end() + 1, self.names[&parameter.value])
            }
            None => self.typed(parameter.value.into()),
        });
        let parameters = parameters.collect::<Vec<_>>().join(", ");
        for local in &function.locals {
            self.lines.push(format!("{} = alloca [{} x i8]", self.names[&local.value], local.bytes));
        }
        self.body(&function.body);
        let (name, body) = (&function.name, self.lines.join("\n"));
        let attribute = if function.is_kernel() { "\"kernel\"" } else { "" };
        format!("define void @{name}({parameters}) norecurse {attribute} {{\nentry:\n{body}\nret void\n}}\n")
    }

    fn operand(&self, argument: Argument) -> String {
        match argument {
            Argument::Constant(constant) => constant.to_string(),
            Argument::Value(part) => self.names[&part.value].clone(),
            Argument::Global(global) => format!("@{}", self.module.globals[global].name),
        }
    }

    fn kind(&self, argument: Argument) -> String {
        let space = match argument {
            Argument::Constant(_) => None,
            Argument::Value(part) => self.function.values[part.value].space(),
            Argument::Global(global) => Some(self.module.globals[global].space),
        };
        space.map_or("i64".to_owned(), |space| format!("ptr {}", address_space(space, self.is_gpu)))
    }

    fn typed(&self, argument: Argument) -> String {
        format!("{} {}", self.kind(argument), self.operand(argument))
    }

    fn list(&self, arguments: &[Argument]) -> String {
        arguments.iter().map(|&argument| self.typed(argument)).collect::<Vec<_>>().join(", ")
    }

    fn temporary(&mut self, text: String) -> String {
        let name = format!("%t.{}", self.lines.len());
        self.lines.push(format!("{name} = {text}"));
        name
    }

    fn define(&mut self, value: KernelValueId, text: String) {
        let mut name = format!("%{}", self.function.values[value].name);
        if self.names.contains_key(&value) {
            name = format!("{name}.{}", self.lines.len());
        }
        self.lines.push(format!("{name} = {text}"));
        self.names.insert(value, name);
    }

    fn polynomial(&mut self, expression: &Expression) -> String {
        let mut terms = Vec::new();
        for (factors, coefficient) in expression.terms() {
            let mut operands: Vec<_> = factors.iter().map(|factor| self.names[factor].clone()).collect();
            operands.extend((coefficient != 1 || factors.is_empty()).then(|| coefficient.to_string()));
            terms.extend(operands.into_iter().reduce(|a, b| self.temporary(format!("mul nsw i64 {a}, {b}"))));
        }
        terms.into_iter().reduce(|a, b| self.temporary(format!("add nsw i64 {a}, {b}"))).unwrap_or("0".to_owned())
    }

    fn address(&mut self, access: &KernelAccess) -> String {
        let (base, offset) = (access.base.into(), self.polynomial(&access.offset));
        if offset == "0" {
            return self.typed(base);
        }
        let pointer = self.temporary(format!("getelementptr inbounds i8, {}, i64 {offset}", self.typed(base)));
        format!("{} {pointer}", self.kind(base))
    }

    fn body(&mut self, body: &[OperationId]) {
        for &id in body {
            let volatile = |access: &KernelAccess| if access.volatile { "volatile" } else { "" };
            match &self.function[id].action {
                OperationKind::Compute { operator: KernelOperator::Mov, result, arguments } => {
                    self.names.insert(result.value, self.operand(arguments[0]));
                }
                OperationKind::Compute { operator, result, arguments } => {
                    let (left, right) = (self.typed(arguments[0]), self.operand(arguments[1]));
                    self.define(result.value, format!("{} {left}, {right}", operator.name()));
                }
                &OperationKind::Gep { result, base, index, scale } => {
                    let element = format!("[{} x i8]", scale.abs());
                    self.define(result, format!("getelementptr {element}, {}", self.list(&[base.into(), index])));
                }
                // A loaded value keeps its own width, so it can only be stored again.
                OperationKind::Load { result, from } => {
                    let (address, bits) = (self.address(from), 8 * from.bytes);
                    let load = format!("load {} i{bits}, {address}", volatile(from));
                    self.define(result.value, load);
                }
                OperationKind::Store { value, to } => {
                    let (address, bits) = (self.address(to), 8 * to.bytes);
                    self.lines.push(format!("store {} i{bits} {}, {address}", volatile(to), self.operand(*value)));
                }
                OperationKind::Memcpy { to, from } => {
                    let (into, source) = (self.address(to), self.address(from));
                    let rest = format!("i64 {}, i1 {}", to.bytes, to.volatile);
                    self.lines.push(format!("call void @llvm.memcpy.p0.p0.i64({into}, {source}, {rest})"));
                }
                OperationKind::Call { callee, arguments, .. } => {
                    let name = &self.module.functions[*callee].name;
                    self.lines.push(format!("call void @{name}({})", self.list(arguments)));
                }
                OperationKind::Use(arguments) => {
                    self.lines.push(format!("call void (...) @llvm.fake.use({})", self.list(arguments)))
                }
                OperationKind::Barrier => self.lines.push("call void @llvm.amdgcn.s.barrier()".to_owned()),
                OperationKind::Loop(inner) => {
                    let (trips, head) = (self.polynomial(&inner.trips), format!("loop{}", id.as_u32()));
                    self.lines.push(format!("br label %{head}\n{head}:"));
                    let (phi, before) = (self.lines.len(), std::mem::replace(&mut self.block, head.clone()));
                    self.define(inner.counter, format!("phi i64 [0, %{before}], [%{head}.next, "));
                    self.body(&inner.body);
                    self.lines[phi] += &format!("%{}]", self.block);
                    self.lines.push(format!("%{head}.next = add nuw nsw i64 {}, 1", self.names[&inner.counter]));
                    let more = self.temporary(format!("icmp slt i64 %{head}.next, {trips}"));
                    self.block = format!("{head}.end");
                    self.lines.push(format!("br i1 {more}, label %{head}, label %{head}.end\n{head}.end:"));
                }
                other => panic!("{other:?} is not printed"),
            }
        }
    }
}
