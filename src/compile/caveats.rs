//! What a user should know about a function before trusting its schedule.

use crate::diagnostic::Diagnostic;
use crate::program::{Function, short_name};
use crate::target::Target;

pub fn of(target: &Target, function: &Function) -> impl Iterator<Item = Diagnostic> {
    other_schedulers(target, function).chain(debug_in_bundle(target, function))
}

fn other_schedulers(target: &Target, function: &Function) -> impl Iterator<Item = Diagnostic> {
    target.compiler.scheduling.unmodelled.iter().filter_map(|(attribute, values)| {
        let value = function.attributes.named.get(attribute)?;
        let name = short_name(&function.name);
        let message =
            format!("`{name}` has \"{attribute}\"=\"{value}\", which is not modelled, so llc's order may differ");
        let help = "the prediction is for the default scheduler, which llc uses without this attribute";
        values.contains(value).then(|| Diagnostic::new(message).help(help).warning())
    })
}

/// LLVM takes a cycle off a latency for each other member of a bundle. Some releases count debug instructions too.
pub fn debug_in_bundle(target: &Target, function: &Function) -> Option<Diagnostic> {
    let mut members = function.instructions.values().flat_map(|header| &header.members);
    let counts = target.profile.scheduler.debug_in_bundle_counts;
    (counts && members.any(|&member| function[member].is_debug())).then(|| {
        Diagnostic::new(format!(
            "`{}` has debug instructions inside a bundle, where LLVM {} counts each as a cycle, so they can change its order",
            short_name(&function.name),
            target.profile.release
        ))
        .help("this prediction counts them too; compile without -g to see the order of a build without them")
        .warning()
    })
}
