//! Bytes on their way to and from the device, and the count of them.

use std::sync::atomic::Ordering;

use wgpu::{Buffer, BufferUsages};

use super::queue::MARK_BYTES;
use super::{DeviceError, Gpu};

impl Gpu {
    /// A buffer that holds `bytes`, to be copied from.
    ///
    /// `Queue::write_buffer` would be carried out by whichever thread submits next. A copy from this buffer runs, or is
    /// dropped, together with the commands that need it.
    pub fn source(&self, bytes: &[u8]) -> Result<Buffer, DeviceError> {
        let buffer = self.mappable(bytes.len() as u64, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC)?;
        let lost = |error: wgpu::MapRangeError| self.fail(DeviceError::Lost(error.to_string()));
        buffer.get_mapped_range_mut(..).map_err(lost)?.copy_from_slice(bytes);
        buffer.unmap();
        self.traffic.fetch_add(buffer.size(), Ordering::Relaxed);
        Ok(buffer)
    }

    /// Creates a staging buffer of size `bytes`, which the GPU can copy into and the CPU can then map and read.
    pub fn staging(&self, bytes: u64) -> Result<Buffer, DeviceError> {
        self.mappable(bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST)
    }

    /// Creates a buffer of `size` bytes that the CPU can map. If `usage` allows mapping for writing, it starts mapped.
    fn mappable(&self, size: u64, usage: BufferUsages) -> Result<Buffer, DeviceError> {
        let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
        self.allocating(|device| {
            device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation })
        })
    }

    /// Calls `read` with the bytes of the mapped buffer `staging`, and returns its result. The submission that fills
    /// the buffer must have ended already; if the buffer is not mapped, the device is marked as lost.
    pub fn contents<T>(&self, staging: &Buffer, read: impl FnOnce(&[u8]) -> T) -> Result<T, DeviceError> {
        let lost = |error: wgpu::MapRangeError| self.fail(DeviceError::Lost(error.to_string()));
        self.traffic.fetch_add(staging.size(), Ordering::Relaxed);
        Ok(read(&staging.get_mapped_range(..).map_err(lost)?))
    }

    /// Reads `bytes` bytes back from the GPU. `fill` adds to `encoder` the commands that copy them into a staging
    /// buffer. This submits the commands, waits, checks that they ran, and returns what `read` makes of the bytes.
    pub fn read_back<T>(
        &self,
        mut encoder: wgpu::CommandEncoder,
        bytes: u64,
        fill: impl FnOnce(&mut wgpu::CommandEncoder, &Buffer),
        read: impl FnOnce(&[u8]) -> T,
    ) -> Result<T, DeviceError> {
        let staging = self.staging(bytes + MARK_BYTES)?;
        fill(&mut encoder, &staging);
        self.wait(&self.submit_marked(encoder, &staging)?)?;
        self.contents(&staging, |all| read(&all[..bytes as usize]))
    }

    /// The total bytes uploaded to the GPU through [`Gpu::source`] and read back through [`Gpu::contents`].
    pub fn traffic(&self) -> u64 {
        self.traffic.load(Ordering::Relaxed)
    }
}
