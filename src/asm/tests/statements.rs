//! One statement at a time.

use super::*;
use crate::asm::expression::{SymbolValues, evaluate};
use crate::hazard::Counters;
use crate::program::InstId;

/// The opcode, the registers that it writes, and those that it reads.
fn effect(processor: &str, statement: &str) -> String {
    let target = target(processor);
    let decoded = StatementDecoder::new(&target).decode(statement, &SymbolValues::default()).unwrap().instruction;
    let names = |are_written: bool| {
        let operands = decoded.registers().filter(|operand| operand.is_definition() == are_written);
        let names = operands.map(|operand| registers::spell(operand.as_physical().unwrap(), &target));
        names.filter(|name| are_written || name != "exec").collect::<Vec<_>>().join(" ")
    };
    assert!(decoded.opcode.known, "{statement}");
    format!("{} {} <- {}", decoded.opcode.name, names(true), names(false)).trim_end().replace("  ", " ")
}

#[test]
fn cdna_statements_become_llvms_opcodes() {
    for (statement, expected) in [
        ("v_add_f32 v0, -|v1|, neg(s2) clamp", "V_ADD_F32_e64 v0 <- v1 s2"),
        ("V_FMAC_F32_E32 v0, 1.0, v2", "V_FMAC_F32_e32 v0 <- v2 v0"),
        ("v_add_f32 v0, |v1|, |v2| row_shr:1", "V_ADD_F32_dpp v0 <- v1 v2"),
        ("v_cmp_eq_u32_e32 vcc, 0, v1", "V_CMP_EQ_U32_e32 vcc <- v1"),
        ("v_cmpx_eq_u32_e64 s[0:1], 0, v1", "V_CMPX_EQ_U32_e64 s[0:1] exec <- v1"),
        ("v_addc_co_u32_e32 v3, vcc, 0, v3, vcc", "V_ADDC_U32_e32 v3 vcc <- v3 vcc"),
        ("v_accvgpr_read v0, acc7", "V_ACCVGPR_READ_B32_e64 v0 <- a7"),
        ("v_permlane32_swap_b32_e32 v0, v1", "V_PERMLANE32_SWAP_B32_e32 v0 v1 <- v0 v1"),
        (
            "v_mfma_f32_32x32x4_2b_bf16 a[0:31], v[0:1], v[2:3], 0",
            "V_MFMA_F32_32X32X4BF16_1K_e64 a[0:31] <- v[0:1] v[2:3]",
        ),
        ("s_and_saveexec_b64 s[0:1], vcc", "S_AND_SAVEEXEC_B64 s[0:1] scc exec <- vcc"),
        ("s_cselect_b32 ttmp4, m0, 0", "S_CSELECT_B32 ttmp4 <- m0 scc"),
        ("s_load_dword s0, s[2:3], s4 offset:0x10", "S_LOAD_DWORD_SGPR_IMM s0 <- s[2:3] s4"),
        ("ds_write2_b32 v0, v1, v2 offset1:4", "DS_WRITE2_B32 <- v0 v1 v2"),
        ("ds_add_rtn_u32 v0, v1, v2", "DS_ADD_RTN_U32 v0 <- v1 v2"),
        ("global_load_dword v0, v1, s[2:3]", "GLOBAL_LOAD_DWORD_SADDR v0 <- s[2:3] v1"),
        ("global_load_lds_dwordx4 v[0:1], off", "GLOBAL_LOAD_LDS_DWORDX4 <- v[0:1] m0"),
        ("global_atomic_add v0, v[2:3], v1, off sc0", "GLOBAL_ATOMIC_ADD_RTN v0 <- v[2:3] v1"),
        ("buffer_load_dword v1, s[0:3], 0, offen, offset:4 lds", "BUFFER_LOAD_DWORD_LDS_OFFEN <- v1 s[0:3] m0"),
        ("buffer_store_dword v1, off, s[0:3], s32", "BUFFER_STORE_DWORD_OFFSET <- v1 s[0:3] s32"),
        ("scratch_load_dword v0, off, s32 offset:4", "SCRATCH_LOAD_DWORD_SADDR v0 <- s32"),
    ] {
        assert_eq!(effect("gfx950", statement), expected);
    }
}

