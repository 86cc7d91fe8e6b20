//! The threads among which an engine shares its work. They are started only when there is some.

use std::sync::Arc;

use glidefield_process::machine::{self, ProcessBound};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::Options;

pub(super) struct WorkerPool {
    /// The most threads that are wanted, and the exact number if that is set.
    wanted: (Option<usize>, Option<usize>),
    /// The bytes of each one's stack.
    stack: usize,
    /// Once they have been asked for: the threads, unless there is only one.
    started: Option<ProcessBound<Option<Arc<ThreadPool>>>>,
}

impl WorkerPool {
    pub(crate) fn new(options: &Options, stack: usize) -> Self {
        Self { wanted: (options.threads, options.tuning.threads), stack, started: None }
    }

    /// How many threads it is to have.
    pub(crate) fn size(&self) -> usize {
        let (most, exactly) = self.wanted;
        exactly.unwrap_or_else(|| machine::threads(most))
    }

    /// The threads, unless there is only one.
    pub(crate) fn pool(&mut self) -> Option<Arc<ThreadPool>> {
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

    /// Whether it is known that there is only one.
    pub(crate) fn is_alone(&self) -> bool {
        self.started.as_ref().is_some_and(|started| started.is_none())
    }
}
