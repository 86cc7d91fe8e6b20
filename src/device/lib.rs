//! The graphics adapter: finding one, opening it with its real limits, and learning when it fails.
//!
//! A device's first failure is kept, and every later [`Gpu::check`] returns it. Nothing here panics on a lost device.

#[cfg(test)]
#[macro_use]
extern crate glidefield_testing;
#[cfg(test)]
use glidefield_testing::main;

mod adapters;
mod cache;
mod descriptors;
mod error;
mod fork;
mod memory;
mod queue;
mod transfer;

use std::any::Any;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

pub use adapters::{adapters, allowed_adapters, describe, in_words, instance};
pub use cache::CachedPipeline;
pub use descriptors::{begin_pass, bind, buffer, layout, plain_texture, render_pipeline, storage};
pub use error::DeviceError;
pub use fork::is_driver_inherited;
pub use queue::Submission;

/// The bytes that the process must still be able to map before a GPU driver is loaded. Mesa's takes about half of this.
const DRIVER_BYTES: u64 = 192 << 20;

/// An open device. Clones share it.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// The hardware and driver on which the device was opened.
    pub adapter: wgpu::Adapter,
    /// The wgpu device, opened with the adapter's own limits. Create large buffers and textures through
    /// [`Self::allocating`], so that a failed allocation is an error that the device survives.
    pub device: wgpu::Device,
    /// The queue, for uploads. Commands go through [`Self::submit`], which notices if they are dropped.
    pub queue: wgpu::Queue,
    /// Whether this device also draws a window. If so, waits must poll, so as not to hold a lock that presenting needs.
    presents: bool,
    /// The device's first failure.
    failure: Arc<OnceLock<DeviceError>>,
    /// Held for reading by each submission, and for writing while a surface is configured.
    submit_lock: Arc<RwLock<()>>,
    /// Values shared by all users of the device, such as compiled pipelines: one of each type. See [`Self::resource`].
    resources: Arc<Mutex<Vec<Arc<dyn Any + Send + Sync>>>>,
    /// The total bytes uploaded and read back so far, which [`Self::traffic`] returns.
    traffic: Arc<AtomicU64>,
}

/// Keeps `error` if it is the device's first failure, and returns that first failure.
fn record_failure(failure: &OnceLock<DeviceError>, error: DeviceError) -> DeviceError {
    if failure.set(error.clone()).is_ok() {
        log::info!("{error}");
    }
    failure.get().cloned().unwrap_or(error)
}

impl Gpu {
    /// Opens the first of the [`allowed_adapters`] that will open, for work without a window.
    pub fn open(instance: &wgpu::Instance) -> Result<Self, DeviceError> {
        let mut first_refusal = None;
        for adapter in allowed_adapters(instance)? {
            // `false`: this device will draw no window.
            match Self::on(adapter, false) {
                Ok(gpu) => return Ok(gpu),
                Err(error) => {
                    log::warn!("{error}");
                    first_refusal.get_or_insert(error);
                }
            }
        }
        Err(first_refusal.unwrap_or(DeviceError::NoAdapter))
    }

