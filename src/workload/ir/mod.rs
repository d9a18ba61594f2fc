//! A module as LLVM IR for an AMD GPU, with its directives.

mod body;
#[cfg(test)]
mod tests;
mod types;
mod values;

use cranelift_entity::SecondaryMap;

use self::types::{FunctionUsage, type_name};
use crate::diagnostic::{Diagnostic, Result};
use crate::ir::cursor::escape;
use crate::kernel::{FunctionId, Global, KernelFunction, KernelModule, OperationKind, Space};
use crate::lower::keeps_sums_in_data;
use crate::program::{Attributes, Budget};
use crate::target::{Family, Target};

/// Text that llc 22 compiles with no flags: it names its triple and its processor.
pub fn to_llvm_ir(module: &KernelModule, target: &Target) -> Result<String> {
    if target.family != Family::Amdgpu {
        let message = format!("LLVM IR is written only for AMD GPUs, which `{}` is not", target.name);
        return Err(Diagnostic::new(message).help("choose a target such as gfx942"));
    }
    let mut text = format!("target triple = {}\n\n", quoted(&target.triple));
    for global in module.globals.values() {
        let Global { name, bytes, .. } = global;
        let space = global.space.addressing(&target.lowering).number;
        let definition = match global.space {
            Space::Shared => format!("internal addrspace({space}) global [{bytes} x i8] poison"),
            Space::Global => format!("protected addrspace({space}) global [{bytes} x i8] zeroinitializer"),
            Space::Constant => format!("external protected addrspace({space}) constant [{bytes} x i8]"),
            Space::Private => {
                let message = format!("LLVM IR for AMD GPUs cannot have the private global `{name}`");
                return Err(Diagnostic::new(message).help("make it one of a function's `locals`"));
            }
        };
        text += &format!("@{name} = {definition}, align 16\n");
    }
    let usages = usages(module);
    for (id, function) in &module.functions {
        let signature = signature(function, usages[id], target);
        if function.body.is_empty() {
            text += &format!("\ndeclare {signature}\n");
        } else {
            let body = values::IrWriter::new(module, function, target, &usages).run(usages[id])?;
            text += &format!("\ndefine {signature} {{\n{body}}}\n");
        }
    }
    Ok(text)
}

fn usages(module: &KernelModule) -> SecondaryMap<FunctionId, FunctionUsage> {
    let mut usages = SecondaryMap::<FunctionId, FunctionUsage>::new();
    for (id, function) in &module.functions {
        for (_, action) in function.walk() {
            if let OperationKind::Call { callee, result, .. } = action {
                usages[*callee] =
                    FunctionUsage { is_called: true, returns: usages[*callee].returns || result.is_some() };
            }
            usages[id].returns |= matches!(action, OperationKind::Return(_));
        }
    }
    usages
}

fn signature(function: &KernelFunction, usage: FunctionUsage, target: &Target) -> String {
    let mut parameters = Vec::new();
    // LLVM's kernels cannot be called, return a value, or be given a stack's address.
    let mut is_entry = function.is_kernel() && !usage.is_called && !usage.returns;
    for parameter in &function.parameters {
        let value = &function.values[parameter.value];
        is_entry &= value.space() != Some(Space::Private);
        let bounds = parameter.range.as_ref().and_then(|range| {
            Some((i32::try_from(*range.start()).ok()?, i32::try_from(*range.end()).ok()?.checked_add(1)?))
        });
        let promise = match bounds {
            Some((low, high)) => format!(" range(i32 {low}, {high})"),
            None => String::from(if parameter.restrict { " noalias" } else { "" }),
        };
        let name = values::given_name(function, parameter.value);
        parameters.push(format!("{}{promise} {name}", type_name(value.kind, target)));
    }
    let convention = if is_entry { "amdgpu_kernel " } else { "" };
    let mut text = format!("{convention}{} @{}({})", usage.return_type(), function.name, parameters.join(", "));
    if can_renounce_accumulators(function, target) {
        text += &format!(" {}=\"0\"", quoted(&target.occupancy.attributes.accumulators));
    }
    text + &attributes(function, target)
}

/// Whether the function is to say that it needs no AGPRs, as clang's do. Otherwise llc puts every sum there, and copies
/// them about. It must not gain VGPRs by that, which the workload would not have.
fn can_renounce_accumulators(function: &KernelFunction, target: &Target) -> bool {
    let limit = &target.occupancy.attributes.accumulators;
    let has_choice = target.lowering.sums_in_data > 0 && !limit.is_empty() && !function.attributes.contains_key(limit);
    if !has_choice || function.body.is_empty() || !keeps_sums_in_data(function, &target.lowering) {
        return false;
    }
    let data = target.lowering.bank(target.lowering.homes.data).classes[0].file;
    let mut attributes = Attributes { named: function.attributes.clone(), ..Attributes::default() };
    let registers = Budget::new(target, &attributes).allocatable(data);
    attributes.named.insert(limit.clone(), "0".to_owned());
    Budget::new(target, &attributes).allocatable(data) == registers
}

/// The function's own and its processor, each after a blank.
pub(super) fn attributes(function: &KernelFunction, target: &Target) -> String {
    let own =
        function.attributes.iter().filter(|(name, _)| *name != "target-cpu").map(|(name, value)| (&**name, value));
    let all = own.chain([("target-cpu", &target.name)]);
    all.map(|(name, value)| format!(" {}={}", quoted(name), quoted(value))).collect()
}

pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", escape(text))
}
