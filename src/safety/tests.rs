use super::*;
use crate::compiler::testing::has_llvm;
use crate::compiler::{Compiler, Ir, Stop};
use crate::diagnostic::Source;
use crate::mir::{self, testing::function};
use crate::target::Family;
use crate::{asm, waits};

const USE: &str = "$vgpr8 = V_MOV_B32_e32 $vgpr0";
const LDS: &str = "$vgpr0 = DS_READ_B32_gfx9 $vgpr9, 0, 0";
const OTHER_LDS: &str = "$vgpr1 = DS_READ_B32_gfx9 $vgpr9, 4, 0";
const GLOBAL: &str = "$vgpr0 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0";
const OTHER_GLOBAL: &str = "$vgpr1 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 4, 0";
const GLOBAL_STORE: &str = "GLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr4, 0, 0";
const FLAT: &str = "$vgpr0 = FLAT_LOAD_DWORD $vgpr2_vgpr3, 0, 0";
const SCALAR: &str = "$sgpr0 = S_LOAD_DWORD_IMM $sgpr2_sgpr3, 0, 0";
const MFMA: &str = "$vgpr0_vgpr1_vgpr2_vgpr3 = V_MFMA_F32_16X16X4F32_vgprcd_e64 $vgpr4, $vgpr5, 0, 0, 0, 0";

/// CDNA's `s_waitcnt`; 63 and 15 ask for nothing.
fn wait(vmcnt: u32, lgkmcnt: u32) -> String {
    format!("S_WAITCNT {}", vmcnt & 15 | (vmcnt >> 4) << 14 | 0x70 | lgkmcnt << 8)
}

fn faults(target: &str, lines: &[&str]) -> Vec<SafetyFault> {
    let (target, function) = function(target, &lines.join("\n"));
    check(&target, &function)
}

fn is_safe(target: &str, lines: &[&str]) -> bool {
    faults(target, lines).is_empty()
}

#[test]
fn a_fault_names_both_instructions_and_the_register() {
    let message =
        |lines: &[&str]| faults("gfx942", lines).iter().map(SafetyFault::to_string).collect::<Vec<_>>().join("; ");
    assert_eq!(
        message(&["$vgpr0_vgpr1 = DS_READ_B64_gfx9 $vgpr9, 0, 0", "$vgpr8 = V_MOV_B32_e32 $vgpr1"]),
        "`V_MOV_B32_e32` (line 6) reads vgpr1 before a wait on lgkmcnt covers `DS_READ_B64_gfx9` (line 5)"
    );
    assert_eq!(
        message(&[MFMA, "S_NOP 2", USE]),
        "`V_MOV_B32_e32` (line 7) has 3 of the 10 wait states that it needs after \
         `V_MFMA_F32_16X16X4F32_vgprcd_e64` (line 5) on vgpr0 (rule `matrix_result_read`)"
    );
}

#[test]
fn a_wait_covers_all_but_the_youngest_in_order_loads() {
    assert!(is_safe("gfx942", &[LDS, OTHER_LDS, &wait(63, 1), USE]));
    assert!(!is_safe("gfx942", &[OTHER_LDS, LDS, &wait(63, 1), USE]));
    assert!(!is_safe("gfx942", &[LDS, &wait(0, 15), USE]));
    assert!(is_safe("gfx942", &[GLOBAL, GLOBAL_STORE, &wait(1, 15), USE]));
}

#[test]
fn a_scalar_load_needs_zero_and_does_not_stay_behind_lds() {
    let read = "$sgpr8 = S_MOV_B32 $sgpr0";
    assert!(!is_safe("gfx942", &[SCALAR, OTHER_LDS, &wait(63, 1), read]));
    assert!(is_safe("gfx942", &[SCALAR, &wait(63, 0), read]));
    assert!(!is_safe("gfx942", &[LDS, SCALAR, &wait(63, 1), USE]));
    // LLVM would wait for zero, but two LDS reads in flight would keep the counter above one.
    assert!(is_safe("gfx942", &[SCALAR, LDS, OTHER_LDS, &wait(63, 1), USE]));
}

#[test]
fn a_flat_load_needs_zero_on_both_counters() {
    assert!(is_safe("gfx942", &[FLAT, &wait(0, 0), USE]));
    assert!(!is_safe("gfx942", &[FLAT, &wait(0, 15), USE]));
    assert!(!is_safe("gfx942", &[FLAT, OTHER_GLOBAL, &wait(1, 0), USE]));
    assert!(!is_safe("gfx942", &[GLOBAL, &FLAT.replacen("vgpr0", "vgpr1", 1), &wait(1, 15), USE]));
}

