//! Finding a profile: a built-in one by its release, or the user's file laid over those that it extends.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use schemars::Schema;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Value, json};

use super::{Profile, USUAL_RELEASE};
use crate::diagnostic::{Diagnostic, Result, Source};
use crate::yaml::merge::merge;
use crate::yaml::{self, Document};

// `MERGED`: by ascending release, each file of `profiles/` as JSON, laid over those that it extends.
include!(concat!(env!("OUT_DIR"), "/profiles.rs"));

const MAX_FILES: usize = 16;

impl Profile {
    /// Those that have a built-in profile, ascending.
    pub fn releases() -> impl Iterator<Item = u32> {
        MERGED.iter().map(|&(release, _)| release)
    }

    /// The built-in profile of a major version, or else of the nearest that has one.
    pub fn nearest(release: u32) -> Arc<Self> {
        static BUILT_IN: [OnceLock<Arc<Profile>>; MERGED.len()] = [const { OnceLock::new() }; MERGED.len()];
        let nearest = MERGED.iter().zip(&BUILT_IN).min_by_key(|((known, _), _)| known.abs_diff(release));
        let ((_, json), profile) = nearest.expect("there are built-in profiles");
        let read = || Arc::new(serde_json::from_str(json).expect("a test reads each built-in profile"));
        Arc::clone(profile.get_or_init(read))
    }

    /// The profile where nothing names a release.
    pub fn usual() -> Arc<Self> {
        Self::nearest(USUAL_RELEASE)
    }

    /// The major version in `23`, `23.1.3`, `24.0.0git` or `llvm-23`.
    pub fn release_in(reference: &str) -> Option<u32> {
        let version = reference.trim().trim_start_matches("llvm-").trim_end_matches("git");
        let is_version = version.chars().all(|next| next.is_ascii_digit() || next == '.');
        version.split('.').next().filter(|_| is_version)?.parse().ok()
    }

    /// Loads the profile that is nearest to a release, or a file.
    pub fn load(reference: &str) -> Result<Arc<Self>> {
        if let Some(release) = Self::release_in(reference) {
            return Ok(Self::nearest(release));
        }
        if !Path::new(reference).exists() && !reference.contains(['/', '.']) {
            let message = format!("`{reference}` is neither a release of LLVM nor a profile file");
            return Err(Diagnostic::new(message).help(Self::known_releases()));
        }
        let ProfileFiles { files, base: (release, json) } = read_chain(reference.into())?;
        let mut value: Value = serde_json::from_str(json).expect("the build script wrote it");
        for (_, document) in files.iter().rev() {
            merge(&mut value, document.value.clone());
        }
        let profile: Self = yaml::decode(&value).map_err(|fault| {
            let documents = files.iter().rev().map(|(_, document)| document);
            let nearest = documents.max_by_key(|document| document.depth(&fault.path));
            nearest.expect("one file was read").blame(fault.diagnostic, &fault.path)
        })?;
        let files = files.into_iter().map(|(path, document)| (path, document.value)).collect();
        Ok(Arc::new(Self { files, base: Some(release), ..profile }))
    }

    /// Advice that lists the built-in profiles.
    pub fn known_releases() -> String {
        let releases: Vec<String> = Self::releases().map(|release| release.to_string()).collect();
        format!("there are profiles of LLVM {}, and --llvm also takes a profile file", releases.join(", "))
    }

    /// As `--llvm` takes it.
    pub fn reference(&self) -> String {
        self.files().next().map_or_else(|| self.release.to_string(), |path| path.display().to_string())
    }

    /// For messages: `LLVM 23`, or the user's file.
    pub fn name(&self) -> String {
        if self.files.is_empty() { format!("LLVM {}", self.release) } else { format!("`{}`", self.reference()) }
    }

    /// The user's files that it is made of.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().map(|(path, _)| path)
    }

    /// What tells it from others. A built-in profile counts by its release alone, so that it may be corrected.
    pub fn identity(&self) -> Value {
        json!([self.base.unwrap_or(self.release), Vec::from_iter(self.files.iter().map(|(_, written)| written))])
    }

    /// What it lays over one built-in target file.
    pub fn changes_to(&self, target_file: &str) -> Result<Option<Document>> {
        let Some(changes) = self.targets.get(target_file) else { return Ok(None) };
        let text = serde_yaml::to_string(changes).expect("any JSON value is YAML");
        let source = Source::new(format!("targets.{target_file} of {}", self.reference()), &text);
        if !changes.is_object() {
            return Err(Diagnostic::new("the changes to a target file must be a map of keys").at(&source, 1));
        }
        Document::parse(&source).map(Some)
    }

    /// The JSON Schema of a profile file. Any key but `extends` may be inherited.
    pub fn schema() -> Schema {
        let mut schema = schemars::schema_for!(Self);
        RecursiveTransform(|part: &mut Schema| drop(part.remove("required"))).transform(&mut schema);
        if let Some(keys) = schema.get_mut("properties").and_then(Value::as_object_mut) {
            let description = "A built-in profile such as llvm-23, or another file";
            keys.insert("extends".to_owned(), json!({"description": description, "type": ["string", "integer"]}));
        }
        schema.insert("required".to_owned(), json!(["extends"]));
        schema
    }
}

struct ProfileFiles {
    /// A file and those that it extends, each without that key.
    files: Vec<(PathBuf, Document)>,
    /// The entry of `MERGED` at which they end.
    base: (u32, &'static str),
}

/// Each file must extend another, since the keys that a later schedlab adds get their values from there.
fn read_chain(mut path: PathBuf) -> Result<ProfileFiles> {
    let mut files: Vec<(PathBuf, Document)> = Vec::new();
    while files.len() < MAX_FILES {
        let mut document = Document::parse(&Source::read(&path)?)?;
        let parent = match document.value.as_object_mut().and_then(|keys| keys.shift_remove("extends")) {
            Some(Value::String(parent)) => parent,
            Some(Value::Number(release)) => release.to_string(),
            _ => {
                let error = Diagnostic::new("a profile must name the one that it `extends`");
                return Err(document.blame(error.help("write `extends: llvm-22`, for example"), &["extends"]));
            }
        };
        let Some(release) = Profile::release_in(&parent) else {
            let beside = path.with_file_name("").join(parent);
            files.push((std::mem::replace(&mut path, beside), document));
            continue;
        };
        let Some(&base) = MERGED.iter().find(|&&(known, _)| known == release) else {
            let error = Diagnostic::new(format!("there is no profile of LLVM {release}"));
            return Err(document.blame(error.help(Profile::known_releases()), &["extends"]));
        };
        files.push((path, document));
        return Ok(ProfileFiles { files, base });
    }
    let error = Diagnostic::limit(format!("a profile is made of at most {MAX_FILES} files"));
    Err(files[0].1.blame(error.help("see whether `extends` leads in a circle"), &["extends"]))
}
