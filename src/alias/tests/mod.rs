mod against_llvm;

use std::sync::Arc;

use super::*;
use crate::mir::testing::{function, function_with_ir};
use crate::profile::Profile;
use crate::program::{Base, Function, InstId};
use crate::target::Target;

const LDS_READ: &str = "$vgpr9 = DS_READ_B32_gfx9 $vgpr0, 0, 0 :: (load (s32), addrspace 3)";
const LDS_WRITE: &str = "DS_WRITE_B32_gfx9 $vgpr0, $vgpr1, 0, 0 :: (store (s32), addrspace 3)";
const GLOBAL_READ: &str = "$vgpr9 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0 :: (load (s32), addrspace 1)";
const FLAT_READ: &str = "$vgpr9 = FLAT_LOAD_DWORD $vgpr2_vgpr3, 0, 0 :: (load (s32))";
const BUFFER_READ: &str =
    "$vgpr9 = BUFFER_LOAD_DWORD_OFFEN $vgpr2, $sgpr0_sgpr1_sgpr2_sgpr3, 8, 4, 0, 0 :: (load (s32), addrspace 8)";

fn first_two(function: &Function) -> (InstId, InstId) {
    let mut ids = function.instructions.keys();
    (ids.next().unwrap(), ids.next_back().unwrap())
}

fn instructions_alias(earlier: &str, later: &str) -> bool {
    let (target, function) = function("gfx942", &format!("{earlier}\n{later}"));
    let (earlier, later) = first_two(&function);
    may_alias(&target, &function, earlier, later)
}

/// Two four-byte stores with these memory operands, after this IR.
fn stores(ir: &str, addresses: [&str; 2]) -> (Target, Function) {
    let module = format!(
        r#"@a = addrspace(3) global [64 x i32] poison
        @b = addrspace(3) global [64 x i32] poison
        define void @test(ptr %p, ptr %q, ptr noalias %own, i32 %x, i64 %y, i1 %c) {{
        entry:
          {ir}
        }}
        !0 = !{{!"root"}}
        !1 = !{{!"char", !0, i64 0}}
        !2 = !{{!"int", !1, i64 0}}
        !3 = !{{!"float", !1, i64 0}}
        !4 = !{{!"pair", !2, i64 0, !2, i64 4}}
        !11 = !{{!1, !1, i64 0}}
        !12 = !{{!2, !2, i64 0}}
        !13 = !{{!3, !3, i64 0}}
        !14 = !{{!4, !2, i64 0}}
        !15 = !{{!4, !2, i64 4}}
        !20 = distinct !{{!20}}
        !21 = distinct !{{!21, !20}}
        !22 = distinct !{{!22, !20}}
        !31 = !{{!21}}
        !32 = !{{!21, !22}}"#
    );
    let body = addresses
        .map(|address| format!("FLAT_STORE_DWORD $vgpr0_vgpr1, $vgpr2, 0, 0 :: (store (s32) into {address})\n"));
    function_with_ir("gfx942", &module, &body.concat())
}

fn stores_alias(ir: &str, a: &str, b: &str) -> bool {
    let (target, function) = stores(ir, [a, b]);
    let (earlier, later) = first_two(&function);
    may_alias(&target, &function, earlier, later)
}

#[test]
fn kinds_of_instruction_decide_in_one_direction_only() {
    assert!(!instructions_alias(LDS_WRITE, GLOBAL_READ));
    assert!(instructions_alias(GLOBAL_READ, LDS_WRITE));
    assert!(!instructions_alias(BUFFER_READ, LDS_WRITE));
    assert!(instructions_alias(LDS_WRITE, FLAT_READ));
    assert!(!instructions_alias(LDS_READ, LDS_READ));
}

#[test]
fn offsets_from_one_register_decide() {
    assert!(instructions_alias(LDS_WRITE, &LDS_READ.replace("$vgpr0, 0", "$vgpr0, 3")));
    assert!(!instructions_alias(LDS_WRITE, &LDS_READ.replace("$vgpr0, 0", "$vgpr0, 4")));
    assert!(instructions_alias(LDS_WRITE, &LDS_READ.replace("$vgpr0, 0", "$vgpr5, 4")));
}

