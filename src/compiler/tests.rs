use std::path::Path;
use std::time::Duration;

use super::replay::readable;
use super::testing::has_llvm;
use super::*;

const KERNEL: &str = "define amdgpu_kernel void @double(ptr addrspace(1) %p) {
  %x = load float, ptr addrspace(1) %p
  %y = fadd float %x, %x
  store float %y, ptr addrspace(1) %p
  ret void
}";

fn compile(llc: &Compiler, ir: &str, stop: Stop) -> Result<Source> {
    llc.compile(Ir::Text(&Source::new("kernel.ll", ir)), Some(&Target::load("gfx942", &[]).unwrap()), stop)
}

#[test]
fn a_missing_program_is_named() {
    let error = Compiler::find(Some(Path::new("no-such-llc"))).unwrap_err();
    assert_eq!(error.to_string(), "there is no `no-such-llc`");
    assert!(error.advice().unwrap().contains("--compiler"));
}

#[test]
fn only_another_release_draws_a_warning() {
    let llc = |version: &str| Compiler {
        is_fork: false,
        program: "llc".into(),
        version: version.into(),
        kind: CompilerKind::Llc,
        triton_version: None,
        limits: RunLimits::default(),
        optimisation: "-O3".into(),
        fp_fusion: true,
        servers: Default::default(),
        flags: Vec::new(),
    };
    let usual = Profile::usual();
    let fork = Compiler { is_fork: true, ..llc("22.0.0git") };
    assert!(fork.version_warning(&usual).unwrap().to_string().contains("a fork of llc 22"));
    assert!(llc("19.1.7").version_warning(&usual).unwrap().to_string().contains("llc 19.1.7"));
    assert_eq!(llc("22.0.0git").version_warning(&usual), None);
}

#[cfg(unix)]
#[test]
fn failing_crashing_and_hanging_each_have_their_own_message() {
    let message = |script: &str, milliseconds| {
        let (shell, limit) = (Path::new("sh"), RunLimits { time: Duration::from_millis(milliseconds), progress: None });
        process::run(shell, &["-s"], script.as_bytes(), &limit)
            .err()
            .unwrap()
            .explain(Path::new("llc"), "a.ll")
            .to_string()
    };
    assert_eq!(message("echo '<stdin>:3: bad' >&2; exit 1", 60_000), "`llc` failed on `a.ll`\na.ll:3: bad");
    assert!(message("kill -KILL $$", 60_000).starts_with("`llc` crashed on `a.ll` (signal: 9"));
    assert_eq!(message("exec sleep 60", 50), "`llc` was stopped after 0.05 seconds on `a.ll`");
}

#[cfg(unix)]
#[test]
fn another_program_is_not_taken_for_llc() {
    assert!(Compiler::find(Some(Path::new("true"))).unwrap_err().to_string().contains("is not llc"));
}

#[test]
fn a_hint_that_would_renumber_registers_is_dropped() {
    let table = |hint: &str| format!("  - {{ id: 25, class: sreg_32, preferred-register: '{hint}', flags: [  ] }}\n");
    assert_eq!(readable(&table("%190")), table(""));
    assert_eq!(readable(&table("%9")), table("%9"));
}

#[test]
fn mir_is_made_readable_line_for_line() {
    let mir = "  scavengeFI: '%stack.0'\n  FENCE 4, 2, mmra !12\n  $vcc_lo = OP implicit-def dead $vcc_lo, implicit $exec\n=====\nSU(0)";
    assert_eq!(readable(mir), "\n  FENCE 4, 2\n  $vcc_lo = OP implicit-def dead $vcc, implicit $exec\n");
}

#[test]
fn a_compile_stops_where_it_is_told() {
    if !has_llvm() {
        return;
    }
    let llc = Compiler::find(None).unwrap();
    let output = |stop| compile(&llc, KERNEL, stop).unwrap();
    let before = output(Stop::Before(Scheduler::PreRa));
    assert!(before.text.contains(":vgpr_32 = "));
    assert!(output(Stop::After(Scheduler::PostRa)).text.contains("$vgpr0 = "));
    assert!(output(Stop::Assembly).text.contains("s_endpgm"));
    let replayed = llc.replay(&before, &Target::load("gfx942", &[]).unwrap(), Scheduler::PreRa).unwrap();
    let body = |mir: &Source| mir.text.split_once("\nbody:").unwrap().1.to_owned();
    assert_eq!(body(&replayed), body(&output(Stop::After(Scheduler::PreRa))));
    let error = compile(&llc, "define void @f() {\n  nonsense\n}", Stop::Assembly).unwrap_err();
    assert!(error.to_string().contains("kernel.ll:2:3"), "{error}");
}

#[test]
fn bitcode_compiles_like_text() {
    if !has_llvm() {
        return;
    }
    let (llc, directory) = (Compiler::find(None).unwrap(), tempfile::tempdir().unwrap());
    let (text, bitcode) = (directory.path().join("kernel.ll"), directory.path().join("kernel.bc"));
    std::fs::write(&text, KERNEL).unwrap();
    assert!(std::process::Command::new("llvm-as-22").arg(&text).status().unwrap().success());
    assert!(is_bitcode(&std::fs::read(&bitcode).unwrap()) && !is_bitcode(KERNEL.as_bytes()));
    let target = Target::load("gfx942", &[]).unwrap();
    let assembly = llc.compile(Ir::Bitcode(&bitcode), Some(&target), Stop::Assembly).unwrap();
    assert_eq!(assembly.text, compile(&llc, KERNEL, Stop::Assembly).unwrap().text);
}
