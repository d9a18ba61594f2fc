use crate::iglp::testing::IglpCase;
use crate::iglp::{SchedGroupMask, SchedulingPhase, carries_state};
use crate::reuse::{Phase, Policy, Staleness, Store, Use, summary};

/// Attention's second half: each pack of two exps is an operand of the next MFMA in two chains.
fn softmax(exps: usize) -> IglpCase {
    let mut words = vec!["opt:2".to_owned()];
    let mut chains = [String::new(), String::new()];
    for _ in 0..exps / 4 {
        let mut packs = String::new();
        for _ in 0..2 {
            let at = words.len();
            for first in [at, at + 3] {
                words.extend(["fma".to_owned(), format!("exp<{first}"), format!("cvt<{}", first + 1)]);
            }
            words.push(format!("pack<{},{}", at + 2, at + 5));
            packs += &format!("{},", at + 6);
        }
        for chain in &mut chains {
            words.push(format!("mfma<{packs}{chain}"));
            *chain = (words.len() - 1).to_string();
        }
    }
    IglpCase::new(&words.join(" "))
}

fn gemm(writes: usize) -> IglpCase {
    IglpCase::new(&format!("opt:1 read mfma<1 mfma mfma {}", "write load ".repeat(writes)))
}

fn stale(store: &Store) -> Vec<&Staleness> {
    store
        .events
        .iter()
        .filter_map(|event| if let Use::Stale(found) = &event.kind { Some(&**found) } else { None })
        .collect()
}

#[test]
fn strategies_0_and_3_alternate_with_matrix_instructions() {
    assert_eq!(IglpCase::new("opt:0 read read read mfma mfma").apply().sequence(0), [4, 1, 2, 5, 3]);
    assert_eq!(IglpCase::new("opt:0 read mfma<1 mfma").apply().sequence(0), [3, 1, 2]);
    assert_eq!(IglpCase::new("opt:3 exp exp mfma mfma").apply().sequence(0), [3, 1, 4, 2]);
    assert!(IglpCase::new("opt:0 read valu").apply().record.strategy.unwrap().failed.is_some());
}

#[test]
fn strategy_1_starts_with_the_reads_of_the_first_four_mfmas() {
    let applied = IglpCase::new("opt:1 read read read read read mfma<2 mfma mfma mfma<4 mfma<1").apply();
    assert_eq!(applied.members(1), [vec![2, 4], vec![6], vec![1], vec![7]]);
}

#[test]
fn strategy_1_keeps_a_write_with_its_permutes_and_loads() {
    let applied = IglpCase::new("opt:1 valu perm perm write<2,3 load load64<2 load64<3 load<3 mfma mfma mfma").apply();
    // The load that follows no permute is left out, and 128 bits fill the first group of loads.
    let wanted = [vec![], vec![9], vec![2, 3], vec![4], vec![6, 7], vec![10], vec![8], vec![11]];
    assert_eq!(applied.members(1), wanted);
    assert_eq!(applied.members(0)[..2], [vec![9], vec![1, 2]]);
}

#[test]
fn strategy_1_pairs_the_writes_that_share_their_loads() {
    let sharing = |loads: &str| {
        let applied = IglpCase::new(&format!("opt:1 perm perm write<1 write<2 mfma {loads}")).apply();
        applied.record.strategy.unwrap().counts["ds_writes_sharing_loads"]
    };
    assert_eq!((sharing("load<1,2"), sharing("load<1 load<2"), sharing("load<1,2 load<2")), (2, 0, 0));
}

#[test]
fn strategy_2_runs_exps_two_rounds_ahead() {
    let case = softmax(32);
    let applied = case.apply();
    assert_eq!(applied.record.strategy.as_ref().unwrap().failed, None);
    let members = applied.members(0);
    assert_eq!(members[..3], [[1, 4, 8, 11], [17, 20, 24, 27], [2, 5, 9, 12]]);
    assert_eq!(members[3..6], [[3], [33], [18]]);
    let groups = applied.record.pipelines[0].groups.iter().zip(&members);
    let mfmas: Vec<usize> =
        groups.filter(|(group, _)| group.mask == SchedGroupMask::MFMA).flat_map(|(_, found)| found.clone()).collect();
    assert_eq!(mfmas, (1..=8).flat_map(|round| [16 * round - 1, 16 * round]).collect::<Vec<_>>());
}

#[test]
fn strategy_2_names_the_test_that_failed() {
    let found = |case: IglpCase| case.apply().record.strategy.unwrap().failed.unwrap().found;
    assert_eq!(found(softmax(24)), "24 exps that feed 2 each, with 4 per MFMA");
    assert_eq!(found(IglpCase::new("opt:2 exp mfma<1")), "1 exps, 1 MFMAs and 0 packs");
    assert_eq!(found(IglpCase::new("opt:2 exp pack mfma<2")), "none among 1 exps");
    assert_eq!(found(IglpCase::new("opt:2 mfma exp pack<2 mfma<1,3")), "that each depends on another MFMA");
}

#[test]
fn only_static_lets_one_function_add_to_anothers_counts() {
    for (policy, writes) in [(Policy::Cached, 2), (Policy::None, 2), (Policy::Static, 3)] {
        let mut store = Store::new(policy);
        gemm(1).named("first").enter(SchedulingPhase::Initial, &mut store);
        for phase in [SchedulingPhase::Initial, SchedulingPhase::Reentry, SchedulingPhase::PostRa] {
            let strategy = gemm(2).named("second").enter(phase, &mut store).record.strategy.unwrap();
            assert_eq!((strategy.counts["ds_writes"], strategy.stale), (writes, policy == Policy::Static));
        }
        assert_eq!(stale(&store).len(), if policy == Policy::Static { 3 } else { 0 });
        for found in stale(&store) {
            assert_eq!((found.stale["ds_writes"], found.right["ds_writes"]), (3, 2));
            assert_eq!((found.writer.function.as_str(), found.writer.phase), ("first", Phase::PreRa));
        }
        let tallies = summary(&store.events);
        let reused = u64::from(policy != Policy::None);
        let totals: Vec<_> = tallies.iter().map(|tally| (tally.computed, tally.reused)).collect();
        assert_eq!(totals, [(2, 0), (1 - reused, reused), (1 - reused, reused)]);
        assert_eq!(tallies[2].work_saved > 0, reused == 1);
    }
}

