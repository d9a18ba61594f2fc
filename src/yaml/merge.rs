//! How a target file or a profile combines with those that it extends.

use serde_json::Value;

/// Lists of ordered rules, in which a child's come before its parent's. Any other list is replaced.
pub const RULE_LISTS: [&str; 3] = ["opcodes", "inline_asm", "variants"];

/// Lays one whole file over another.
pub fn merge(base: &mut Value, mut child: Value) {
    inherit_rules(base, &mut child);
    // Each entry of a profile's `targets` is a piece of a target file.
    if let (Some(Value::Object(inherited)), Some(Value::Object(own))) =
        (base.get_mut("targets"), child.get_mut("targets"))
    {
        for (file, own) in own {
            if let Some(inherited) = inherited.get_mut(file) {
                inherit_rules(inherited, own);
            }
        }
    }
    overlay(base, child);
}

fn inherit_rules(base: &mut Value, child: &mut Value) {
    for key in RULE_LISTS {
        if let (Some(Value::Array(inherited)), Some(Value::Array(own))) = (base.get_mut(key), child.get_mut(key)) {
            own.append(inherited);
        }
    }
}

/// Maps merge key by key, and a null takes an inherited key away.
fn overlay(base: &mut Value, child: Value) {
    match (base, child) {
        (Value::Object(base), Value::Object(child)) => {
            for (key, value) in child {
                if !value.is_null() || base.shift_remove(&key).is_none() {
                    overlay(base.entry(key).or_insert(Value::Null), value);
                }
            }
        }
        (base, child) => *base = child,
    }
}

/// The name of the built-in file that the built-in `from` means by `reference`: one beside it or
/// on a relative path, or else one named from the top.
pub fn built_in_name(from: &str, reference: &str, exists: impl Fn(&str) -> bool) -> String {
    let reference = reference.strip_suffix(".yaml").unwrap_or(reference);
    let mut steps: Vec<&str> = from.split('/').collect();
    steps.pop();
    for step in reference.split('/').filter(|&step| step != ".") {
        if step == ".." {
            steps.pop();
        } else {
            steps.push(step);
        }
    }
    let relative = steps.join("/");
    if exists(&relative) { relative } else { reference.to_owned() }
}
