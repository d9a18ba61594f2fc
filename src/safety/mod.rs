//! Checks that final code waits for its loads and keeps its wait states.
