//! Functions for unit tests, written as MIR.

use crate::diagnostic::Source;
use crate::program::Function;
use crate::target::Target;

pub fn source(text: &str) -> Source {
    Source::new("test.mir", text)
}

/// A function with this body, however it is indented. `bb.0:` may be left out, `%N` keeps its
/// number, and each `%ir.NAME` is a pointer of which only the address space is known.
pub fn function(target_name: &str, body: &str) -> (Target, Function) {
    function_with_ir(target_name, "", body)
}

/// The same, with IR that defines `@test`.
pub fn function_with_ir(target_name: &str, ir: &str, body: &str) -> (Target, Function) {
    let target = Target::load(target_name, &[]).unwrap();
    let indent = |text: &str| text.lines().map(|line| format!("  {line}\n")).collect::<String>();
    let module = if ir.is_empty() { String::new() } else { format!("--- |\n{}...\n", indent(ir)) };
    let entry = if body.trim_start().starts_with("bb.") { "" } else { "  bb.0:\n" };
    let text = format!("{module}---\nname: test\nbody: |\n{entry}{}...\n", indent(body));
    let mut module = super::read(&source(&text), &target, true).unwrap();
    (target, module.program.functions.remove(0))
}
