use super::testing::{function, source};
use super::*;
use crate::compiler::testing::has_llvm;
use crate::compiler::{Compiler, Ir, Scheduler, Stop};
use crate::program::display;
use crate::program::{BlockId, Directive, Function, InstId, Operand, OperandFlags};
use crate::target::{Class, Traits};

const KERNEL: &str = r#"--- |
  target triple = "amdgcn-amd-amdhsa"
  %pair = type { i8, [4 x i32] }
  define amdgpu_kernel void @copy(ptr addrspace(1) %p, i32 %x) #0 {
    fence syncscope("workgroup") release
    fence syncscope("singlethread") release
    fence syncscope("agent") acquire
    %i = and i32 %x, 3
    %q = getelementptr inbounds %pair, ptr addrspace(1) %p, i64 1, i32 1, i32 %i
    ret void
  }
  attributes #0 = { nounwind "amdgpu-waves-per-eu"="2,4" "target-cpu"="gfx942" }
  !1 = !DIFile(filename: "copy.py", directory: "")
  !2 = distinct !DISubprogram(name: "copy", scope: !1, file: !1, line: 1)
  !3 = !DILocation(line: 7, column: 2, scope: !2)
  !4 = !DILocation(line: 90, scope: !2, inlinedAt: !3)
...
---
name:            copy
machineFunctionInfo:
  ldsSize:         512
  waveLimiter:     true
  scratchRSrcReg:  '$private_rsrc_reg'
  stackPtrOffsetReg: '$sgpr32'
  occupancy:       4
body:             |
  bb.0 (%ir-block.0):
    liveins: $vgpr0_vgpr1

    %0:vreg_64_align2 = COPY $vgpr0_vgpr1
    ; The first half.
    undef %1.sub0:vreg_64_align2 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec, debug-location !4 :: (load (s32) from %ir.q + 8, addrspace 1)
    %1.sub1:vreg_64_align2 = nofpexcept V_ADD_F32_e32 0, killed %0.sub0, implicit $mode, implicit $exec
    SCHED_GROUP_BARRIER 32, 1, 0
    S_CBRANCH_SCC1 %bb.0, implicit undef $scc

  bb.3:
    S_ENDPGM 0, implicit %1
...
"#;

fn parsed(text: &str) -> Result<MirModule> {
    parse(&source(text), &Target::load("gfx942", &[]).unwrap())
}

fn order(function: &Function) -> Vec<InstId> {
    function.blocks[BlockId::from_u32(0)].order.clone()
}

/// Everything that was read, as text.
fn meaning(module: &MirModule) -> String {
    format!("{:?}", module.program)
}

#[test]
fn an_unchanged_program_is_written_as_it_was_read() {
    for text in [KERNEL, &KERNEL.replace('\n', "\r\n"), KERNEL.strip_suffix("\n...\n").unwrap()] {
        let module = parsed(text).unwrap();
        assert_eq!(module.write(&module.program), text);
    }
}

#[test]
fn line_endings_marks_blanks_and_triton_listings_change_nothing() {
    let clean = meaning(&parsed(KERNEL).unwrap());
    let listing = format!("{KERNEL}========== SCHEDULING DAG ==========\nSU(0): name: x\n");
    for text in [KERNEL.replace('\n', "\r\n"), format!("\u{feff}{KERNEL}"), KERNEL.replace('\n', " \t\n"), listing] {
        assert_eq!(meaning(&parsed(&text).unwrap()), clean);
    }
}

#[test]
fn attributes_come_from_the_ir_and_the_function() {
    let module = parsed(KERNEL).unwrap();
    let attributes = &module.program.functions[0].attributes;
    assert_eq!(attributes.named["amdgpu-waves-per-eu"], "2,4");
    assert_eq!((attributes.is_kernel, attributes.lds_bytes, attributes.occupancy), (true, 512, Some(4)));
    assert_eq!((attributes.wave_limited, attributes.memory_bound), (true, false));
    assert_eq!(attributes.sync_scopes, ["workgroup", "agent"]);
    assert_eq!(attributes.reserved, [module.target.registers.physical("sgpr32").unwrap()]);
}

#[test]
fn instructions_keep_their_lanes_flags_accesses_and_source_lines() {
    let module = parsed(KERNEL).unwrap();
    let function = &module.program.functions[0];
    let [copy, load, add, group, _] = order(function).iter().map(|&id| &function[id]).collect::<Vec<_>>()[..] else {
        panic!()
    };
    assert_eq!([copy, load, add].map(|code| code.definitions().next().unwrap().lanes), [0b1111, 0b0011, 0b1100]);
    assert!(!add.is(Traits::FP_EXCEPTION) && add.opcode.traits.contains(Traits::FP_EXCEPTION));
    assert_eq!(group.directive(), Some(Directive::Group { mask: 32, size: 1, sync: 0 }));
    assert_eq!((load.accesses[0].offset, load.accesses[0].bytes, load.accesses[0].space), (8, Some(4), 1));
    assert_eq!(module.source_line(load).unwrap().to_string(), "copy.py:7");
    assert_eq!((module.source_line(add), module.text(group)), (None, "SCHED_GROUP_BARRIER 32, 1, 0"));
    assert_eq!(function.blocks[BlockId::from_u32(0)].successors, [0, 1].map(BlockId::from_u32));
}

