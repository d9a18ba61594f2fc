//! Reads a report's fields, and the rest of it through JSON.

use schedlab::{Input, Opening, Options, Phase};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut opening = Opening::default();
    opening.overrides.push(("hardware.units.vmem.delay".to_owned(), "200".to_owned()));
    let mut options = Options::default();
    options.waves = 2;
    let report = schedlab::run(&Input::open("mk_nk_mn", &opening)?, &options)?;

    for function in &report.functions {
        let (name, cycles, occupancy) = (&function.name, function.cycles, function.occupancy);
        println!("{name} on {}: {cycles:.0} cycles (estimate), occupancy {occupancy}", report.target);
        for after in function.phases.iter().filter(|after| matches!(after.phase, Phase::PreRa | Phase::PostRa)) {
            println!("  {:?}: {}", after.phase, after.order);
        }
    }
    let whole = serde_json::to_value(&report)?;
    println!("  largest stall: {}", whole["functions"][0]["estimate"]["stalls"][0]);
    Ok(())
}
