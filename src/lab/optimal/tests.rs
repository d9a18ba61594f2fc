use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use smallvec::smallvec;

use super::machine::{CostedNode, PrefixState, RegionMachine};
use super::search::shortest;
use crate::sim::UnitShape;
use crate::target::IssueCost;

fn node(unit: usize, interval: u32, latency: u32, producers: u128) -> CostedNode {
    let cost = IssueCost { issues: true, holds: smallvec![(unit, interval)], latency, ..IssueCost::default() };
    CostedNode { cost, predecessors: producers, producers }
}

fn unit(copies: u32, queue: u32) -> UnitShape {
    UnitShape { copies, queue }
}

/// With free nodes, nodes on no unit or two, queues, several copies and wide issue.
fn random_machine(seed: u64, size: usize) -> RegionMachine {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut nodes = Vec::new();
    for position in 0..size {
        let unit = random.random_range(0..3);
        let mut node = node(unit, random.random_range(0..6), random.random_range(0..12), 0);
        match random.random_range(0..8) {
            0 => node.cost = IssueCost::default(),
            1 => node.cost.holds.clear(),
            2 => node.cost.holds.push(((unit + 1) % 3, 2)),
            _ => {}
        }
        for earlier in 0..position {
            let kind = random.random_range(0..10);
            node.predecessors |= u128::from(kind < 3) << earlier;
            node.producers |= u128::from(kind < 2) << earlier;
        }
        nodes.push(node);
    }
    let width = random.random_range(1..3);
    RegionMachine::new(nodes, (0..3).map(|_| unit(random.random_range(1..3), random.random_range(0..3))), width)
}

fn brute_force(machine: &RegionMachine, state: &PrefixState) -> u64 {
    machine.ready(state).map(|node| brute_force(machine, &machine.issue(state, node))).min().unwrap_or(state.end)
}

#[test]
fn lengths_worked_out_on_paper() {
    // Two independent nodes on one unit, then a slow load on another, and its use.
    let nodes = vec![node(0, 4, 4, 0), node(0, 4, 4, 0), node(1, 1, 10, 0), node(0, 4, 4, 0b100)];
    let machine = RegionMachine::new(nodes, [unit(1, 0); 2], 1);
    assert_eq!(machine.length(&[0, 1, 2, 3]), 19);
    assert_eq!(machine.length(&[2, 0, 1, 3]), 14);
    assert_eq!(machine.completed([1, 3].into_iter()), [1, 2, 3, 0]);
    let found = shortest(&machine, [].iter(), 1000);
    assert_eq!((found.length, found.lower_bound, found.order[0]), (14, 14, 2));
}

#[test]
fn a_queue_lets_the_wave_go_on() {
    let nodes = vec![node(0, 8, 8, 0), node(0, 8, 8, 0), node(1, 1, 20, 0)];
    let length = |queue| RegionMachine::new(nodes.clone(), [unit(1, queue), unit(1, 0)], 1).length(&[0, 1, 2]);
    assert_eq!((length(0), length(1)), (29, 22));
}

#[test]
fn the_search_agrees_with_brute_force() {
    let mut improved = 0;
    for seed in 0..2000 {
        let machine = random_machine(seed, 1 + seed as usize % 8);
        let (found, least) = (shortest(&machine, [].iter(), u64::MAX), brute_force(&machine, &machine.idle()));
        assert_eq!((found.length, found.lower_bound, machine.length(&found.order)), (least, least, least), "{seed}");
        improved += usize::from(machine.length(&Vec::from_iter(0..machine.nodes.len())) > least);
        for budget in [0, 5] {
            let cut = shortest(&machine, [].iter(), budget);
            assert!(cut.steps <= budget && cut.lower_bound <= least && least <= cut.length, "{seed}");
        }
    }
    assert!(improved > 500, "only {improved} of the cases needed a search");
}

#[test]
fn the_largest_region_fits() {
    let machine = random_machine(1, super::LARGEST_SEARCHED);
    let found = shortest(&machine, [].iter(), 2000);
    assert_eq!(machine.length(&found.order), found.length);
}
