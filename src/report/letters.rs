//! An order of instructions as a line of class letters.

use crate::iglp::SchedGroupMask;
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
const ANY: (char, &str) = ('?', "empty slot");
/// The longest stretch whose repeats are looked for.
const LONGEST_PERIOD: usize = 12;
/// Shorter repeats read better in full.
const LEAST_SPARED: usize = 7;

/// Absent for what emits no code, apart from `sched_barrier`.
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

/// Abridges, and writes a stretch that repeats only once, as in `8*(RM3)`.
pub fn fold(letters: &str) -> String {
    let runs: Vec<&[u8]> = letters.as_bytes().chunk_by(u8::eq).collect();
    let spell = |(stretch, times): (&[&[u8]], usize)| {
        let stretch = abridge(&String::from_utf8_lossy(&stretch.concat()));
        if times > 1 { format!(" {times}*({stretch}) ") } else { stretch }
    };
    let text: String = repeats(&runs).into_iter().map(spell).collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Cuts a sequence into stretches, each with how often it comes in a row.
fn repeats<T: PartialEq>(mut rest: &[T]) -> Vec<(&[T], usize)> {
    let mut stretches = Vec::new();
    while !rest.is_empty() {
        let mut best = (1, 1);
        for period in 2..=LONGEST_PERIOD.min(rest.len() / 2) {
            let times = rest.chunks(period).take_while(|&chunk| chunk == &rest[..period]).count();
            if period * (times - 1) >= LEAST_SPARED && period * times > best.0 * best.1 {
                best = (period, times);
            }
        }
        let (period, times) = best;
        stretches.push((&rest[..period], times));
        rest = &rest[period * times..];
    }
    stretches
}

/// The letter of the one class that a mask names.
pub fn of_mask(mask: SchedGroupMask) -> char {
    let class = match mask {
        SchedGroupMask::MFMA => Class::Matrix,
        SchedGroupMask::DS_READ => Class::DsRead,
        SchedGroupMask::DS_WRITE => Class::DsWrite,
        SchedGroupMask::VMEM_READ => Class::VmemRead,
        SchedGroupMask::VMEM_WRITE => Class::VmemWrite,
        SchedGroupMask::TRANS => Class::Trans,
        SchedGroupMask::VALU => Class::Valu,
        SchedGroupMask::SALU => Class::Salu,
        _ => return ANY.0,
    };
    CLASSES.iter().find(|found| found.0 == class).map_or(ANY.0, |found| found.1)
}

/// Every letter, and what it stands for.
pub fn names() -> impl Iterator<Item = (char, &'static str)> {
    CLASSES.iter().map(|&(_, letter, name)| (letter, name)).chain([FENCE, ANY])
}

/// Such as `32 matrix, 16 LDS read`.
pub fn counts(letters: &str) -> String {
    let counts = names().map(|(letter, name)| (letters.matches(letter).count(), name));
    counts.filter(|&(count, _)| count > 0).map(|(count, name)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
}

/// What each of the letters that occur stands for.
pub fn legend(letters: &str) -> String {
    let used = names().filter(|&(letter, _)| letters.contains(letter));
    used.map(|(letter, name)| format!("{letter} {name}")).collect::<Vec<_>>().join(", ")
}
