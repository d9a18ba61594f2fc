//! What fuzzing has found.

use super::parsers::take_workload;

#[test]
fn a_repeat_past_the_limit_is_refused_before_it_is_written_out() {
    // Its second copy would be refused for another reason, a negative count.
    let text = "version: 1\nfunctions: [{name: f, body: [repeat k < 2147483647: [repeat -k: [barrier]]]}]";
    assert!(take_workload(text).unwrap_err().to_string().contains("500000"));
}

#[test]
fn the_longest_pipeline_is_rolled_up_whole() {
    let pipeline: crate::iglp::PipelineSpec = "9090*valu 455*(mfma ds:2)".parse().unwrap();
    assert_eq!(pipeline.to_string(), "9090*(valu:1) 455*(mfma:1 ds:2)");
}
