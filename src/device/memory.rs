//! How much of the GPU's memory this process may still take, by the driver's own account.
//!
//! A driver that is asked for more than its budget may not refuse. It may page into the system's memory, and crawl. So
//! whatever grows with a board or a search asks [`Gpu::free_memory`] first.
//!
//! wgpu has a guard of its own, `memory_budget_thresholds`, which is left off. It does not tell the budget, which a
//! refusal should name. And it checks every upload against the heap that both the CPU and the GPU can reach, which
//! without Resizable BAR is 256 MiB for all programs together. When that heap is full, the guard fails the upload, and
//! for `Queue::write_buffer` loses the device. Without the guard, wgpu's allocator takes the system's memory instead.

use wgpu::Adapter;

use super::{DeviceError, Gpu};

/// The percentage of the driver's memory budget that boards and searches may fill. The rest is for pictures, for
/// uploads and readbacks in flight, and for the unused ends of the allocator's blocks.
const USABLE_PERCENT: u64 = 90;

/// The driver's limit on this process's GPU memory, and its present use, in the heap that holds textures and buffers.
#[derive(Clone, Copy)]
pub(super) struct MemoryBudget {
    /// The bytes of GPU memory that this process may use in all. It changes as other programs come and go.
    pub limit: u64,
    /// The bytes of GPU memory that this process uses now.
    pub used: u64,
}

/// The driver's budget for this process. It is `None` on Metal, and under a Vulkan driver without
/// `VK_EXT_memory_budget`.
pub(super) fn budget(adapter: &Adapter) -> Option<MemoryBudget> {
    match adapter.get_info().backend {
        #[cfg(any(windows, target_os = "linux"))]
        wgpu::Backend::Vulkan => vulkan_budget(adapter),
        #[cfg(windows)]
        wgpu::Backend::Dx12 => direct3d_budget(adapter),
        _ => None,
    }
}

/// Asks Vulkan for this process's budget and usage in the GPU's device-local heap. `None` if the adapter is not a
/// Vulkan one, lacks the extensions that report budgets, or has no such heap.
#[cfg(any(windows, target_os = "linux"))]
fn vulkan_budget(adapter: &Adapter) -> Option<MemoryBudget> {
    use ash::khr::get_physical_device_properties2 as properties2;
    use ash::vk;

    // SAFETY: the adapter is only asked a question, and nothing of it is destroyed.
    let adapter = unsafe { adapter.as_hal::<wgpu::hal::api::Vulkan>() }?;
    let instance = adapter.shared_instance();
    let has_budget = adapter.physical_device_capabilities().supports_extension(ash::ext::memory_budget::NAME);
    if !has_budget || !instance.extensions().contains(&properties2::NAME) {
        return None;
    }
    let functions = properties2::Instance::new(instance.entry(), instance.raw_instance());
    let mut heaps = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
    let mut properties = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut heaps);
    // SAFETY: the physical device belongs to this instance, and both extensions have just been found.
    unsafe { functions.get_physical_device_memory_properties2(adapter.raw_physical_device(), &mut properties) };
    // Find the heap that wgpu allocates from: that of the first device-local memory type.
    let is_local = |kind: &&vk::MemoryType| kind.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL);
    let heap = properties.memory_properties.memory_types_as_slice().iter().find(is_local)?.heap_index as usize;
    Some(MemoryBudget { limit: heaps.heap_budget[heap], used: heaps.heap_usage[heap] })
}

/// Asks DXGI for this process's budget and usage of the GPU's local memory. `None` if the adapter is not a Direct3D 12
/// one, or if the query fails.
#[cfg(windows)]
fn direct3d_budget(adapter: &Adapter) -> Option<MemoryBudget> {
    use windows::Win32::Graphics::Dxgi::DXGI_MEMORY_SEGMENT_GROUP_LOCAL;

    // SAFETY: the adapter is only asked a question, and nothing of it is destroyed.
    let adapter = unsafe { adapter.as_hal::<wgpu::hal::api::Dx12>() }?;
    match adapter.raw_adapter().query_video_memory_info(DXGI_MEMORY_SEGMENT_GROUP_LOCAL) {
        Ok(info) => Some(MemoryBudget { limit: info.Budget, used: info.CurrentUsage }),
        Err(error) => {
            log::warn!("the GPU's driver does not tell its memory budget: {error}");
            None
        }
    }
}

impl Gpu {
    /// The bytes that boards and searches may still take. If the driver tells no budget, that is `u64::MAX`, and only
    /// an allocation that fails shows that the memory is full.
    pub fn free_memory(&self) -> Result<u64, DeviceError> {
        // Poll first, since wgpu releases the memory of dropped buffers and textures only when it is polled.
        self.poll()?;
        let Some(MemoryBudget { limit, used }) = budget(&self.adapter) else { return Ok(u64::MAX) };
        Ok((limit / 100 * USABLE_PERCENT).saturating_sub(used))
    }
}
