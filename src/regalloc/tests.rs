mod random;

use super::*;
use crate::check;
use crate::mir::testing;
use crate::program::Usage;
use crate::program::display;

struct CheckedAllocation {
    function: Function,
    usage: Usage,
    spills: Spills,
}

fn checked(target: &Target, given: &Function) -> CheckedAllocation {
    let function = allocate(target, given, &Liveness::new(given)).unwrap().function;
    check::allocation(target, given, &function).unwrap();
    CheckedAllocation { usage: usage(target, &function), spills: spills(&function), function }
}

/// The allocated code without its implicit operands, tuples by their first register.
fn listing(target: &Target, function: &Function) -> Vec<String> {
    let line = |id| {
        let text = display(target, function, id);
        let words = text.split(" implicit").next().unwrap().trim_end_matches(',').split(' ');
        let short = |word: &str| match word.split_once('_').filter(|_| word.starts_with('$')) {
            Some((first, _)) => format!("{first}..{}", if word.ends_with(',') { "," } else { "" }),
            None => word.to_owned(),
        };
        words.map(short).collect::<Vec<_>>().join(" ")
    };
    function.blocks.values().flat_map(|block| &block.order).map(|&id| line(id)).collect()
}

fn allocated(target: &str, body: &str) -> Vec<String> {
    let (target, function) = testing::function(target, body);
    listing(&target, &checked(&target, &function).function)
}

/// `count` values of a class, all live at once.
fn all_live(class: &str, count: usize) -> String {
    let definitions = (0..count).map(|id| format!("%{id}:{class} = WORK\n"));
    definitions.chain((0..count).map(|id| format!("WORK %{id}\n"))).collect()
}

fn limited(target: &str, waves: u32, body: &str) -> CheckedAllocation {
    let (target, mut function) = testing::function(target, body);
    function.attributes.named.insert("amdgpu-waves-per-eu".into(), waves.to_string());
    checked(&target, &function)
}

#[test]
fn wide_tuples_go_first_and_are_aligned() {
    let body = "liveins: $vgpr0
        %0:vgpr_32 = WORK
        %1:vreg_64_align2 = WORK
        WORK $vgpr0, %0, %1.sub0, %1.sub1";
    assert_eq!(allocated("gfx942", body), ["$vgpr1 = WORK", "$vgpr2.. = WORK", "WORK $vgpr0, $vgpr1, $vgpr2, $vgpr3"]);
}

#[test]
fn a_dead_lane_is_free_for_another_value() {
    let body = "%0:vreg_64 = WORK
        %1:vgpr_32 = WORK %0.sub0
        WORK %0.sub1, %1";
    assert_eq!(allocated("gfx942", body), ["$vgpr0.. = WORK", "$vgpr0 = WORK $vgpr0", "WORK $vgpr1, $vgpr0"]);
}

#[test]
fn an_early_result_avoids_the_operands() {
    let body = "%0:vgpr_32 = WORK
        early-clobber %1:vgpr_32 = WORK %0";
    assert_eq!(allocated("gfx942", body)[1], "early-clobber $vgpr1 = WORK $vgpr0");
}

#[test]
fn hinted_copies_vanish() {
    let body = "liveins: $vgpr5
        %0:vgpr_32 = COPY $vgpr5
        %1:vgpr_32 = WORK %0
        $vgpr7 = COPY %1
        WORK $vgpr7";
    assert_eq!(allocated("gfx942", body), ["$vgpr7 = WORK $vgpr5", "WORK $vgpr7"]);
}

#[test]
fn a_wide_copy_takes_the_targets_widest_moves() {
    let body = "%0:vreg_128_align2 = WORK
        %1:vreg_128_align2 = COPY %0
        WORK %0, %1";
    let moves = |target, opcode| allocated(target, body).iter().filter(|line| line.contains(opcode)).count();
    assert_eq!([moves("gfx942", "V_MOV_B64"), moves("gfx90a", "V_PK_MOV"), moves("gfx908", "V_MOV_B32")], [2, 2, 4]);
}

#[test]
fn accumulators_are_copied_directly_where_a_move_joins_them() {
    let body = "%0:agpr_32 = WORK
        %1:vgpr_32 = COPY %0
        %2:agpr_32 = COPY %1
        WORK %0, %2";
    assert_eq!(allocated("gfx942", body)[1..3], ["$agpr1 = V_ACCVGPR_MOV_B32 $agpr0", "WORK $agpr0, $agpr1"]);
    assert_eq!(
        allocated("gfx908", body)[1..3],
        ["$vgpr0 = V_ACCVGPR_READ_B32_e64 $agpr0", "$agpr1 = V_ACCVGPR_WRITE_B32_e64 $vgpr0"]
    );
}

#[test]
fn a_constant_goes_straight_to_its_accumulator() {
    let body = "%0:vgpr_32 = AV_MOV_B32_IMM_PSEUDO 0, implicit $exec
        %1:agpr_32 = COPY %0
        WORK %1";
    assert_eq!(allocated("gfx942", body), ["$agpr0 = V_ACCVGPR_WRITE_B32_e64 0", "WORK $agpr0"]);
}

const LOADS: &str = "%0:vreg_64_align2 = WORK
    %1:vreg_64_align2 = WORK
    %2:vgpr_32 = GLOBAL_LOAD_DWORD %0, 0, 0, implicit $exec :: (load (s32), addrspace 1)
    %3:vgpr_32 = GLOBAL_LOAD_DWORD %1, 0, 0, implicit $exec :: (load (s32), addrspace 1)
    WORK %2, %3\n";

