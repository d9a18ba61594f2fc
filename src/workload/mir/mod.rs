//! A lowered module as MIR, from which llc builds the same DAGs.

mod body;
mod components;
mod embedded_ir;
#[cfg(test)]
mod tests;

use self::body::MirPrinter;
use self::embedded_ir::PointerIr;
use super::ir::{attributes, quoted};
use crate::compiler::{Scheduler, shell_word};
use crate::diagnostic::{Diagnostic, Result};
use crate::kernel::{FunctionId, KernelModule, OperationKind};
use crate::lower::lower_with_symbols;
use crate::program::Function;
use crate::target::{Family, Target};

/// Text that llc verifies and compiles from `-start-before=machine-scheduler`. Each way in which its DAGs are not the
/// workload's adds a warning.
pub fn to_mir(module: &KernelModule, target: &Target, warnings: &mut Vec<Diagnostic>) -> Result<String> {
    if target.family == Family::Nvptx {
        let message = format!("llc does not schedule PTX, so no MIR is written for `{}`", target.name);
        return Err(Diagnostic::new(message).help("choose a target such as gfx942 or z16"));
    }
    let mut ir = format!("target triple = {}\n\n", quoted(&target.triple));
    for global in module.globals.values() {
        let space = global.space.addressing(&target.lowering).number;
        ir += &format!("@{} = external dso_local addrspace({space}) global [{} x i8]\n", global.name, global.bytes);
    }
    let mut lowered = lower_with_symbols(module, target)?.into_iter();
    let mut metadata = Vec::new();
    let mut documents = String::new();
    for (id, source) in &module.functions {
        if source.body.is_empty() {
            ir += &format!("\ndeclare dso_local void @{}()\n", source.name);
            continue;
        }
        let (mut function, symbols) = lowered.next().expect("every function with a body is lowered");
        warnings.extend(suit_to_llc(&mut function, target));
        // LLVM's kernels cannot be called.
        let is_entry = target.family == Family::Amdgpu && source.is_kernel() && !is_called(module, id);
        let pointers = PointerIr::new(&function.memory, target, &mut metadata);
        let convention = if is_entry { "amdgpu_kernel " } else { "" };
        ir += &format!(
            "\ndefine dso_local {convention}void @{}({}){} {{\n{}  ret void\n}}\n",
            source.name,
            pointers.parameters.join(", "),
            attributes(source, target),
            pointers.body
        );
        let printer =
            MirPrinter { target, module, source, function: &function, symbols: &symbols, pointers: &pointers };
        documents += &printer.document(is_entry);
    }
    ir.extend(metadata.iter().enumerate().map(|(number, node)| format!("!{number} = {node}\n")));

    let processor = shell_word(&target.name)?;
    let start = Scheduler::PreRa.pass();
    let run_line = format!("# RUN: llc -mcpu={processor} -start-before={start} -verify-machineinstrs -o - %s");
    let indented: String = ir.lines().map(|line| format!("  {line}").trim_end().to_owned() + "\n").collect();
    Ok(format!("{run_line}\n\n--- |\n{indented}...\n{documents}"))
}

fn is_called(module: &KernelModule, id: FunctionId) -> bool {
    let mut actions = module.functions.values().flat_map(|function| function.walk());
    actions.any(|(_, action)| matches!(action, OperationKind::Call { callee, .. } if *callee == id))
}

/// Changes what llc would refuse, and says what that was.
fn suit_to_llc(function: &mut Function, target: &Target) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let name = function.name.clone();
    let Function { blocks, instructions, .. } = function;
    if target.family != Family::Amdgpu && instructions.values().any(|found| found.directive().is_some()) {
        for block in blocks.values_mut() {
            block.order.retain(|&id| instructions[id].directive().is_none());
        }
        let message = format!("the MIR of `{name}` has no directives, since LLVM has IGLP for AMDGPU alone");
        warnings.push(Diagnostic::new(message).warning());
    }
    components::isolate_dead_parts(function);
    let split = components::split(function);
    if split > 0 {
        let message = format!("the MIR of `{name}` has new registers for {split} assignments that start a value anew");
        let help = "llc wants unrelated values in separate registers, so their anti and output edges are gone";
        warnings.push(Diagnostic::new(message).help(help).warning());
    }
    warnings
}
