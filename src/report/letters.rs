//! An order of instructions as a line of class letters.

use crate::program::{BlockId, Directive, Function, InstId, Instruction};
use crate::target::Class;

const CLASSES: [(Class, char, &str); 15] = [
    (Class::Matrix, 'M', "matrix"),
    (Class::DsRead, 'R', "LDS read"),
    (Class::DsWrite, 'W', "LDS write"),
    (Class::VmemRead, 'L', "load"),
    (Class::VmemWrite, 'S', "store"),
    (Class::Barrier, 'B', "barrier"),
    (Class::Trans, 'T', "transcendental"),
    (Class::Valu, 'v', "vector"),
    (Class::Salu, 's', "scalar"),
    (Class::ScalarMemory, 'k', "scalar memory"),
    (Class::Copy, 'c', "copy"),
    (Class::Wait, 'w', "wait or nop"),
    (Class::Branch, 'j', "branch"),
    (Class::InlineAsm, 'a', "assembly"),
    (Class::Other, 'o', "other"),
];
const FENCE: (char, &str) = ('|', "sched_barrier");

/// Absent for what neither runs nor holds others in place.
pub fn letter(instruction: &Instruction) -> Option<char> {
    match instruction.directive() {
        Some(Directive::Barrier { .. }) => Some(FENCE.0),
        _ => CLASSES.iter().find(|(class, ..)| *class == instruction.class()).map(|&(_, letter, _)| letter),
    }
}

pub fn of_order(function: &Function, order: &[InstId]) -> String {
    order.iter().flat_map(|id| function.unbundled(id)).filter_map(|&id| letter(&function[id])).collect()
}

pub fn of_blocks(function: &Function, blocks: &[BlockId]) -> String {
    blocks.iter().map(|&block| of_order(function, &function.blocks[block].order)).collect()
}

/// Writes three or more of a letter as the letter and their number: `MMMMRR` is `M4RR`.
pub fn abridge(letters: &str) -> String {
    let run = |run: &[u8]| match run {
        [letter, _, _, ..] => format!("{}{}", char::from(*letter), run.len()),
        _ => run.iter().copied().map(char::from).collect(),
    };
    letters.as_bytes().chunk_by(u8::eq).map(run).collect()
}

/// What each of the letters that occur stands for.
pub fn legend(letters: &str) -> String {
    let all = CLASSES.iter().map(|&(_, letter, name)| (letter, name)).chain([FENCE]);
    let used = all.filter(|&(letter, _)| letters.contains(letter));
    used.map(|(letter, name)| format!("{letter} {name}")).collect::<Vec<_>>().join(", ")
}
