//! Compiles the step kernel with Mesa's AMD compiler, which needs no card, and prints what a cell costs.
//!
//! ```text
//! cargo run --example shader_stats -- [RULE [FAMILY]]
//! ```
//!
//! The defaults are `conway` and `navi21`. It needs Mesa's RADV driver (`mesa-vulkan-drivers` on Debian).

use std::collections::HashMap;
use std::error::Error;
use std::process::Command;

use ash::vk;
use glidefield::circuit::Circuit;
use glidefield::engine::gpu::{Shape, shader};

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Set in the copy of this program that does the compiling, whose output is the driver's.
const LANES: &str = "SHADER_STATS_LANES";
const GENERATIONS: f64 = 16.0;
const TILE_CELLS: f64 = 128.0 * 256.0;

fn main() -> Outcome<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let circuit = Circuit::new(&arguments.first().map_or("conway", String::as_str).parse()?);
    if let Ok(lanes) = std::env::var(LANES) {
        return compile(&shader::step(Shape { lanes: lanes.parse()?, ..Shape::PORTABLE }, Some(&circuit), false));
    }
    let family = arguments.get(1).map_or("navi21", String::as_str);
    println!("{family}, {} gates after the row sums", circuit.size());
    println!("lanes  registers  spilled  in the loop  outside it  instructions a kept cell");
    for lanes in [16, Shape::PORTABLE.lanes, 96] {
        let output = Command::new(std::env::current_exe()?)
            .args(&arguments)
            .env(LANES, lanes.to_string())
            .env("VK_ICD_FILENAMES", driver()?)
            .envs([("RADV_FORCE_FAMILY", family), ("RADV_DEBUG", "shaders,shaderstats,nocache")])
            .output()?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let figure = |name: &str| -> Outcome<f64> {
            let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": ")?.parse().ok());
            value.ok_or_else(|| format!("the driver gave no figure for {name}:\n{text}").into())
        };
        let looped = loop_length(&text).ok_or("the driver's listing shows no loop")?;
        let rest = figure("Instructions")? - looped;
        let cost = (looped * GENERATIONS + rest) * f64::from(lanes) / (TILE_CELLS * GENERATIONS);
        println!("{lanes:5}{:11}{:9}{looped:13.0}{rest:12.0}{cost:26.3}", figure("VGPRs")?, figure("Spilled VGPRs")?);
    }
    Ok(())
}

fn driver() -> Outcome<std::path::PathBuf> {
    let mut manifests = std::fs::read_dir("/usr/share/vulkan/icd.d")?.flatten();
    let radeon = manifests.find(|entry| entry.file_name().to_string_lossy().starts_with("radeon_icd"));
    Ok(radeon.ok_or("Mesa's RADV driver is not installed")?.path())
}

/// The instructions in the kernel's one loop: those from a label to the last branch back to it.
fn loop_length(text: &str) -> Option<f64> {
    let (mut labels, mut count, mut longest) = (HashMap::new(), 0, None);
    for line in text.split_once("\ndisasm:\n")?.1.lines() {
        let mut words = line.split_whitespace();
        match (words.next(), words.next()) {
            (Some(label), None) if label.starts_with("BB") => drop(labels.insert(label.trim_end_matches(':'), count)),
            (Some(operation), target) if line.starts_with('\t') => {
                count += 1;
                let back = target.filter(|_| operation.contains("branch")).and_then(|target| labels.get(target));
                longest = longest.max(back.map(|start| count - start));
            }
            _ => {}
        }
    }
    longest.map(|length: u32| f64::from(length))
}

/// Makes a compute pipeline of `source`. wgpu cannot open this driver without a card, so it goes through Vulkan itself.
fn compile(source: &str) -> Outcome<()> {
    use vk::DescriptorType as Type;
    let module = naga::front::wgsl::parse_str(source)?;
    let info = naga::valid::Validator::new(naga::valid::ValidationFlags::all(), naga::valid::Capabilities::all())
        .validate(&module)?;
    let options = naga::back::spv::Options {
        lang_version: (1, 3),
        zero_initialize_workgroup_memory: naga::back::spv::ZeroInitializeWorkgroupMemoryMode::None,
        ..Default::default()
    };
    let words = naga::back::spv::write_vec(&module, &info, &options, None)?;
    let atlas = [
        [Type::UNIFORM_BUFFER_DYNAMIC, Type::SAMPLED_IMAGE, Type::STORAGE_IMAGE].as_slice(),
        &[Type::STORAGE_BUFFER; 5],
    ]
    .concat();

    // SAFETY: each handle comes from the call before, and all that the calls point to outlives them. The process ends
    // straight after, which frees everything.
    unsafe {
        let entry = ash::Entry::load()?;
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
        let instance =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
        let card = *instance.enumerate_physical_devices()?.first().ok_or("the driver offers no device")?;
        let device = instance.create_device(card, &vk::DeviceCreateInfo::default(), None)?;
        let mut sets = Vec::new();
        for types in [&atlas[..], &[Type::STORAGE_BUFFER; 2]] {
            let binding = |(index, &kind)| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(index)
                    .descriptor_type(kind)
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::COMPUTE)
            };
            let bindings: Vec<vk::DescriptorSetLayoutBinding<'_>> = (0..).zip(types).map(binding).collect();
            sets.push(device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?);
        }
        let layout =
            device.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&sets), None)?;
        let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None)?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(c"main");
        let pipeline = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        device.create_compute_pipelines(vk::PipelineCache::null(), &[pipeline], None).map_err(|(_, error)| error)?;
        std::process::exit(0)
    }
}
