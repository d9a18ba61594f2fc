//! How much work an iteration of a hot loop does, so that loops of different lengths can be compared.

use super::{Function, Instruction, OperandFlags, TripCount};
use crate::target::{Class, Role, Traits};

/// How far a ratio of counts may be from a whole number and still be one. A remainder loop takes a few iterations.
const ROUNDING: f64 = 0.02;

/// How many times as much work an iteration of one loop does as one of another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WorkRatio {
    Known(f64),
    /// It is this if one loop is the other unrolled, and 1 if it only has further instructions.
    Possible(f64),
    /// Only one of the two functions has a loop.
    Unknown,
}

impl WorkRatio {
    /// Each function comes as it reaches the scheduler, which has the trip counts, and as final code.
    pub fn between([old_input, old]: [&Function; 2], [new_input, new]: [&Function; 2]) -> Self {
        match [old, new].map(|code| code.hot_loop().is_some()) {
            [false, false] => return Self::Known(1.0),
            [true, true] => {}
            _ => return Self::Unknown,
        }
        let ratio = |measure: fn(&Instruction) -> f64| {
            let [old, new] = [old, new].map(|function| {
                let code = function.hot_blocks().into_iter().flat_map(|block| function.emitted(block));
                code.map(|id| &function[id]).filter(|found| !found.is_spill()).map(measure).sum::<f64>()
            });
            (old > 0.0 && new > 0.0).then(|| new / old)
        };
        let by_trips = match [old_input, new_input].map(trips) {
            [Some(TripCount::Exact(old)), Some(TripCount::Exact(new))] => Some(old as f64 / new.max(1) as f64),
            [Some(TripCount::AtMost(old)), Some(TripCount::AtMost(new))] => whole(old as f64 / new.max(1) as f64),
            _ => None,
        };
        if let Some(ratio) = ratio(multiplications).or(by_trips) {
            return Self::Known(ratio);
        }
        let is_arithmetic = |found: &Instruction| f64::from(matches!(found.class(), Class::Valu | Class::Trans));
        match (ratio(loaded).and_then(whole), ratio(stored)) {
            (Some(loads), Some(stores)) if loads == stores => Self::Known(loads),
            (Some(1.0), _) => Self::Known(1.0),
            (Some(loads), None) => Self::Possible(loads),
            (None, None) if ratio(loaded).is_none() => {
                ratio(is_arithmetic).and_then(whole).map_or(Self::Known(1.0), Self::Possible)
            }
            _ => Self::Known(1.0),
        }
    }
}

fn trips(function: &Function) -> Option<TripCount> {
    function.blocks[*function.hot_loop()?.blocks.first()?].trips
}

/// The whole number, or the inverse of one, that a ratio is.
fn whole(ratio: f64) -> Option<f64> {
    let factor = ratio.max(1.0 / ratio);
    let is_whole = (factor / factor.round() - 1.0).abs() < ROUNDING;
    is_whole.then(|| if ratio < 1.0 { 1.0 / factor.round() } else { factor.round() })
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

/// In register halves.
fn loaded(instruction: &Instruction) -> f64 {
    let results = instruction.definitions().filter(|result| !result.is(OperandFlags::IMPLICIT));
    match instruction.is(Traits::LOAD) {
        // A transfer to LDS names no result.
        true => results.map(|result| f64::from(result.halves())).sum::<f64>().max(1.0),
        false => 0.0,
    }
}

/// Likewise.
fn stored(instruction: &Instruction) -> f64 {
    let data = [Role::Data, Role::Data1].into_iter().filter_map(|role| instruction.operand(role)?.register());
    if instruction.is(Traits::STORE) { data.map(|data| f64::from(data.halves())).sum() } else { 0.0 }
}
