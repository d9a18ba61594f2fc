use super::TripCount::{AtMost, Exact, Expected};
use super::*;

const WEIGHTS: &str = "!0 = !{!\"branch_weights\", !\"expected\", i32 99, i32 1}";

fn with_frequencies<T>(body: &str, read: impl Fn(&BlockFrequencies) -> T) -> T {
    let text = format!("define void @f(i32 %n, i32 %m, i1 %c) {{\nentry:\n{body}\n}}\n{WEIGHTS}\n");
    let module = IrModule::parse(&text);
    read(&BlockFrequencies::new(&module, &module.functions[0].body()))
}

/// Of a loop that goes on while `test` holds of `%i` or `%next`. Instructions in `before` end with `;`.
fn trips(before: &str, start: &str, step: i64, test: &str) -> Option<TripCount> {
    let before = before.replace(';', "\n");
    let body = format!(
        "{before} br label %loop
        loop:
          %i = phi i32 [ {start}, %entry ], [ %next, %loop ]
          %next = add i32 %i, {step}
          %go = {test}
          br i1 %go, label %loop, label %exit
        exit:
          ret void"
    );
    with_frequencies(&body, |found| found.trips.get("loop").copied())
}

#[test]
fn constant_bounds_give_the_count_of_running_the_loop() {
    type Holds = fn(&i64, &i64) -> bool;
    let upwards: [(&str, Holds); 3] = [("slt", i64::lt), ("ule", i64::le), ("ne", i64::ne)];
    let downwards: [(&str, Holds); 3] = [("sgt", i64::gt), ("sge", i64::ge), ("ne", i64::ne)];
    for (start, step, limit, tests) in [(0, 1, 7, upwards), (4, 4, 64, upwards), (9, -3, 0, downwards)] {
        for (predicate, holds) in tests {
            let count = (1..).take_while(|trip| holds(&(start + trip * step), &limit)).count() as u64 + 1;
            let test = format!("icmp {predicate} i32 %next, {limit}");
            assert_eq!(trips("", &start.to_string(), step, &test), Some(Exact(count)), "{start} {step} {test}");
        }
    }
    assert_eq!(trips("", "0", 2, "icmp sgt i32 5, %i"), Some(Exact(4)));
    assert_eq!(trips("", "9", 2, "icmp slt i32 %next, 5"), Some(Exact(1)));
}

#[test]
fn unknown_terms_cancel() {
    let block = "%start = shl i32 %n, 7; %end = add i32 %start, 128;";
    assert_eq!(trips(block, "%start", 64, "icmp slt i32 %next, %end"), Some(Exact(2)));
    let clipped = format!("{block} %stop = call i32 @llvm.smin.i32(i32 %end, i32 %m);");
    assert_eq!(trips(&clipped, "%start", 64, "icmp slt i32 %next, %stop"), Some(AtMost(2)));
}

#[test]
fn the_remainder_of_an_unrolled_loop_is_bounded() {
    assert_eq!(trips("%rest = and i32 %n, 3;", "%rest", -1, "icmp ne i32 %next, 0"), Some(AtMost(3)));
    assert_eq!(trips("%done = and i32 %n, -8;", "%done", 1, "icmp slt i32 %next, %n"), Some(AtMost(7)));
    let by_three = "%a = add i32 %n, 63; %b = lshr i32 %a, 6; %r = urem i32 %b, 3; %d = sub i32 %b, %r;
        %done = shl i32 %d, 6;";
    assert_eq!(trips(by_three, "%done", 64, "icmp slt i32 %next, %n"), Some(AtMost(2)));
}

#[test]
fn what_is_not_bounded_has_no_count() {
    assert_eq!(trips("", "0", 1, "icmp slt i32 %next, %n"), None);
    assert_eq!(trips("%end = and i32 %n, 2147483644;", "0", 4, "icmp ne i32 %next, %end"), None);
    assert_eq!(trips("", "0", -1, "icmp slt i32 %next, 8"), None);
    assert_eq!(trips("", "0", 0, "icmp ne i32 %next, 8"), None);
    assert_eq!(trips("", "9", 1, "icmp ne i32 %next, 8"), None);
    assert_eq!(trips("", "0", i64::MIN, "icmp slt i32 %next, 8"), None);
    assert_eq!(trips("%a = add i32 %a, %a;", "0", 1, "icmp slt i32 %next, %a"), None);
}

#[test]
fn a_divergent_loop_runs_as_long_as_its_longest_lane() {
    let body = "%id = call i32 @llvm.amdgcn.workitem.id.x()
          br label %loop
        loop:
          %i = phi i32 [ %id, %entry ], [ %next, %loop ]
          %next = add i32 %i, 256
          %done = icmp samesign uge i32 %next, 1024
          %mask = call i64 @llvm.amdgcn.if.break.i64(i1 %done, i64 0)
          %all = call i1 @llvm.amdgcn.loop.i64(i64 %mask)
          br i1 %all, label %exit, label %loop
        exit:
          ret void";
    assert_eq!(with_frequencies(body, |found| found.trips["loop"]), AtMost(4));
}

#[test]
fn weights_give_trips_on_an_exit_and_likelihoods_elsewhere() {
    let body = "br i1 %c, label %loop, label %cold, !prof !0
        cold:
          br label %exit
        loop:
          br i1 %c, label %loop, label %after, !prof !0
        after:
          br label %exit
        exit:
          ret void";
    with_frequencies(body, |found| {
        assert_eq!(found.trips["loop"], Expected(100));
        assert_eq!(
            ["loop", "after", "exit", "cold"].map(|label| found.likelihoods[label]),
            [1.0, 1.0, 1.0, 1.0 / 99.0]
        );
    });
}