#[test]
fn rdna_mnemonics_get_their_old_names() {
    for (statement, expected) in [
        ("ds_load_2addr_stride64_b32 v[0:1], v2", "DS_READ2ST64_B32 v[0:1] <- v2"),
        ("global_load_d16_hi_b16 v0, v[2:3], off", "GLOBAL_LOAD_SHORT_D16_HI v0 <- v[2:3] v0"),
        ("v_add_co_ci_u32_e64 v1, null, 0, v1, vcc_lo", "V_ADDC_U32_e64 v1 null <- v1 vcc_lo"),
        ("v_cmpx_gt_i32_e32 s0, v1", "V_CMPX_GT_I32_e32 exec <- s0 v1"),
        ("v_mov_b16_e32 v0.h, v1.l", "V_MOV_B16_e32 v0.h <- v1.l"),
        ("s_add_co_ci_u32 s0, s1, 0", "S_ADDC_U32 s0 scc <- s1 scc"),
        (
            "v_dual_fmac_f32 v0, v2, v3 :: v_dual_cndmask_b32 v1, v4, v5",
            "V_DUAL_FMAC_F32_X_CNDMASK_B32 v0 v1 <- v0 v2 v3 v4 v5 vcc",
        ),
    ] {
        assert_eq!(effect("gfx1201", statement), expected);
    }
}

#[test]
fn systemz_statements_have_their_unwritten_operands() {
    for (statement, expected) in [
        ("ag %r1, 8(%r2,%r3)", "AG %r1 cc <- %r1 %r2 %r3"),
        ("stg %r1, -8(%r15)", "STG <- %r1 %r15"),
        ("locgrnhe %r1, %r2", "LOCGR %r1 <- %r1 %r2 cc"),
        ("locfh %r1, 0(%r2), 8", "LOCFH %r1 <- %r1 %r2 cc"),
        ("lmg %r14, %r1, 0(%r5)", "LMG %r14 %r15 %r0 %r1 <- %r5"),
        ("mvc 0(8,%r1), 0(%r2)", "MVC <- %r1 %r2"),
        ("ber %r14", "CondReturn <- %r14 cc"),
    ] {
        assert_eq!(effect("z15", statement), expected);
    }
}

#[test]
fn a_wait_has_its_counters_however_it_is_written() {
    for (processor, wait, expected) in [
        ("gfx942", "s_waitcnt vmcnt(35) lgkmcnt(2)", "vmcnt 35, lgkmcnt 2"),
        ("gfx942", "s_waitcnt lgkmcnt(1 + 1), vmcnt_sat(99)", "lgkmcnt 2"),
        ("gfx942", "s_waitcnt 0", "vmcnt 0, lgkmcnt 0, expcnt 0"),
        ("gfx1100", "s_waitcnt vmcnt(35)&lgkmcnt(20)", "vmcnt 35, lgkmcnt 20"),
        ("gfx1100", "s_waitcnt_vscnt null, 0x3", "vscnt 3"),
        ("gfx1201", "s_wait_loadcnt_dscnt 0x201", "loadcnt 2, dscnt 1"),
    ] {
        let counters = Counters::new(&target(processor));
        let awaited = counters.awaited(&function(processor, wait)[InstId::from_u32(0)]);
        let named = awaited.iter().map(|&(counter, limit)| format!("{} {limit}", counters.names()[counter]));
        assert_eq!(named.collect::<Vec<_>>().join(", "), expected);
    }
}

#[test]
fn modifiers_choose_an_opcodes_variant() {
    let target = target("gfx950");
    let passes = |formats: &str| {
        let text = format!("v_mfma_scale_f32_16x16x128_f8f6f4 a[0:3], v[0:3], v[4:7], a[0:3], v8, v9 {formats}");
        target.cost(&function("gfx950", &text)[InstId::from_u32(0)].opcode).interval()
    };
    assert_eq!(["", "cbsz:4", "cbsz:4 blgp:4"].map(passes), [8, 8, 4]);
}

#[test]
fn a_malformed_statement_is_refused_at_its_line() {
    for (statement, expected) in [
        ("v_mov_b32 v256, 0", "gfx942 has no register `v256`"),
        ("v_mov_b64 v[3:2], 0", "gfx942 has no register `v[3:2]`"),
        ("v_mov_b32 v[tile], 0", "the register numbers of `v[tile]` have no constant value"),
        ("ds_read_b32 tile, v0", "operand 1 of `ds_read_b32` must be a register"),
        ("s_waitcnt lgkmcnt(16)", "`lgkmcnt` counts from 0 to 15, not to 16"),
        ("s_waitcnt vmnct(0)", "unknown counter `vmnct`"),
        ("s_waitcnt", "`s_waitcnt` needs counters or a constant"),
        ("s_branch nowhere", "this branch leads to `nowhere`, which is not in the file"),
        ("(s_nop 0)", "expected an instruction, a directive or a label"),
    ] {
        assert_eq!(refusal("gfx942", &format!("s_nop 0\n{statement}")), format!("2: {expected}"));
    }
}

