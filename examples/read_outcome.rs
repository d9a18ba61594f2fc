//! Reads the registers, stalls, groups and dependence graph of a kernel that is given as text.

use schedlab::{DepKind, Diagnostic, GroupStatus, Input, Opening, Options, Phase, Solver};

const WORKLOAD: &str = "{version: 1, functions: [{name: gemm, gemm: {layout: mk_nk_mn, tile: 128x64, iglp: 0}}]}";

fn main() -> Result<(), Diagnostic> {
    let mut opening = Opening::default();
    opening.overrides.push(("hardware.units.vmem.delay".to_owned(), "200".to_owned()));
    let input = Input::from_text("gemm.yaml", WORKLOAD, &opening)?;
    let mut options = Options::default();
    options.waves = 2;
    options.solver = Solver::Greedy;

    for function in schedlab::run(&input, &options)?.functions {
        println!("{}: {:.0} cycles (estimate)", function.name, function.cycles);
        println!("  {} vector registers, occupancy {}", function.registers.vector, function.occupancy);
        for stall in &function.estimate.stalls {
            println!("  {:.0} cycles lost: {stall}", stall.cycles);
        }
        for group in function.groups.iter().filter(|group| group.status != GroupStatus::Met) {
            println!("  group {} ({}:{}) is {:?}", group.number, group.mask, group.size, group.status);
        }
    }
    for graph in schedlab::dependence_graphs(&input, &options, Phase::PreRa)?.graphs {
        let data = graph.edges.iter().filter(|edge| edge.reason == DepKind::Data).count();
        println!("{}: {} instructions, {data} data dependences", graph.block_name, graph.nodes.len());
    }
    Ok(())
}
