//! A module, written out as a workload file.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::file::{FunctionEntry, WorkloadFile};
use super::generate::Generator;
use super::items::{GlobalEntry, nested};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::iglp::SchedGroupMask;
use crate::kernel::{
    Argument, KernelAccess, KernelFunction, KernelModule, KernelValueId, OperationId, OperationKind, Type, WordRange,
};
use crate::program::Directive;
use crate::yaml::VERSION;

/// Text that reads back as the same module.
pub fn to_yaml(module: &KernelModule, target: Option<&str>) -> Result<String> {
    let globals = module.globals.values();
    let file = WorkloadFile {
        globals: globals.map(|g| (g.name.clone(), GlobalEntry { space: g.space, bytes: g.bytes })).collect(),
        functions: module.functions.values().map(|function| entry(module, function)).collect(),
        ..WorkloadFile::default()
    };
    file_text(file, target)
}

impl Generator {
    /// A workload file with one generated function for each name.
    pub fn file(functions: impl IntoIterator<Item = (String, Self)>, target: Option<&str>) -> Result<Source> {
        let functions = functions.into_iter().map(|(name, generator)| FunctionEntry::generated(&name, generator));
        let file = WorkloadFile { functions: functions.collect(), ..WorkloadFile::default() };
        Ok(Source::new("<generated>", &file_text(file, target)?))
    }
}

pub(super) fn file_text(file: WorkloadFile, target: Option<&str>) -> Result<String> {
    let file = WorkloadFile { version: VERSION, target: target.map(str::to_owned), ..file };
    serde_yaml::to_string(&file).map_err(|error| Diagnostic::new(format!("cannot write the workload: {error}")))
}

/// A name for each value that no other value, and no global, has.
fn distinct_names(module: &KernelModule, function: &KernelFunction) -> SecondaryMap<KernelValueId, String> {
    let mut taken = FxHashSet::default();
    let globals: FxHashSet<&str> = module.globals.values().map(|global| global.name.as_str()).collect();
    let mut names = SecondaryMap::new();
    for (id, value) in &function.values {
        let mut name = value.name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        while globals.contains(name.as_str()) || !taken.insert(name.clone()) {
            name = format!("{name}_{}", id.as_u32());
        }
        names[id] = name;
    }
    names
}

fn entry(module: &KernelModule, function: &KernelFunction) -> FunctionEntry {
    let names = distinct_names(module, function);
    let parameters = function.parameters.iter().map(|parameter| {
        let kind = match (function.values[parameter.value].kind, &parameter.range) {
            (Type::Pointer(space), _) => space.name().to_owned() + if parameter.restrict { " restrict" } else { "" },
            (Type::Words(_), Some(range)) => format!("int {}..{}", range.start(), range.end()),
            (Type::Words(_), None) => "int".to_owned(),
        };
        (names[parameter.value].clone(), kind)
    });
    let attributes = function.attributes.iter().filter(|(name, _)| *name != "kernel");
    FunctionEntry {
        name: function.name.clone(),
        kernel: function.is_kernel().then_some(true),
        attributes: attributes.map(|(name, value)| (name.clone(), value.as_str().into())).collect(),
        parameters: parameters.collect(),
        locals: function.locals.iter().map(|local| (names[local.value].clone(), local.bytes)).collect(),
        body: StatementWriter { module, function, name: &|value| &names[value] }.body(&function.body),
        ..FunctionEntry::default()
    }
}

struct StatementWriter<'a> {
    module: &'a KernelModule,
    function: &'a KernelFunction,
    name: &'a dyn Fn(KernelValueId) -> &'a str,
}

impl StatementWriter<'_> {
    fn body(&self, body: &[OperationId]) -> Vec<Value> {
        let item = |&id: &OperationId| match &self.function[id].action {
            OperationKind::Loop(inner) if inner.body.is_empty() => None,
            action @ OperationKind::Loop(inner) => Some(nested(self.statement(action), self.body(&inner.body))),
            action => Some(self.statement(action).into()),
        };
        body.iter().filter_map(item).collect()
    }

    fn statement(&self, action: &OperationKind) -> String {
        let text = match action {
            OperationKind::Compute { operator, arguments, .. } => {
                format!("{} {}", operator.name(), self.list(arguments))
            }
            OperationKind::Matrix { element, .. } => {
                format!("matrix {} {}", element.name(), self.list(&action.arguments()))
            }
            OperationKind::Gep { scale: 1, .. } => format!("gep {}", self.list(&action.arguments())),
            OperationKind::Gep { scale, .. } => format!("gep {}, {scale}", self.list(&action.arguments())),
            OperationKind::Load { from, .. } => format!("load{} {}", qualifiers(from), self.address(from)),
            OperationKind::Store { value, to } => {
                format!("store{} {}, {}", qualifiers(to), self.address(to), self.argument(*value))
            }
            OperationKind::Memcpy { to, from } => {
                let volatile = if to.volatile { " volatile" } else { "" };
                format!("memcpy{volatile} {}, {}, {}", self.address(to), self.address(from), to.bytes)
            }
            OperationKind::Call { callee, arguments, .. } => {
                format!("call {}({})", self.module.functions[*callee].name, self.list(arguments))
            }
            OperationKind::Use(arguments) => format!("use {}", self.list(arguments)),
            OperationKind::Return(value) => format!("return {}", self.argument(*value)),
            OperationKind::Barrier => "barrier".to_owned(),
            OperationKind::Directive(Directive::Barrier { mask }) => {
                format!("sched_barrier {}", SchedGroupMask::from_bits_retain(*mask))
            }
            OperationKind::Directive(Directive::Group { mask, size, sync }) => {
                format!("sched_group_barrier {}, {size}, {sync}", SchedGroupMask::from_bits_retain(*mask))
            }
            OperationKind::Directive(Directive::Strategy { id }) => format!("iglp_opt {id}"),
            OperationKind::Loop(inner) => {
                return format!("for {} < {}", (self.name)(inner.counter), inner.trips.text(self.name));
            }
        };
        let result = match action.result() {
            None => String::new(),
            // A bare name would give a new value the width of its arguments.
            Some(part) if part == self.function.whole(part.value) && part.words > 1 => {
                format!("{}:{} = ", (self.name)(part.value), part.words)
            }
            Some(part) => format!("{} = ", self.part(part)),
        };
        result + text.trim_end()
    }

    fn part(&self, part: WordRange) -> String {
        let name = (self.name)(part.value);
        match part.words {
            _ if part == self.function.whole(part.value) => name.to_owned(),
            1 => format!("{name}.{}", part.first),
            words => format!("{name}.{}..{}", part.first, part.first + words - 1),
        }
    }

    fn argument(&self, argument: Argument) -> String {
        match argument {
            Argument::Value(part) => self.part(part),
            Argument::Global(global) => self.module.globals[global].name.clone(),
            // A large constant is most often a pattern of bits.
            Argument::Constant(bits @ 0x100_0000..) => format!("{bits:#x}"),
            Argument::Constant(number) => number.to_string(),
        }
    }

    fn list(&self, arguments: &[Argument]) -> String {
        arguments.iter().map(|&argument| self.argument(argument)).collect::<Vec<_>>().join(", ")
    }

    fn address(&self, access: &KernelAccess) -> String {
        format!("{}[{}]", self.argument(access.base.into()), access.offset.text(self.name))
    }
}

fn qualifiers(access: &KernelAccess) -> String {
    let bits = if access.bytes < 4 { (8 * access.bytes).to_string() } else { String::new() };
    bits + if access.volatile { " volatile" } else { "" }
}
