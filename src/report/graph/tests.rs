use super::{DependenceGraph, dependence_graphs, quoted};
use crate::compile::{Input, Opening, Options};
use crate::dag::DepKind;
use crate::reuse::Phase;
use crate::target::Class;

const VIRTUAL: &str = "
    %0:vgpr_32 = IMPLICIT_DEF
    undef %1.sub0:vreg_64_align2 = V_MOV_B32_e32 %0, implicit $exec
    %1.sub1 = V_MOV_B32_e32 2, implicit $exec
    DS_WRITE_B32_gfx9 %0, %1.sub1, 0, 0, implicit $exec :: (store (s32), addrspace 3)
    %2:vgpr_32 = DS_READ_B32_gfx9 %0, 0, 0, implicit $exec :: (load (s32), addrspace 3)
    %1.sub1 = V_MOV_B32_e32 3, implicit $exec
    S_ENDPGM 0, implicit %1, implicit %2";

const ALLOCATED: &str = "
    $vgpr0 = V_MOV_B32_e32 1, implicit $exec
    $vgpr1 = V_MOV_B32_e32 $vgpr0, implicit $exec
    S_ENDPGM 0";

fn input(body: &str) -> Input {
    let text = format!("---\nname: test\nbody: |\n  bb.0:{body}\n...\n");
    let opening = Opening { target: Some("gfx942".to_owned()), ..Opening::default() };
    Input::from_text("test.mir", &text, &opening).unwrap()
}

fn graph(body: &str, phase: Phase) -> DependenceGraph {
    dependence_graphs(&input(body), &Options::default(), phase).unwrap().graphs.remove(0)
}

#[test]
fn edges_follow_lanes_and_memory() {
    let graph = graph(VIRTUAL, Phase::PreRa);
    let mut edges: Vec<_> = graph.edges.iter().map(|edge| (edge.from, edge.to, edge.reason)).collect();
    edges.sort_by_key(|&(from, to, _)| (from, to));
    // Nothing follows node 1: the others touch only the tuple's second register.
    let expected = [
        (0, 1, DepKind::Data),
        (0, 3, DepKind::Data),
        (0, 4, DepKind::Data),
        (2, 3, DepKind::Data),
        (2, 5, DepKind::Output),
        (3, 4, DepKind::Alias),
        (3, 5, DepKind::Anti),
    ];
    assert_eq!(edges, expected);
    let alias = graph.edges.iter().find(|edge| edge.reason == DepKind::Alias).unwrap();
    assert_eq!((alias.latency, &alias.register), (1, &None));
    assert_eq!((graph.nodes.len(), graph.nodes[4].class, graph.block_name.as_str()), (6, Class::DsRead, "bb.0"));
}

#[test]
fn allocated_code_has_only_a_post_ra_graph() {
    assert_eq!(graph(ALLOCATED, Phase::PostRa).edges[0].register.as_deref(), Some("$vgpr0"));
    let refusal = |phase| dependence_graphs(&input(ALLOCATED), &Options::default(), phase).unwrap_err().to_string();
    assert!(refusal(Phase::PreRa).contains("allocated already"));
    assert!(refusal(Phase::Waits).contains("`waits` has no graph"));
}

#[test]
fn a_label_stays_text() {
    assert_eq!(quoted("a\"]\\N&lt;\n"), r#""a\"]\\N&amp;lt; ""#);
}
