use super::*;
use crate::diagnostic::{Diagnostic, Result};

fn target(name: &str) -> Target {
    Target::load(name, &[]).unwrap()
}

/// Loads the first of some files that lie in one folder.
fn load_files(files: &[(&str, &str)]) -> Result<Target> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    Target::load(folder.path().join(files[0].0).to_str().unwrap(), &[])
}

fn extend(text: &str) -> Result<Target> {
    load_files(&[("mine.yaml", &format!("extends: gfx942\n{text}"))])
}

fn set(key: &str, value: &str) -> Result<Target> {
    Target::load("gfx942", &[(key.to_owned(), value.to_owned())])
}

fn opcode(target: &Target, name: &str) -> Arc<Opcode> {
    Opcodes::new(target).get(name)
}

fn told(error: &Diagnostic) -> String {
    format!("{}: {error}; {}", error.line().unwrap_or(0), error.advice().unwrap_or_default())
}

#[test]
fn the_build_merges_each_target_as_the_loader_does() {
    assert_eq!(Target::built_in_names().count(), 18);
    for name in Target::built_in_names() {
        let (layered, _) = Target::load_with_text(name, &[]).unwrap();
        assert_eq!(layered.name, name);
        assert!(format!("{:?}", Target::prebuilt(name).unwrap()) == format!("{layered:?}"), "{name}");
    }
}

#[test]
fn opcodes_of_runtimes_and_later_releases_are_known() {
    for (name, opcodes) in [
        ("gfx950", &["ASYNCMARK", "WAIT_ASYNCMARK"][..]),
        ("z15", &["STACKMAP", "PATCHPOINT", "FENTRY_CALL", "LOAD_STACK_GUARD", "EH_SjLj_Setup"]),
        ("z17", &["VEVAL", "LXAB", "VDLQ", "VMALHG"]),
        ("sm_90", &["mbar_arrive_expect_tx_scope_cta_release_CTA", "MBARRIER_INVAL_SHARED"]),
    ] {
        let target = target(name);
        opcodes.iter().for_each(|wanted| assert!(opcode(&target, wanted).known, "{wanted} on {name}"));
    }
    assert!(opcode(&target("z15"), "STACKMAP").traits.contains(Traits::CALL));
    assert!(!opcode(&target("z16"), "VEVAL").known);
}

#[test]
fn names_are_taken_as_users_type_them() {
    for name in ["GFX942", "gfx942:sramecc+:xnack-", " gfx942 "] {
        assert_eq!(target(name).name, "gfx942");
    }
    assert_eq!(Target::load("sm90", &[]).unwrap_err().advice(), Some("the nearest target is `sm_90`"));
}

#[test]
fn a_file_changes_only_what_it_names() {
    let mine = extend("compiler: {timings: {lds: {latency: 16}}}\nopcodes: [{match: V_EXP_*, timing: lds}]").unwrap();
    assert_eq!(opcode(&mine, "DS_READ_B32").timing.latencies[..], [16]);
    let exponential = opcode(&mine, "V_EXP_F32_e32");
    assert_eq!((exponential.class, exponential.timing.latencies[0]), (Class::Trans, 16));
    assert_eq!(opcode(&mine, "V_LOG_F32_e32").timing, opcode(&target("gfx942"), "V_LOG_F32_e32").timing);
}

#[test]
fn parents_are_found_beside_their_child_and_may_not_form_a_circle() {
    let chain = [("a.yaml", "extends: b.yaml\nname: a"), ("b.yaml", "extends: Z15\ndescription: b")];
    let loaded = load_files(&chain).unwrap();
    assert_eq!((&*loaded.name, &*loaded.description, loaded.family), ("a", "b", Family::Systemz));
    let circle = load_files(&[("a.yaml", "extends: b.yaml"), ("b.yaml", "name: b\nextends: ./a.yaml")]);
    assert!(told(&circle.unwrap_err()).starts_with("2: `extends` leads in a circle"));
}

#[test]
fn a_fault_is_blamed_on_the_line_that_has_it() {
    for (text, expected) in [
        ("compiler:\n  units:\n    XDL: {count: 0}", "4: `compiler.units.XDL.count` must be from 1"),
        ("compiler:\n  units:\n    XDL: {count: -1}", "4: `compiler.units.XDL.count`: invalid value"),
        ("compiler:\n  isue_width: 2", "3: unknown key `isue_width`; the nearest key is `issue_width`"),
        ("occupancy:\n  vector: {granule: 0}", "3: `occupancy.vector.granule` must be from 1"),
        ("opcodes:\n- {match: A}\n- {match: B, class: valuu}", "4: unknown value `valuu`; the nearest value is `valu`"),
        ("opcodes:\n- {match: A}\n- {match: B, traits: [lod]}", "4: unknown value `lod`; the nearest value is `load`"),
        ("opcodes:\n- match: A\n  cases:\n  - {match: B, timing: ld}", "5: unknown timing `ld`"),
        ("opcodes:\n- {match: 'V_{A'}", "3: `opcodes.0.match`: the pattern `V_{A` is malformed"),
        ("version: 2", "2: this file is version 2"),
    ] {
        let told = told(&extend(text).unwrap_err());
        assert!(told.starts_with(expected), "{told}");
    }
}

#[test]
fn an_override_is_checked_like_a_file() {
    assert_eq!(opcode(&set("compiler.timings.vmem.latency", "9").unwrap(), "FLAT_LOAD_DWORD").timing.latencies[0], 9);
    assert!(told(&set("compiler.timngs.vmem.latency", "9").unwrap_err()).ends_with("`timings`"));
    assert!(told(&set("compiler.timings.vmem.latncy", "9").unwrap_err()).ends_with("`latency`"));
    for wrong in ["0", "-1", "1.5", ".inf", "many", ""] {
        assert!(set("compiler.units.XDL.count", wrong).is_err(), "{wrong}");
    }
}

