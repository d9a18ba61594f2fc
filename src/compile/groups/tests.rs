use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::matcher::fill_most;
use super::*;
use crate::compile::{self, Input, Opening, Options};
use crate::diagnostic::Source;
use crate::iglp::Strategy;

/// The statuses of a pipeline over an LDS read, an addition that needs it, and one that does not.
fn statuses(pipeline: &str) -> Vec<GroupStatus> {
    let mir = "name: kernel\nbody: |\n  bb.0:\n    %0:vgpr_32 = COPY $vgpr0\n    \
        %1:vgpr_32 = DS_READ_B32_gfx9 %0, 0, 0, implicit $exec :: (load (s32), addrspace 3)\n    \
        %2:vgpr_32 = V_ADD_U32_e32 %1, %1, implicit $exec\n    %3:vgpr_32 = V_ADD_U32_e32 %0, %0, implicit $exec\n    \
        S_ENDPGM 0, implicit %2, implicit %3\n";
    let opening = Opening { target: Some("gfx942".to_owned()), ..Opening::default() };
    let input = Input::of_source(Source::new("kernel.mir", mir), &opening).unwrap();
    let options = Options { strategy: Some(Strategy::parse_line(pipeline).unwrap()), ..Options::default() };
    let outcome = compile::run(&input, &options).unwrap();
    outcome.functions[0].groups(&input.target).outcomes().iter().map(|group| group.status).collect()
}

#[test]
fn only_the_groups_at_fault_are_unmet() {
    use GroupStatus::{Met, OutOfOrder, Unfilled};
    assert_eq!(statuses("ds_read:1 valu:2"), [Met, Met]);
    assert_eq!(statuses("ds_read:1 mfma:1 valu:0 valu:2"), [Met, Unfilled, Met]);
    let against_the_dependence = statuses("valu:2 ds_read:1");
    assert!(matches!(against_the_dependence[..], [Met, OutOfOrder] | [OutOfOrder, Met]));
}

#[test]
fn slots_are_spare_only_if_the_order_is_otherwise_met() {
    use GroupStatus::{Met, SpareSlots};
    assert_eq!(statuses("ds_read:2 valu:2"), [SpareSlots, Met]);
    assert_eq!(statuses("valu:1 ds_read:1 valu:100"), [Met, Met, SpareSlots]);
    assert_eq!(statuses("valu:1 ds_read:1 valu:1 ds_read:1 valu:1"), [Met, Met, Met, SpareSlots, SpareSlots]);
    // Against a dependence, with a class that is absent, and with one group that takes what the last asks for.
    for pipeline in ["valu:3 ds_read:1", "ds_read:1 valu:3 mfma:1", "ds_read:1 valu:100 valu:1"] {
        let found = statuses(pipeline);
        assert!(!found.contains(&SpareSlots) && found.iter().any(|&status| status != Met), "{pipeline}: {found:?}");
    }
    let tally: GroupTally = [Met, SpareSlots].into_iter().collect();
    assert_eq!((tally.to_string().as_str(), tally.unmet()), ("2 of 2 met (1 with spare slots)", 0));
}

#[test]
fn counters_and_addresses_below_the_groups_leave_slots_spare() {
    let is_spare = |below: &str| {
        let mir = format!(
            "name: kernel\nbody: |\n  bb.0:\n    %0:vgpr_32 = COPY $vgpr0\n    \
             %1:vgpr_32 = V_ADD_U32_e32 %0, %0, implicit $exec\n    \
             %2:vgpr_32 = DS_READ_B32_gfx9 %1, 0, 0, implicit $exec :: (load (s32), addrspace 3)\n    \
             SCHED_GROUP_BARRIER 2, 2, 0\n    SCHED_GROUP_BARRIER 256, 1, 0\n    \
             %3:vgpr_32 = {below}, implicit $exec\n    S_ENDPGM 0, implicit %2, implicit %3\n"
        );
        let opening = Opening { target: Some("gfx942".to_owned()), ..Opening::default() };
        let input = Input::of_source(Source::new("kernel.mir", &mir), &opening).unwrap();
        let outcome = compile::run(&input, &Options::default()).unwrap();
        let groups = outcome.functions[0].groups(&input.target);
        let region = groups.regions[0].region.instructions(&outcome.functions[0].input);
        let stranded = stranded::stranded_work(&input.target, &outcome.functions[0].input, region);
        assert!(!stranded.is_empty() || groups.tally().spare_slots == 1);
        stranded.is_empty()
    };
    assert!(is_spare("V_ADD_U32_e32 64, %1"));
    assert!(!is_spare("V_ADD_U32_e32 64, %2"));
    assert!(!is_spare("nofpexcept V_ADD_F32_e32 %0, %0, implicit $mode"));
}

#[test]
fn a_tally_names_only_the_statuses_that_occur() {
    let tally: GroupTally = [GroupStatus::Met, GroupStatus::UndonePostRa, GroupStatus::Met].into_iter().collect();
    assert_eq!((tally.to_string().as_str(), tally.unmet()), ("2 of 3 met, 1 undone after allocation", 1));
}

#[test]
fn no_choice_of_groups_fills_more() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for _ in 0..500 {
        let classes: Vec<u8> = (0..random.random_range(0..12)).map(|_| random.random_range(0..3)).collect();
        let groups: Vec<(u8, usize)> = (0..6).map(|_| (random.random_range(0..3), random.random_range(0..3))).collect();
        let can_fill = |chosen: &u32| {
            let mut rest = classes.iter();
            let mut groups = groups.iter().enumerate().filter(|(group, _)| chosen & 1 << group != 0);
            groups.all(|(_, &(class, size))| rest.by_ref().filter(|&&found| found == class).take(size).count() == size)
        };
        let most = (0..1 << groups.len()).filter(can_fill).map(u32::count_ones).max().unwrap();

        let sizes: Vec<usize> = groups.iter().map(|&(_, size)| size).collect();
        let taken =
            fill_most(&sizes, |group| (0..classes.len()).filter(|&at| classes[at] == groups[group].0).collect());
        assert_eq!(taken.iter().flatten().count(), most as usize, "{classes:?} {groups:?}");
        assert!(taken.iter().flatten().flatten().is_sorted_by(|one, next| one < next));
        for (taken, &(class, size)) in taken.iter().zip(&groups) {
            assert!(taken.as_ref().is_none_or(|own| own.len() == size && own.iter().all(|&at| classes[at] == class)));
        }
    }
}
