//! From edits of the IR back to the source: where to paste, and a patch that does it.

mod caveats;
mod confirm;
mod copies;
mod paste_point;
mod patch;

pub use self::caveats::source_caveats;
pub use self::confirm::confirmed_patch;
pub use self::copies::tie_copies;
pub use self::paste_point::PastePoint;
