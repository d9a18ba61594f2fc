//! The tables of docs/architecture.md are true: imports point one way, and the map leads to the right files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// Each module's row, from the top.
fn rows() -> BTreeMap<&'static str, usize> {
    let section = include_str!("../../docs/architecture.md").split("\n## ").find(|text| text.starts_with("Modules"));
    let cells = section.unwrap().lines().filter(|line| line.starts_with("| `")).filter_map(|row| row.split('|').nth(1));
    cells.enumerate().flat_map(|(row, cell)| cell.split('`').skip(1).step_by(2).map(move |name| (name, row))).collect()
}

/// The product's files at or below a path. Tests may import from anywhere.
fn sources(path: &Path) -> Vec<PathBuf> {
    match path.file_stem().unwrap().to_str().unwrap() {
        "tests" | "testing" | "fuzz" => Vec::new(),
        _ if path.is_dir() => fs::read_dir(path).unwrap().flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        _ => path.extension().filter(|&extension| extension == "rs").map(|_| path.to_owned()).into_iter().collect(),
    }
}

/// The first name of each path that starts at the crate's root.
fn imports(code: &str) -> BTreeSet<String> {
    let code: String = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let name =
        |text: &str| text.trim_start().chars().take_while(|&next| next.is_alphanumeric() || next == '_').collect();
    let mut names = BTreeSet::new();
    for path in code.split("crate::").skip(1) {
        names.insert(name(path));
        let mut depth = 0;
        for (position, mark) in path.char_indices() {
            depth += i32::from(mark == '{') - i32::from(mark == '}');
            match (depth, mark) {
                (0, _) => break,
                (1, '{' | ',') => drop(names.insert(name(&path[position + 1..]))),
                _ => {}
            }
        }
    }
    names.remove("");
    names
}

#[test]
fn imports_are_found_however_they_are_written() {
    let code = "use crate::a::{B, c};\n// crate::no\nuse crate::{d::{E, f},\n g};\nfn h() { crate::i::j(k, l) }";
    assert_eq!(Vec::from_iter(imports(code)), ["a", "d", "g", "i"]);
}

#[test]
fn a_module_imports_only_from_rows_below_its_own() {
    let (rows, root) = (rows(), Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    let (mut modules, mut wrong) = (BTreeSet::new(), Vec::new());
    for path in sources(&root).iter().filter(|path| !path.ends_with("lib.rs") && !path.ends_with("main.rs")) {
        let module = Path::new(path.strip_prefix(&root).unwrap().iter().next().unwrap()).file_stem().unwrap();
        let module = module.to_str().unwrap();
        modules.insert(module.to_owned());
        for import in imports(&fs::read_to_string(path).unwrap()).iter().map(String::as_str) {
            let is_below = rows.get(import) > rows.get(module);
            let is_checked_by_it = module == "check" && ["dag", "alias", "liveness"].contains(&import);
            if import != module && (!is_below || is_checked_by_it) {
                wrong.push(format!("{} imports `{import}`", path.display()));
            }
        }
    }
    assert!(modules.iter().eq(rows.keys()), "the table does not list exactly {modules:?}");
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_map_leads_from_each_of_llvms_names_to_the_file_that_models_it() {
    let page = include_str!("../../docs/architecture.md");
    let section = page.split("\n## ").find(|text| text.starts_with("From LLVM")).unwrap();
    let quoted = |cell: &'static str| cell.split('`').skip(1).step_by(2);
    let rows: Vec<Vec<&str>> =
        section.lines().filter(|line| line.starts_with("| `")).map(|row| row.split('|').collect()).collect();
    assert!(!rows.is_empty());
    for cells in rows {
        let file = quoted(cells[2]).next().unwrap();
        let code = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(file)).expect(file);
        for name in quoted(cells[1]) {
            assert!(code.contains(name), "{file} does not mention {name}");
        }
    }
}
