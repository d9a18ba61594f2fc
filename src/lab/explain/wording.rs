//! Numbers, directives and instructions, as a finding writes them.

use crate::iglp::SchedGroupMask;
use crate::program::Directive;

/// `1 slot`, `2 slots`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A directive as its author wrote it, with the mask in words.
pub fn spell_directive(directive: Directive) -> String {
    match directive {
        Directive::Barrier { mask: 0 } => "sched_barrier(0)".to_owned(),
        Directive::Barrier { mask } => format!("sched_barrier({mask:#x})"),
        Directive::Group { mask, size, sync } => {
            format!("sched_group_barrier({}, {size}, {sync})", SchedGroupMask::from_bits_retain(mask))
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
    let tails = [", implicit", " implicit", ", debug-location", " debug-location", " /*"];
    let end = tails.into_iter().filter_map(|tail| line.find(tail)).min().unwrap_or(line.len());
    let mut words = Vec::new();
    for word in line[..end].split(' ').filter(|word| !FLAGS.contains(word)) {
        words.push(match word.split_once(':') {
            Some((register, class)) if register.starts_with('%') && class.ends_with(',') => format!("{register},"),
            Some((register, _)) if register.starts_with('%') => register.to_owned(),
            _ => word.to_owned(),
        });
    }
    words.join(" ")
}
