use super::*;

const MODULE: [&str; 6] = ["_Z4gemmILi2EEvPfi", "_Z4gemmILi3EEvPfi", "_Z5scalePf", "_Z5scalePd", "f", "f_tail"];

fn select(wanted: &str) -> Result<Vec<usize>> {
    select_functions(&MODULE, wanted)
}

#[test]
fn short_names_keep_only_what_tells_functions_apart() {
    assert_eq!(demangle(MODULE[1]), "gemm<3>(float*, int)");
    assert_eq!(short_names(MODULE), ["gemm<2>", "gemm<3>", "scale(float*)", "scale(double*)", "f", "f_tail"]);
}

#[test]
fn long_names_that_shorten_alike_are_numbered() {
    let names = ["A", "B"].map(|last| format!("_Z6kernelI71{}{last}Evv", "T".repeat(70)));
    assert_eq!(short_names(names.iter().map(String::as_str)), ["kernel<...>#1", "kernel<...>#2"]);
    assert!(short_name(&"é".repeat(200)).chars().count() <= SHORT);
}

#[test]
fn a_whole_name_wins_over_a_part() {
    for (wanted, position) in [("gemm<3>", 1), ("ILi2", 0), ("scale(double *)", 3), ("f", 4), ("tail", 5)] {
        assert_eq!(select(wanted), Ok(vec![position]), "{wanted}");
    }
}

#[test]
fn a_miss_and_an_ambiguity_list_the_candidates() {
    assert_eq!(select("gemm").unwrap_err().advice(), Some("choose one of `gemm<2>`, `gemm<3>`"));
    assert!(select("conv").unwrap_err().advice().unwrap().ends_with("`f`, `f_tail`"));
}