#[test]
fn loads_are_bundled_and_spare_their_addresses() {
    let (target, function) = testing::function("gfx942", LOADS);
    let allocation = checked(&target, &function);
    assert_eq!(listing(&target, &allocation.function)[2..], ["BUNDLE", "WORK $vgpr4, $vgpr5"]);
    assert_eq!(allocation.usage, Usage { scalar: 0, vector: 6, accumulator: 0 });
    assert_eq!(allocated("gfx1100", LOADS)[2..], ["BUNDLE", "WORK $vgpr0, $vgpr1"]);
}

#[test]
fn a_block_with_a_pipeline_is_not_bundled() {
    let code = allocated("gfx1100", &format!("{LOADS}IGLP_OPT 0"));
    assert!(code[2].contains("GLOBAL_LOAD") && code[3].contains("GLOBAL_LOAD"), "{code:?}");
    assert_eq!(code[5], "IGLP_OPT 0");
}

#[test]
fn what_does_not_fit_is_spilled_and_counted() {
    let allocation = limited("gfx1100", 16, &all_live("vgpr_32", 100));
    assert_eq!(allocation.usage.vector, 96);
    assert_eq!(allocation.spills, Spills { stores: 5, reloads: 5, bytes: 20, ..Spills::default() });
}

#[test]
fn accumulators_are_used_before_memory() {
    let allocation = limited("gfx908", 4, &all_live("vgpr_32", 70));
    assert_eq!((allocation.spills, allocation.usage.accumulator), (Spills::default(), 8));
}

#[test]
fn constants_are_repeated_rather_than_spilled() {
    let body = format!("%200:vgpr_32 = V_MOV_B32_e32 7, implicit $exec\n{}WORK %200", all_live("vgpr_32", 96));
    let allocation = limited("gfx1100", 16, &body);
    assert_eq!((allocation.spills, allocation.usage.vector), (Spills::default(), 96));
}

#[test]
fn a_value_is_computed_again_only_while_its_source_is_live() {
    let start = "%200:vgpr_32 = WORK\n%201:vgpr_32 = V_AND_B32_e32 31, %200, implicit $exec\n";
    let stores = |count: usize, last: &str| {
        let body = format!("{start}{}{last}", all_live("vgpr_32", count).replace("WORK %", "WORK %200, %"));
        limited("gfx1100", 16, &body).spills.stores
    };
    assert_eq!(stores(95, "WORK %201, %200"), 0);
    assert_eq!(stores(95, "WORK %201"), 1);
}

#[test]
fn of_two_like_intervals_the_one_with_more_slot_gaps_goes_first() {
    let body = "bb.0:\nsuccessors: %bb.1\n%0:vgpr_32 = WORK\n%1:vgpr_32 = WORK\nbb.1:\nWORK %0\nWORK %1";
    let (target, mut function) = testing::function("gfx942", body);
    let first = |function: &Function| listing(&target, &checked(&target, function).function).remove(0);
    assert_eq!(first(&function), "$vgpr0 = WORK");
    function.add_slot_gaps(&[0, 16, 32, 48, 64, 96]);
    assert_eq!(first(&function), "$vgpr1 = WORK");
}

#[test]
fn a_loop_keeps_its_own_values_in_registers() {
    let (cold, hot) = (all_live("vr128bit", 40), (0..20).map(|id| format!("%{id} = WORK %{id}\n")).collect::<String>());
    let (definitions, uses) = cold.split_at(cold.find("WORK %").unwrap());
    let body = format!("bb.0:\nsuccessors: %bb.1\n{definitions}bb.1:\nsuccessors: %bb.1, %bb.2\n{hot}bb.2:\n{uses}");
    let (target, function) = testing::function("z16", &body);
    let spills = checked(&target, &function).spills;
    assert!(spills.stores >= 8 && spills.hot_stores + spills.hot_reloads == 0, "{spills:?}");
}

#[test]
fn matrix_chains_move_to_the_accumulators() {
    let mfma = |id| format!("%{id} = V_MFMA_F32_32X32X8F16_mac_vgprcd_e64 %99, %99, %{id}, 0, 0, 0\n");
    let definitions: String = (0..20).map(|id| format!("%{id}:vreg_512_align2 = IMPLICIT_DEF\n")).collect();
    let body =
        format!("%99:vreg_64_align2 = WORK\n{definitions}{}", (0..20).chain(0..20).map(mfma).collect::<String>());
    let (target, mut function) = testing::function("gfx942", &body);
    function.attributes.named.insert("amdgpu-flat-work-group-size".into(), "1,256".into());
    let code = listing(&target, &checked(&target, &function).function);
    let in_accumulators = code.iter().filter(|line| line.starts_with("$agpr") && line.contains("_mac_e64")).count();
    assert_eq!((code.len(), in_accumulators), (61, 10));
}

#[test]
fn an_instruction_that_cannot_fit_is_named() {
    let operands: Vec<_> = (0..33).map(|id| format!("%{id}")).collect();
    let (target, function) =
        testing::function("z16", &format!("{}LAST {}", all_live("vr128bit", 33), operands.join(", ")));
    let error = allocate(&target, &function, &Liveness::new(&function)).unwrap_err();
    assert_eq!(error.to_string(), "`test` runs out of `vr` registers at `LAST`");
}

#[test]
fn random_functions_keep_their_values_at_any_pressure() {
    for name in Target::built_in_designs() {
        let mut spilled = 0;
        for (seed, values) in [(1, 6), (2, 20), (3, 60), (4, 400)] {
            let (target, function) = random::function(name, seed, values, values.min(120));
            let allocation = allocate(&target, &function, &Liveness::new(&function)).unwrap().function;
            assert_eq!(check::allocation(&target, &function, &allocation), Ok(()), "{name}, seed {seed}");
            spilled += spills(&allocation).stores;
        }
        assert!(spilled > 0, "{name} never spilled");
    }
}
