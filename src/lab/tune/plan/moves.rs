//! Random changes to a sequence of classes. Each keeps the count of every class.

use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::region::GroupClass;

/// From 1 to `most`, with each order of magnitude as likely as the next.
pub fn log_uniform(random: &mut ChaCha8Rng, most: usize) -> usize {
    let bits = random.random_range(0..=most.max(1).ilog2());
    random.random_range(1 << bits..2_usize << bits).min(most.max(1))
}

/// Makes one random move. The sequence must not be empty.
pub fn change(classes: &mut [GroupClass], random: &mut ChaCha8Rng) {
    // Each move is written for one direction.
    let is_mirrored = random.random_bool(0.5);
    if is_mirrored {
        classes.reverse();
    }
    let mut start = random.random_range(0..classes.len());
    // Most classes are rare, and matter most. They lie where runs begin.
    if random.random_bool(0.6) {
        let run = classes[start..].iter().take_while(|&&class| class == classes[start]).count();
        start = (start + run) % classes.len();
    }
    let rest = &mut classes[start..];
    let length = (1 + log_uniform(random, rest.len())).min(rest.len());
    let window = &mut rest[..length];
    let class = window[0];
    match random.random_range(0..10) {
        // One instruction moves down; then its whole run; then two parts change places.
        0..3 => window.rotate_left(1),
        3 => window.rotate_left(window.iter().take_while(|&&found| found == class).count()),
        4 | 5 => window.rotate_left(log_uniform(random, length)),
        // All of one class move down together.
        6 | 7 => {
            let by = log_uniform(random, length);
            rearrange(window, class, |_, _, others_before| others_before + by);
        }
        // One class is spread evenly among the others, in batches.
        _ => {
            let others = window.iter().filter(|&&found| found != class).count();
            let batch = log_uniform(random, 4);
            rearrange(window, class, |nth, count, _| nth / batch * batch * others / count);
        }
    }
    if is_mirrored {
        classes.reverse();
    }
}

/// Moves the members of one class among the others. `place` gets a member's number, their count, and
/// how many others precede it, and says how many are to.
fn rearrange(window: &mut [GroupClass], class: GroupClass, place: impl Fn(usize, usize, usize) -> usize) {
    let others: Vec<GroupClass> = window.iter().copied().filter(|&found| found != class).collect();
    let members = (0..window.len()).filter(|&position| window[position] == class).enumerate();
    let count = window.len() - others.len();
    let places: Vec<usize> =
        members.map(|(nth, position)| nth + place(nth, count, position - nth).min(others.len())).collect();
    let mut places = places.into_iter().peekable();
    let mut others = others.into_iter();
    for (position, entry) in window.iter_mut().enumerate() {
        *entry = match places.next_if_eq(&position) {
            Some(_) => class,
            None => others.next().expect("the members keep their order, so each has a place of its own"),
        };
    }
}