    /// Opens a device on `adapter`, with the adapter's full limits, and installs callbacks that record its first error
    /// or its loss. `presents` says whether the device will also draw a window.
    pub fn on(adapter: wgpu::Adapter, presents: bool) -> Result<Self, DeviceError> {
        log::info!("opening {}", describe(&adapter));
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            label: Some("glidefield"),
            required_features: adapter.features() & (wgpu::Features::SUBGROUP | wgpu::Features::PIPELINE_CACHE),
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        }))
        .map_err(|error| DeviceError::Refused(format!("{}: {error}", adapter.get_info().name)))?;

        let failure: Arc<OnceLock<DeviceError>> = Arc::default();
        let on_error = Arc::clone(&failure);
        let on_loss = Arc::clone(&failure);
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            let exhausted = matches!(error, wgpu::Error::OutOfMemory { .. });
            let cause = if exhausted { DeviceError::Exhausted } else { DeviceError::Invalid(error::one_line(&error)) };
            record_failure(&on_error, cause);
        }));
        device.set_device_lost_callback(move |reason, text| {
            record_failure(&on_loss, DeviceError::Lost(if text.is_empty() { format!("{reason:?}") } else { text }));
        });
        Ok(Self {
            adapter,
            device,
            queue,
            presents,
            failure,
            submit_lock: Arc::default(),
            resources: Arc::default(),
            traffic: Arc::default(),
        })
    }

    /// The one device that the process shares for work without a window. It is opened on first use, and opened again
    /// after it has failed. It is an error in a process forked from one that had loaded the driver.
    pub fn shared() -> Result<Self, DeviceError> {
        static SHARED: Mutex<Option<Result<Gpu, DeviceError>>> = Mutex::new(None);
        fork::claim_driver();
        if is_driver_inherited() {
            return Err(DeviceError::Forked);
        }
        let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        shared.take_if(|opened| opened.as_ref().is_ok_and(|gpu| gpu.check().is_err()));
        // Check for free address space before opening the GPU: a driver that is refused memory as it starts crashes
        // instead of returning an error.
        if shared.is_none() && !glidefield_process::machine::can_map(DRIVER_BYTES) {
            return Err(DeviceError::Refused(
                "the limit on this process's memory leaves no room for its driver".into(),
            ));
        }
        shared.get_or_insert_with(|| Self::open(&instance())).clone()
    }

    /// The adapter's name.
    pub fn name(&self) -> String {
        self.adapter.get_info().name
    }

    /// Whether the adapter is a software one, which runs on the CPU.
    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Whether the adapter has memory of its own, and does not take the system's.
    pub fn is_discrete(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::DiscreteGpu
    }

    /// The first failure of the device, if it has had one. A device that has failed is of no further use.
    pub fn check(&self) -> Result<(), DeviceError> {
        match self.failure.get() {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Marks the device as permanently failed with `error`, unless it has already failed, and returns its first
    /// failure. `OutOfMemory`, which a device survives, is recorded as the fatal `Exhausted`.
    pub fn fail(&self, error: DeviceError) -> DeviceError {
        record_failure(&self.failure, if error == DeviceError::OutOfMemory { DeviceError::Exhausted } else { error })
    }

    /// Runs `allocate` inside wgpu error scopes, and returns what it made. If it runs out of memory or wgpu rejects it,
    /// that is returned as an error, and the device stays usable.
    pub fn allocating<T>(&self, allocate: impl FnOnce(&wgpu::Device) -> T) -> Result<T, DeviceError> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        // Anything made from a failed allocation is itself invalid, so validation and internal errors are caught too.
        let [invalid, internal, exhausted] =
            [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        let made = allocate(&self.device);
        let [exhausted, internal, invalid] =
            [exhausted, internal, invalid].map(|scope| pollster::block_on(scope.pop()));
        self.check()?;
        match (exhausted, internal.or(invalid)) {
            (Some(_), _) => Err(DeviceError::OutOfMemory),
            (None, Some(error)) => Err(DeviceError::Invalid(error::one_line(&error))),
            (None, None) => Ok(made),
        }
    }

    /// Returns the device's shared value of type `T`, such as a set of pipelines, and calls `make` to create it on
    /// first use. If `make` fails, nothing is kept, and the next call tries again.
    pub fn resource<T: Any + Send + Sync>(
        &self,
        make: impl FnOnce() -> Result<T, DeviceError>,
    ) -> Result<Arc<T>, DeviceError> {
        // A `place` is the locked cell that holds the value of one type.
        let place = {
            let mut places = self.resources.lock().unwrap_or_else(PoisonError::into_inner);
            places.iter().find_map(|place| Arc::clone(place).downcast().ok()).unwrap_or_else(|| {
                let place = Arc::new(Mutex::new(None::<Arc<T>>));
                places.push(place.clone());
                place
            })
        };
        // Each type of cached value has its own lock, so only threads that want this type wait while `make` builds it.
        let mut value = place.lock().unwrap_or_else(PoisonError::into_inner);
        let found = match value.clone() {
            Some(found) => found,
            None => Arc::new(make()?),
        };
        Ok(Arc::clone(value.insert(found)))
    }
}
