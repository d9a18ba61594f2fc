//! Replaces a block's directives.

use crate::dag;
use crate::diagnostic::{Diagnostic, Result};
use crate::iglp::mask::SchedGroupMask;
use crate::program::{BlockId, Directive, Function, InstId, Instruction};
use crate::target::{Opcodes, Target};

/// Removes the block's directives, and puts these in the region with most matrix instructions, else the longest.
/// Groups go at its end; an `iglp_opt` goes where the last one was, else on top.
pub fn replace_directives(
    target: &Target,
    function: &mut Function,
    block: BlockId,
    directives: &[Directive],
) -> Result<()> {
    let old_iglp_opt = remove_directives(function, block);
    if directives.is_empty() {
        return Ok(());
    }
    let weight = |region: &dag::Region| {
        let is_mfma = |&&id: &&InstId| SchedGroupMask::of_bundle(function, id).contains(SchedGroupMask::MFMA);
        (region.instructions(function).iter().filter(is_mfma).count(), region.span.len())
    };
    let Some(dag::Region { span, .. }) = dag::regions(target, function, block).into_iter().max_by_key(weight) else {
        return Ok(());
    };
    let position = match (directives, old_iglp_opt) {
        ([Directive::Strategy { .. }], Some(old)) if (span.start..=span.end).contains(&old) => old,
        ([Directive::Strategy { .. }], _) => span.start,
        _ => span.end,
    };
    let mut opcodes = Opcodes::new(target);
    let mut added = Vec::with_capacity(directives.len());
    for directive in directives {
        let (name, operands) = directive.spelling();
        let instruction = Instruction::new(opcodes.get(name), operands);
        if instruction.directive().is_none() {
            return Err(Diagnostic::new(format!("the target `{}` has no directive `{name}`", target.name))
                .help(format!("add the rule `{{match: {name}, class: directive, traits: meta}}` to its opcodes")));
        }
        added.push(function.instructions.push(instruction));
    }
    function.blocks[block].order.splice(position..position, added);
    Ok(())
}

/// Returns where the last `iglp_opt` stood among the instructions that are left.
fn remove_directives(function: &mut Function, block: BlockId) -> Option<usize> {
    let mut kept = Vec::new();
    let mut last_iglp_opt = None;
    for &id in &function.blocks[block].order {
        match function[id].directive() {
            None => kept.push(id),
            Some(Directive::Strategy { .. }) => last_iglp_opt = Some(kept.len()),
            Some(_) => {}
        }
    }
    function.blocks[block].order = kept;
    last_iglp_opt
}
