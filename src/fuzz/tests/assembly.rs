//! Damaged assembly, disassembly and inline assembly. What is accepted is simulated and printed.

use rand::seq::IndexedRandom;

use super::driver::fuzz;
use super::mutate::mutate;
use crate::diagnostic::Source;
use crate::fuzz::targets;
use crate::target::Target;
use crate::{asm, mir};

const AMDGPU: [&str; 3] = [
    include_str!("../../../tests/fixtures/assembly/hand-written.s"),
    include_str!("../../../tests/fixtures/assembly/hand-written.dis"),
    STATEMENTS,
];
const SYSTEMZ: [&str; 2] = [
    include_str!("../../../tests/fixtures/assembly/systemz.s"),
    include_str!("../../../tests/fixtures/assembly/systemz.dis"),
];
const STATEMENTS: &str = ".file 1 \"k.hip\"\n.LBB0_1: ; %loop\n.loc 1 7 3\n\
    v_dual_mov_b32 v0, 1 :: v_dual_add_f32 v1, v2, v3\nv_add_f16 v0.h, -|v1.l|, ttmp[4:5] dst_sel:WORD_1\n\
    buffer_load_dword v1, s[0:3], 0 offen offset:4 lds\nscratch_store_dword off, v0, s32 offset:8 ; 4-byte Folded Spill\n\
    s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s0\ns_waitcnt vmcnt(1)\ns_nop 7\ns_cbranch_vccz .LBB0_1\ns_setpc_b64 s[0:1]\n";
const INLINE: &str = "INLINEASM &\"1: ds_read_b64 $0, ${1:v} offset:$2\\0A.rept $2\\0As_nop ${2:n}\\0A.endr\\0As_branch 1b\", \
    1, 10, def $vgpr2_vgpr3, 9, $vgpr0, 13, 2";

#[test]
fn files() {
    for (processor, seeds) in [("gfx942", &AMDGPU[..]), ("gfx1100", &AMDGPU[2..]), ("z15", &SYSTEMZ[..])] {
        let make = |random: &mut _| format!("/* {processor} */\n{}", mutate(seeds.choose(random).unwrap(), random));
        fuzz("assembly", 100, make, targets::assembly);
    }
}

#[test]
fn inline() {
    let target = Target::load("gfx942", &[]).unwrap();
    let take = move |line: &str| {
        let text = format!("---\nname: test\nbody: |\n  bb.0:\n    {line}\n...\n");
        for mut function in mir::parse(&Source::new("fuzz.mir", &text), &target)?.program.functions {
            asm::unknown_inline(&function, &target);
            asm::expand_inline(&mut function, &target);
            targets::final_code(&target, &function);
        }
        Ok(())
    };
    fuzz("inline-assembly", 100, |random| mutate(INLINE, random), take);
}
