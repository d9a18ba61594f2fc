//! One function for each parser that we wrote. Each may accept a text or refuse it, but must not panic.

use std::sync::LazyLock;

use crate::compile::{self, Options, Unit};
use crate::diagnostic::{Result, Source};
use crate::iglp::{Formula, PipelineSpec, Strategy};
use crate::ir::{self, BlockFrequencies, IrEditor, IrModule, IrRole};
use crate::kernel::{Expression, KernelValueId};
use crate::program::{Function, display};
use crate::reuse::{Policy, Store};
use crate::target::Target;
use crate::{asm, safety, sim};

/// The first is for a text that names none of them.
const PROCESSORS: [&str; 4] = ["gfx942", "gfx1100", "gfx1201", "z15"];

fn target_of(text: &str) -> &'static Target {
    static TARGETS: LazyLock<[Target; PROCESSORS.len()]> =
        LazyLock::new(|| PROCESSORS.map(|name| Target::load(name, &[]).expect("it is built in")));
    TARGETS.iter().find(|target| text.contains(&target.name)).unwrap_or(&TARGETS[0])
}

/// What is accepted is written back, and goes through every phase.
pub fn mir(text: &str) -> Result<()> {
    let source = Source::new("fuzz.mir", text);
    let target = target_of(text);
    let module = crate::mir::parse(&source, target)?;
    assert!(module.write(&module.program) == *source.text, "it is not written as it was read");
    let mut store = Store::new(Policy::Static);
    for function in module.program.functions {
        asm::unknown_inline(&function, target);
        compile::function(target, Unit::from(function), &Options::default(), &mut store)?;
    }
    Ok(())
}

/// It is read and edited as `tune` would, and then read as the head of MIR, with an access through each of its values.
pub fn ir(text: &str) -> Result<()> {
    const STORE: &str = "FLAT_STORE_DWORD undef $vgpr0_vgpr1, undef $vgpr2, 0, 0, implicit $exec";
    ir::stated_processor(text);
    let module = IrModule::parse(text);
    let mut editor = IrEditor::new(text);
    let mut machine_functions = String::new();
    for function in module.definitions() {
        module.string_attributes(function);
        let body = function.body();
        BlockFrequencies::new(&module, &body);
        machine_functions += &format!("---\nname: {}\nbody: |\n  bb.0:\n", function.name);
        for instruction in &body.instructions {
            instruction.attachment("dbg").and_then(|node| ir::source_line(node, |number| module.numbered_node(number)));
            match IrRole::of(instruction) {
                IrRole::Pipeline => editor.remove(instruction.text),
                IrRole::Terminator => editor.insert_call(&module, instruction.text, ir::IGLP_OPT, &[0]),
                _ => {}
            }
            if let Some(value) = instruction.result.filter(|_| instruction.opcode == "getelementptr") {
                let name = value.trim_start_matches('%');
                machine_functions += &format!("    {STORE} :: (store (s32) into %ir.{name})\n");
            }
        }
    }
    editor.finish();
    let indented: String = text.lines().map(|line| format!("  {line}\n")).collect();
    mir(&format!("--- |\n{indented}{machine_functions}"))
}

/// What is accepted is checked, simulated and printed.
pub fn assembly(text: &str) -> Result<()> {
    asm::is_assembly(text);
    asm::target_name(text);
    let target = target_of(text);
    let module = asm::parse(&Source::new("fuzz.s", text), target)?;
    module.program.functions.iter().for_each(|function| final_code(target, function));
    Ok(())
}

pub(super) fn final_code(target: &Target, function: &Function) {
    safety::check(target, function);
    assert!(sim::cycles(target, function, 1).is_finite());
    for id in function.instructions.keys() {
        asm::print(target, function, id);
        display(target, function, id);
    }
}

/// A pipeline in one line.
pub fn pipeline(text: &str) -> Result<()> {
    let pipeline: PipelineSpec = text.parse()?;
    let again: Result<PipelineSpec> = pipeline.to_string().parse();
    let is_same = again.is_ok_and(|again| again.directives() == pipeline.directives());
    assert!(is_same || pipeline.is_empty(), "it is not read as it is written");
    Strategy::parse_line(text).map(drop)
}

/// The text is taken both as a strategy's formula and as a workload's address.
pub fn formula(text: &str) -> Result<()> {
    const NAMES: [&str; 4] = ["mfma", "ds_read", "i", "row_2"];
    if let Ok(formula) = Formula::parse(text, &NAMES.map(str::to_owned)) {
        for value in [0, -1, 7, i64::MIN, i64::MAX] {
            formula.evaluate(&|_| Some(value));
        }
    }
    let symbol =
        |name: &str| Ok(KernelValueId::from_u32(NAMES.iter().position(|&known| known == name).unwrap_or(0) as u32));
    let expression = Expression::parse(text, symbol)?;
    let written = expression.text(|id| NAMES[id.as_u32() as usize]);
    assert_eq!(Expression::parse(&written, symbol), Ok(expression), "it is not read as it is written");
    Ok(())
}
