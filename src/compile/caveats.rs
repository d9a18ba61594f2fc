//! What a user should know about a function before trusting its schedule.

use indexmap::IndexSet;

use super::Compiled;
use crate::diagnostic::Diagnostic;
use crate::program::{Function, short_name};
use crate::target::Target;

/// How many blocks a warning names.
const NAMED_BLOCKS: usize = 3;

pub fn of(target: &Target, function: &Function) -> impl Iterator<Item = Diagnostic> {
    other_schedulers(target, function).chain(debug_in_bundle(function))
}

fn other_schedulers(target: &Target, function: &Function) -> impl Iterator<Item = Diagnostic> {
    target.compiler.scheduling.unmodelled.iter().filter_map(|(attribute, values)| {
        let (name, value) = (short_name(&function.name), function.attributes.named.get(attribute)?);
        let message =
            format!("`{name}` has \"{attribute}\"=\"{value}\", which is not modelled, so llc's order may differ");
        let help = "the prediction is for the default scheduler, which llc uses without this attribute";
        values.contains(value).then(|| Diagnostic::new(message).help(help).warning())
    })
}

/// LLVM 22 takes a cycle off a latency for each other member of a bundle, and counts debug instructions too.
pub fn debug_in_bundle(function: &Function) -> Option<Diagnostic> {
    let mut members = function.instructions.values().flat_map(|header| &header.members);
    members.any(|&member| function[member].is_debug()).then(|| {
        Diagnostic::new(format!(
            "`{}` has debug instructions inside a bundle, where llc 22 counts each as a cycle, so they can change its order",
            short_name(&function.name)
        ))
        .help("this prediction counts them too; compile without -g to see the order of a build without them")
        .warning()
    })
}

/// One line for all blocks in which the model's order is not the compiler's. Those of the hot loop come first.
pub fn misprediction(compiled: &Compiled) -> Option<Diagnostic> {
    let (hot, cold): (Vec<_>, Vec<_>) = compiled.mispredicted.iter().partition(|found| found.is_hot);
    let blocks: IndexSet<&str> = hot.iter().chain(&cold).map(|found| found.block.as_str()).collect();
    if blocks.is_empty() {
        return None;
    }
    let mut list = blocks.iter().copied().take(NAMED_BLOCKS).collect::<Vec<_>>().join(", ");
    if blocks.len() > NAMED_BLOCKS {
        list += &format!(" and {} more", blocks.len() - NAMED_BLOCKS);
    }
    let place = if hot.is_empty() { ", outside the hot loop" } else { "" };
    let name = short_name(compiled.name());
    let message =
        format!("the model's order of `{name}` is not the compiler's in {list}{place}; the compiler's is kept");
    Some(Diagnostic::new(message).help("`check-llc` shows where the two part").warning())
}