#[test]
fn objects_offsets_and_spaces_decide() {
    assert!(stores_alias("", "%ir.p", "%ir.q"));
    assert!(!stores_alias("", "%ir.p", "%ir.own"));
    assert!(!stores_alias("", "@a", "@b"));
    assert!(stores_alias("", "%ir.p + 1", "%ir.p + 4"));
    assert!(!stores_alias("", "%ir.p", "%ir.p + 4"));
    assert!(!stores_alias("", "@a", "`ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @a, i32 4)`"));
    assert!(!stores_alias("", "%ir.one, addrspace 1", "%ir.other, addrspace 3"));
    assert!(stores_alias("", "%ir.one, addrspace 1", "%ir.other, addrspace 8"));
}

#[test]
fn indices_decide_by_their_difference_their_stride_or_their_range() {
    let with = |index: &str| {
        format!("%i = {index}\n%u = getelementptr i32, ptr %p, i64 %y\n%v = getelementptr i32, ptr %p, i64 %i")
    };
    assert!(!stores_alias(&with("add i64 %y, 1"), "%ir.u", "%ir.v"));
    assert!(stores_alias(&with("xor i64 %y, 1"), "%ir.u", "%ir.v"), "the product may wrap");
    assert!(!stores_alias(&with("xor i64 %y, 1").replace("ptr i32", "ptr inbounds i32"), "%ir.u", "%ir.v"));
    let beyond = |mask| with(&format!("and i64 %y, {mask}")) + "\n%w = getelementptr i8, ptr %p, i64 64";
    assert!(!stores_alias(&beyond(15), "%ir.v", "%ir.w"));
    assert!(stores_alias(&beyond(31), "%ir.v", "%ir.w"));
}

#[test]
fn a_restricted_pointer_differs_from_a_loaded_one_until_it_escapes() {
    assert!(!stores_alias("%r = load ptr, ptr %p\nstore ptr %p, ptr %own", "%ir.r", "%ir.own"));
    assert!(stores_alias("%r = load ptr, ptr %p\nstore ptr %own, ptr %p", "%ir.r", "%ir.own"));
}

#[test]
fn types_and_scopes_decide_unless_the_addresses_prove_an_overlap() {
    let tagged = |a: &str, b: &str| stores_alias("", &format!("%ir.p, {a}"), &format!("%ir.q, {b}"));
    assert!(!tagged("!tbaa !12", "!tbaa !13"));
    assert!(tagged("!tbaa !12", "!tbaa !11"));
    assert!(!tagged("!tbaa !14", "!tbaa !15"));
    assert!(tagged("!tbaa !12", "!tbaa !15"));
    assert!(!tagged("!alias.scope !31", "!noalias !32"));
    assert!(tagged("!alias.scope !32", "!noalias !31"));
    assert!(stores_alias("%r = getelementptr i8, ptr %p, i64 2", "%ir.p, !tbaa !12", "%ir.r, !tbaa !13"));
}

#[test]
fn objects_are_found_through_selects_and_loops() {
    let ir = "%s = select i1 %c, ptr addrspace(3) @a, ptr addrspace(3) @b
        br label %loop
        loop:
        %r = phi ptr addrspace(3) [ %s, %entry ], [ %next, %loop ]
        %next = getelementptr i8, ptr addrspace(3) %r, i32 4
        br label %loop";
    let (target, function) = stores(ir, ["%ir.next", "%ir.p"]);
    let (known, unknown) = first_two(&function);
    assert_eq!(objects(&target, &function, known).map(|objects| objects.len()), Some(2));
    assert_eq!(objects(&target, &function, unknown), None);
    assert!(!stores_alias(ir, "%ir.next", "%ir.own"));
    assert!(stores_alias(ir, "%ir.next", "@b"));
}

