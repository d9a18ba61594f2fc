//! From edits of the IR back to the source: where to paste, and a patch that does it.

mod caveats;
mod confirm;
mod copies;
mod files;
mod paste_point;
mod patch;

pub use self::caveats::{shared_barrier, source_caveats};
pub use self::confirm::{SourceTrial, try_in_source};
pub use self::copies::tie_copies;
pub use self::paste_point::PastePoint;
