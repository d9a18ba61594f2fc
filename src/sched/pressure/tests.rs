use super::PressureChange;

#[test]
fn changes_are_ordered_as_try_pressure_prefers_them() {
    let change = PressureChange::new;
    let best_first = [
        change(0, -2),
        change(0, -1),
        change(1, -9),
        PressureChange::None,
        change(1, 0),
        change(1, 9),
        change(0, 0),
        change(0, 1),
    ];
    assert!(best_first.is_sorted_by(|better, worse| better < worse));
}
