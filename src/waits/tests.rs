pub mod random;

use std::process::Command;

use crate::compile::{self, Options};
use crate::compiler::{Scheduler, testing::has_llvm};
use crate::mir::{self, testing::source};
use crate::program::{Function, Program};
use crate::target::{Class, Target, Traits};

const CDNA_TARGETS: [&str; 4] = ["gfx908", "gfx90a", "gfx942", "gfx950"];
const RDNA_TARGETS: [&str; 3] = ["gfx1100", "gfx1150", "gfx1201"];

/// What llc prints for this input, unless the test is to be skipped.
fn llc(arguments: &[&str], input: &str) -> Option<String> {
    has_llvm().then(|| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, input).unwrap();
        let output = Command::new("llc-22").args(arguments).args(["-o", "-"]).arg(file.path()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    })
}

/// Each function of a MIR file, with its waits and nops.
fn finished(target: &Target, text: &str) -> Vec<Function> {
    let mut functions = mir::parse(&source(text), target).unwrap().program.functions;
    functions.iter_mut().for_each(|function| super::insert(target, function));
    functions
}

/// The opcodes of some lines of MIR, with the operands of what may have been inserted. Neighbouring
/// waits are sorted, and what emits no code is left out.
fn listing(lines: impl Iterator<Item = impl AsRef<str>>) -> Vec<String> {
    let outline = |line: &str| {
        let opcode = line.split(' ').find(|word| word.starts_with(char::is_uppercase) && *word != "IMPLICIT_DEF")?;
        let is_inserted = ["WAIT", "NOP", "INV", "_WB", "_F32_e64"].iter().any(|part| opcode.contains(part));
        Some(
            if is_inserted { line.trim().trim_end_matches(" implicit $exec").trim_end_matches(',') } else { opcode }
                .to_owned(),
        )
    };
    let mut listing: Vec<String> = lines.filter_map(|line| outline(line.as_ref())).collect();
    listing.split_mut(|line| !line.starts_with("S_WAIT")).for_each(<[String]>::sort);
    listing
}

fn ours(target: &str, text: &str) -> Vec<Vec<String>> {
    let target = Target::load(target, &[]).unwrap();
    let list = |function: &Function| {
        let code = function.blocks.values().flat_map(|block| &block.order);
        listing(code.map(|&id| crate::program::display(&target, function, id)))
    };
    finished(&target, text).iter().map(list).collect()
}

fn listings(text: &str) -> Vec<Vec<String>> {
    text.split("\nbody:").skip(1).map(|body| listing(body.lines().take_while(|&line| line != "..."))).collect()
}

fn llvms(target: &str, text: &str) -> Option<Vec<Vec<String>>> {
    let passes = "-run-pass=si-memory-legalizer,si-insert-waitcnts,si-pre-emit-peephole,post-RA-hazard-rec";
    Some(listings(&llc(&["-x", "mir", &format!("-mcpu={target}"), passes], text)?))
}

/// Each recorded case: its target, its title, and the file before and after.
fn cases() -> impl Iterator<Item = (&'static str, &'static str, [String; 2])> {
    include_str!("tests/cases.txt").split("\n[").skip(1).map(|case| {
        let (heading, body) = case.split_once('\n').unwrap();
        let (target, title) = heading.split_once("] ").unwrap();
        let file = |left_out: char| {
            let lines = body.lines().filter(|line| !line.starts_with(left_out));
            let code: String = lines.map(|line| format!("  {}\n", &line[2..])).collect();
            let entry = if code.starts_with("  bb.") { "" } else { "  bb.0:\n" };
            random::module(&[(true, format!("{entry}{code}"))])
        };
        (target, title, ['+', '-'].map(file))
    })
}

#[test]
fn recorded_cases_come_out_as_llc_made_them() {
    assert!(cases().count() >= 12);
    for (target, title, [before, after]) in cases() {
        assert_eq!(ours(target, &before), listings(&after), "{title}");
    }
}

/// llc 22 has no such marks.
#[test]
fn an_asynchronous_transfer_is_awaited_only_through_its_mark() {
    let transfer = "BUFFER_LOAD_DWORD_LDS_OFFEN $vgpr0, $sgpr0_sgpr1_sgpr2_sgpr3, 0, 0, 0, 0, 1, implicit $exec, \
                    implicit $m0 :: (load (s32), addrspace 8), (store (s32), addrspace 3)";
    let read = "DS_WRITE_B32_gfx9 $vgpr9, $vgpr8, 0, 0, implicit $exec :: (store (s32), addrspace 3)";
    let lines = [transfer, "ASYNCMARK", transfer, transfer, "ASYNCMARK", read, "WAIT_ASYNCMARK 1", "WAIT_ASYNCMARK 0"];
    let body: String = lines.iter().map(|line| format!("    {line}\n")).collect();
    let listing = ours("gfx950", &random::module(&[(true, format!("  bb.0:\n{body}"))])).concat();
    // vmcnt(2), then vmcnt(0).
    let expected = ["DS_WRITE_B32_gfx9", "S_WAITCNT 3954", "WAIT_ASYNCMARK 1", "S_WAITCNT 3952", "WAIT_ASYNCMARK 0"];
    assert_eq!(listing[5..], expected);
}

