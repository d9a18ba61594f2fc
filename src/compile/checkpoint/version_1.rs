//! Reads the fingerprints of version 1, which differs from version 2 in nothing else.
//!
//! They are hashes of the whole merged target, built-in files included, and of the strategy's
//! `Debug` text. A hash cannot be converted, so the same texts are made for the present run. Where
//! the hashes agree, the saved run takes the present fingerprint. Where they do not, it keeps its
//! own, and is refused like any other that differs.

use super::fingerprint::fingerprint;
use super::origin::RunOrigin;
use crate::compile::Options;
use crate::diagnostic::Diagnostic;
use crate::program::Directive;
use crate::target::Target;

/// The built-in target files of that release, each after a line `--- # NAME`.
const TARGETS: &str = include_str!("version_1_targets.txt");

pub fn migrate(
    mut saved: RunOrigin,
    present: &RunOrigin,
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
) -> RunOrigin {
    let (reference, overrides) = &present.target_arguments;
    if is_same_target(&saved.target.fingerprint, reference, overrides) {
        saved.target.fingerprint.clone_from(&present.target.fingerprint);
    }
    if let (Some(old), Some(new), Some(strategy)) = (&mut saved.strategy, &present.strategy, &options.strategy) {
        match strategy.directives() {
            Some(directives) if old.fingerprint == fingerprint([&*strategy_text(strategy.name(), directives)]) => {
                old.clone_from(new);
            }
            // The text of a strategy with formulas held addresses of code, which no other process has.
            None if old.name == new.name => {
                let message = format!("the saved run cannot tell whether the strategy `{}` has changed", old.name);
                let help = "version 1 of the format knows such a strategy by name alone; save the run again";
                warnings.push(Diagnostic::new(message).help(help).warning());
                old.clone_from(new);
            }
            _ => {}
        }
    }
    saved
}

pub fn is_same_target(saved: &str, reference: &str, overrides: &[(String, String)]) -> bool {
    let files = TARGETS.split("--- # ").skip(1);
    let files: Vec<_> = files.map(|file| file.split_once('\n').expect("text follows each name")).collect();
    // A built-in target without overrides was known by its name.
    let processor = reference.split_once(':').map_or(reference, |(processor, _)| processor).trim();
    let built_in = files.iter().find(|(name, _)| name.eq_ignore_ascii_case(processor));
    match built_in {
        Some(&(name, _)) if overrides.is_empty() => saved == fingerprint([name]),
        // A target that does not merge with those files is not the one that was saved.
        _ => Target::merged_over(&files, reference, overrides)
            .is_ok_and(|merged| saved == fingerprint([&*merged.to_string()])),
    }
}

/// Spelled out, so that it outlasts the names of the types.
fn strategy_text(name: &str, directives: &[Directive]) -> String {
    let spell = |directive: &Directive| match directive {
        Directive::Barrier { mask } => format!("Barrier {{ mask: {mask} }}"),
        Directive::Group { mask, size, sync } => format!("Group {{ mask: {mask}, size: {size}, sync: {sync} }}"),
        Directive::Strategy { id } => format!("Strategy {{ id: {id} }}"),
    };
    let directives: Vec<String> = directives.iter().map(spell).collect();
    format!("Strategy {{ name: {name:?}, directives: [{}], recipe: None }}", directives.join(", "))
}
