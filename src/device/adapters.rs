//! Finding the system's adapters, and the order in which to try them.

use wgpu::{Adapter, DeviceType};

use super::DeviceError;

/// A wgpu instance that honours the `WGPU_*` environment variables.
pub fn instance() -> wgpu::Instance {
    super::fork::claim_driver();
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // Turn off wgpu's optional checks, including that of indirect dispatch arguments. Our own shaders write those
    // arguments within bounds, and checking them would double the dispatches.
    descriptor.flags = wgpu::InstanceFlags::empty();
    wgpu::Instance::new(descriptor.with_env())
}

/// Every adapter of `instance`: the fastest kind first, or the most frugal with `WGPU_POWER_PREF=low`.
pub fn adapters(instance: &wgpu::Instance) -> Vec<Adapter> {
    use DeviceType::{Cpu, DiscreteGpu, IntegratedGpu, Other, VirtualGpu};
    let mut order = [DiscreteGpu, IntegratedGpu, VirtualGpu, Other, Cpu];
    if wgpu::PowerPreference::from_env() == Some(wgpu::PowerPreference::LowPower) {
        order.swap(0, 1);
    }
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters.sort_by_key(|adapter| order.iter().position(|&kind| kind == adapter.get_info().device_type));
    adapters
}

/// The [`adapters`] whose name contains the value of `WGPU_ADAPTER_NAME`, ignoring case; all of them if it is unset. If
/// there are none, the error names the environment variables that may be the cause.
pub fn allowed_adapters(instance: &wgpu::Instance) -> Result<Vec<Adapter>, DeviceError> {
    let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default().to_lowercase();
    let mut adapters = adapters(instance);
    adapters.retain(|adapter| adapter.get_info().name.to_lowercase().contains(&wanted));
    if !adapters.is_empty() {
        return Ok(adapters);
    }
    let setting = |name| Some(format!("{name}={}", std::env::var(name).ok().filter(|text| !text.is_empty())?));
    let settings: Vec<String> = ["WGPU_ADAPTER_NAME", "WGPU_BACKEND"].into_iter().filter_map(setting).collect();
    Err(if settings.is_empty() { DeviceError::NoAdapter } else { DeviceError::NoneChosen(settings.join(" and ")) })
}

/// An adapter's name, kind, driver, features and limits as a JSON object, for users and bug reports.
pub fn describe(adapter: &Adapter) -> serde_json::Value {
    let (info, limits) = (adapter.get_info(), adapter.limits());
    let kind = match info.device_type {
        DeviceType::DiscreteGpu => "discrete",
        DeviceType::IntegratedGpu => "integrated",
        DeviceType::VirtualGpu => "virtual",
        DeviceType::Cpu => "software",
        DeviceType::Other => "other",
    };
    serde_json::json!({
        "name": info.name,
        "kind": kind,
        "backend": info.backend.to_str(),
        "driver": format!("{} {}", info.driver, info.driver_info).trim(),
        "pci_id": format!("{:04x}:{:04x}", info.vendor, info.device),
        "subgroups": adapter.features().contains(wgpu::Features::SUBGROUP),
        "subgroup_sizes": [info.subgroup_min_size, info.subgroup_max_size],
        "max_texture_side": limits.max_texture_dimension_2d,
        "max_texture_layers": limits.max_texture_array_layers,
        "max_buffer_bytes": limits.max_buffer_size,
        "max_storage_binding_bytes": limits.max_storage_buffer_binding_size,
        "max_workgroup_invocations": limits.max_compute_invocations_per_workgroup,
        "max_workgroups_per_dispatch": limits.max_compute_workgroups_per_dimension,
        "memory_budget_bytes": super::memory::budget(adapter).map(|budget| budget.limit),
    })
}

/// Formats an adapter's JSON description from [`describe`] for people: the name, then an indented line for each other
/// field that is not null.
pub fn in_words(fields: &serde_json::Value) -> String {
    let plain = |value: &serde_json::Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let others = fields.as_object().into_iter().flatten().skip(1).filter(|(_, value)| !value.is_null());
    let lines = others.map(|(key, value)| format!("\n  {:29}{}", key.replace('_', " "), plain(value)));
    plain(&fields["name"]) + &lines.collect::<String>()
}
