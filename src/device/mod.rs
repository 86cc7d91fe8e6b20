//! The graphics adapter: finding one, opening it with its real limits, and learning when it fails.

mod descriptors;

use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock};

pub(crate) use descriptors::{bind, plain_texture};

/// Why a device cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    /// The system has no adapter that runs compute shaders.
    #[error(
        "no GPU adapter was found; install your card's Vulkan, Metal or DirectX 12 driver \
         (on Debian or Ubuntu, mesa-vulkan-drivers, which also has a software adapter)"
    )]
    NoAdapter,
    /// An environment variable, given with its value, may be what leaves no adapter.
    #[error("no GPU adapter was found with {0}; without it, `glidefield devices` lists them all")]
    NoneChosen(String),
    /// The adapter would not open.
    #[error("the GPU adapter would not open: {0}")]
    Refused(String),
    /// An allocation failed. What was there before is intact.
    #[error("the GPU has run out of memory")]
    OutOfMemory,
    /// The device is gone, and all that it held.
    #[error("the GPU device was lost: {0}")]
    Lost(String),
}

/// An open device. Clones share it.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    failure: Arc<Mutex<Option<DeviceError>>>,
    /// Held for reading by each submission, and for writing while a surface is configured.
    gate: Arc<RwLock<()>>,
    resources: Arc<Mutex<Vec<Arc<dyn Any + Send + Sync>>>>,
    traffic: Arc<AtomicU64>,
}

/// A wgpu instance that honours the `WGPU_*` environment variables.
pub fn instance() -> wgpu::Instance {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // Our own shaders write the indirect arguments, within bounds; checking them would double the dispatches.
    descriptor.flags = wgpu::InstanceFlags::empty();
    wgpu::Instance::new(descriptor.with_env())
}

/// Every adapter of `instance`, the fastest kind first.
pub fn adapters(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
    use wgpu::DeviceType::{Cpu, DiscreteGpu, IntegratedGpu, Other, VirtualGpu};
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let order = [DiscreteGpu, IntegratedGpu, VirtualGpu, Other, Cpu];
    adapters.sort_by_key(|adapter| order.iter().position(|&kind| kind == adapter.get_info().device_type));
    adapters
}

