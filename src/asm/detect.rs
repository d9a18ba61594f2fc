//! Tells assembly from other input, and finds the processor that it is for.

use super::lines::{OBJDUMP_HEADER, OBJDUMP_SECTION};
use crate::ir::processor_of_triple;

/// What starts a line of assembly, and of no other input.
const DIRECTIVES: [&str; 10] = [
    ".text",
    ".globl",
    ".global",
    ".section",
    ".type",
    ".machine",
    ".amdgcn_target",
    ".amdhsa_kernel",
    ".macro",
    ".rept",
];
const MNEMONIC_STARTS: [&str; 6] = ["s_", "v_", "ds_", "buffer_", "global_", "flat_"];
/// What starts a line of IR, MIR, a workload or PTX.
const OTHER_INPUT: [&str; 8] = ["define", "declare", "target", "---", "body:", "name:", "version:", ".version"];

/// The first line that only one kind of input has decides.
pub fn is_assembly(text: &str) -> bool {
    for line in text.lines() {
        let mut words = line.split_whitespace();
        let Some(first) = words.next() else { continue };
        if OTHER_INPUT.contains(&first) || line.contains("Machine code for function") {
            return false;
        }
        let is_name = first.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let has_operands = words.next().is_none_or(|second| !second.starts_with(['=', '(', '+']));
        let is_amdgpu = MNEMONIC_STARTS.iter().any(|start| first.starts_with(start)) && has_operands;
        let is_systemz = line.split_whitespace().nth(1).is_some_and(|second| {
            ["%r", "%v", "%f"].iter().any(|prefix| {
                second.strip_prefix(prefix).is_some_and(|rest| rest.trim_end_matches(',').parse::<u8>().is_ok())
            })
        });
        let is_objdump = line.contains(OBJDUMP_HEADER) || line.starts_with(OBJDUMP_SECTION);
        if DIRECTIVES.contains(&first) || is_objdump || is_name && (is_amdgpu || is_systemz) {
            return true;
        }
    }
    false
}

/// The lines that name a processor: a directive, the metadata's key, and the flags of an ELF header.
fn target_lines(text: &str) -> impl Iterator<Item = &str> {
    let starts = [".amdgcn_target", "amdhsa.target:", "Flags:", ".machine"];
    text.lines().map(str::trim).filter(move |line| starts.iter().any(|start| line.starts_with(start)))
}

/// The processor, as llc's `-mcpu` names it.
pub fn target_name(text: &str) -> Option<String> {
    target_lines(text).find_map(|line| {
        let mut words =
            line.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        if !line.starts_with(".machine") {
            // Later releases may have it only in the triple: `amdgpu9.42-amd-amdhsa`.
            let in_triple = || processor_of_triple(&line[line.find("amdgpu")?..]);
            // A name such as `gfx9-4-generic` has dashes.
            let named = line.find("gfx").and_then(|start| line[start..].split([':', ',', ' ', '"', '\'', '+']).next());
            return named.map(str::to_owned).or_else(in_triple);
        }
        let name = words.nth(1).filter(|name| !["push", "pop"].contains(name))?;
        // `arch13` is z15's other name.
        let level = name.strip_prefix("arch").and_then(|level| level.parse::<u8>().ok()).filter(|&level| level >= 11);
        Some(level.map_or_else(|| name.to_owned(), |level| format!("z{}", u32::from(level) + 2)))
    })
}

/// The features of a target id such as `gfx942:sramecc+:xnack-`, as `target-features` spells them.
pub fn target_features(text: &str) -> Vec<String> {
    let id = target_lines(text).find_map(|line| line.split_once("gfx")).map_or("", |(_, id)| id);
    let id = id.split(['"', '\'', ' ']).next().unwrap_or(id);
    let feature = |part: &str| ['+', '-'].iter().find_map(|&sign| Some(format!("{sign}{}", part.strip_suffix(sign)?)));
    id.split(':').skip(1).filter_map(feature).collect()
}
