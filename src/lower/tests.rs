use super::lower;
use crate::compiler::{Compiler, Scheduler, testing::has_llvm};
use crate::diagnostic::Source;
use crate::kernel::KernelModule;
use crate::liveness::Liveness;
use crate::program::{BlockId, Function, InstId};
use crate::target::{Class, Family, FileKind, Target, Traits};
use crate::workload::tests::{EVERYTHING, read, with};
use crate::{alias, check, regalloc, workload};

fn target(name: &str) -> Target {
    Target::load(name, &[]).unwrap()
}

fn only_function(module: &KernelModule, target: &Target) -> Function {
    lower(module, target).unwrap().functions.pop().unwrap()
}

/// A function with pointers `p` and `q`, a `restrict` one `r`, an integer `n`, and `t = thread`.
fn written(body: &str) -> KernelModule {
    let header = "version: 1\nglobals: {tile: {space: shared, bytes: 100}}\nfunctions:\n- name: f";
    let parameters = "parameters: {p: global, q: global, r: global restrict, n: int}";
    let body: String = body.lines().map(|line| format!("\n  - {}", line.trim())).collect();
    read(&format!("{header}\n  {parameters}\n  body:\n  - t = thread{body}")).unwrap().module
}

fn hot_loop(function: &Function) -> Vec<InstId> {
    function.hot_blocks().into_iter().flat_map(|block| function.blocks[block].order.clone()).collect()
}

fn opcodes(function: &Function, block: u32) -> Vec<&str> {
    function.code(BlockId::from_u32(block)).map(|(_, instruction)| instruction.opcode.name.as_str()).collect()
}

#[test]
fn every_statement_lowers_to_code_that_can_be_allocated() {
    let small = |element| with("km_nk_mn", &[("tile", "64x64"), ("element", element)]).unwrap().module;
    let modules =
        [read(EVERYTHING).unwrap().module, small("i8"), small("f32"), workload::load("attention").unwrap().module];
    for target in Target::built_in_designs().map(target) {
        for function in modules.iter().flat_map(|module| lower(module, &target).unwrap().functions) {
            let context = format!("{} on {}", function.name, target.name);
            for instruction in function.instructions.values() {
                assert!(instruction.opcode.known, "{context}: {}", instruction.opcode.name);
            }
            let liveness = Liveness::new(&function);
            assert_eq!(liveness.live_in(BlockId::from_u32(0)), [], "{context} reads a register before writing it");
            let allocated = regalloc::allocate(&target, &function, &liveness).expect(&context).function;
            check::allocation(&target, &function, &allocated).expect(&context);
        }
    }
}

#[test]
fn layouts_differ_as_compiled_kernels_do() {
    for (name, target_name, expected) in [
        ("km_kn_mn", "gfx942", [32, 12, 6, 24, 24]),
        ("km_nk_mn", "gfx942", [32, 12, 6, 18, 16]),
        ("mk_kn_mn", "gfx942", [32, 12, 6, 12, 8]),
        ("mk_nk_mn", "gfx942", [32, 12, 6, 6, 0]),
        ("mk_nk_mn", "gfx950", [16, 12, 6, 6, 0]),
        ("mk_nk_mn", "gfx1100", [32, 24, 6, 6, 0]),
        ("mk_nk_mn", "gfx1201", [32, 12, 6, 6, 0]),
        ("mk_nk_mn", "sm_80", [64, 12, 0, 6, 0]),
        ("mk_nk_mn", "z16", [512, 0, 0, 18, 0]),
    ] {
        let function = only_function(&workload::load(name).unwrap().module, &target(target_name));
        let code: Vec<_> = hot_loop(&function).into_iter().map(|id| &function[id]).collect();
        let of = |class| code.iter().filter(|instruction| instruction.class() == class).count();
        let permutes = code.iter().filter(|instruction| instruction.is(Traits::PERMUTE)).count();
        let found = [of(Class::Matrix), of(Class::DsRead), of(Class::DsWrite), of(Class::VmemRead), permutes];
        assert_eq!(found, expected, "{name} on {target_name}");
    }
}

#[test]
fn only_what_a_loop_changes_is_computed_in_it() {
    let module = written("{for i < n: ['x = load p[12*t*n + 64*i + 8]', 'y = load p[12*t*n + 64*i + 4]', 'use x, y']}");
    let function = only_function(&module, &target("gfx942"));
    let load = "GLOBAL_LOAD_DWORD_SADDR";
    let expected =
        ["S_LSHL_B32", "S_ADD_U32", "S_ADDC_U32", load, load, "KILL", "S_ADD_I32", "S_CMP_LT_U32", "S_CBRANCH_SCC1"];
    assert_eq!(opcodes(&function, 1), expected);
}

#[test]
fn an_address_is_computed_again_once_its_variable_changes() {
    let module =
        written("k = mov t\n store p[4*k], 0\n {for i < 9: ['store p[4*k], 0', 'k = add k, 1', 'store p[4*k], 0']}");
    let function = only_function(&module, &target("gfx942"));
    assert_eq!(opcodes(&function, 1).iter().filter(|&&name| name == "V_LSHLREV_B32_e32").count(), 2);
}

/// Whether the first store may overlap each of the others.
fn overlaps(module: &KernelModule, target: &Target) -> Vec<bool> {
    let function = only_function(module, target);
    let stores: Vec<InstId> = function.instructions.keys().filter(|&id| function[id].is(Traits::STORE)).collect();
    let stores = &stores[..stores.iter().take_while(|&&id| !function[id].accesses.is_empty()).count()];
    stores[1..].iter().map(|&other| alias::may_alias(target, &function, stores[0], other)).collect()
}