impl Gpu {
    /// Opens the best adapter that can draw to `surface`, or the best whose name contains `WGPU_ADAPTER_NAME`.
    pub fn open(instance: &wgpu::Instance, surface: Option<&wgpu::Surface<'_>>) -> Result<Self, DeviceError> {
        let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default().to_lowercase();
        let suits = |adapter: &wgpu::Adapter| {
            adapter.get_info().name.to_lowercase().contains(&wanted)
                && surface.is_none_or(|surface| adapter.is_surface_supported(surface))
        };
        let adapter = adapters(instance).into_iter().find(suits).ok_or_else(|| {
            let setting = |name| Some(format!("{name}={}", std::env::var(name).ok().filter(|text| !text.is_empty())?));
            let settings: Vec<String> = ["WGPU_ADAPTER_NAME", "WGPU_BACKEND"].into_iter().filter_map(setting).collect();
            if settings.is_empty() { DeviceError::NoAdapter } else { DeviceError::NoneChosen(settings.join(" and ")) }
        })?;
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            label: Some("glidefield"),
            required_features: adapter.features() & wgpu::Features::SUBGROUP,
            required_limits: adapter.limits(),
            memory_hints: wgpu::MemoryHints::MemoryUsage,
            ..Default::default()
        }))
        .map_err(|error| DeviceError::Refused(error.to_string()))?;

        let failure: Arc<Mutex<Option<DeviceError>>> = Arc::default();
        let record = {
            let failure = Arc::clone(&failure);
            move |cause: String| {
                failure.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(DeviceError::Lost(cause));
            }
        };
        let on_error = record.clone();
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| on_error(error.to_string())));
        device.set_device_lost_callback(move |reason, text| record(format!("{reason:?} {text}").trim().to_owned()));
        Ok(Self {
            adapter,
            device,
            queue,
            failure,
            gate: Arc::default(),
            resources: Arc::default(),
            traffic: Arc::default(),
        })
    }

    /// The process's device for work without a window, opened on first use.
    pub fn shared() -> Result<Self, DeviceError> {
        static SHARED: OnceLock<Result<Gpu, DeviceError>> = OnceLock::new();
        SHARED.get_or_init(|| Self::open(&instance(), None)).clone()
    }

    /// The adapter's name.
    pub fn name(&self) -> String {
        self.adapter.get_info().name
    }

    /// Whether the adapter is the CPU in disguise.
    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// The first failure of the device, if it has had one. It is of no use afterwards.
    pub fn check(&self) -> Result<(), DeviceError> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).clone().map_or(Ok(()), Err)
    }

    /// Submits commands, but never while [`Gpu::exclusively`] runs.
    pub fn submit(&self, encoder: wgpu::CommandEncoder) -> wgpu::SubmissionIndex {
        let _open = self.gate.read().unwrap_or_else(PoisonError::into_inner);
        self.queue.submit([encoder.finish()])
    }

    /// Runs `work` while no other thread can submit, as configuring a surface requires.
    pub fn exclusively<T>(&self, work: impl FnOnce() -> T) -> T {
        let _closed = self.gate.write().unwrap_or_else(PoisonError::into_inner);
        work()
    }

    /// Waits until a submission is complete.
    pub fn wait(&self, submission: wgpu::SubmissionIndex) -> Result<(), DeviceError> {
        self.check()?;
        let waited = self.device.poll(wgpu::PollType::Wait { submission_index: Some(submission), timeout: None });
        self.check()?;
        waited.map(drop).map_err(|error| DeviceError::Lost(error.to_string()))
    }

    /// Runs `allocate`, and reports exhausted memory as an error from which the device recovers.
    pub fn allocating<T>(&self, allocate: impl FnOnce(&wgpu::Device) -> T) -> Result<T, DeviceError> {
        // What is made from a failed allocation is invalid in turn, so both kinds of error are caught.
        let invalid = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let exhausted = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let made = allocate(&self.device);
        match (pollster::block_on(exhausted.pop()), pollster::block_on(invalid.pop())) {
            (Some(_), _) => Err(DeviceError::OutOfMemory),
            (None, Some(error)) => Err(DeviceError::Lost(error.to_string())),
            (None, None) => self.check().map(|()| made),
        }
    }

    /// The device's one value of type `T`, such as a set of pipelines, which `make` makes on first use.
    pub fn resource<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        let mut resources = self.resources.lock().unwrap_or_else(PoisonError::into_inner);
        resources.iter().find_map(|resource| Arc::clone(resource).downcast().ok()).unwrap_or_else(|| {
            let made = Arc::new(make());
            resources.push(made.clone());
            made
        })
    }

    /// Writes to a buffer, ahead of the next submission.
    pub fn write<T: bytemuck::Pod>(&self, buffer: &wgpu::Buffer, offset: u64, values: &[T]) {
        self.traffic.fetch_add(size_of_val(values) as u64, Ordering::Relaxed);
        self.queue.write_buffer(buffer, offset, bytemuck::cast_slice(values));
    }

    /// The bytes that have passed through [`Gpu::write`] and [`Gpu::read_back`].
    pub fn traffic(&self) -> u64 {
        self.traffic.load(Ordering::Relaxed)
    }

    /// A buffer into which `bytes` can be copied for [`Gpu::read_back`].
    pub fn staging(&self, bytes: u64) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("readback"),
            size: bytes,
            usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        })
    }

    /// Submits commands that fill `staging`, waits for them, and returns its contents.
    pub fn read_back<T: bytemuck::Pod>(
        &self,
        encoder: wgpu::CommandEncoder,
        staging: &wgpu::Buffer,
    ) -> Result<Vec<T>, DeviceError> {
        let (sender, receiver) = std::sync::mpsc::channel();
        encoder.map_buffer_on_submit(staging, wgpu::MapMode::Read, .., move |mapped| drop(sender.send(mapped)));
        self.wait(self.submit(encoder))?;
        let lost = |cause: &dyn std::fmt::Display| DeviceError::Lost(cause.to_string());
        // Another thread that polls the device may be the one that runs the callback.
        receiver.recv().map_err(|error| lost(&error))?.map_err(|error| lost(&error))?;
        let contents = bytemuck::pod_collect_to_vec(&staging.get_mapped_range(..).map_err(|error| lost(&error))?);
        staging.unmap();
        self.traffic.fetch_add(staging.size(), Ordering::Relaxed);
        Ok(contents)
    }
}
