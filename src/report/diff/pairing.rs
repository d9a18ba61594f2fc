//! Which function of the old version is which of the new.

use rustc_hash::FxHashMap;

use crate::compile::Compiled;
use crate::program::short_name;

/// Positions in the old and the new list, in the order of the new.
///
/// Symbols pair first, then names without their parameters. Where each version has one kernel, those two pair anyway.
pub fn pairs(old: &[Compiled], new: &[Compiled]) -> Vec<[usize; 2]> {
    let keys: [fn(&Compiled) -> Option<String>; 3] = [
        |function| Some(function.name().to_owned()),
        |function| Some(short_name(function.name())),
        |function| function.input.attributes.is_kernel.then(String::new),
    ];
    if let ([_], [_]) = (old, new) {
        return vec![[0, 0]];
    }
    let mut partners: Vec<Option<usize>> = vec![None; new.len()];
    let mut is_taken = vec![false; old.len()];
    for key in keys {
        let earlier = unique(old, key);
        for (key, later) in unique(new, key) {
            if let Some(&position) = earlier.get(&key).filter(|&&it| !is_taken[it] && partners[later].is_none()) {
                partners[later] = Some(position);
                is_taken[position] = true;
            }
        }
    }
    partners.into_iter().zip(0..).filter_map(|(earlier, later)| Some([earlier?, later])).collect()
}

/// The keys that only one function has, each with its position.
fn unique(functions: &[Compiled], key: fn(&Compiled) -> Option<String>) -> FxHashMap<String, usize> {
    let mut positions: FxHashMap<String, Option<usize>> = FxHashMap::default();
    for (position, key) in functions.iter().enumerate().filter_map(|(position, found)| Some((position, key(found)?))) {
        positions.entry(key).and_modify(|only| *only = None).or_insert(Some(position));
    }
    positions.into_iter().filter_map(|(key, position)| Some((key, position?))).collect()
}
