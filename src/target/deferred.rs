//! A part of a target that is read only when something uses it.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, LazyLock};

/// Most of a target's text is of no use to the scheduler, and reading it would cost a small kernel a fifth of its time.
pub struct Deferred<T>(Arc<LazyLock<T, Box<dyn FnOnce() -> T + Send>>>);

impl<T: Send + 'static> Deferred<T> {
    pub(super) fn new(read: impl FnOnce() -> T + Send + 'static) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(read))))
    }

    pub(super) fn ready(part: T) -> Self {
        Self::new(|| part)
    }
}

impl<T> Deref for Deferred<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Clone for Deferred<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: fmt::Debug> fmt::Debug for Deferred<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.deref().fmt(formatter)
    }
}
