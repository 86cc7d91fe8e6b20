//! `devices`: the graphics adapters, in the order in which they would be chosen.

use serde_json::json;

use super::{Failure, notice, print_line};
use crate::device::{self, DeviceError};

#[derive(clap::Args)]
pub struct Args {
    /// Print a line of JSON for each adapter
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<(), Failure> {
    let adapters = device::adapters(&device::instance());
    if adapters.is_empty() {
        notice(&DeviceError::NoAdapter.to_string());
    }
    for adapter in adapters {
        let (info, limits) = (adapter.get_info(), adapter.limits());
        let kind = match info.device_type {
            wgpu::DeviceType::DiscreteGpu => "discrete",
            wgpu::DeviceType::IntegratedGpu => "integrated",
            wgpu::DeviceType::VirtualGpu => "virtual",
            wgpu::DeviceType::Cpu => "software",
            wgpu::DeviceType::Other => "other",
        };
        let fields = json!({
            "name": info.name,
            "kind": kind,
            "backend": info.backend.to_str(),
            "driver": format!("{} {}", info.driver, info.driver_info).trim(),
            "subgroups": adapter.features().contains(wgpu::Features::SUBGROUP),
            "max_texture_side": limits.max_texture_dimension_2d,
            "max_texture_layers": limits.max_texture_array_layers,
            "max_buffer_bytes": limits.max_buffer_size,
            "max_storage_binding_bytes": limits.max_storage_buffer_binding_size,
            "max_workgroup_invocations": limits.max_compute_invocations_per_workgroup,
            "max_workgroups_per_dispatch": limits.max_compute_workgroups_per_dimension,
        });
        if args.json {
            print_line(fields)?;
            continue;
        }
        print_line(&info.name)?;
        for (key, value) in fields.as_object().into_iter().flatten().skip(1) {
            print_line(format!(
                "  {:29}{}",
                key.replace('_', " "),
                value.as_str().map_or(value.to_string(), str::to_owned)
            ))?;
        }
    }
    Ok(())
}
