use super::*;

#[test]
fn every_built_in_target_loads() {
    assert_eq!(Target::built_in_names().count(), 10);
    for name in Target::built_in_names() {
        assert_eq!(Target::load(name, &[]).unwrap().name, name);
    }
}