#[test]
fn an_unknown_opcode_is_cautious_until_the_advised_rule_is_added() {
    let mut opcodes = Opcodes::new(&target("gfx942"));
    opcodes.get("S_NOP");
    assert!(opcodes.get("FROB").traits.contains(Traits::SIDE_EFFECTS));
    let [warning] = &opcodes.warnings()[..] else { panic!("one warning") };
    let rule = warning.advice().unwrap().split('`').nth(1).unwrap();
    assert!(opcode(&extend(rule).unwrap(), "FROB").known);
}

/// The expected figures are those of LLVM 22's scheduling tables.
#[test]
fn timings_differ_by_processor_as_in_llvm() {
    for (name, instruction, expected) in [
        ("gfx908", "V_FMA_F64_e64", "[8] 1 VALU:1 []"),
        ("gfx908", "V_MAD_U64_U32_e64", "[4, 1] 2 SALU:1 VALU:1 []"),
        ("gfx90a", "V_MFMA_F32_32X32X8F16_mac_vgprcd_e64", "[16] 1 XDL:16 [4]"),
        ("gfx942", "V_MFMA_F32_32X32X8F16_mac_vgprcd_e64", "[8] 1 XDL:8 [4]"),
        ("gfx942", "V_MFMA_F32_16X16X4F32_e64", "[8] 1 XDL:8 [4]"),
        ("gfx942", "V_MFMA_F64_16X16X4F64_e64", "[8] 1 VALU:8 [4]"),
        ("gfx950", "V_MFMA_F64_16X16X4F64_e64", "[16] 1 VALU:16 [4]"),
        ("gfx942", "V_CVT_F16_F32_e32", "[4] 1 VALU:1 []"),
        ("gfx942", "V_CVT_PKRTZ_F16_F32_e64", "[1] 1 VALU:1 []"),
        ("gfx950", "GLOBAL_LOAD_LDS_DWORDX4_SADDR", "[80, 5] 2 LGKM:1 VMEM:1 []"),
        ("gfx950", "BUFFER_LOAD_DWORDX4_LDS_OFFEN", "[80] 1 VMEM:1 []"),
        ("gfx1100", "V_EXP_F32_e64", "[10] 1 RC:1 TransVALU:1 []"),
        ("gfx1201", "V_EXP_F32_e64", "[10] 1 RC:1 VALU:1 []"),
        ("gfx1201", "ATOMIC_FENCE", "[5] 1 RC:1 VALU:1 []"),
        ("z15", "DEB", "[30] 1 LSU:1 VecFPd:30 [-4]"),
        ("z16", "DEB", "[20] 1 LSU:1 VecFPd:20 [-4]"),
    ] {
        let target = target(name);
        let SchedClass { latencies, micro_ops, units, read_delays, .. } = &opcode(&target, instruction).timing;
        let held = units.iter().map(|&(unit, cycles)| format!("{}:{cycles} ", target.compiler.units[unit].name));
        let found = format!("{latencies:?} {micro_ops} {}{read_delays:?}", held.collect::<String>());
        assert_eq!(found, expected, "{name} {instruction}");
    }
}

#[test]
fn inline_assembly_is_classed_by_its_mnemonic() {
    let mut opcodes = Opcodes::new(&target("sm_80"));
    for (text, class) in [
        ("mma.sync.aligned.m16n8k16 { $0 }, { $1 };", Class::Matrix),
        ("{\n\t@$2 st.shared.b32 [ $0 ], $1; }", Class::DsWrite),
        ("mov.u32 $0, 0x0;\n\t@$2 ld.global.b32 { $0 }, [ $1 + 0 ];", Class::VmemRead),
        ("cp.async.wait_group 0;", Class::Wait),
        ("", Class::InlineAsm),
    ] {
        assert_eq!(opcodes.inline_asm(text).class, class, "{text}");
    }
}

#[test]
fn register_names_survive_a_round_trip() {
    let amdgpu = ["vgpr255", "vgpr3_hi16", "agpr0_agpr1_agpr2_agpr3", "sgpr4_sgpr5", "exec", "vcc_lo", "ttmp6_ttmp7"];
    for (name, spellings) in [("gfx942", &amdgpu[..]), ("z15", &["r1l", "r1h", "r2q", "v31", "cc"])] {
        let registers = target(name).registers;
        for &spelling in spellings {
            assert_eq!(registers.name(registers.physical(spelling).unwrap()), spelling);
        }
    }
    let registers = target("gfx942").registers;
    for wrong in ["vgpr256", "vgpr0_vgpr2", "vgpr1_vgpr0", "vgpr255_agpr0", "vgpr99999999999", "", "_"] {
        assert_eq!(registers.physical(wrong), None, "{wrong}");
    }
}

#[test]
fn classes_and_subregisters_follow_from_their_names() {
    let registers = target("gfx942").registers;
    let shape = |name| registers.class(name).map(|class| (class.size(), class.alignment, class.alternative.is_some()));
    assert_eq!(shape("av_512_align2"), Some((16, 2, true)));
    assert_eq!(shape("sreg_64_xexec"), Some((2, 2, false)));
    assert_eq!(shape("sgpr_256"), Some((8, 4, false)));
    assert_eq!(shape("vreg_2048"), None);
    assert_eq!(registers.subregister("sub2_sub3"), Some(0xf0));
    assert_eq!(registers.subregister("sub1_hi16"), Some(0x8));
    assert_eq!(registers.subregister("sub32"), None);
}
