//! Directives, instructions and orders, as a finding writes them.

use crate::iglp::Mask;
use crate::program::Directive;

/// The longest stretch whose repeats are looked for.
const LONGEST_PERIOD: usize = 12;

/// `1 slot`, `2 slots`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A directive as its author wrote it, with the mask in words.
pub fn spell(directive: Directive) -> String {
    match directive {
        Directive::Barrier { mask: 0 } => "sched_barrier(0)".to_owned(),
        Directive::Barrier { mask } => format!("sched_barrier({mask:#x})"),
        Directive::Group { mask, size, sync } => {
            format!("sched_group_barrier({}, {size}, {sync})", Mask::from_bits_retain(mask))
        }
        Directive::Strategy { id } => format!("iglp_opt({id})"),
    }
}

/// A line of MIR without flags, register classes and implicit operands.
pub fn abbreviate(line: &str) -> String {
    const FLAGS: [&str; 14] = [
        "nofpexcept",
        "killed",
        "renamable",
        "undef",
        "dead",
        "early-clobber",
        "contract",
        "nsw",
        "nuw",
        "disjoint",
        "afn",
        "reassoc",
        "nsz",
        "arcp",
    ];
    let end = [", implicit", " implicit", ", debug-location", " debug-location", " /*"].map(|tail| line.find(tail));
    let words = line[..end.into_iter().flatten().min().unwrap_or(line.len())].split(' ');
    let shorten = |word: &str| match word.split_once(':').filter(|_| word.starts_with('%')) {
        Some((register, class)) => format!("{register}{}", if class.ends_with(',') { "," } else { "" }),
        None => word.to_owned(),
    };
    words.filter(|word| !FLAGS.contains(word)).map(shorten).collect::<Vec<_>>().join(" ")
}

/// Cuts a sequence into stretches, each with how often it comes in a row. A repeat must spare `least` items.
pub fn repeats<T: PartialEq>(mut rest: &[T], least: usize) -> Vec<(&[T], usize)> {
    let mut stretches = Vec::new();
    while !rest.is_empty() {
        let times = |period: usize| rest.chunks(period).take_while(|&chunk| chunk == &rest[..period]).count();
        let found = (2..=LONGEST_PERIOD.min(rest.len() / 2)).rev().map(|period| (period, times(period)));
        let worthwhile = found.filter(|&(period, times)| period * (times - 1) >= least);
        let (period, times) = worthwhile.max_by_key(|&(period, times)| period * times).unwrap_or((1, 1));
        stretches.push((&rest[..period], times));
        rest = &rest[period * times..];
    }
    stretches
}