#[test]
fn the_records_are_llcs() {
    for (target, title, [before, after]) in cases() {
        let Some(found) = llvms(target, &before) else { return };
        assert_eq!(found, listings(&after), "{title}");
    }
}

#[test]
fn random_loops_get_llcs_waits_and_nops() {
    const FUNCTIONS: usize = 100;
    for target in CDNA_TARGETS.into_iter().chain(RDNA_TARGETS) {
        let functions = random::functions(target, FUNCTIONS);
        let text = random::module(&functions);
        let Some(expected) = llvms(target, &text) else { return };
        let found = ours(target, &text);
        assert_eq!((found.len(), expected.len()), (FUNCTIONS, FUNCTIONS));
        for ((found, expected), (_, body)) in found.iter().zip(&expected).zip(&functions) {
            assert_eq!(found, expected, "{target}:\n{body}");
        }
    }
}

/// One wrong answer of the hazard recognizer is enough to change the order of a block.
#[test]
fn random_loops_get_llcs_order_after_allocation() {
    for name in CDNA_TARGETS {
        let run = |pass: &str, text: &str| llc(&["-x", "mir", &format!("-mcpu={name}"), "-run-pass", pass], text);
        let Some(text) = run("si-post-ra-bundler", &random::module(&random::functions(name, 100))) else { return };
        let target = Target::load(name, &[]).unwrap();
        let read = |text: &str| mir::parse(&source(text), &target).unwrap().program;
        let order = |function: &Function| -> Vec<String> {
            let code = function.blocks.values().flat_map(|block| &block.order);
            code.map(|&id| crate::program::display(&target, function, id).replace("killed ", "")).collect()
        };
        let (mut found, expected) = (read(&text), read(&run("postmisched", &text).unwrap()));
        assert!(found.functions.iter().map(order).ne(expected.functions.iter().map(order)));
        compile::replay(&target, &mut found, Scheduler::PostRa, Program::default(), &Options::default()).unwrap();
        for (found, expected) in found.functions.iter().zip(&expected.functions) {
            assert_eq!(order(found), order(expected), "{name}, {}", found.name);
        }
    }
}

#[test]
fn a_fence_that_is_limited_to_lds_leaves_global_memory_alone() {
    let with = |attachment: &str| {
        let body = format!(
            "  bb.0:\n  $vgpr0 = GLOBAL_LOAD_DWORD $vgpr2_vgpr3, 0, 0\n  DS_WRITE_B32_gfx9 $vgpr4, $vgpr1, 0, 0\n  \
             ATOMIC_FENCE 6, 2{attachment}\n"
        );
        let node = "  !0 = !{!\"amdgpu-synchronize-as\", !\"local\"}\n...\n";
        ours("gfx1201", &random::module(&[(true, body)]).replacen("...\n", node, 1)).concat().split_off(2)
    };
    assert_eq!(with(""), ["S_WAIT_LOADCNT_DSCNT 0", "GLOBAL_INV 8"]);
    assert_eq!(with(", mmra !0"), ["S_WAIT_DSCNT 0"]);
}

#[test]
fn a_target_that_interlocks_everything_is_left_alone() {
    let (target, mut function) = mir::testing::function("z15", "$r2d = LG $r3d, 0, $noreg\n$r4d = LGR $r2d");
    let before = function.clone();
    super::insert(&target, &mut function);
    assert!(function.blocks.values().map(|block| &block.order).eq(before.blocks.values().map(|block| &block.order)));
}

/// From the post-RA scheduler's output of a real kernel to the waits and nops in its assembly.
#[test]
fn a_compiled_kernel_gets_the_waits_and_nops_of_its_assembly() {
    let kernel = include_str!("tests/kernel.ll");
    for name in CDNA_TARGETS {
        let processor = format!("-mcpu={name}");
        let Some(assembly) = llc(&[&processor], kernel) else { return };
        let code = assembly.lines().map(str::trim).take_while(|&line| line != "s_endpgm");
        let expected: Vec<&str> = code
            .filter(|line| line.starts_with(char::is_lowercase) && !line.contains(": ") && !line.ends_with(':'))
            .map(|line| if line.starts_with("s_waitcnt") || line.starts_with("s_nop") { line } else { "" })
            .collect();
        assert!(["s_waitcnt vmcnt", "s_waitcnt lgkmcnt", "s_nop"].iter().all(|wanted| assembly.contains(wanted)));

        let target = Target::load(name, &[]).unwrap();
        let counters = crate::hazard::Counters::new(&target);
        let function = finished(&target, &llc(&[&processor, "-stop-after=block-placement"], kernel).unwrap()).remove(0);
        let code = function.blocks.keys().flat_map(|block| function.code(block)).map(|(_, instruction)| instruction);
        let emitted = code.filter(|instruction| !instruction.is(Traits::META) && instruction.opcode.name != "S_ENDPGM");
        let found = emitted.map(|instruction| match (instruction.class(), counters.nop_states(instruction)) {
            (Class::Wait, 0) => counters
                .awaited(instruction)
                .iter()
                .fold("s_waitcnt".to_owned(), |text, wait| format!("{text} {}({})", counters.names()[wait.0], wait.1)),
            (Class::Wait, states) => format!("s_nop {}", states - 1),
            _ => String::new(),
        });
        assert_eq!(found.collect::<Vec<_>>(), expected, "{name}");
    }
}
