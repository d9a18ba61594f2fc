use super::testing::{IglpCase, numbers};
use super::*;
use crate::profile::Profile;
use crate::target::{Class, Opcodes, Target};

#[test]
fn masks_are_read_in_every_spelling() {
    for text in ["mfma|ds_read", "0x108", "264", " DS-READ | 8 ", "0X100|wmma"] {
        assert_eq!(SchedGroupMask::parse(text).unwrap().to_string(), "mfma|ds_read");
    }
    assert_eq!(SchedGroupMask::parse("0x808").unwrap().stray_bits(&Profile::usual().iglp), 0x800);
    assert!(SchedGroupMask::parse("ds_red").unwrap_err().advice().unwrap().contains("`ds_read`"));
}

#[test]
fn each_mask_takes_its_classes() {
    let body = "valu salu mfma exp read write load GLOBAL_STORE_DWORD COPY<0";
    let taken: [(&str, &[usize]); 12] = [
        ("alu", &[0, 1, 2, 3]),
        ("valu", &[0]),
        ("salu", &[1]),
        ("mfma", &[2]),
        ("trans", &[3]),
        ("ds", &[4, 5]),
        ("ds_read", &[4]),
        ("ds_write", &[5]),
        ("vmem", &[6, 7]),
        ("vmem_read", &[6]),
        ("vmem_write", &[7]),
        ("0x800", &[]),
    ];
    for (mask, members) in taken {
        assert_eq!(IglpCase::new(&format!("{body} group:{mask}:9")).apply().sequence(0), members, "{mask}");
    }
}

#[test]
fn every_target_has_the_directives() {
    for name in Target::built_in_names() {
        let mut opcodes = Opcodes::new(&Target::load(name, &[]).unwrap());
        for directive in ["SCHED_BARRIER", "SCHED_GROUP_BARRIER", "IGLP_OPT"] {
            assert_eq!(opcodes.get(directive).class, Class::Directive, "{name}");
        }
    }
}

#[test]
fn a_barrier_holds_what_its_mask_does_not_let_across() {
    let held = |mask: &str| {
        let applied = IglpCase::new(&format!("valu salu mfma read write load fence:{mask} valu")).apply();
        ((0..6).filter(|&node| applied.orders(node, 6)).collect::<Vec<_>>(), applied.orders(6, 7))
    };
    assert_eq!(held("valu"), (vec![1, 2, 3, 4, 5], false));
    assert_eq!(held("alu"), (vec![3, 4, 5], false));
    assert_eq!(held("ds|mfma"), (vec![0, 1, 5], true));
}

#[test]
fn groups_run_in_the_order_written_and_take_only_from_above() {
    let applied = IglpCase::new("read read mfma mfma group:mfma:1 group:ds:1 group:mfma:1 group:ds:2 read").apply();
    assert_eq!(applied.members(0), [[2], [0], [3], [1]]);
    assert!(applied.orders(2, 0) && applied.orders(0, 3) && applied.orders(3, 1) && !applied.orders(3, 8));
    assert_eq!(applied.record.pipelines[0].groups[3].candidates, 2);
}

#[test]
fn odd_sizes_wrap_as_in_llvm() {
    let placed = |size: i32| {
        let applied = IglpCase::new(&format!("valu valu group:valu:{size}")).apply();
        (applied.sequence(0), numbers(&applied.record.pipelines[0].left_out))
    };
    assert_eq!(placed(0), (vec![], vec![]));
    assert_eq!(placed(-1), (vec![], vec![0, 1]));
    assert_eq!(placed(-2), (vec![0, 1], vec![]));
    assert_eq!(placed(i32::MIN), (vec![0, 1], vec![]));
}

#[test]
fn the_hash_of_the_sync_ids_decides_which_pipeline_wins() {
    // Ids 0, 1 and 2 fall in buckets 0, 37 and 10, and the last bucket is solved first.
    for (valu_first, mfma_first, valu_wins) in [(0, 1, false), (1, 2, true), (2, 0, true)] {
        let groups = format!("group:valu:1:{valu_first} group:mfma:1:{valu_first}");
        let applied =
            IglpCase::new(&format!("valu mfma {groups} group:mfma:1:{mfma_first} group:valu:1:{mfma_first}")).apply();
        assert_eq!((applied.orders(0, 1), applied.orders(1, 0)), (valu_wins, !valu_wins));
        assert_eq!(applied.record.pipelines[1].conflicts.len(), 1);
    }
    let many: String = (-100..100).map(|sync| format!("group:valu:1:{sync} ")).collect();
    assert_eq!(IglpCase::new(&format!("valu {many}")).apply().record.pipelines.len(), 200);
}

#[test]
fn only_the_lowest_directive_can_be_a_strategy() {
    for below in ["fence:valu", "group:valu:1", "opt:3"] {
        let record = IglpCase::new(&format!("opt:0 read mfma {below}")).apply().record;
        let [ignored] = record.ignored[..] else { panic!("{below}") };
        assert_eq!(numbers(&[ignored.directive, ignored.because_of]), [0, 3]);
        assert!(record.strategy.is_none_or(|strategy| strategy.id == 3));
    }
}

#[test]
fn an_unknown_strategy_is_recorded() {
    let record = IglpCase::new("opt:4 read mfma").apply().record;
    let strategy = record.strategy.unwrap();
    assert_eq!((strategy.id, strategy.name, record.stop), (4, None, SolverStop::NothingToPlace));
}

#[test]
fn the_profile_decides_the_quirks_of_written_groups() {
    let mut case = IglpCase::new("valu valu group:valu:-1");
    case.profile.iglp.size_counts_barrier = false;
    assert_eq!(case.apply().sequence(0), [0, 1]);

    let mut case = IglpCase::new("GLOBAL_LOAD_LDS_DWORD group:valu|vmem:1");
    assert!(case.apply().sequence(0).is_empty());
    case.profile.iglp.alu_masks_reject_memory = false;
    assert_eq!(case.apply().sequence(0), [0]);

    let mut case = IglpCase::new("valu group:valu:1:1 group:valu:1:2");
    let first_solved = |case: &IglpCase| case.apply().record.pipelines[0].sync;
    assert_eq!(first_solved(&case), 1);
    case.profile.iglp.sync_id_hash_multiplier = 1;
    assert_eq!(first_solved(&case), 2);
}
