//! Ends the run if a test hangs.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System};

/// Many times what the slowest test takes on two cores, so that a busy machine does not reach it.
const USUAL_LIMIT: Duration = Duration::from_secs(10 * 60);
const LONG_RUN_LIMIT: Duration = Duration::from_secs(60 * 60);

/// Unless this is dropped in time, the process ends, with every program that it has started. A thread cannot be
/// stopped by itself.
pub(crate) struct Deadline {
    _alive: Sender<()>,
}

impl Deadline {
    pub(crate) fn start(test: &str) -> Self {
        let limit = if crate::is_long_run() { LONG_RUN_LIMIT } else { USUAL_LIMIT };
        let test = test.to_owned();
        let (alive, ended) = mpsc::channel();
        std::thread::spawn(move || {
            if ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout) {
                eprintln!("\ntest {test} hangs: it has not ended after {} seconds", limit.as_secs());
                let mut system = System::new().expect("the processes can be listed");
                system.refresh_processes_specifics(
                    ProcessesToUpdate::All,
                    true,
                    ProcessRefreshKind::nothing().without_tasks(),
                );
                kill_descendants(&system, Pid::from_u32(std::process::id()));
                std::process::exit(101);
            }
        });
        Self { _alive: alive }
    }
}

fn kill_descendants(system: &System, parent: Pid) {
    for child in system.processes().values().filter(|process| process.parent() == Some(parent)) {
        kill_descendants(system, child.pid());
        child.kill();
    }
}
