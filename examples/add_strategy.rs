//! Tries two strategies of its own beside LLVM's, on one workload.

use schedlab::{Diagnostic, Input, Opening, Options, Strategy};

/// Spreads the LDS reads evenly between the matrix instructions, however many the loop has of each.
const SPREAD_READS: &str = "
version: 1
name: spread-reads
require: [ds_read > 0, mfma >= ds_read]
groups:
  - repeat: ds_read
    groups:
      - {mask: ds_read, size: 1}
      - {mask: mfma, size: mfma / ds_read}
";

fn main() -> Result<(), Diagnostic> {
    let input = Input::open("mk_nk_mn", &Opening::default())?;
    let strategies = [
        Strategy::load("none")?,
        Strategy::load("1")?,
        Strategy::parse_line("6*(ds_read:2 mfma:4)")?,
        Strategy::parse_yaml(SPREAD_READS)?,
    ];
    for strategy in strategies {
        let mut options = Options::default();
        options.strategy = Some(strategy.clone());
        let report = schedlab::run(&input, &options)?;
        println!("{:24}{:6.0} cycles (estimate)", strategy.name(), report.functions[0].cycles);
    }
    Ok(())
}