#[test]
fn a_reordered_program_takes_its_comments_along_and_gets_its_new_flags() {
    let module = parsed(KERNEL).unwrap();
    let mut program = module.program.clone();
    let function = &mut program.functions[0];
    let ids = order(function);
    function.blocks[BlockId::from_u32(0)].order.swap(1, 2);
    for (id, position, flag) in [
        (1, 0, OperandFlags::UNDEF),
        (1, 1, OperandFlags::KILLED),
        (2, 0, OperandFlags::UNDEF),
        (2, 2, OperandFlags::KILLED),
    ] {
        function[ids[id]].operands[position].register_mut().unwrap().flags.toggle(flag);
    }
    let expected =
        "    undef %1.sub1:vreg_64_align2 = nofpexcept V_ADD_F32_e32 0, %0.sub0, implicit $mode, implicit $exec
    ; The first half.
    %1.sub0:vreg_64_align2 = GLOBAL_LOAD_DWORD killed %0, 0, 0,";
    assert!(module.write(&program).contains(expected), "{}", module.write(&program));
}

#[test]
fn a_bundle_is_one_instruction_with_the_effects_of_its_members() {
    let (target, function) = function(
        "gfx942",
        "BUNDLE implicit-def $vgpr2, implicit $vgpr0 {
           $vgpr2 = DS_READ_B32_gfx9 $vgpr0, 0, 0
           $vgpr3 = V_MOV_B32_e32 internal $vgpr2, implicit $exec
         }
         DBG_VALUE $vgpr2, $noreg, !1, !DIExpression(DW_OP_LLVM_fragment, 0, 32)",
    );
    let [bundle, debug] = order(&function)[..] else { panic!() };
    assert!(function.allocated && function[bundle].is(Traits::LOAD) && function[debug].is_debug());
    assert_eq!(
        display(&target, &function, function[bundle].members[1]),
        "$vgpr3 = V_MOV_B32_e32 internal $vgpr2, implicit $exec"
    );
}

#[test]
fn inline_assembly_declares_its_own_effects() {
    let (_, function) = function(
        "gfx942",
        r#"INLINEASM &"; a, b :: {\0A", 9 /* sideeffect, mayload */, 10 /* regdef:VGPR_32 */, def %0:vgpr_32"#,
    );
    let assembly = &function[order(&function)[0]];
    assert_eq!((assembly.class(), assembly.definitions().count()), (Class::InlineAsm, 1));
    assert_eq!(
        [Traits::SIDE_EFFECTS, Traits::LOAD, Traits::STORE].map(|effect| assembly.is(effect)),
        [true, true, false]
    );
}

#[test]
fn hand_written_registers_are_numbered_by_first_mention() {
    let text = "---\nname: a\nbody: |\n  bb.0:\n    %7:vgpr_32 = IMPLICIT_DEF\n    %sum:vgpr_32 = COPY %7\n...\n";
    let module = parsed(&format!("{text}{}", text.replace("name: a", "name: b"))).unwrap();
    let function = &module.program.functions[1];
    assert_eq!(
        (function.name.as_str(), display(&module.target, function, order(function)[1]).as_str()),
        ("b", "%1 = COPY %0")
    );
}

#[test]
fn functions_without_a_name_are_known_by_their_numbers() {
    let ir = "--- |\n  define void @0() { ret void }\n  define void @1() \"amdgpu-num-vgpr\"=\"8\" { ret void }\n...\n";
    let function = "---\nname: ''\nbody: |\n  bb.0:\n    SI_RETURN\n...\n";
    let functions = parsed(&format!("{ir}{function}{function}")).unwrap().program.functions;
    let read = functions.iter().map(|function| (function.name.as_str(), function.attributes.named.len()));
    assert_eq!(read.collect::<Vec<_>>(), [("0", 0), ("1", 1)]);
}

#[test]
fn the_example_in_the_manual_is_read() {
    let example = include_str!("../../docs/mir.md").split("```yaml").nth(1).unwrap().split("```").next().unwrap();
    assert_eq!(target_name(&source(example)).unwrap(), "gfx942");
    assert_eq!(order(&parsed(example).unwrap().program.functions[0]).len(), 5);
}

#[test]
fn a_dump_is_read_with_a_warning() {
    let module = parsed(
        "# *** IR Dump Before Machine Instruction Scheduler (machine-scheduler) ***:
# Machine code for function copy: NoPHIs, TracksLiveness

0B\tbb.0 (%ir-block.0):
\t  successors: %bb.0(0x80000000); %bb.0(100.00%)
16B\t  %5:vgpr_32 = V_MOV_B32_e32 3, implicit $exec, debug-location !9; copy.py:7:2
32B\t  BUNDLE implicit %5:vgpr_32, debug-location !9; copy.py:7:2 {
\t    S_NOP 0
\t  }

# End machine code for function copy.
",
    )
    .unwrap();
    let function = &module.program.functions[0];
    assert_eq!((order(function).len(), function[order(function)[0]].operands[1]), (2, Operand::Immediate(3)));
    assert!(module.warnings[0].advice().unwrap().contains("-stop-before=machine-scheduler"));
}

