//! How much work an iteration of a hot loop does, so that loops of different lengths can be compared.

use super::{Function, Instruction, OperandFlags};
use crate::target::{Class, Traits};

/// How far the growth in arithmetic may be from that in accesses, for a loop to count as unrolled. Addresses and
/// counters do not grow with the body.
const UNROLLING_SPREAD: f64 = 1.5;

/// How many times as much work an iteration of `new` does as one of `old`.
///
/// With matrix instructions it is the ratio of their multiplications. Without, it is 1 unless one loop is the other
/// unrolled: it moves a whole multiple of the data, with about as many times the arithmetic.
pub fn work_ratio(old: &Function, new: &Function) -> f64 {
    let ratio = |measure: fn(&Instruction) -> f64| {
        let [old, new] = [old, new].map(|function| {
            let code = function.hot_blocks().into_iter().flat_map(|block| function.emitted(block));
            code.map(|id| measure(&function[id])).sum::<f64>()
        });
        (old > 0.0 && new > 0.0).then(|| new / old)
    };
    if let Some(ratio) = ratio(multiplications) {
        return ratio;
    }
    let is_arithmetic =
        |instruction: &Instruction| f64::from(matches!(instruction.class(), Class::Valu | Class::Trans));
    let Some((data, arithmetic)) = ratio(data_moved).zip(ratio(is_arithmetic)) else { return 1.0 };
    let factor = data.max(1.0 / data);
    let is_whole = (factor - factor.round()).abs() < 1e-9;
    if is_whole && (arithmetic / data).max(data / arithmetic) < UNROLLING_SPREAD { data } else { 1.0 }
}

/// By the shape in its name, such as `32X32X8`, and its blocks, such as `2B`. Nothing for any other instruction.
pub fn multiplications(instruction: &Instruction) -> f64 {
    if instruction.class() != Class::Matrix {
        return 0.0;
    }
    let name = instruction.opcode.name.to_ascii_uppercase();
    let number = |text: &str| text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<f64>().ok();
    let shape = |word: &str| word.split('X').map(number).product::<Option<f64>>().filter(|_| word.contains('X'));
    let blocks = name.split('_').find_map(|word| word.strip_suffix('B')?.parse::<f64>().ok());
    name.split('_').find_map(shape).unwrap_or(1.0) * blocks.unwrap_or(1.0)
}

/// In register halves. Spills are no part of the work.
fn data_moved(instruction: &Instruction) -> f64 {
    if instruction.is_spill() || !instruction.is(Traits::LOAD) {
        return 0.0;
    }
    let results = instruction.definitions().filter(|result| !result.is(OperandFlags::IMPLICIT));
    results.map(|result| f64::from(result.halves())).sum()
}
