//! The rule of `issue.rs`, on machines with one unit.

use cranelift_entity::EntityRef;

use super::issue::IssueState;
use super::sunits::{PhysRegRole, SUnitInfo};
use crate::program::InstId;
use crate::sched::zone::Zone;
use crate::target::{CompilerModel, ProcResource, Queueing, Scheduling, Target};

fn machine(issue_width: u32, buffer: u32, count: u32) -> Target {
    let units = vec![ProcResource { name: "unit".to_owned(), count, queueing: Queueing::Reserved }];
    let mut target = Target::load("gfx942", &[]).unwrap();
    target.compiler = CompilerModel {
        source: String::new(),
        issue_width,
        buffer,
        load_latency: 1,
        units,
        scheduling: Scheduling::default(),
    };
    target
}

fn node(micro_ops: u32, units: &[(usize, u32)]) -> SUnitInfo<'_> {
    SUnitInfo {
        instruction: InstId::new(0),
        depth: 0,
        height: 0,
        latency: 0,
        is_load: false,
        micro_ops,
        units,
        cluster: None,
        is_unbuffered: false,
        has_reserved_resource: !units.is_empty(),
        begins_group: false,
        ends_group: false,
        phys_reg_role: PhysRegRole::None,
    }
}

/// The zone's cycle after each node, with all operands ready.
fn cycles(target: &Target, zone: Zone, nodes: &[SUnitInfo<'_>]) -> Vec<u32> {
    let mut state = IssueState::new(target, zone, None);
    let issue = |node| {
        state.issue(node, state.cycle());
        state.cycle()
    };
    nodes.iter().map(issue).collect()
}

#[test]
fn micro_ops_run_over_into_the_next_cycle() {
    let nodes = [node(1, &[]), node(1, &[]), node(5, &[]), node(1, &[])];
    assert_eq!(cycles(&machine(2, 1, 1), Zone::Top, &nodes), [0, 1, 3, 4]);
}

#[test]
fn a_unit_is_held_from_its_user_onwards_in_program_order() {
    let nodes = [node(1, &[(0, 8)]), node(1, &[(0, 4)])];
    assert_eq!(cycles(&machine(1, 1, 1), Zone::Top, &nodes), [1, 9]);
    assert_eq!(cycles(&machine(1, 1, 1), Zone::Bottom, &nodes), [1, 5]);
    assert_eq!(cycles(&machine(1, 1, 2), Zone::Top, &nodes), [1, 2]);
}

#[test]
fn the_end_of_a_group_closes_a_cycle_only_from_the_top() {
    let nodes = [SUnitInfo { ends_group: true, ..node(1, &[]) }];
    assert_eq!(cycles(&machine(3, 1, 1), Zone::Top, &nodes), [1]);
    assert_eq!(cycles(&machine(3, 1, 1), Zone::Bottom, &nodes), [0]);
}

#[test]
fn only_a_node_that_is_in_order_waits_for_its_operands() {
    let cycle_after = |buffer: u32, is_unbuffered: bool| {
        let target = machine(1, buffer, 1);
        let mut state = IssueState::new(&target, Zone::Top, None);
        state.issue(&SUnitInfo { is_unbuffered, ..node(1, &[]) }, 10);
        state.cycle()
    };
    assert_eq!([cycle_after(1, false), cycle_after(20, true), cycle_after(20, false)], [11, 11, 1]);
}