#[test]
fn the_processor_is_found_wherever_it_is_named() {
    let name = |text| target_name(&source(text));
    assert_eq!(name(KERNEL).unwrap(), "gfx942");
    assert_eq!(name(r#"target triple = "amdgpu9.0a-amd-amdhsa""#).unwrap(), "gfx90a");
    assert_eq!(name("# RUN: llc -mcpu=gfx908 -o - %s").unwrap(), "gfx908");
    assert_eq!(name("name: a"), None);
}

#[test]
fn errors_point_at_their_line() {
    for (good, bad, message) in [
        ("%0:vreg_64_align2", "%0:wreg_64", "gfx942 has no register class `wreg_64`"),
        ("COPY $vgpr0_vgpr1", "COPY $r2d", "gfx942 has no register `$r2d`"),
        ("killed %0.sub0", "kiled %0.sub0", "unknown register flag `kiled`"),
        ("%0.sub0", "%0.sub2", "a subregister here lies outside its register's class"),
        ("implicit %1", "implicit %9", "%9 has no register class"),
        ("32, 1, 0", "32,, 0", "expected an operand, found `,`"),
        ("(load (s32)", "(lode (s32)", "expected a kind of access or its size, found `lode`"),
        ("%bb.0", "%bb.1", "there is no bb.1"),
        ("bb.3:", "bb.0:", "bb.0 is defined twice"),
        ("SCHED_GROUP_BARRIER 32, 1, 0", "}", "this `}` closes no bundle"),
        ("S_ENDPGM 0, implicit %1", "BUNDLE {", "this bundle is never closed"),
    ] {
        let error = parsed(&KERNEL.replace(good, bad)).err().unwrap();
        let line = KERNEL.lines().position(|line| line.contains(good)).unwrap() + 1;
        assert_eq!((error.to_string().as_str(), error.line()), (message, Some(line)));
    }
}

#[test]
fn carriage_returns_alone_are_named_as_the_cause() {
    let error = parsed(&KERNEL.replace('\n', "\r")).err().unwrap();
    assert!(error.to_string().contains("carriage returns"), "{error}");
}

#[test]
fn input_from_the_wrong_point_gets_the_right_command() {
    let late = "name: a\ntracksDebugUserValues: true\nbody: |\n  bb.0:
    $sgpr2 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0 :: (invariant load (s32))\n    S_WAITCNT 0\n";
    for (text, cause) in [
        ("\t.text\n\ts_endpgm\n", "is assembly"),
        ("define void @f() {\n ret void\n}", "holds LLVM IR"),
        (&KERNEL.replace("COPY", "PHI"), "still has PHIs"),
        (&KERNEL.replace("COPY", "G_LOAD"), "generic opcodes"),
        (
            &KERNEL.replace("body: ", "tracksDebugUserValues: false\nbody: ").replace("COPY", "REG_SEQUENCE"),
            "too early",
        ),
        (late, "after both schedulers"),
    ] {
        let error = parsed(text).err().unwrap();
        assert!(error.to_string().contains(cause), "{error}");
        assert!(error.advice().unwrap().contains("llc -O3 -mcpu=gfx942 -stop-before=machine-scheduler"));
    }
    let unexpanded = parsed(&late.replace("S_WAITCNT 0", "$sgpr3 = COPY $sgpr2")).unwrap();
    assert!(unexpanded.warnings[0].to_string().contains("still has copies"));
}

#[test]
fn what_llc_prints_is_read_and_written_back_for_every_family() {
    if !has_llvm() {
        return;
    }
    let ir = source(
        "define void @scale(ptr noalias %p, ptr %q) {
           %x = load double, ptr %p
           %y = load double, ptr %q
           %z = fmul double %x, %y
           call void asm sideeffect \"\", \"~{memory}\"()
           store double %z, ptr %q
           ret void
         }",
    );
    let mut llc = Compiler::find(None).unwrap();
    for (name, scheduler, flags) in [
        ("gfx942", Scheduler::PreRa, vec![]),
        ("gfx1201", Scheduler::PostRa, vec![]),
        ("gfx90a", Scheduler::PreRa, vec!["-simplify-mir".to_owned()]),
        ("z15", Scheduler::PreRa, vec![]),
        ("z16", Scheduler::PostRa, vec![]),
        ("sm_80", Scheduler::PreRa, vec![]),
    ] {
        let target = Target::load(name, &[]).unwrap();
        llc.flags = flags;
        let mir = llc.compile(Ir::Text(&ir), Some(&target), Stop::Before(scheduler)).unwrap();
        let module = parse(&mir, &target).unwrap();
        assert_eq!(module.write(&module.program), *mir.text);
        assert_eq!(module.program.functions[0].allocated, scheduler == Scheduler::PostRa, "{name}");
    }
}
