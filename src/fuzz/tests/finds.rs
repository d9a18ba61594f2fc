//! What fuzzing has found.

use super::parsers::take_workload;

#[test]
fn a_repeat_past_the_limit_is_refused_before_it_is_written_out() {
    // Its second copy would be refused for another reason, a negative count.
    let text = "version: 1\nfunctions: [{name: f, body: [repeat k < 2147483647: [repeat -k: [barrier]]]}]";
    assert!(take_workload(text).unwrap_err().to_string().contains("500000"));
}
