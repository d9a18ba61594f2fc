//! Fuzzing. `cargo fuzz` calls [`targets`] with coverage guidance, and each test here tries a few seeded cases.

pub mod targets;
#[cfg(test)]
mod tests;
