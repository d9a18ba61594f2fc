use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::iglp::Precondition;
use crate::iglp::testing::{Applied, IglpCase};

fn read(body: &str) -> Result<Strategy> {
    Strategy::read(&Source::new("test.yaml", &format!("version: 1\nname: test\n{body}")))
}

fn apply(body: &str, words: &str) -> Applied {
    IglpCase::new(words).with(read(body).unwrap()).apply()
}

fn failure(body: &str, words: &str) -> Precondition {
    let record = apply(body, words).record;
    assert!(record.pipelines.is_empty());
    record.strategy.unwrap().failed.unwrap()
}

#[test]
fn the_yaml_forms_of_strategies_0_and_3_equal_the_built_in_ones() {
    let files = [
        ("0", include_str!("../../../strategies/small-gemm.yaml")),
        ("3", include_str!("../../../strategies/simple-exp.yaml")),
    ];
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for (id, text) in files.into_iter().cycle().take(40) {
        let word = |number: usize| {
            let inputs: String = (0..number).filter(|_| random.random_ratio(1, 9)).map(|at| format!("{at},")).collect();
            format!("{}<{inputs} ", ["mfma", "read", "write", "exp", "valu"][random.random_range(0..5)])
        };
        let words: String = (0..40).map(word).collect();
        let strategies = [Strategy::load(id), Strategy::read(&Source::new("file", text))];
        let [built_in, data] = strategies.map(|strategy| IglpCase::new(&words).with(strategy.unwrap()).apply());
        assert!(!built_in.sequence(0).is_empty());
        assert_eq!(built_in.record.pipelines, data.record.pipelines);
        assert!(built_in.dag.ids().all(|node| built_in.dag[node].successors == data.dag[node].successors));
    }
}

#[test]
fn the_shipped_strategies_interleave() {
    let sequence = |name, words| IglpCase::new(words).with(Strategy::load(name).unwrap()).apply().sequence(0);
    let gemm = "write write load load read read mfma mfma mfma mfma mfma";
    assert_eq!(sequence("CK_GEMM", gemm), [0, 6, 2, 7, 1, 8, 3, 9, 4, 5, 10]);
    let attention = format!("mfma mfma<0 {} mfma<2,3,4,5,6 mfma<7,8,9,10,11", "exp<1 ".repeat(10));
    assert_eq!(sequence("attention", &attention), [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 10, 11, 13]);
}

#[test]
fn names_and_numbers_load() {
    assert!(Strategy::built_in_names().all(|name| Strategy::load(name).is_ok()));
    assert_eq!(Strategy::load("exp-interleave").unwrap().name(), "iglp_opt(2)");
    assert_eq!(Strategy::load("4").unwrap_err().to_string(), "there is no strategy 4");
    assert!(Strategy::load("atention").unwrap_err().advice().unwrap().contains("`attention`"));
}

#[test]
fn installing_replaces_the_directives() {
    let installed = |strategy: Result<Strategy>| {
        let function = IglpCase::new("valu fence:0 opt:0 mfma group:mfma:1 valu").with(strategy.unwrap()).function;
        let code = function.blocks.keys().flat_map(|block| function.code(block));
        code.map(|(_, found)| if found.directive().is_some() { 'D' } else { '.' }).collect::<String>()
    };
    assert_eq!(installed(Strategy::load("none")), "...");
    assert_eq!(installed(Strategy::load("1")), ".D..");
    assert_eq!(installed(Strategy::parse_line("mfma valu:2")), "...DD");
}

#[test]
fn a_line_expands_to_group_barriers() {
    let group = |mask, size, sync| Directive::Group { mask, size, sync };
    let round = [group(0x100, 2, 0), group(8, 1, 0), group(8, 1, 0)];
    let wanted = [&round[..], &round, &[group(0x22, 3, 1)]].concat();
    for line in ["2*(ds_read:2 2*mfma) vmem_read|valu:3@1", " 2 * ( 0x100 : 2, 2*(MFMA:1)), 32 | 2:3 @1\r\n"] {
        assert_eq!(Strategy::parse_line(line).unwrap().directives().unwrap(), wanted);
    }
}

#[test]
fn a_bad_line_names_its_fault() {
    let faults = [
        ("", "no group"),
        ("2*(mfma", "not closed"),
        ("mfma)", "closes nothing"),
        ("mfma:-1", "size `-1`"),
        ("x*(mfma)", "count `x`"),
        ("2*", "no mask"),
        ("mfna:1", "unknown mask"),
        ("9999*(9999*(9999*mfma))", "at most 10000"),
    ];
    for (line, fault) in faults {
        let message = Strategy::parse_line(line).unwrap_err().to_string();
        assert!(message.contains(fault), "{line}: {message}");
    }
}

