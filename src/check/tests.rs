use cranelift_entity::EntityRef;

use super::*;
use crate::liveness::Liveness;
use crate::mir::testing;
use crate::program::{BlockId, Operand, Register};
use crate::regalloc::allocate;

fn ids(order: &[usize]) -> Vec<InstId> {
    order.iter().copied().map(InstId::new).collect()
}

fn verdict(result: Result<(), Violation>) -> String {
    result.map_or_else(
        |violation| format!("{violation:?}").split([' ', '(']).next().unwrap().to_owned(),
        |()| "ok".into(),
    )
}

/// Checks the function with these instructions, by their number in the text, in each block.
fn reordered_with_ir(ir: &str, body: &str, blocks: &[&[usize]]) -> Result<(), Violation> {
    let (target, before) = testing::function_with_ir("gfx942", ir, body);
    let mut after = before.clone();
    after.blocks.values_mut().zip(blocks).for_each(|(block, order)| block.order = ids(order));
    schedule(&target, &before, &after)
}

fn reordered(body: &str, blocks: &[&[usize]]) -> String {
    verdict(reordered_with_ir("", body, blocks))
}

const SUMS: &str = "%0:vgpr_32 = V_ADD_U32_e32 1, $vgpr0
    %1:vgpr_32 = V_ADD_U32_e32 2, %0
    %2:vgpr_32 = V_ADD_U32_e32 3, $vgpr0
    %0 = V_ADD_U32_e32 4, %2
    S_ENDPGM 0, implicit %0, implicit %1";

#[test]
fn a_read_must_see_the_same_write() {
    assert_eq!(reordered(SUMS, &[&[2, 0, 1, 3, 4]]), "ok");
    assert_eq!(reordered(SUMS, &[&[1, 0, 2, 3, 4]]), "WrongValue");
    assert_eq!(reordered(SUMS, &[&[2, 3, 0, 1, 4]]), "WrongValue");
    assert_eq!(
        reordered_with_ir("", SUMS, &[&[0, 2, 3, 1, 4]]).unwrap_err().to_string(),
        "operand 2 of `V_ADD_U32_e32` (line 6) no longer reads the value that it did, \
         but a result of `V_ADD_U32_e32` (line 8)"
    );
}

#[test]
fn every_instruction_stands_once_in_its_region() {
    assert_eq!(reordered(SUMS, &[&[0, 1, 2, 3]]), "Missing");
    assert_eq!(reordered(SUMS, &[&[0, 1, 2, 2, 3, 4]]), "Repeated");
    assert_eq!(reordered("%0:vgpr_32 = V_ADD_U32_e32 1, $vgpr0\nSCHED_BARRIER 0", &[&[1, 0]]), "Displaced");
    assert_eq!(reordered("%0:vgpr_32 = V_ADD_U32_e32 1, $vgpr0\nSCHED_BARRIER 2", &[&[1, 0]]), "ok");
}

#[test]
fn the_last_write_matters_only_if_a_later_block_reads_it() {
    let body = |reader: &str| {
        format!(
            "bb.0:\nsuccessors: %bb.1\nS_CMP_EQ_U32 0, 1, implicit-def $scc\nS_CMP_EQ_U32 0, 2, implicit-def $scc
            bb.1:\nS_ENDPGM 0{reader}"
        )
    };
    assert_eq!(reordered(&body(""), &[&[1, 0]]), "ok");
    assert_eq!(reordered(&body(", implicit $scc"), &[&[1, 0]]), "WrongValue");
}

#[test]
fn an_undef_flag_must_follow_the_first_write() {
    let body = "undef %0.sub0:vreg_64 = V_ADD_U32_e32 1, $vgpr0
        %0.sub1:vreg_64 = V_ADD_U32_e32 2, $vgpr0
        S_ENDPGM 0, implicit %0";
    assert_eq!(reordered(body, &[&[1, 0, 2]]), "WrongValue");
}

#[test]
fn a_recomputed_value_needs_the_same_inputs() {
    let body = "bb.0:
        successors: %bb.1
        %0:vgpr_32 = V_ADD_U32_e32 1, $vgpr0
        %1:vgpr_32 = V_MOV_B32_e32 %0, implicit $exec
        bb.1:
        %0 = V_ADD_U32_e32 2, $vgpr0
        DBG_VALUE %1, $noreg
        S_ENDPGM 0, implicit %1";
    assert_eq!(reordered(body, &[&[0], &[3, 1, 2, 4]]), "ok");
    assert_eq!(reordered(body, &[&[0], &[2, 1, 3, 4]]), "WrongValue");
    assert_eq!(reordered(body, &[&[0, 1, 2], &[3, 4]]), "Displaced");
}

const IR: &str = "define void @test(ptr addrspace(3) %a, ptr addrspace(3) %b, ptr addrspace(3) noalias %own, i32 %i) {
  %next = getelementptr i8, ptr addrspace(3) %a, i32 4
  %near = getelementptr i8, ptr addrspace(3) %a, i32 2
  %any = getelementptr i8, ptr addrspace(3) %a, i32 %i
  ret void
}";

