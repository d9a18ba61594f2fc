//! The order of analyses, phases and stages, and their outcome.