#[test]
fn a_full_counter_is_as_good_as_a_wait() {
    let behind = |count| is_safe("gfx942", &[&[LDS][..], &vec![OTHER_LDS; count], &[USE]].concat());
    assert_eq!([behind(14), behind(15)], [false, true]);
}

#[test]
fn only_a_load_that_arrives_later_may_overwrite() {
    let kind = super::fault::FaultKind::OverwrittenInFlight { counter: "vmcnt".into() };
    assert_eq!(faults("gfx942", &[GLOBAL, "$vgpr0 = V_MOV_B32_e32 0"])[0].kind, kind);
    assert!(!is_safe("gfx942", &[GLOBAL, LDS]));
    assert!(is_safe("gfx942", &[GLOBAL, GLOBAL]) && is_safe("gfx942", &[LDS, LDS]));
    assert!(!is_safe("gfx1201", &[GLOBAL, GLOBAL]));
}

#[test]
fn rdna_counts_stores_apart() {
    assert!(is_safe("gfx1201", &[GLOBAL, OTHER_GLOBAL, "S_WAIT_LOADCNT 1", USE]));
    assert!(!is_safe("gfx1201", &[GLOBAL, GLOBAL_STORE, "S_WAIT_LOADCNT 1", USE]));
    assert!(!is_safe("gfx1201", &[LDS, "S_WAIT_KMCNT 0", USE]));
    assert!(is_safe("gfx1201", &[LDS, "S_WAIT_LOADCNT_DSCNT 0", USE]));
    assert!(is_safe("gfx1201", &[LDS, "S_WAIT_IDLE", USE]));
    assert!(!is_safe("gfx1100", &[GLOBAL, GLOBAL_STORE, "S_WAITCNT_VMCNT $sgpr_null, 1", USE]));
    assert!(is_safe("gfx1100", &[GLOBAL, "S_WAITCNT_VMCNT $sgpr_null, 0", USE]));
}

#[test]
fn a_load_is_followed_round_a_loop_and_down_the_worse_branch() {
    let prefetch =
        |allowed| is_safe("gfx942", &["bb.0:", "successors: %bb.0", OTHER_GLOBAL, &wait(allowed, 15), USE, GLOBAL]);
    assert_eq!([prefetch(1), prefetch(2)], [true, false]);
    let branch = |allowed| {
        let top = ["bb.0:", "successors: %bb.2, %bb.1", GLOBAL, "bb.1:", "successors: %bb.2", OTHER_GLOBAL];
        is_safe("gfx942", &[&top[..], &["bb.2:", &wait(allowed, 15), USE]].concat())
    };
    assert_eq!([branch(0), branch(1)], [true, false]);
}

#[test]
fn wait_states_are_counted_across_a_back_edge() {
    let padded = |nop: &str| is_safe("gfx942", &["bb.0:", "successors: %bb.0", USE, MFMA, nop, "S_BRANCH %bb.0"]);
    assert_eq!([padded("S_NOP 8"), padded("S_NOP 7")], [true, false]);
}

#[test]
fn a_nop_that_only_llvm_wants_is_not_asked_for() {
    let packed = "$vgpr0_vgpr1 = V_PK_MUL_F32 8, $vgpr2_vgpr3, 8, $vgpr2_vgpr3, 0, 0, 0, 0, 0";
    let (target, mut function) = function("gfx942", &[packed, USE].join("\n"));
    assert_eq!(check(&target, &function), []);
    waits::insert(&target, &mut function);
    assert!(function.instructions.values().any(|instruction| instruction.opcode.name == "S_NOP"));
}

#[test]
fn a_transcendental_result_needs_its_repair() {
    let exp = "$vgpr0 = V_EXP_F32_e32 $vgpr1";
    assert_eq!(faults("gfx1100", &[exp, "S_NOP 7", USE])[0].cause(), "missing-wait-states");
    assert!(is_safe("gfx1100", &[exp, "S_WAITCNT_DEPCTR 4095", USE]));
}

