//! Whole files: macros, functions, blocks and resources.

use cranelift_entity::EntityRef;

use super::*;
use crate::sim::cycles;

const HAND_WRITTEN: &str = include_str!("../../../tests/fixtures/assembly/hand-written.s");
/// What `llvm-objdump -d`, `llvm-objdump -D -j .rodata` and `llvm-readelf --notes` print of its object.
const HAND_WRITTEN_OBJECT: &str = include_str!("../../../tests/fixtures/assembly/hand-written.dis");
const SYSTEMZ: &str = include_str!("../../../tests/fixtures/assembly/systemz.s");
const SYSTEMZ_OBJECT: &str = include_str!("../../../tests/fixtures/assembly/systemz.dis");

/// Each block's name, length and successors.
fn graph(function: &Function) -> Vec<String> {
    let describe = |block: &crate::program::Block| {
        let successors: Vec<usize> = block.successors.iter().map(|next| next.index()).collect();
        format!("{} {} {successors:?}", block.name(), block.order.len())
    };
    function.blocks.values().map(describe).collect()
}

#[test]
fn macros_expand_to_what_llvm_assembles() {
    let target = target("gfx942");
    let [written, object] = [HAND_WRITTEN, HAND_WRITTEN_OBJECT].map(|text| read("gfx942", text).unwrap());
    assert_eq!(as_mir(&target, &written.program.functions[0]), as_mir(&target, &object.program.functions[0]));
    assert_eq!(graph(&written.program.functions[0]), ["bb.0 1 [1]", "1 9 [1, 2]", "bb.2 1 []"]);
    assert_eq!(graph(&object.program.functions[0]), ["bb.0 1 [1]", "0x4 9 [1, 2]", "bb.2 1 []"]);
    assert!(written.program.functions[0].attributes.has_feature("-xnack"));
    for module in [written, object] {
        let [function] = &module.program.functions[..] else { panic!("one function") };
        let Resources { usage, occupancy, stated, .. } = module.resources[0];
        assert_eq!((&*function.name, usage.vector, usage.accumulator), ("tiles", 8, 16));
        // Two workgroups of four waves fill the LDS.
        assert_eq!((function.attributes.lds_bytes, occupancy, stated), (32768, 2, false));
        assert!(function.attributes.is_kernel);
    }
}

#[test]
fn systemz_and_its_disassembly_are_alike() {
    let target = target("z15");
    let [written, object] = [SYSTEMZ, SYSTEMZ_OBJECT].map(|text| read("z15", text).unwrap().program.functions);
    assert_eq!(graph(&written[0]), ["bb.0 2 [1]", ".LBB0_1 7 [1, 2]", "bb.2 2 []"]);
    assert_eq!(written[0].blocks.values().nth(1).unwrap().ir_name.as_deref(), Some("loop"));
    assert_eq!(as_mir(&target, &written[0]), as_mir(&target, &object[0]));
    for functions in [written, object] {
        assert_eq!((&*functions[1].name, graph(&functions[1])), ("wrapper", vec!["bb.0 2 []".to_owned()]));
    }
}

#[test]
fn a_load_waits_for_a_store_to_the_same_address() {
    let time = |load: &str| {
        let text = format!("top:\nld %f0, {load}\nadbr %f0, %f1\nstd %f0, 8(%r2)\nbrctg %r1, top\nbr %r14");
        cycles(&target("z15"), &function("z15", &text), 1)
    };
    assert!(time("8(%r2)") > 2.0 * time("16(%r2)"));
}

#[test]
fn line_ends_marks_and_tabs_change_nothing() {
    for (processor, text) in [("gfx942", HAND_WRITTEN), ("gfx942", HAND_WRITTEN_OBJECT), ("z15", SYSTEMZ_OBJECT)] {
        let target = target(processor);
        let changed = format!("\u{feff}{}", text.replace('\n', "\r\n").replace('\t', "    "));
        assert_eq!(as_mir(&target, &function(processor, &changed)), as_mir(&target, &function(processor, text)));
    }
}

#[test]
fn a_compilers_directives_and_comments_are_read() {
    let text = "
        .type k,@function
        k:
        ; %bb.0:   ; %entry
        .file 1 \"/src\" \"k.hip\" md5 0x0958
        .loc 1 7 3 prologue_end
        s_cbranch_scc1 .LBB0_5
        ; %bb.2:
        .Ltmp0:
        ;;#ASMSTART
        s_nop 3
        ;;#ASMEND
        .loc 1 0 3
        scratch_store_dwordx2 off, v[0:1], off offset:8 ; 8-byte Folded Spill
        .LBB0_5:
        s_endpgm
        .section .rodata,\"a\"
        .long 7
        ; Occupancy: 3";
    let module = read("gfx942", text).unwrap();
    let function = &module.program.functions[0];
    assert_eq!(graph(function), ["bb.0 1 [2, 1]", "bb.2 2 [2]", ".LBB0_5 1 []"]);
    let origins = function.instructions.values().map(|code| {
        let source_line = code.source_line().map(|line| line.to_string()).unwrap_or_default();
        format!("{} {source_line} {}", code.origin.unwrap().line, code.is_inline_asm())
    });
    assert_eq!(origins.collect::<Vec<_>>(), ["7 k.hip:7 false", "11 k.hip:7 true", "14  false", "16  false"]);
    let Resources { spills, occupancy, stated, .. } = module.resources[0];
    assert_eq!((spills.stores, spills.bytes, occupancy, stated), (1, 16, 3, true));
}

