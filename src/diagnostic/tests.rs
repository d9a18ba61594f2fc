use miette::{GraphicalReportHandler, GraphicalTheme};

use super::*;

fn read(bytes: &[u8]) -> Result<Source> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Source::read(&file)
}

fn drawn(diagnostic: &Diagnostic) -> String {
    let mut text = String::new();
    GraphicalReportHandler::new_themed(GraphicalTheme::none()).render_report(&mut text, diagnostic).unwrap();
    text
}

#[test]
fn a_diagnostic_shows_its_file_line_and_advice() {
    let source = Source::new("a.yaml", "one\r\n  twö: 2\r\nthree");
    let text = drawn(&Diagnostic::unknown("key", "twö", ["three", "two"]).at(&source, 2));
    for expected in ["unknown key `twö`", "a.yaml:2:", "2 |   twö: 2", "the nearest key is `two`"] {
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn any_line_can_be_drawn() {
    let source = Source::new("a", &format!("\n   \n{}\n\u{1b}[2Ja\rb", "é".repeat(5000)));
    for line in 0..6 {
        let text = drawn(&Diagnostic::new("wrong \u{1b}[2J").at(&source, line));
        assert!(text.contains("wrong") && text.len() < 2000 && !text.contains('\u{1b}'), "{text}");
    }
}

#[test]
fn other_encodings_are_named() {
    assert_eq!(&*read(b"\xef\xbb\xbfa").unwrap().text, "a");
    assert!(read(b"\xff\xfea\0").unwrap_err().to_string().contains("UTF-16"));
    assert!(read(b"a\nb\xe9\n").unwrap_err().to_string().contains("line 2"));
}

#[test]
fn a_huge_file_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(257 << 20).unwrap();
    assert!(Source::read(&file).unwrap_err().to_string().contains("limit of 256 MiB"));
}
