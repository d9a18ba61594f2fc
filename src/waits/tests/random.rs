//! Random allocated functions that are dense in hazards.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const INSTRUCTIONS: &str = include_str!("instructions.txt");

/// Bodies that each hold a loop between two blocks, with whether each is a kernel's.
///
/// Nops end the first block: where two paths both bring a matrix result, LLVM measures one of them
/// against the other's distance, and that is not imitated.
pub fn functions(target: &str, count: usize) -> Vec<(bool, String)> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let sections = INSTRUCTIONS.split("\n[").skip(1).filter_map(|section| section.split_once("]\n"));
    let own = sections.filter(|(targets, _)| targets.split(' ').any(|name| name == target));
    let all: Vec<&str> = own.flat_map(|(_, lines)| lines.lines()).collect();
    let function = |number: usize| {
        // A few kinds of instruction at a time meet each other more often than all would.
        let chosen: Vec<&str> = all.sample(&mut random, 7).copied().collect();
        // On gfx12, LLVM returns without waiting for a fence's invalidation, which is not imitated.
        let is_kernel = number % 4 != 3 || chosen.iter().any(|line| line.contains("FENCE"));
        let mut line = |_| format!("  {}\n", fill(chosen.choose(&mut random).unwrap(), &mut random));
        let [before, inside, after] = [8; 3].map(|lines| (0..lines).map(&mut line).collect::<String>());
        let end = if is_kernel { "S_ENDPGM 0" } else { "SI_RETURN" };
        let body = format!(
            "  bb.0:\n  successors: %bb.1\n{before}  S_NOP 15\n  S_NOP 3\n  bb.1:\n  successors: %bb.1, %bb.2\n{inside}  \
             S_CBRANCH_SCC1 %bb.1, implicit $scc\n  bb.2:\n{after}  {end}\n"
        );
        (is_kernel, body)
    };
    (0..count).map(function).collect()
}

/// A MIR file in which fences of scope 2 order the workgroup, and those of scope 3 the agent.
pub fn module(functions: &[(bool, String)]) -> String {
    let mut ir = String::from("--- |\n  target triple = \"amdgcn-amd-amdhsa\"\n");
    let mut bodies = String::new();
    for (number, (is_kernel, body)) in functions.iter().enumerate() {
        ir += &format!(
            "  define {}void @f{number}() {{\n    fence syncscope(\"workgroup\") release\n    \
             fence syncscope(\"agent\") release\n    ret void\n  }}\n",
            if *is_kernel { "amdgpu_kernel " } else { "" }
        );
        bodies += &format!(
            "---\nname: f{number}\nmachineFunctionInfo:\n  isEntryFunction: {is_kernel}\nbody: |\n{body}...\n"
        );
    }
    ir + "...\n" + &bodies
}

fn fill(template: &str, random: &mut ChaCha8Rng) -> String {
    let mut first = None;
    let piece = |(position, text): (usize, &str)| {
        if position % 2 == 0 {
            return text.to_owned();
        }
        let (file, count) = text.split_at(1);
        let Ok(count) = count.parse::<usize>() else { return first.clone().unwrap() };
        let start = random.random_range(0..(12 / count.min(4))) * count.min(4);
        let name = (start..start + count).map(|index| format!("{file}gpr{index}")).collect::<Vec<_>>().join("_");
        first.get_or_insert(format!("${name}"));
        format!("${name}")
    };
    template.split(['<', '>']).enumerate().map(piece).collect()
}