#[test]
fn a_long_branch_closes_its_loop() {
    let text = ".LBB0_1:\nv_nop\ns_getpc_b64 s[0:1]\n.Lpost:\ns_add_u32 s0, s0, (.LBB0_1-.Lpost)&4294967295\ns_setpc_b64 s[0:1]";
    assert_eq!(graph(&function("gfx942", text)), [".LBB0_1 4 [0]"]);
}

#[test]
fn undeclared_functions_part_where_no_control_passes() {
    let text = "one:\ns_cbranch_scc0 late\ns_endpgm\nunused:\nv_nop\nlate:\ns_endpgm\ns_nop 0\ntwo:\ns_endpgm";
    let functions = read("gfx942", text).unwrap().program.functions;
    assert_eq!(functions.iter().map(|function| &function.name).collect::<Vec<_>>(), ["one", "two"]);
    assert_eq!(function("gfx942", "v_nop").name, "kernel");
}

#[test]
fn a_raw_encoding_is_an_unknown_instruction() {
    let module = read("gfx942", "v_nop\n.long 0xd3cc8000\ns_endpgm\n.long 0").unwrap();
    assert_eq!((module.program.functions[0].instructions.len(), module.unknown_opcodes.len()), (3, 1));
}

#[test]
fn what_cannot_be_read_is_refused_with_the_reason() {
    for (processor, text, expected) in [
        ("gfx942", ".text\n.include \"more.s\"", "2: `.include` is not supported"),
        ("gfx942", "#define N 4", "1: `#define` is not supported"),
        ("gfx942", "v_nop\n.rept 2\nv_nop", "2: this `.rept` has no `.endr`"),
        ("gfx942", ".if later\n.endif", "1: this expression has no constant value here"),
        ("gfx942", ".macro m a\n.endm\nm 1, 2", "3: this macro takes 1 arguments"),
        ("gfx942", ".text\n; nothing", "0: `test.s` holds no instruction"),
        ("gfx942", ".text\rv_nop\r", "0: test.s ends its lines with carriage returns alone"),
        ("gfx942", ".text\npushq %rbp\nretq", "2: most of `test.s` is not gfx942 assembly"),
        ("sm_80", ".text", "0: `test.s` is assembly, and the target sm_80 describes no assembly language"),
        (
            "z15",
            "Disassembly of section .text:\n 0: e7 00 \t<unknown>",
            "2: the disassembler did not know this instruction",
        ),
    ] {
        assert_eq!(refusal(processor, text), expected);
    }
}

#[test]
fn huge_input_is_refused_before_it_is_expanded() {
    let doubling = ".macro m text\nm \\text\\text\n.endm\nm x";
    for text in [".rept 9999999999\n.endr", ".macro m\nm\nm\n.endm\nm", doubling, &"\n".repeat(MAX_LINES + 1)] {
        assert_eq!(read("gfx942", text).err().unwrap().kind(), crate::ErrorKind::Limit, "{text:.40}");
    }
}

#[test]
fn assembly_is_told_from_other_input() {
    for text in [HAND_WRITTEN, HAND_WRITTEN_OBJECT, SYSTEMZ, SYSTEMZ_OBJECT, "top:\n  v_nop", "lgr %r1, %r2"] {
        assert!(is_assembly(text), "{text}");
    }
    let mir = include_str!("../../../samples/kernel.mir");
    let ir = include_str!("../../../samples/kernel.ll");
    let workload = include_str!("../../../tests/fixtures/version-1/workload.yaml");
    for text in [mir, ir, workload, ".version 8.0\n.section .debug", "s_total = 0;", ""] {
        assert!(!is_assembly(text), "{text}");
    }
}

#[test]
fn the_processor_is_found_wherever_it_is_named() {
    for (text, expected) in [
        (HAND_WRITTEN, Some("gfx942")),
        ("amdhsa.target:   'amdgcn-amd-amdhsa--gfx942:xnack-'", Some("gfx942")),
        ("\t.amdgcn_target \"amdgpu9.50-amd-amdhsa\"", Some("gfx950")),
        ("  Flags:   0x53f, gfx90a, xnack", Some("gfx90a")),
        (".machine push\n.machine \"arch14\"", Some("z16")),
        (SYSTEMZ, Some("z15")),
        (SYSTEMZ_OBJECT, None),
    ] {
        assert_eq!(target_name(text).as_deref(), expected, "{text}");
    }
}

#[test]
fn a_register_beyond_the_256th_is_read_from_its_comment() {
    let text =
        "k:\nv_lshl_add_u64 v[4:5], v[0:1] /*v[256:257]*/, 1, s[10:11] /* v9 */\nv_mov_b32 v24 /*v280*/, v1\ns_endpgm";
    let code = as_mir(&target("gfx1250"), &function("gfx1250", text));
    assert!(
        code[0].contains("$vgpr256_vgpr257, $noreg, $sgpr10_sgpr11") && code[1].starts_with("$vgpr280 = "),
        "{code:?}"
    );
}
