//! Whether a loop's `sched_barrier`s may be removed.
//!
//! The scheduler does not look into inline assembly, so an author's barrier may be all that keeps the code right.
//! It may go only where the safety checks would see the harm.

use crate::program::{Directive, Function, Instruction, OperandFlags};
use crate::target::{Class, Traits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BarrierRole {
    /// The compiler knows all that the loop's code does, so its barriers only guide the scheduler.
    Hint,
    /// They may guard inline assembly, all of whose needs the safety checks know.
    Checked,
    /// They only guide the scheduler, but hold code inside or outside a stretch of raised priority.
    Phases,
    /// They may guard a change of mode, or inline assembly that does what no check follows, such as writing `exec`,
    /// `m0` or a register that is not among its operands.
    Unchecked,
}

/// Takes one function twice: as it reaches the scheduler, and as final code.
pub fn barrier_role(input: &Function, final_code: &Function) -> BarrierRole {
    let setters: Vec<&Instruction> = hot_code(input).filter(|found| is_setter(found)).collect();
    let templates: Vec<&Instruction> = hot_code(input).filter(|found| is_template(found)).collect();
    if !setters.is_empty() {
        let sets_only_priority = setters.iter().all(|setter| setter.opcode.name.starts_with("S_SETPRIO"));
        return if sets_only_priority && templates.is_empty() { BarrierRole::Phases } else { BarrierRole::Unchecked };
    }
    if templates.is_empty() {
        return BarrierRole::Hint;
    }
    let statements: Vec<&Instruction> = hot_code(final_code).filter(|found| found.is_inline_asm()).collect();
    // Only `volatile` orders an access in inline assembly with the compiler's own.
    let may_pass_accesses = statements.iter().any(|statement| statement.is(Traits::LOAD | Traits::STORE))
        && templates.iter().any(|template| !template.is(Traits::SIDE_EFFECTS));
    let names_own_registers =
        templates.iter().any(|template| template.assembly.as_ref().is_none_or(|found| names_register(&found.text)));
    if may_pass_accesses || names_own_registers || !statements.into_iter().all(is_checked) {
        BarrierRole::Unchecked
    } else {
        BarrierRole::Checked
    }
}

/// Whether a function that has yet to get the compiler's waits has inline assembly or a wait of the author's.
pub fn has_hand_written_code(function: &Function) -> bool {
    let mut code = function.blocks.keys().flat_map(|block| function.members(block)).map(|id| &function[id]);
    code.any(|instruction| instruction.is_inline_asm() || instruction.class() == Class::Wait)
}

/// Whether a barrier anywhere in such a function may be more than a hint.
pub fn may_need_barriers(function: &Function) -> bool {
    has_hand_written_code(function) || function.instructions.values().any(is_setter)
}

pub fn hot_barriers(function: &Function) -> usize {
    hot_code(function).filter(|instruction| matches!(instruction.directive(), Some(Directive::Barrier { .. }))).count()
}

fn hot_code(function: &Function) -> impl Iterator<Item = &Instruction> {
    function.hot_blocks().into_iter().flat_map(|block| function.members(block)).map(|id| &function[id])
}

/// Such as `s_setprio` and `s_setreg`.
fn is_setter(instruction: &Instruction) -> bool {
    instruction.opcode.traits.contains(Traits::BOUNDARY | Traits::SIDE_EFFECTS)
}

fn is_template(instruction: &Instruction) -> bool {
    instruction.opcode.name.starts_with("INLINEASM")
}

/// Whether a statement does no more than wait, access memory, or compute its named results.
fn is_checked(statement: &Instruction) -> bool {
    let is_plain = match statement.class() {
        Class::Matrix | Class::Valu | Class::Trans | Class::Wait | Class::Barrier => true,
        Class::DsRead | Class::DsWrite | Class::VmemRead | Class::VmemWrite => true,
        // Scalar instructions set `scc`, modes and priority, and scalar loads include reads of the clock.
        _ => false,
    };
    is_plain && statement.opcode.known && statement.definitions().all(|operand| !operand.is(OperandFlags::IMPLICIT))
}

/// Whether a template names a register itself, as `v[0:3]`, `a$0` and `vcc` do, and not through an operand.
pub fn names_register(template: &str) -> bool {
    let is_word_part = |character: char| character.is_ascii_alphanumeric() || "_[$".contains(character);
    let is_register = |word: &str| {
        let number = ["acc", "ttmp", "v", "a", "s"].iter().find_map(|file| word.strip_prefix(file));
        number.is_some_and(|number| number.starts_with(|first: char| first.is_ascii_digit() || "[$".contains(first)))
            || ["exec", "vcc", "m0", "scc"].iter().any(|special| word.starts_with(special))
    };
    template.to_ascii_lowercase().split(|character| !is_word_part(character)).any(is_register)
}