#[test]
fn lowered_code_states_its_own_facts() {
    let (target, mut function) = stores("", ["%ir.p", "%ir.q"]);
    let facts = Arc::make_mut(&mut function.memory);
    let (tile, argument) = (facts.add_object("tile", 0), facts.add_argument("in", 0));
    let [row, column, proven] = ["row", "column", "proven"].map(|name| facts.add_within(name, tile));
    facts.separate(proven, row);
    let (earlier, later) = first_two(&function);
    let mut alias = |a, b| {
        (function[earlier].accesses[0].base, function[later].accesses[0].base) = (Base::Pointer(a), Base::Pointer(b));
        may_alias(&target, &function, earlier, later)
    };
    assert_eq!(
        [alias(row, column), alias(row, tile), alias(row, argument), alias(row, proven)],
        [true, true, false, false]
    );
}

#[test]
fn ordered_and_invariant_accesses_are_recognised() {
    let kind = |operand: &str| {
        let (_, function) = function("gfx942", &format!("$vgpr9 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0 {operand}"));
        let id = function.instructions.keys().next().unwrap();
        (is_ordered(&function, id), is_invariant_load(&function, id))
    };
    assert_eq!(kind(""), (true, false));
    assert_eq!(kind(":: (volatile dereferenceable invariant load (s32))"), (true, false));
    assert_eq!(kind(":: (load unordered (s32))"), (false, false));
    assert_eq!(kind(":: (invariant load (s32))"), (false, false));
    assert_eq!(kind(":: (dereferenceable invariant load (s32))"), (false, true));
    assert_eq!(kind(":: (load (s32) from constant-pool)"), (false, true));
}

#[test]
fn addresses_follow_the_encoding() {
    let of = |line: &str| {
        let (target, function) = function("gfx942", line);
        let found = address(&target, &function, function.instructions.keys().next().unwrap())?;
        Some((found.bases.len(), found.offset, found.bytes))
    };
    assert_eq!(of(BUFFER_READ), Some((2, 12, 4)));
    assert_eq!(of("$vgpr2_vgpr3 = DS_READ2_B32_gfx9 $vgpr0, 4, 5, 0"), Some((1, 16, 8)));
    assert_eq!(of("DS_WRITE2ST64_B32_gfx9 $vgpr0, $vgpr1, $vgpr2, 1, 2, 0"), Some((1, 256, 8)));
    assert_eq!(of("$vgpr2_vgpr3 = DS_READ2_B32_gfx9 $vgpr0, 4, 6, 0"), None);
}

#[test]
fn llvm_20_gives_up_on_a_long_chain_of_pointers() {
    let steps = (1..8).map(|step| format!("%r{step} = getelementptr i8, ptr %r{}, i64 %y\n", step - 1));
    let ir = format!("%r0 = getelementptr i8, ptr %own, i64 4\n{}", String::from_iter(steps));
    let (_, function) = stores(&ir, ["%ir.r7", "%ir.p"]);
    let (store, _) = first_two(&function);
    let under = |release| Target::load_under(Profile::nearest(release), "gfx942", &[]).unwrap();
    assert_eq!([20, 21].map(|release| objects(&under(release), &function, store).is_some()), [false, true]);
}

#[test]
fn different_registers_share_a_base_if_they_point_into_one_object() {
    let share = |other: &str| {
        let ir = "define void @test(ptr %p, ptr %q) {\n%r = getelementptr i8, ptr %p, i64 4\n}";
        let body = format!(
            "$vgpr8 = FLAT_LOAD_DWORD $vgpr0_vgpr1, 0, 0 :: (load (s32) from %ir.p)
             $vgpr9 = FLAT_LOAD_DWORD $vgpr2_vgpr3, 0, 0 :: (load (s32) from {other})"
        );
        let (target, function) = function_with_ir("gfx942", ir, &body);
        let (a, b) = first_two(&function);
        share_base(
            &target,
            &function,
            (a, &address(&target, &function, a).unwrap()),
            (b, &address(&target, &function, b).unwrap()),
        )
    };
    assert_eq!([share("%ir.r"), share("%ir.q")], [true, false]);
}

#[test]
fn an_access_is_described_in_words() {
    let (_, function) = stores("", ["%ir.p + 16", "%stack.0"]);
    let (first, second) = first_two(&function);
    assert_eq!(describe(&function, first), "a store of 4 bytes to %ir.p + 16");
    assert_eq!(describe(&function, second), "a store of 4 bytes to the stack");
}