#[test]
fn a_fault_is_new_unless_the_input_has_its_like() {
    let once = faults("gfx942", &[LDS, USE]);
    let moved = faults("gfx942", &[SCALAR, OTHER_LDS, "$vgpr8 = V_MOV_B32_e32 $vgpr1"]);
    let twice = faults("gfx942", &[LDS, OTHER_LDS, USE, "$vgpr8 = V_MOV_B32_e32 $vgpr1"]);
    assert_eq!([first_new(&once, &moved), first_new(&twice, &once)], [None, None]);
    assert_eq!(first_new(&once, &twice), Some(&twice[1]));
    assert!(first_new(&once, &faults("gfx942", &[GLOBAL, USE])).is_some());
    assert!(first_new(&faults("gfx942", &[MFMA, "S_NOP 7", USE]), &faults("gfx942", &[MFMA, USE])).is_some());
}

/// The pass and the check share no algorithm for loads, so each holds the other to account.
#[test]
fn random_loops_are_unsafe_until_they_get_their_waits() {
    for name in ["gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"] {
        let target = Target::load(name, &[]).unwrap();
        let text = waits::random::module(&waits::random::functions(name, 60));
        let mut unsafe_before = 0;
        for mut function in mir::parse(&mir::testing::source(&text), &target).unwrap().program.functions {
            unsafe_before += usize::from(!check(&target, &function).is_empty());
            waits::insert(&target, &mut function);
            assert_eq!(check(&target, &function), [], "{name}, {}", function.name);
        }
        assert!(unsafe_before > 40, "{name}: {unsafe_before}");
    }
}

#[test]
fn accesses_keep_their_side_of_a_hand_written_wait() {
    let changes = |before: &[&str], after: &[&str]| {
        let [before, after] = [before, after].map(|lines| {
            let (target, function) = function("gfx942", &lines.join("\n"));
            AccessOrder::new(&target, &function)
        });
        before.change_in(&after).is_some()
    };
    let (all, but_one) = (&wait(0, 0), &wait(1, 15));
    assert!(changes(&[GLOBAL, all, LDS], &[all, GLOBAL, LDS]));
    assert!(changes(&[all, GLOBAL, "S_BARRIER"], &[all, "S_BARRIER", GLOBAL]));
    assert!(!changes(&[GLOBAL, "S_BARRIER"], &["S_BARRIER", GLOBAL]));
    assert!(!changes(&[GLOBAL_STORE, GLOBAL, USE, all], &[GLOBAL, GLOBAL_STORE, all, USE]));
    // A permute touches no memory, but a partial wait counts it.
    let permute = "$vgpr20 = DS_BPERMUTE_B32 $vgpr21, $vgpr22, 0, implicit $exec";
    assert!(!changes(&[permute, all, "S_BARRIER"], &[all, "S_BARRIER", permute]));
    assert!(changes(&[LDS, permute, &wait(63, 1)], &[LDS, &wait(63, 1), permute]));
    // The wait covered the store, and now leaves it in flight.
    assert!(changes(&[GLOBAL_STORE, GLOBAL, but_one], &[GLOBAL, GLOBAL_STORE, but_one]));
    assert!(!changes(&[GLOBAL, OTHER_GLOBAL, but_one], &[OTHER_GLOBAL, GLOBAL, but_one]));
}

/// llc crashes on a strategy that it does not have, so that case is left out.
#[test]
fn llcs_assembly_of_the_corpus_has_only_the_known_fault() {
    if !has_llvm() {
        return;
    }
    let llc = Compiler::find(None).unwrap();
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus");
    let mut faulty = Vec::new();
    let mut checked = 0;
    for folder in ["cases", "reports"] {
        for entry in std::fs::read_dir(root.join(folder)).unwrap() {
            let path = entry.unwrap().path();
            let name = path.file_name().unwrap().to_str().unwrap();
            if !name.ends_with(".ll") || name == "iglp_unknown_id.ll" {
                continue;
            }
            let source = Source::read(&path).unwrap();
            let processor = mir::target_name(&source).unwrap();
            if Target::built_in_names().all(|known| known != processor) {
                continue;
            }
            let target = Target::load(&processor, &[]).unwrap();
            if target.family != Family::Amdgpu {
                continue;
            }
            let assembly = llc.compile(Ir::Text(&source), Some(&target), Stop::Assembly).unwrap();
            for function in asm::parse(&assembly, &target).unwrap().program.functions {
                checked += 1;
                faulty.extend(check(&target, &function).first().map(|fault| (name.to_owned(), fault.cause())));
            }
        }
    }
    assert!(checked > 20, "{checked}");
    assert_eq!(faulty, [("asm_mfma.ll".to_owned(), "missing-wait-states")]);
}
