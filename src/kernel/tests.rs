use cranelift_entity::EntityRef;

use super::*;
use crate::diagnostic::{Diagnostic, Result};

const NAMES: [&str; 3] = ["k", "i", "n"];

fn parse(text: &str) -> Result<Expression> {
    Expression::parse(text, |name| {
        let position = NAMES.iter().position(|&known| known == name);
        position.map(KernelValueId::new).ok_or_else(|| Diagnostic::unknown("value", name, NAMES))
    })
}

fn canonical(text: &str) -> String {
    parse(text).unwrap().text(|symbol| NAMES[symbol.index()])
}

#[test]
fn expressions_have_one_form() {
    assert_eq!(canonical("-k*i + 2*k + 1"), "-i*k + 2*k + 1");
    assert_eq!(canonical(" (k+1) * (k - 1) "), "k*k - 1");
    assert_eq!(canonical("i*k - k*i"), "0");
    assert_eq!(canonical("0x10 - -n * -2"), "-2*n + 16");
}

#[test]
fn bad_expressions_are_refused() {
    let deep = format!("{}k{}", "(".repeat(5000), ")".repeat(5000));
    for text in ["", "k +", "k i", "2k", "(k", "j", "k / 2", "9223372036854775807 + 1", "k*k*k*k*k*k*k*k*k", &deep] {
        assert!(parse(text).is_err(), "{text}");
    }
}

#[test]
fn substitution_agrees_with_evaluation() {
    let (outer, inner) = (parse("k*i*i - 3*i + n").unwrap(), parse("2*n - k").unwrap());
    let composed = outer.substitute(|symbol| (symbol.index() == 1).then(|| inner.clone())).unwrap();
    let at = |values: [i64; 3]| move |symbol: KernelValueId| Some(values[symbol.index()]);
    assert_eq!(composed.evaluate(at([3, 0, 5])), Some(3 * 49 - 21 + 5));
    assert_eq!(outer.evaluate(at([i64::MAX, 2, 0])), None);
}

#[test]
fn operators_are_listed_in_order() {
    assert!(KernelOperator::ALL.iter().enumerate().all(|(position, entry)| entry.0 as usize == position));
}