fn passes_store(second: &str) -> String {
    let store = "DS_WRITE_B32_gfx9 $vgpr0, $vgpr1, 0, 0 :: (store (s32) into %ir.a, addrspace 3)";
    verdict(reordered_with_ir(IR, &format!("{store}\n{second}"), &[&[1, 0]]))
}

#[test]
fn a_load_passes_a_store_only_if_something_keeps_them_apart() {
    let load =
        |from| passes_store(&format!("$vgpr3 = DS_READ_B32_gfx9 $vgpr2, 0, 0 :: (load (s32){from}, addrspace 3)"));
    assert_eq!([" from %ir.next", " from %ir.own", " from %ir.a + 4"].map(load), ["ok"; 3]);
    assert_eq!([" from %ir.a", " from %ir.b", " from %ir.near", " from %ir.any", ""].map(load), ["MemoryOrder"; 5]);
    assert_eq!(passes_store("$vgpr3 = DS_READ_B32_gfx9 $vgpr0, 4, 0 :: (load (s32), addrspace 3)"), "ok");
    assert_eq!(passes_store("$vgpr3 = DS_READ_B32_gfx9 $vgpr0, 2, 0 :: (load (s32), addrspace 3)"), "MemoryOrder");
    assert_eq!(passes_store("$vgpr3 = GLOBAL_LOAD_DWORD $vgpr4_vgpr5, 0, 0 :: (load (s32), addrspace 1)"), "ok");
}

#[test]
fn barriers_order_memory_but_not_arithmetic() {
    assert_eq!(passes_store("S_BARRIER"), "BarrierOrder");
    assert_eq!(
        passes_store("$vgpr3 = DS_READ_B32_gfx9 $vgpr2, 0, 0 :: (volatile load (s32) from %ir.own)"),
        "BarrierOrder"
    );
    assert_eq!(reordered("S_BARRIER\n$vgpr1 = V_ADD_U32_e32 1, $vgpr0", &[&[1, 0]]), "ok");
}

/// Allocates, then gives these operands, each an instruction and a position, this register.
fn reassigned(body: &str, operands: &[(usize, usize)], register: &str) -> String {
    let (target, before) = testing::function("gfx942", body);
    let mut after = allocate(&target, &before, &Liveness::new(&before)).unwrap().function;
    assert_eq!(allocation(&target, &before, &after), Ok(()));
    for &(id, position) in operands {
        let operand = after[InstId::new(id)].operands[position].register_mut().unwrap();
        operand.register = Register::Physical(target.registers.physical(register).unwrap());
    }
    verdict(allocation(&target, &before, &after))
}

#[test]
fn two_live_values_may_not_share_a_register_round_a_loop() {
    let body = "bb.0:
        successors: %bb.1
        %0:vgpr_32 = WORK
        bb.1:
        successors: %bb.1
        %1:vgpr_32 = WORK %0
        WORK %1";
    assert_eq!(reassigned(body, &[(1, 0), (2, 0)], "vgpr9"), "ok");
    assert_eq!(reassigned(body, &[(1, 0), (2, 0)], "vgpr0"), "WrongValue");
}

#[test]
fn a_register_must_suit_its_class() {
    let body = "%0:vreg_64_align2 = WORK\nWORK %0";
    let given = |register| reassigned(body, &[(0, 0), (1, 0)], register);
    assert_eq!(given("vgpr8_vgpr9"), "ok");
    assert_eq!(["vgpr1_vgpr2", "agpr0_agpr1", "vgpr8", "exec"].map(given), ["WrongRegister"; 4]);
}

#[test]
fn tied_and_early_operands_are_checked() {
    assert_eq!(reassigned("%0:vgpr_32 = WORK\n%0 = WORK %0", &[(1, 0)], "vgpr9"), "Untied");
    assert_eq!(reassigned("%0:vgpr_32 = WORK\nearly-clobber %1:vgpr_32 = WORK %0", &[(1, 0)], "vgpr0"), "EarlyClobber");
}

#[test]
fn a_call_overwrites_what_it_does_not_preserve() {
    let body = "%0:vgpr_32 = WORK\nWORK CustomRegMask()\nWORK %0";
    assert_eq!(["vgpr41", "vgpr0"].map(|register| reassigned(body, &[(0, 0), (2, 0)], register)), ["ok", "WrongValue"]);
}

#[test]
fn spills_must_all_be_there_and_nothing_stays_virtual() {
    let definitions = (0..33).map(|id| format!("%{id}:vr128bit = WORK 1\n"));
    let body: String = definitions.chain((0..33).map(|id| format!("WORK %{id}\n"))).collect();
    let (target, before) = testing::function("z16", &body);
    let allocated = allocate(&target, &before, &Liveness::new(&before)).unwrap().function;
    for opcode in ["VST", "VL"] {
        let mut after = allocated.clone();
        after.blocks[BlockId::new(0)].order.retain(|&id| allocated[id].opcode.name != opcode);
        assert_eq!(verdict(allocation(&target, &before, &after)), "WrongValue");
    }
    let mut after = allocated.clone();
    after[InstId::new(0)].operands[1] = Operand::Immediate(2);
    assert_eq!(verdict(allocation(&target, &before, &after)), "Changed");
    assert_eq!(verdict(allocation(&target, &before, &before)), "Unallocated");
}
