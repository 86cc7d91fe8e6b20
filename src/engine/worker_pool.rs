//! The threads among which an engine shares its work. They are started only when there is some.

use std::sync::Arc;

use glidefield_process::machine::{self, ProcessBound};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Options;

/// A pool of threads that is started only when it is first needed.
pub(super) struct WorkerPool {
    /// The most threads that the user allows.
    max_threads: Option<usize>,
    /// An exact number of threads, which overrides `max_threads`.
    exact_threads: Option<usize>,
    /// The bytes of each thread's stack.
    stack: usize,
    /// `None` until the threads are first asked for. Then it holds the pool, or an inner `None` if work must stay on
    /// one thread.
    started: Option<ProcessBound<Option<Arc<ThreadPool>>>>,
}

impl WorkerPool {
    /// A pool that has not been started yet, whose threads will each have a stack of `stack` bytes.
    pub(crate) fn new(options: &Options, stack: usize) -> Self {
        Self { max_threads: options.threads, exact_threads: options.tuning.threads, stack, started: None }
    }

    /// The number of threads that the pool has, or will have once it is started.
    pub(crate) fn size(&self) -> usize {
        self.exact_threads.unwrap_or_else(|| machine::threads(self.max_threads))
    }

    /// The thread pool, which is started on first use. `None` if only one thread is allowed, or if no more could be
    /// started.
    pub(crate) fn pool(&mut self) -> Option<Arc<ThreadPool>> {
        // Discard a thread pool that was inherited through a fork: a forked process has none of its parent's threads.
        self.started.take_if(|started| started.is_inherited());
        let start = || match self.size() {
            ..2 => None,
            threads => (ThreadPoolBuilder::new().num_threads(threads).stack_size(self.stack).build().map(Arc::new))
                .inspect_err(|error| log::warn!("stepping on one thread, as no more can be started: {error}"))
                .ok(),
        };
        if self.started.is_none() {
            self.started = Some(ProcessBound::new(start()));
        }
        self.started.as_deref()?.clone()
    }

    /// Whether threads have been asked for, and there turned out to be only one.
    pub(crate) fn is_alone(&self) -> bool {
        self.started.as_ref().is_some_and(|started| started.is_none())
    }
}
