//! Which block and instruction is which, before and after passes that keep no ids.
