//! A module, written out as a workload file.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::file::{FunctionEntry, GlobalEntry, WorkloadFile, nested};
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::Mask;
use crate::kernel::{Access, Action, Argument, Function, Module, OperationId, Part, Type, ValueId};
use crate::program::Directive;
use crate::yaml::VERSION;

/// Text that reads back as the same module.
pub fn to_yaml(module: &Module, target: Option<&str>) -> Result<String> {
    let globals = module.globals.values();
    let file = WorkloadFile {
        globals: globals.map(|g| (g.name.clone(), GlobalEntry { space: g.space, bytes: g.bytes })).collect(),
        functions: module.functions.values().map(|function| entry(module, function)).collect(),
        ..WorkloadFile::default()
    };
    file_text(file, target)
}

pub(super) fn file_text(file: WorkloadFile, target: Option<&str>) -> Result<String> {
    let file = WorkloadFile { version: VERSION, target: target.map(str::to_owned), ..file };
    serde_yaml::to_string(&file).map_err(|error| Diagnostic::new(format!("cannot write the workload: {error}")))
}

/// A name for each value that no other value, and no global, has.
fn distinct_names(module: &Module, function: &Function) -> SecondaryMap<ValueId, String> {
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

fn entry(module: &Module, function: &Function) -> FunctionEntry {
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
        body: Writer { module, function, name: &|value| &names[value] }.body(&function.body),
        ..FunctionEntry::default()
    }
}

struct Writer<'a> {
    module: &'a Module,
    function: &'a Function,
    name: &'a dyn Fn(ValueId) -> &'a str,
}

impl Writer<'_> {
    fn body(&self, body: &[OperationId]) -> Vec<Value> {
        let item = |&id: &OperationId| match &self.function[id].action {
            Action::Loop(inner) if inner.body.is_empty() => None,
            action @ Action::Loop(inner) => Some(nested(self.statement(action), self.body(&inner.body))),
            action => Some(self.statement(action).into()),
        };
        body.iter().filter_map(item).collect()
    }

    fn statement(&self, action: &Action) -> String {
        let text = match action {
            Action::Compute { operator, arguments, .. } => format!("{} {}", operator.name(), self.list(arguments)),
            Action::Matrix { element, .. } => format!("matrix {} {}", element.name(), self.list(&action.arguments())),
            Action::Gep { scale: 1, .. } => format!("gep {}", self.list(&action.arguments())),
            Action::Gep { scale, .. } => format!("gep {}, {scale}", self.list(&action.arguments())),
            Action::Load { from, .. } => format!("load{} {}", qualifiers(from), self.address(from)),
            Action::Store { value, to } => {
                format!("store{} {}, {}", qualifiers(to), self.address(to), self.argument(*value))
            }
            Action::Memcpy { to, from } => {
                let volatile = if to.volatile { " volatile" } else { "" };
                format!("memcpy{volatile} {}, {}, {}", self.address(to), self.address(from), to.bytes)
            }
            Action::Call { callee, arguments, .. } => {
                format!("call {}({})", self.module.functions[*callee].name, self.list(arguments))
            }
            Action::Use(arguments) => format!("use {}", self.list(arguments)),
            Action::Return(value) => format!("return {}", self.argument(*value)),
            Action::Barrier => "barrier".to_owned(),
            Action::Directive(Directive::Barrier { mask }) => {
                format!("sched_barrier {}", Mask::from_bits_retain(*mask))
            }
            Action::Directive(Directive::Group { mask, size, sync }) => {
                format!("sched_group_barrier {}, {size}, {sync}", Mask::from_bits_retain(*mask))
            }
            Action::Directive(Directive::Strategy { id }) => format!("iglp_opt {id}"),
            Action::Loop(inner) => {
                return format!("for {} < {}", (self.name)(inner.counter), inner.trips.text(self.name));
            }
        };
        let result = action.result().map(|part| match part == self.function.whole(part.value) && part.words > 1 {
            true => format!("{}:{} = ", (self.name)(part.value), part.words),
            false => format!("{} = ", self.part(part)),
        });
        result.unwrap_or_default() + text.trim_end()
    }

    fn part(&self, part: Part) -> String {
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

    fn address(&self, access: &Access) -> String {
        format!("{}[{}]", self.argument(access.base.into()), access.offset.text(self.name))
    }
}

fn qualifiers(access: &Access) -> String {
    let bits = if access.bytes < 4 { (8 * access.bytes).to_string() } else { String::new() };
    bits + if access.volatile { " volatile" } else { "" }
}
