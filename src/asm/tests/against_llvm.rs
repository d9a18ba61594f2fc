//! llc's assembly must be the same code as its last MIR, and as the disassembly of its object.

use std::process::Command;

use super::*;
use crate::compiler::testing::{has_llvm, has_program};
use crate::sim::cycles;

fn output(program: &str, arguments: &[&str]) -> String {
    let output = Command::new(program).current_dir(env!("CARGO_MANIFEST_DIR")).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The cycles, and what each instruction costs.
fn costs(target: &Target, function: &Function) -> (f64, Vec<crate::target::IssueCost>) {
    let emitted = function.blocks.keys().flat_map(|block| function.emitted(block));
    (cycles(target, function, 1), emitted.map(|id| target.cost(&function[id].opcode)).collect())
}

#[test]
fn assembly_costs_what_the_last_mir_costs() {
    if !has_llvm() || !has_program("llvm-objdump-22") {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("kernel.o").display().to_string();
    for (processor, kernel) in [
        ("gfx908", "corpus/cases/gemm_loop.ll"),
        ("gfx90a", "corpus/triton/mm_bf16_km_nk_gfx90a.ll"),
        ("gfx942", "corpus/reports/spill_cap.ll"),
        ("gfx950", "corpus/reports/asm_mfma.ll"),
        ("gfx1100", "corpus/reports/vopd_serial.ll"),
        ("gfx1201", "corpus/triton/fa_fp16_d64_gfx1201.ll"),
    ] {
        let target = target(processor);
        let cpu = format!("-mcpu={processor}");
        let llc =
            |flags: &[&str]| output("llc-22", &[&["-O3", "-mtriple=amdgcn-amd-amdhsa", &cpu, kernel], flags].concat());
        let assembly = read(processor, &llc(&["-o", "-"])).unwrap();
        assert_eq!(assembly.unknown_opcodes, []);
        let expected = costs(&target, &assembly.program.functions[0]);

        // Without this key the MIR passes for hand-written, which may have waits.
        let mir = llc(&["-stop-after=stack-frame-layout", "-o", "-"]).replace("tracksDebugUserValues", "ignored");
        let mut last = crate::mir::parse(&Source::new("last.mir", &mir), &target).unwrap().program.functions.remove(0);
        assert_eq!(expand_inline(&mut last, &target), []);
        assert_eq!(costs(&target, &last), expected, "{kernel}");

        llc(&["-filetype=obj", "-o", &object]);
        for flags in [["-d", "-l"], ["-d", "--symbolize-operands"]] {
            let disassembly = function(processor, &output("llvm-objdump-22", &[flags[0], flags[1], &object]));
            assert_eq!(cycles(&target, &disassembly, 1), expected.0, "{kernel}");
        }
    }
}
