//! Seeded fuzzing. Each test tries a few cases, or goes on for `SCHEDLAB_FUZZ_SECONDS`.

mod assembly;
mod driver;
mod finds;
mod mutate;
mod parsers;
mod phases;