#[test]
fn accesses_say_what_may_overlap() {
    let mut module = written(
        "store p[8*t], t\n store p[8*t + 4], t\n store16 p[8*t + 2], t\n store p[8*n], t\n store q[0], t\n store r[8*t], t
         moved = gep p, n\n store moved[8*t + 4], t",
    );
    let targets = ["gfx942", "sm_80", "z16"].map(target);
    targets.iter().for_each(|target| assert_eq!(overlaps(&module, target), [false, true, true, true, false, true]));
    let function = module.functions.values_mut().next().unwrap();
    let stores: Vec<_> = function.walk().filter(|(_, action)| action.stored().is_some()).map(|(id, _)| id).collect();
    function.facts.prove_independent(stores[0], stores[3]);
    function.facts.prove_independent(stores[1], stores[2]);
    targets.iter().for_each(|target| assert_eq!(overlaps(&module, target), [false, true, false, true, false, true]));
}

#[test]
fn only_memory_that_holds_still_is_copied_without_registers() {
    let copies = |body| opcodes(&only_function(&written(body), &target("sm_80")), 0).join(" ");
    assert!(copies("v:4 = load r[0]\n store tile[0], v\n barrier").contains("GLOBAL_16 CP_ASYNC_WAIT_ALL BARRIER"));
    for body in [
        "v:4 = load p[0]\n store tile[0], v",
        "v:4 = load r[0]\n store r[0], t\n store tile[0], v",
        "v:4 = load r[0]\n store tile[0], v\n use v",
    ] {
        assert!(!copies(body).contains("CP_ASYNC"), "{body}");
    }
}

#[test]
fn faulty_patterns_are_refused_and_missing_ones_named() {
    let with_pattern = |signature: &str, code: &str| {
        Target::load("gfx942", &[(format!("lowering.patterns.{signature}"), code.to_owned())])
    };
    for (signature, code, expected) in [
        ("v = epx v", "V_NOP", "unknown operation `epx`"),
        ("w = exp v", "V_NOP", "unknown bank `w`"),
        ("v = exp v", "'%r = V_EXP_F32_e32 %b'", "unknown placeholder `b`"),
        ("v = exp v", "'%r.1 = V_EXP_F32_e32 %a'", "no part `1`"),
        ("v = exp v", "V_NOP $vgpr999", "no register"),
    ] {
        let error = with_pattern(signature, code).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let error = lower(&written("x = exp t"), &with_pattern("v = exp v|s|imm", "null").unwrap()).unwrap_err();
    assert_eq!(error.to_string(), "in `f`, line 8: the target `gfx942` has no pattern for this `exp`");
}

/// An AMDGPU function as MIR, without its memory operands.
fn as_mir(target: &Target, function: &Function) -> String {
    let mut text = format!("---\nname: {}\ntracksRegLiveness: true\nregisters:\n", function.name);
    for (id, class) in &function.virtuals {
        let (single, tuple) = match target.registers.file(class.file).kind {
            FileKind::Scalar => ("sreg_32_xm0_xexec", "sreg"),
            FileKind::Vector => ("vgpr_32", "vreg"),
            FileKind::Accumulator => ("agpr_32", "areg"),
        };
        let suffix = if tuple == "sreg" { "_xexec_xnull" } else { ["", "_align2"][usize::from(class.alignment > 1)] };
        let name = if class.size() == 1 { single.to_owned() } else { format!("{tuple}_{}{suffix}", 32 * class.size()) };
        text += &format!("- {{id: {}, class: {name}}}\n", id.as_u32());
    }
    text += "body: |\n";
    for block in function.blocks.values() {
        let successors: Vec<_> = block.successors.iter().map(|next| format!("%bb.{}", next.as_u32())).collect();
        let live_ins: Vec<_> =
            block.live_ins.iter().map(|&register| format!("${}", target.registers.name(register))).collect();
        text += &format!(
            "  bb.{}:\n    successors: {}\n    liveins: {}\n",
            block.number,
            successors.join(", "),
            live_ins.join(", ")
        );
        // Symbols and register masks have no names here, so the few instructions with them cannot be written.
        for &id in &block.order {
            let line = crate::program::display(target, function, id);
            text += &match function[id].opcode.name.as_str() {
                "SI_PC_ADD_REL_OFFSET" => format!("    {} = IMPLICIT_DEF\n", line.split(" =").next().unwrap()),
                "SI_CALL" => "    $vgpr0 = IMPLICIT_DEF\n".to_owned(),
                _ => format!("    {line}\n"),
            };
        }
    }
    text + "...\n"
}

#[test]
fn llvm_verifies_the_code_for_amd_targets() {
    if !has_llvm() {
        return;
    }
    let sizes = [("128x64", "f16"), ("256x256", "bf16"), ("64x64", "i8")];
    let gemms = sizes.map(|(tile, element)| with("km_nk_mn", &[("tile", tile), ("element", element)]));
    let modules: Vec<_> = gemms.into_iter().chain([read(EVERYTHING), workload::load("attention")]).collect();
    for target in Target::built_in_designs().map(target).filter(|target| target.family == Family::Amdgpu) {
        let functions =
            modules.iter().flat_map(|workload| lower(&workload.as_ref().unwrap().module, &target).unwrap().functions);
        let text: String =
            (0..).zip(functions).map(|(n, f)| as_mir(&target, &Function { name: format!("f{n}"), ..f })).collect();
        // llc verifies MIR as it reads it.
        let replayed = Compiler::find(None).unwrap().replay(&Source::new("lowered", &text), &target, Scheduler::PreRa);
        replayed.expect(&target.name);
    }
}
