//! Embeds every file under `targets/` and `workloads/`, and each built-in target and LLVM profile with its files
//! already merged.

#[path = "src/yaml/merge.rs"]
mod merge;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{env, fs};

use serde_json::{Map, Value};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Each file's text, by its path in its folder without the extension.
type Files = BTreeMap<String, String>;

fn collect(root: &Path, folder: &Path, files: &mut Files) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            collect(root, &path, files)?;
        } else if path.extension().is_some_and(|extension| extension == "yaml") {
            let name = path.strip_prefix(root)?.with_extension("").to_string_lossy().replace('\\', "/");
            files.insert(name, fs::read_to_string(&path)?);
        }
    }
    Ok(())
}

fn parse(text: &str) -> Result<Map<String, Value>> {
    let mut tree: serde_yaml::Value = serde_yaml::from_str(text)?;
    tree.apply_merge()?;
    Ok(serde_json::from_value(serde_json::to_value(tree)?)?)
}

/// Lays a file over `merged`, after all that it extends. A test holds this to what the loader does.
fn add(folder: &str, files: &Files, name: &str, seen: &mut BTreeSet<String>, merged: &mut Value) -> Result<()> {
    if !seen.insert(name.to_owned()) {
        return Ok(());
    }
    let text = files.get(name).ok_or_else(|| format!("{folder}/{name}.yaml does not exist"))?;
    let mut keys = parse(text).map_err(|error| format!("{folder}/{name}.yaml: {error}"))?;
    let parents = match keys.shift_remove("extends") {
        Some(Value::Array(parents)) => parents,
        parent => parent.into_iter().collect(),
    };
    for parent in parents.iter().filter_map(Value::as_str) {
        add(folder, files, &merge::built_in_name(name, parent, |name| files.contains_key(name)), seen, merged)?;
    }
    merge::merge(merged, keys.into());
    Ok(())
}

fn merged(folder: &str, files: &Files, name: &str) -> Result<Value> {
    let mut merged: Value = Map::new().into();
    add(folder, files, name, &mut BTreeSet::new(), &mut merged)?;
    Ok(merged)
}

/// Writes the code that `generate` makes of a folder's files.
fn embed(folder: &str, generate: impl Fn(&Files) -> Result<String>) -> Result<()> {
    println!("cargo::rerun-if-changed={folder}");
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join(folder);
    let mut files = Files::new();
    collect(&root, &root, &mut files)?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join(format!("{folder}.rs")), generate(&files)?)?)
}

fn texts(files: &Files) -> String {
    format!("static FILES: &[(&str, &str)] = &{:?};\n", Vec::from_iter(files))
}

fn merged_profiles(files: &Files) -> Result<String> {
    let mut profiles = Vec::new();
    for name in files.keys() {
        let merged = merged("profiles", files, name)?;
        profiles.push((merged["release"].as_u64().ok_or("a profile has a release")?, merged.to_string()));
    }
    profiles.sort();
    Ok(format!("const MERGED: &[(u32, &str)] = &{profiles:?};\n"))
}

fn merged_targets(files: &Files) -> Result<String> {
    let mut targets = Vec::new();
    for name in files.keys().filter(|name| !name.contains('/')) {
        let mut merged = merged("targets", files, name)?;
        let deferred = ["hardware", "hazards", "lowering", "assembly"].map(|key| merged[key].take().to_string());
        targets.push((name, merged.to_string(), deferred));
    }
    Ok(format!("static MERGED: &[(&str, &str, [&str; 4])] = &{targets:?};\n"))
}

/// Relocating the command's tables takes a thirtieth of a short run.
fn link_at_fixed_address() -> Result<()> {
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if env::var("TARGET")?.ends_with("-linux-gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    Ok(())
}

fn main() -> Result<()> {
    link_at_fixed_address()?;
    embed("targets", |files| Ok(texts(files) + &merged_targets(files)?))?;
    embed("profiles", merged_profiles)?;
    embed("workloads", |files| Ok(texts(files)))
}
