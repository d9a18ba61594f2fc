//! A checkpoint as a file: JSON, with a version and a checksum around it.

use serde_json::{Value, json};

use super::fingerprint::fingerprint;
use super::refusal::{damaged, refusal};
use crate::diagnostic::{Result, Source};

const FORMAT: &str = "schedlab-checkpoint";
/// Every later release must read each earlier version. A field that is added gets a default instead of a new version.
pub(super) const VERSION: u64 = 2;

/// The file's version, and the state that it holds.
pub(super) fn unseal(source: &Source) -> Result<(u64, Value)> {
    let foreign = || refusal(&format!("`{}` was not written by `schedlab run --save`", source.name));
    let mut file: Value = match serde_json::from_str(&source.text) {
        Ok(file) => file,
        Err(error) if source.text.contains(FORMAT) => return Err(damaged(&error.to_string())),
        Err(_) => return Err(foreign()),
    };
    if file["format"] != FORMAT {
        return Err(foreign());
    }
    let version = match file["version"].as_u64() {
        Some(version @ 1..=VERSION) => version,
        Some(newer) if newer > VERSION => {
            let reason = format!("it is version {newer}, but this schedlab reads versions up to {VERSION}");
            return Err(refusal(&reason).help("use a newer schedlab, or save it again with this one"));
        }
        _ => return Err(damaged("it has no valid version")),
    };
    if file["checksum"] != checksum(&file["state"]) {
        return Err(damaged("its checksum does not match"));
    }
    Ok((version, file["state"].take()))
}

pub(super) fn seal(version: u64, state: Value) -> String {
    format!("{}\n", json!({"format": FORMAT, "version": version, "checksum": checksum(&state), "state": state}))
}

/// Of the compact form, so that line endings and indentation do not matter.
fn checksum(state: &Value) -> String {
    fingerprint([state.to_string().as_str()])
}
