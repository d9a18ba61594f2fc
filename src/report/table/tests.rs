use super::{Cell, Table};

fn table(rows: &[(&str, i32)]) -> Table {
    let row = |&(name, figure): &(&str, i32)| {
        vec![("name", Cell::text(name)), ("unused", Cell::maybe(None::<u32>)), ("n", Cell::figure(figure))]
    };
    rows.iter().map(row).collect()
}

#[test]
fn text_is_aligned_and_cannot_steer_a_terminal() {
    assert_eq!(table(&[("a", 100), ("b\n\x1b[2J", 5)]).text(), "  name      n\n  a       100\n  b \u{fffd}[2J    5\n");
}

#[test]
fn a_name_is_no_formula_in_a_spreadsheet() {
    let csv = table(&[("=1+1", -1), (" @x", 2), ("a,\"b\"", 3), ("1e5", 4)]).csv().unwrap();
    assert_eq!(csv, "name,unused,n\n'=1+1,,-1\n' @x,,2\n\"a,\"\"b\"\"\",,3\n'1e5,,4\n");
}

#[test]
fn a_name_is_no_markup() {
    let markdown = table(&[("_k_m|<b>", 1)]).markdown();
    assert_eq!(markdown, "| name         | n |\n| --- | ---: |\n| \\_k_m\\|\\<b\\> | 1 |\n");
}
