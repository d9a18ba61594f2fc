//! Makes a case from each seed, and reports those that panic or do not end.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::diagnostic::Result;

/// A usual case takes milliseconds, so only a hang lasts this long, however busy the machine is.
const PATIENCE_SECONDS: u64 = 240;

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

/// `take` may accept a case or refuse it, but must do one of the two.
pub fn fuzz(
    name: &'static str,
    usual_cases: u64,
    make: impl Fn(&mut ChaCha8Rng) -> String,
    take: impl Fn(&str) -> Result<()> + Send + 'static,
) {
    let (seconds, first) = (setting("SCHEDLAB_FUZZ_SECONDS"), setting("SCHEDLAB_FUZZ_SEED").unwrap_or(0));
    let (send_case, cases) = mpsc::channel::<String>();
    let (send_result, results) = mpsc::channel();
    thread::spawn(move || {
        cases.iter().try_for_each(|case| send_result.send(catch_unwind(AssertUnwindSafe(|| take(&case).is_ok()))).ok())
    });

    let start = Instant::now();
    let goes_on = |done| seconds.map_or(done < usual_cases, |seconds| done == 0 || start.elapsed().as_secs() < seconds);
    let (mut done, mut accepted, mut finds) = (0, 0, BTreeMap::new());
    let mut slowest = (Duration::ZERO, first);
    while goes_on(done) {
        let seed = first + done;
        let case = make(&mut ChaCha8Rng::seed_from_u64(seed));
        if seconds.is_some() {
            // A stack overflow ends the process without a report.
            fs::write(env::temp_dir().join(format!("schedlab-fuzz-{name}.txt")), &case).unwrap();
        }
        let began = Instant::now();
        send_case.send(case.clone()).unwrap();
        let report = |what: &str| format!("seed {seed} {what}\n{case}\n");
        match results.recv_timeout(Duration::from_secs(PATIENCE_SECONDS)) {
            Ok(Ok(is_accepted)) => accepted += u64::from(is_accepted),
            Ok(Err(panic)) => {
                let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
                let message = message.unwrap_or_default();
                // One fault shows with many figures.
                let kind: String = message.chars().filter(|letter| letter.is_alphabetic()).take(60).collect();
                finds.entry(kind).or_insert_with(|| report(&format!("panics: {message}")));
            }
            Err(_) => {
                finds.insert(String::new(), report(&format!("has not ended after {PATIENCE_SECONDS} s")));
                break;
            }
        }
        slowest = slowest.max((began.elapsed(), seed));
        done += 1;
    }
    let (elapsed, (longest, its_seed)) = (start.elapsed(), slowest);
    println!(
        "{name}: {done} cases in {elapsed:.0?}, {accepted} accepted; the slowest, seed {its_seed}, took {longest:.1?}"
    );
    assert!(finds.is_empty(), "{}", finds.into_values().collect::<String>());
    assert!(accepted > 0 || done < usual_cases, "every case was refused, so little was tested");
}