#[test]
fn under_static_a_failed_analysis_takes_the_last_good_one_after_allocation() {
    for policy in [Policy::Cached, Policy::None, Policy::Static] {
        let mut store = Store::new(policy);
        softmax(32).named("good").enter(SchedulingPhase::Initial, &mut store);
        let bad = IglpCase::new("opt:2 exp mfma<1").named("bad");
        assert!(bad.enter(SchedulingPhase::Initial, &mut store).record.pipelines.is_empty());
        let record = bad.enter(SchedulingPhase::PostRa, &mut store).record;
        let strategy = record.strategy.unwrap();
        let is_static = policy == Policy::Static;
        assert_eq!([strategy.stale, strategy.failed.is_none(), !record.pipelines.is_empty()], [is_static; 3]);
        assert!(stale(&store).iter().all(|found| found.writer.function == "good"));
    }
}

#[test]
fn counts_survive_saving_and_forking_but_not_a_fresh_start() {
    let case = softmax(32);
    assert!(carries_state(&case.function) && !carries_state(&IglpCase::new("opt:0").function));
    for policy in [Policy::Cached, Policy::Static] {
        let mut store = Store::new(policy);
        let (mut busy, idle) = (store.fork(&case.function.name), store.fork("other"));
        case.enter(SchedulingPhase::Initial, &mut busy);
        store.merge(busy);
        store.merge(idle);
        let saved: Store = serde_json::from_str(&serde_json::to_string(&store).unwrap()).unwrap();
        assert_eq!(saved.events.len(), 1);
        let resumed = case.enter(SchedulingPhase::PostRa, &mut saved.fork(&case.function.name)).record;
        assert_eq!(resumed.strategy.unwrap().failed, None);

        let mut fresh = Store::new(policy);
        assert!(case.enter(SchedulingPhase::PostRa, &mut fresh).record.pipelines.is_empty());
        assert_eq!(fresh.events[0].kind, Use::Missing);
    }
}

#[test]
fn strategy_1_turns_later_regions_groups_round_within_the_unclustered_stage() {
    let written = IglpCase::new("valu read group:valu:1 group:ds:1");
    for policy in [Policy::Static, Policy::Cached] {
        let mut store = Store::new(policy);
        let mut is_reversed_after = |before: IglpCase, phase| {
            before.enter(phase, &mut store);
            let applied = written.enter(phase, &mut store);
            assert_eq!(applied.orders(1, 0), applied.record.reversed);
            applied.record.reversed
        };
        assert!(!is_reversed_after(gemm(1), SchedulingPhase::Initial));
        assert_eq!(is_reversed_after(gemm(1), SchedulingPhase::Unclustered), policy == Policy::Static);
        assert!(!is_reversed_after(IglpCase::new("opt:0 mfma"), SchedulingPhase::Unclustered));
        assert!(!is_reversed_after(gemm(1), SchedulingPhase::Reentry));
        assert_eq!(stale(&store).len(), usize::from(policy == Policy::Static));
    }
}

#[test]
fn a_paired_write_shares_with_no_third_and_a_new_load_takes_the_later_ones_along() {
    let paired = |loads: &str| {
        let words = format!("opt:1 perm perm perm perm write<1 write<2 write<3 write<4 mfma {loads}");
        IglpCase::new(&words).apply().record.strategy.unwrap().counts["ds_writes_sharing_loads"]
    };
    assert_eq!(paired("load<1,2,3,4"), 2);
    assert_eq!(paired("load<1,2 load<3,4"), 4);
    // A permute's edges list its loads from the bottom up. So here the second write's own load comes first, and it takes
    // the shared one from the first write. The third pairs with it, which leaves the first free for the fourth.
    assert_eq!(paired("load<1,2,3 load<2 load<1,4"), 4);
    // Its own load comes last, so the shared one stays with the first write, which can have only one partner.
    assert_eq!(paired("load<2 load<1,2,3 load<1,4"), 2);
}

#[test]
fn the_profile_says_whether_counts_accumulate_and_a_direction_persists() {
    let mut store = Store::new(Policy::Static);
    let mut case = gemm(2);
    case.profile.iglp.single_wave_gemm.counts_accumulate = false;
    case.profile.iglp.direction_persists = false;
    gemm(1).named("first").enter(SchedulingPhase::Initial, &mut store);
    assert_eq!(case.enter(SchedulingPhase::Initial, &mut store).record.strategy.unwrap().counts["ds_writes"], 2);
    case.enter(SchedulingPhase::Unclustered, &mut store);
    let written = IglpCase::new("valu read group:valu:1 group:ds:1");
    assert!(!written.enter(SchedulingPhase::Unclustered, &mut store).record.reversed);
}

#[test]
fn strategy_2_knows_opcodes_from_the_profile() {
    let mut case = softmax(32);
    case.profile.iglp.exp_interleave.fmas.clear();
    assert_eq!(case.apply().members(0)[..3], [vec![], vec![], vec![2, 5, 9, 12]]);
    case.profile.iglp.exp_interleave.packs.clear();
    assert_eq!(case.apply().record.strategy.unwrap().failed.unwrap().found, "32 exps, 16 MFMAs and 0 packs");
}
