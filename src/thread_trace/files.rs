//! Finds the files of one dispatch, from whichever of them the user names.
//!
//! ```text
//! out/123_agent_info.csv                          the processors
//! out/stats_ui_output_agent_4_dispatch_7.csv      the code, with totals
//! out/ui_output_agent_4_dispatch_7/code.json      the same
//! out/ui_output_agent_4_dispatch_7/se0_sm1_sl0_wv0.json   one wave
//! ```

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::diagnostic::{Diagnostic, ErrorKind, Result, Source};

const CODE: &str = "code.json";
const FOLDER_PREFIX: &str = "ui_output_";
const TABLE_PREFIX: &str = "stats_";
const AGENTS_SUFFIX: &str = "agent_info.csv";
/// How many dispatches a refusal names.
const MOST_NAMED: usize = 5;

pub struct TraceFiles {
    /// A `code.json` or a CSV.
    pub code: PathBuf,
    pub waves: Vec<PathBuf>,
    pub agents: Vec<PathBuf>,
}

/// Whether a path is a thread trace, or a folder of them.
pub fn is_trace(path: &Path) -> bool {
    if path.is_dir() {
        // A folder that cannot be listed is reported by its next reader.
        return path.join(CODE).is_file() || dispatches(path).is_ok_and(|found| !found.is_empty());
    }
    is_table(path) || file_name(path) == CODE
}

pub fn is_table(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"))
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// In order of name.
fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = folder.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.map_err(|error| {
        Diagnostic::new(format!("cannot read `{}`: {error}", folder.display())).of_kind(ErrorKind::Io)
    })?;
    paths.sort();
    Ok(paths)
}

/// The folder that has the waves of a table's dispatch, if it is still beside it.
fn folder_beside(table: &Path) -> Option<PathBuf> {
    let name = table.file_stem()?.to_str()?.strip_prefix(TABLE_PREFIX)?;
    Some(table.with_file_name(name)).filter(|folder| folder.join(CODE).is_file())
}

/// Each dispatch in a folder of output, by its own folder or else by its table.
fn dispatches(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_dispatch = |path: &PathBuf| match file_name(path).strip_prefix(TABLE_PREFIX) {
        Some(rest) => rest.starts_with(FOLDER_PREFIX) && is_table(path) && folder_beside(path).is_none(),
        None => file_name(path).starts_with(FOLDER_PREFIX) && path.join(CODE).is_file(),
    };
    Ok(entries(folder)?.into_iter().filter(is_dispatch).collect())
}

impl TraceFiles {
    pub fn find(path: &Path) -> Result<Self> {
        if !path.is_dir() {
            return match folder_beside(path) {
                Some(folder) => Self::of_folder(&folder),
                None if file_name(path) == CODE => Self::of_folder(folder_of(path)),
                None => Ok(Self { code: path.to_owned(), waves: Vec::new(), agents: agents(folder_of(path))? }),
            };
        }
        if path.join(CODE).is_file() {
            return Self::of_folder(path);
        }
        match dispatches(path)?.as_slice() {
            [only] => Self::find(only),
            [] => Err(Diagnostic::new(format!("`{}` holds no thread trace", path.display()))
                .help("name the `ui_output_…` folder or the `stats_….csv` that `rocprofv3 --att` wrote")),
            several => {
                let names: Vec<&str> = several.iter().take(MOST_NAMED).map(|path| file_name(path)).collect();
                let message = format!("`{}` holds the traces of {} dispatches", path.display(), several.len());
                Err(Diagnostic::new(message).help(format!("name one, such as {}", names.join(", "))))
            }
        }
    }

    fn of_folder(folder: &Path) -> Result<Self> {
        let is_wave =
            |path: &PathBuf| fast_glob::glob_match("se[0-9]*_sm[0-9]*_sl[0-9]*_wv[0-9]*.json", file_name(path));
        let waves = entries(folder)?.into_iter().filter(is_wave).collect();
        Ok(Self { code: folder.join(CODE), waves, agents: agents(&folder.join(".."))? })
    }

    pub fn into_paths(self) -> Vec<PathBuf> {
        [self.code].into_iter().chain(self.waves).chain(self.agents).collect()
    }
}

fn agents(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(entries(folder)?.into_iter().filter(|path| file_name(path).ends_with(AGENTS_SUFFIX)).collect())
}

/// The processor of the machine's GPUs, if they all have the same.
pub fn processor(agents: &[PathBuf]) -> Result<Option<String>> {
    #[derive(Deserialize)]
    struct Agent {
        #[serde(rename = "Agent_Type")]
        kind: String,
        #[serde(rename = "Name")]
        name: String,
    }
    let mut names = BTreeSet::new();
    for path in agents {
        let source = Source::read(path)?;
        for agent in csv::Reader::from_reader(source.text.as_bytes()).deserialize() {
            let agent: Agent =
                agent.map_err(|error| Diagnostic::new(format!("`{}` is damaged: {error}", source.name)))?;
            if agent.kind == "GPU" {
                names.insert(agent.name);
            }
        }
    }
    Ok(if names.len() == 1 { names.pop_first() } else { None })
}
