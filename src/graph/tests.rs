use std::collections::BTreeSet;

use crate::compile::{self, Input, Opening, Options};
use crate::dag::DepKind;
use crate::iglp::Strategy;
use crate::report::{DependenceGraph, dependence_graphs};
use crate::reuse::Phase;
use crate::target::Target;

fn open(text: &str, target: &str) -> crate::diagnostic::Result<Input> {
    Input::from_text("graph.json", text, &Opening { target: Some(target.to_owned()), ..Opening::default() })
}

fn graph_of(input: &Input) -> DependenceGraph {
    dependence_graphs(input, &Options::default(), Phase::PreRa).unwrap().graphs.remove(0)
}

fn written(workload: &str) -> (DependenceGraph, String) {
    let input = Input::open(workload, &Opening::default()).unwrap();
    let graphs = dependence_graphs(&input, &Options::default(), Phase::PreRa).unwrap();
    (graphs.graphs[0].clone(), serde_json::to_string_pretty(&graphs).unwrap())
}

#[test]
fn a_written_graph_is_read_back_with_its_nodes_and_edges() {
    let (before, text) = written("tiles/128x64");
    let after = graph_of(&open(&text, "gfx942").unwrap());
    let nodes = |graph: &DependenceGraph| -> Vec<_> {
        graph.nodes.iter().map(|node| (node.instruction.clone(), node.class, node.latency, node.words)).collect()
    };
    assert_eq!(nodes(&after), nodes(&before));
    let edges = |graph: &DependenceGraph, reason: DepKind| -> BTreeSet<_> {
        graph.edges.iter().filter(|edge| edge.reason == reason).map(|edge| (edge.from, edge.to, edge.latency)).collect()
    };
    for reason in [DepKind::Data, DepKind::Anti, DepKind::Alias] {
        assert_eq!(edges(&after, reason), edges(&before, reason), "{reason:?}");
    }
    assert!(edges(&after, DepKind::Fence).is_superset(&edges(&before, DepKind::Fence)));
}

#[test]
fn every_target_keeps_the_edges_through_every_phase() {
    let (_, text) = written("tiles/128x64");
    for target in Target::built_in_designs() {
        let input = open(&text, target).unwrap();
        let options = Options { strategy: Some(Strategy::load("ck-gemm").unwrap()), ..Options::default() };
        let compiled = compile::run(&input, &options).expect(target).functions.remove(0);
        let last = compiled.after(Phase::PostRa);
        let positions = compile::positions(last.blocks.keys().flat_map(|block| last.members(block)));
        let mut checked = 0;
        for (from, node) in compiled.input.stated.as_ref().unwrap().nodes.iter() {
            let ends = node.successors.iter().filter_map(|edge| positions.get(&from).zip(positions.get(&edge.to)));
            checked += ends.inspect(|(from, to)| assert!(from < to, "{target}")).count();
        }
        assert!(checked > 50 && compiled.estimate.cycles > 0.0, "{target}");
    }
}

#[test]
fn a_stated_latency_steers_the_scheduler_and_any_listed_order_will_do() {
    let first_node = |latencies: [u32; 2]| {
        let [one, other] = latencies;
        let text = format!(
            "{{version: 1, graphs: [{{nodes: [{{id: 9, class: valu}}, {{id: 1, class: valu, latency: {one}}}, \
             {{id: 2, class: valu, latency: {other}}}], edges: [{{from: 1, to: 9}}, {{from: 2, to: 9}}]}}]}}"
        );
        let input = open(&text, "gfx942").unwrap();
        let compiled = compile::run(&input, &Options::default()).unwrap().functions.remove(0);
        input.describe(&compiled.input, compiled.attempts[0].after[0])
    };
    assert_eq!([first_node([50, 1]), first_node([1, 50])], ["node 1", "node 2"]);
}

#[test]
fn a_faulty_graph_is_refused_at_its_line() {
    let refusal = |nodes: &str, edges: &str| {
        let error =
            open(&format!("version: 1\ngraphs:\n- nodes: [{nodes}]\n  edges: [{edges}]\n"), "gfx942").unwrap_err();
        (error.line().unwrap(), error.to_string())
    };
    let three = "{class: valu}, {class: valu}, {class: valu}";
    let cycle = "{from: 1, to: 0}, {from: 1, to: 1}";
    assert_eq!(refusal(three, cycle), (3, "the node 1 depends on itself".to_owned()));
    assert_eq!(refusal(three, "{from: 0, to: 7}"), (4, "no node has the id 7".to_owned()));
    assert_eq!(refusal("{class: valu}, {class: valu, id: 0}", ""), (3, "two nodes have the id 0".to_owned()));
    assert_eq!(refusal("{class: directive, instruction: x}", ""), (3, "`x` is no directive".to_owned()));
    assert!(refusal("{class: bundle}", "").1.contains("bundle"));
    assert!(open("{version: 2, graphs: []}", "gfx942").unwrap_err().to_string().contains("version 2"));
}

#[test]
fn loads_that_no_node_reads_overlap() {
    let cycles = |count: usize, target: &str| {
        let nodes = vec!["{class: vmem_read, words: 4}"; count].join(", ");
        let input = open(&format!("{{version: 1, graphs: [{{nodes: [{nodes}]}}]}}"), target).unwrap();
        let options = Options { verify: true, ..Options::default() };
        compile::run(&input, &options).expect(target).functions[0].estimate.cycles
    };
    assert!(cycles(8, "gfx942") < 2.0 * cycles(1, "gfx942"));
    // More than any file holds.
    for target in ["gfx942", "gfx1100", "z16", "sm_80"] {
        assert!(cycles(150, target) > 0.0);
    }
}

#[test]
fn what_other_tools_write_is_read() {
    let node = r#"{"class": "mfma", "instruction": "\ud83d\ude00"}"#;
    let text = format!(r#"{{"$schema": "graph.json", "version": 1, "graphs": [{{"nodes": [{node}, {node}]}}]}}"#);
    let node = graph_of(&open(&text, "gfx942").unwrap()).nodes.remove(0);
    assert_eq!((node.class, node.instruction.as_str()), (crate::target::Class::Matrix, "\u{1f600}"));
}