#[test]
fn an_unknown_mnemonic_draws_advice_that_works() {
    let text = "v_mov_b32 v0, 0\nv_frobnicate v0, v1\ns_endpgm";
    let [warning] = &read("gfx942", text).unwrap().unknown_opcodes[..] else { panic!("one warning") };
    assert_eq!(warning.to_string(), "no rule knows the mnemonic `v_frobnicate`");
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.yaml");
    let rule = warning.advice().unwrap().split('`').nth(1).unwrap();
    std::fs::write(&path, format!("extends: gfx942\n{rule}")).unwrap();
    assert!(read(path.to_str().unwrap(), text).unwrap().unknown_opcodes.is_empty());
}

#[test]
fn expressions_have_the_assemblers_precedence() {
    let symbols = SymbolValues::from_iter([("n".to_owned(), 6)]);
    for (text, expected) in [
        ("1 + 2 << 3", Some(17)),
        ("1 + n & 4", Some(5)),
        ("-(n - 0x10) % 010", Some(2)),
        ("n > 5", Some(-1)),
        ("!n || 0b10 == 2", Some(1)),
        ("1 / 0", None),
        ("1 << 64", None),
        ("1.5", None),
        ("m", None),
        (&"(".repeat(100_000), None),
    ] {
        assert_eq!(evaluate(text, &symbols), expected, "{text:.20}");
    }
}

#[test]
fn mir_is_printed_as_its_processor_spells_it() {
    for (processor, mir, expected) in [
        ("gfx942", "S_WAITCNT 49279", "s_waitcnt lgkmcnt(0)"),
        (
            "gfx942",
            "$vgpr0_vgpr1 = DS_READ2_B32_gfx9 $vgpr2, 0, 4, 0, implicit $exec",
            "ds_read2_b32 v[0:1], v2 offset1:4",
        ),
        (
            "gfx1100",
            "$vgpr0_vgpr1 = DS_READ2_B32_gfx9 $vgpr2, 0, 4, 0, implicit $exec",
            "ds_load_2addr_b32 v[0:1], v2 offset1:4",
        ),
        (
            "gfx942",
            "$vgpr0 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, $vgpr1, 8, 0",
            "global_load_dword v0, v1, s[0:1] offset:8",
        ),
        ("gfx1201", "GLOBAL_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0", "global_store_b32 v[0:1], v2, off"),
        ("gfx942", "$vgpr0 = V_FMA_F32_e64 0, $vgpr1, 0, $vgpr2, 0, $vgpr3, 0, 0", "v_fma_f32 v0, v1, v2, v3"),
        (
            "gfx942",
            "$vgpr0 = V_CNDMASK_B32_e32 0, $vgpr1, implicit $vcc, implicit $exec",
            "v_cndmask_b32_e32 v0, 0, v1, vcc",
        ),
        (
            "gfx942",
            "$agpr0_agpr1_agpr2_agpr3 = V_MFMA_F32_16X16X16F16_mac_e64 $vgpr0_vgpr1, $vgpr2_vgpr3, 0, 0, 0, 0",
            "v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], 0",
        ),
        ("z15", "$r1d = AG $r1d, $r2d, 8, $r3d, implicit-def $cc", "ag %r1, 8(%r3,%r2)"),
        ("z15", "$r1d = LA $r2d, 8, $noreg", "la %r1, 8(%r2)"),
    ] {
        let (target, function) = crate::mir::testing::function(processor, mir);
        assert_eq!(print(&target, &function, InstId::from_u32(0)), expected);
    }
}

#[test]
fn the_manuals_example_adds_a_mnemonic() {
    let example = include_str!("../../../docs/assembly.md").split("```").find_map(|block| block.strip_prefix("yaml"));
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.yaml");
    std::fs::write(&path, example.unwrap()).unwrap();
    assert_eq!(effect(path.to_str().unwrap(), "v_frob v0, v1, v2"), "V_FROB v0 v1 vcc <- v2");
}
