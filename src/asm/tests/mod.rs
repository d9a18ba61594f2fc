mod against_llvm;
mod files;
mod inline;
mod statements;

use super::*;
use crate::program::Function;

fn target(name: &str) -> Target {
    Target::load(name, &[]).unwrap()
}

fn read(processor: &str, text: &str) -> Result<AssemblyModule> {
    parse(&Source::new("test.s", text), &target(processor))
}

fn function(processor: &str, text: &str) -> Function {
    read(processor, text).unwrap().program.functions.remove(0)
}

/// The line and the message of a refusal.
fn refusal(processor: &str, text: &str) -> String {
    let error = read(processor, text).err().expect("it is refused");
    format!("{}: {error}", error.line().unwrap_or(0))
}

/// Each instruction in MIR's notation.
fn as_mir(target: &Target, function: &Function) -> Vec<String> {
    let all = function.blocks.keys().flat_map(|block| function.members(block));
    all.map(|id| crate::program::display(target, function, id)).collect()
}
