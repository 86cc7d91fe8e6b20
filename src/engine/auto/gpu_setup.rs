//! Getting a GPU ready on another thread, while the CPU goes on stepping.

use std::thread::JoinHandle;

use glidefield_device::{DeviceError, Gpu, is_driver_inherited};
use glidefield_model::Setting;
use glidefield_process::machine;

use crate::{Options, gpu};

/// A GPU driver maps hundreds of megabytes as it opens. If the process's address space is limited to this many bytes or
/// fewer, no GPU is opened, since the board needs that room.
const LEAST_LIMIT: u64 = 1 << 30;

/// Opens the GPU to step on, or takes the one in `options`. Returns `None` if it is a software adapter, or if there is
/// too little address space to open a driver. Fails in a forked process, or if the device has failed. The test option
/// `tuning.any_adapter` accepts a software adapter too.
pub fn find(options: &Options) -> Result<Option<Gpu>, DeviceError> {
    if is_driver_inherited() {
        return Err(DeviceError::Forked);
    }
    if options.gpu.is_none() && machine::mapping_limit().is_some_and(|limit| limit <= LEAST_LIMIT) {
        log::debug!("no adapter is opened under so low a limit on memory");
        return Ok(None);
    }
    let gpu = options.gpu.clone().map_or_else(Gpu::shared, Ok)?;
    gpu.check()?;
    Ok((options.tuning.any_adapter || !gpu.is_software()).then_some(gpu))
}

/// A thread that opens the adapter, and compiles and tests the kernels for one board.
pub(crate) struct Preparation(Option<JoinHandle<Result<Option<Gpu>, DeviceError>>>);

impl Preparation {
    /// Starts a thread that opens the GPU and compiles the kernels for a board with this `setting`. `tracking` says
    /// whether the kernels must count the live generations of a tracked cell.
    pub(crate) fn start(setting: &Setting, tracking: bool, options: &Options) -> Result<Self, DeviceError> {
        let setting = setting.clone();
        let options = options.clone();
        let prepare = move || {
            let found = find(&options)?;
            if let Some(gpu) = &found {
                gpu::prepare(gpu, &setting, tracking, &options)?;
            }
            Ok(found)
        };
        gpu::spawn_compiler(prepare).map(|thread| Self(Some(thread)))
    }

    /// The result of the preparing thread, without waiting: `None` while it still runs, or once the result has been
    /// taken. The result is the prepared GPU, or `Ok(None)` if there is no suitable one.
    pub(crate) fn outcome(&mut self) -> Option<Result<Option<Gpu>, DeviceError>> {
        let thread = self.0.take_if(|thread| thread.is_finished())?;
        Some(thread.join().unwrap_or_else(|_| Err(gpu::compiler_crash())))
    }
}

impl Drop for Preparation {
    /// Waits for the thread, since a process that ends while a driver compiles may crash in that driver.
    fn drop(&mut self) {
        drop(self.0.take().map(JoinHandle::join));
    }
}