#[test]
fn formulas_have_the_usual_precedence() {
    let value = |text| formula::Formula::parse(text, &["n".to_owned()]).unwrap().evaluate(&|_| Some(7));
    assert_eq!(value("1 + 2 * N - 8 / 2 / 2"), Some(13));
    assert_eq!(value("ceil_div(n, 2) + min(-n, max(n % 4, 1))"), Some(-3));
    assert_eq!(value("(n >= 7) + (n < 7) + (n != 1 + 1)"), Some(2));
    assert_eq!((value("1 / (n - 7)"), value("9223372036854775807 + n")), (None, None));
}

#[test]
fn counts_indices_and_sync_ids_shape_the_groups() {
    let body =
        "counts: {half: valu / 3}\ngroups:\n- {repeat: half, index: i, sync: 5, groups: [{mask: 0x2, size: i + 1}]}";
    assert_eq!(apply(body, &"valu ".repeat(6)).members(5), [vec![0], vec![1, 2]]);
}

#[test]
fn each_rule_picks_its_instruction() {
    let words = "valu read valu<1 fma valu mfma<4 mfma<3 mfma<6 mfma<5 load64 load64 load64";
    let rules: [(&str, &[usize]); 8] = [
        ("{mask: valu, size: 9, rules: [opcode: V_FMA*]}", &[3]),
        ("{mask: valu, size: 9, rules: [feeds: mfma]}", &[3, 4]),
        ("{mask: valu, size: 9, rules: [fed_by: ds_read]}", &[2]),
        ("{mask: valu, size: 9, rules: [feeds_mfma: 1]}", &[3]),
        ("{mask: vmem, size: 9, rules: [max_bits: 128]}", &[9, 10]),
        ("{mask: ds}, {mask: valu, rules: [fed_by_group: previous, fed_by: ds]}", &[1, 2]),
        ("{mask: mfma}, {mask: mfma, rules: [same_chain: -1]}", &[5, 8]),
        ("{mask: valu, rules: [feeds_group: next]}, {mask: mfma}", &[3, 5]),
    ];
    for (groups, members) in rules {
        assert_eq!(apply(&format!("groups: [{groups}]"), words).sequence(0), members, "{groups}");
    }
}

#[test]
fn a_load_feeds_the_previous_group_through_the_next_iteration() {
    let body = "DS_WRITE_B32_gfx9 %0:vgpr_32 :: (store (s32), addrspace 3)
        %1:vgpr_32 = GLOBAL_LOAD_DWORD 0 :: (load (s32), addrspace 1)
        %0:vgpr_32 = GLOBAL_LOAD_DWORD 0 :: (load (s32), addrspace 1)";
    let strategy = read("groups: [{mask: ds_write}, {mask: vmem_read, rules: [feeds_group: previous]}]").unwrap();
    assert_eq!(IglpCase::of_mir("gfx942", body).with(strategy).apply().sequence(0), [0, 2]);
}

#[test]
fn a_region_that_does_not_fit_gets_no_groups_and_a_reason() {
    let guarded = "require: [ds_read > 0]\ncounts: {n: mfma / ds_read}\ngroups: [{mask: mfma, size: n}]";
    assert_eq!(failure(guarded, "mfma"), Precondition { needs: "`ds_read > 0`".into(), found: "ds_read = 0".into() });
    assert_eq!(failure("groups: [{mask: mfma, size: mfma / ds}]", "mfma").found, "mfma = 1, ds = 0");
    assert!(failure("groups: [{mask: mfma, size: mfma - 2}]", "mfma").needs.contains("negative"));
    for endless in ["mask: mfma", "groups: []"] {
        assert!(failure(&format!("groups: [{{repeat: 99999999999, {endless}}}]"), "mfma").needs.contains("65536"));
    }
}

#[test]
fn a_bad_file_names_its_line() {
    let faults = [
        ("groups:\n- mask: mfma\n  sise: 2", 5, "unknown key `sise`"),
        ("groups:\n- mask: mfma\n- mask: dsread", 5, "unknown mask `dsread`"),
        ("groups:\n- {mask: mfma, size: -1}", 4, "negative"),
        ("groups:\n- {repeat: 2}", 4, "either `mask`"),
        ("groups:\n- {mask: mfma, index: i}\n- {mask: mfma, size: i}", 5, "unknown count `i`"),
        ("groups:\n- mask: mfma\n  rules:\n  - feds: mfma", 6, "`feds`"),
        ("counts:\n  a: 1\n  b: a +\ngroups: []", 5, "not a formula"),
        ("pipeline: ['2*(mfma:1', dsread)]", 3, "unknown mask `dsread`"),
        ("iglp_opt: 4", 3, "no strategy 4"),
        ("counts: {mfma: 1}\ngroups: []", 3, "already a count"),
    ];
    for (body, line, fault) in faults {
        let error = read(body).unwrap_err();
        assert!(error.to_string().contains(fault) && error.line() == Some(line), "{body}: {error:?}");
    }
}
