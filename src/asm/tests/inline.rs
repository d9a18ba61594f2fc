//! Inline assembly.

use super::*;
use crate::mir::testing;

/// The statements of one `INLINEASM`, and the warnings.
fn expand(processor: &str, template: &str, operands: &str) -> (Vec<String>, Vec<Diagnostic>) {
    let (target, mut function) = testing::function(processor, &format!("INLINEASM &\"{template}\", 1{operands}"));
    let warnings = expand_inline(&mut function, &target);
    let ids: Vec<_> = function.blocks.keys().flat_map(|block| function.members(block)).collect();
    assert!(ids.iter().all(|&id| function[id].is_inline_asm() && function[id].origin.is_some()));
    (ids.iter().map(|&id| print(&target, &function, id)).collect(), warnings)
}

/// A result, a register and the constant 16.
const OPERANDS: &str = ", 10, def $vgpr2_vgpr3, 9, $vgpr0, 13, 16";

#[test]
fn operands_are_substituted() {
    for (template, expected) in [
        ("ds_read_b64 $0, $1 offset:$2", &["ds_read_b64 v[2:3], v0 offset:16"][..]),
        ("v_add_u32 v[$2], ${2:n}, ${1:v} ; a remark", &["v_add_u32 v[16], -16, v0"]),
        ("again${:uid}:\\0A\\09s_sleep 1\\0A s_cbranch_scc0 again${:uid}", &["s_sleep 1", "s_cbranch_scc0 again0"]),
        (".rept $2 / 8\\0As_barrier\\0A.endr", &["s_barrier", "s_barrier"]),
        ("; sched $0", &[]),
        ("", &[]),
    ] {
        assert_eq!(
            expand("gfx942", template, OPERANDS),
            (expected.iter().map(|&text| text.to_owned()).collect(), vec![])
        );
    }
    let (statements, _) = expand("z15", "lg $0, $1; aghi $0, 1", ", 10, def $r2d, 30, $r15d, 160, $noreg");
    assert_eq!(statements, ["lg %r2, 160(%r15)", "aghi %r2, 1"]);
}

#[test]
fn what_cannot_be_read_stays_and_draws_a_warning() {
    let (statements, warnings) = expand("gfx942", "v_mov_b32 $7, 0", OPERANDS);
    assert_eq!(statements, ["v_mov_b32 $7, 0"]);
    assert!(warnings[0].to_string().ends_with("it has no operand `$7`"));
}

#[test]
fn it_costs_what_its_instructions_cost() {
    let product = "v_mfma_f32_32x32x8_f16 a[0:15], $0, $0, a[0:15]";
    let template = format!("ds_read_b64 $0, $1\\0As_waitcnt lgkmcnt(0)\\0A{product}");
    let body = format!("bb.0:\nINLINEASM &\"{template}\", 1{OPERANDS}\nS_BRANCH %bb.0");
    let (target, mut inline) = testing::function("gfx942", &body);
    assert_eq!(expand_inline(&mut inline, &target), []);
    let text = template.replace("\\0A", "\n").replace("$0", "v[2:3]").replace("$1", "v0");
    let plain = function("gfx942", &format!("top:\n{text}\ns_branch top"));
    assert_eq!(crate::sim::cycles(&target, &inline, 1), crate::sim::cycles(&target, &plain, 1));
}

#[test]
fn an_unknown_mnemonic_is_found_before_allocation() {
    let body = "INLINEASM &\"v_mov_b32 $0, 0\\0Av_frobnicate $0\", 1, 10, def %0:vgpr_32";
    let (target, function) = testing::function("gfx942", body);
    let [warning] = &unknown_inline(&function, &target)[..] else { panic!("one warning") };
    assert_eq!(warning.to_string(), "no rule knows the mnemonic `v_frobnicate`");
}
