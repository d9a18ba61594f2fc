//! Recognises input from the wrong point of the compiler's pipeline, and says how to make the right one.

use super::document::FunctionText;
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::program::{AccessFlags, Function, Instruction};
use crate::target::{Class, Traits};

/// The commands that make what we read.
pub fn advice(cpu: &str) -> String {
    format!(
        "make the input with `llc -O3 -mcpu={cpu} -stop-before=machine-scheduler kernel.ll -o kernel.mir`, \
         or with `-stop-before=postmisched` for the scheduler after register allocation"
    )
}

fn too_early(evidence: &str, cpu: &str) -> Diagnostic {
    Diagnostic::new(format!("this MIR {evidence}, so it comes from too early in the compiler")).help(advice(cpu))
}

pub fn check_opcode(name: &str, cpu: &str) -> Result<()> {
    match name {
        "PHI" => Err(too_early("still has PHIs", cpu)),
        _ if name.starts_with("G_") => Err(too_early("has generic opcodes", cpu)),
        _ => Ok(()),
    }
}

/// A generic register has a bank, or `_`, where its class would be, and then a type.
pub fn check_class(class: &str, after: &str, cpu: &str) -> Result<()> {
    let is_bank = matches!(class, "_" | "sgpr" | "vgpr" | "agpr" | "vcc") && after.starts_with('(');
    if is_bank { Err(too_early("has generic registers", cpu)) } else { Ok(()) }
}

pub fn check_properties(function: &FunctionText, cpu: &str) -> Result<()> {
    if function.flag("noPhis") == Some(false) { Err(too_early("is still in SSA form", cpu)) } else { Ok(()) }
}

/// Judges code that llc printed. What no scheduler could be given is an error; what none is given by a real compile, a warning.
pub fn check_code(source: &Source, function: &Function, cpu: &str) -> Result<Option<Diagnostic>> {
    let find = |names: &[&str]| function.instructions.values().find(|code| names.contains(&code.opcode.name.as_str()));
    let at =
        |error: Diagnostic, code: &Instruction| error.at(source, code.origin.map_or(0, |origin| origin.line as usize));
    if !function.allocated {
        let early = find(&["REG_SEQUENCE", "INSERT_SUBREG"]);
        return early.map_or(Ok(None), |code| Err(at(too_early("still builds tuples from parts", cpu), code)));
    }
    if let Some(wait) = inserted_wait(function) {
        let message = "this MIR already has the compiler's waits, so it comes from after both schedulers";
        return Err(at(Diagnostic::new(message).help(advice(cpu)), wait));
    }
    Ok(find(&["COPY"]).map(|copy| at(too_early("is allocated but still has copies", cpu), copy).warning()))
}

/// The first wait that the compiler, and not the author, must have put in.
///
/// Authors write waits too, but not before the first use of every load, a kernel's arguments included.
fn inserted_wait(function: &Function) -> Option<&Instruction> {
    let mut evidence = None;
    for block in function.blocks.values() {
        let code = || block.order.iter().flat_map(|id| function.unbundled(id)).map(|&id| &function[id]);
        let mut pending: Vec<&Instruction> = Vec::new();
        for instruction in code().filter(|instruction| !instruction.is_debug()) {
            if instruction.class() == Class::Wait && instruction.opcode.name.contains("WAIT") {
                let is_argument = |load: &&Instruction| {
                    load.is(Traits::SMEM)
                        && load.accesses.iter().any(|access| access.flags.contains(AccessFlags::INVARIANT))
                };
                evidence = evidence.or(pending.iter().any(is_argument).then_some(instruction));
                pending.clear();
            }
            let mut loaded = pending.iter().filter_map(|load| load.definitions().next()?.as_physical());
            if loaded.any(|result| {
                instruction.reads().filter_map(|read| read.as_physical()).any(|read| read.overlaps(result))
            }) {
                return None;
            }
            // A bounded window keeps this linear.
            if instruction.is(Traits::LOAD) && instruction.class() != Class::InlineAsm && pending.len() < 64 {
                pending.push(instruction);
            }
        }
    }
    evidence
}

/// The error for a file with no machine function in it.
pub fn no_functions(source: &Source, cpu: &str) -> Diagnostic {
    if let Err(error) = source.check_line_endings() {
        return error;
    }
    let has_line = |starts: &[&str]| {
        source.text.lines().any(|line| starts.iter().any(|start| line.trim_ascii_start().starts_with(start)))
    };
    let what = if has_line(&[".text", ".globl", ".section", ".amdgcn_target", ".version", ".visible", "s_endpgm"]) {
        "is assembly, which comes after both schedulers"
    } else if has_line(&["define "]) {
        "holds LLVM IR but no machine function"
    } else {
        "holds no machine function"
    };
    Diagnostic::new(format!("{} {what}", source.name)).help(advice(cpu))
}
