//! Prints what one of Mesa's compilers makes of the step kernels, from the very SPIR-V that wgpu sends it.
//!
//! ```text
//! cargo run --example shader_stats -- [RULE] [--sweep | --search]
//! ```
//!
//! It uses the first adapter, which must be driven by RADV, NVK or ANV. `scripts/platforms compilers` runs it on all
//! three with no GPU. `--sweep` tries other shapes and gates besides the adapter's usual ones. It fails if a usual
//! kernel for inner tiles spills registers. `--search` takes the kernels of a soup search instead, of which none
//! may spill.

use std::collections::HashMap;
use std::error::Error;
use std::fmt::Debug;
use std::process::Command;

use glidefield_device::{DeviceError, Gpu};
use glidefield_engine::gpu::{self, KernelShape, Recipe, Role, Variant};
use glidefield_engine::{GateSet, Options};
use glidefield_format::Rules;
use glidefield_model::Rule;
use glidefield_search as search;

/// Set, to the number of a kernel, in the copy of this program that compiles it. Its output is the driver's.
const KERNEL: &str = "SHADER_STATS_KERNEL";
const LISTINGS: [(&str, &str); 5] = [
    ("RADV_DEBUG", "shaders,shaderstats,nocache"),
    ("NAK_DEBUG", "print"),
    ("INTEL_DEBUG", "cs"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("WGPU_BACKEND", "vulkan"),
];
const GENERATIONS: f64 = 16.0;
const TILE_CELLS: f64 = 128.0 * 256.0;

/// A line of a compiler's listing.
enum Line<'a> {
    Label(&'a str),
    /// With the label that it may jump to.
    Instruction(Option<&'a str>),
}

struct Listing<'a> {
    /// The instructions in the loop over generations, and in all.
    lengths: (usize, usize),
    registers: &'a str,
    spills: usize,
}

fn word_after<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    text.split_once(start)?.1.split_whitespace().next()
}

fn amd(text: &str) -> Option<Listing<'_>> {
    let (code, figures) = text.rsplit_once("\ndisasm:\n")?.1.split_once("*** SHADER STATS")?;
    let lines = code.lines().filter_map(|line| match line.strip_suffix(':') {
        Some(label) => Some(Line::Label(label)),
        None => {
            line.starts_with('\t').then(|| Line::Instruction(line.split_whitespace().find(|it| it.starts_with("BB"))))
        }
    });
    let spills = word_after(figures, "Spilled VGPRs:")?.parse().ok()?;
    Some(Listing { lengths: lengths(lines)?, registers: word_after(figures, "\nVGPRs:")?, spills })
}

/// This compiler may put the code that follows a loop in the midst of it, so the loop is found from the blocks' sources.
fn nvidia(text: &str) -> Option<Listing<'_>> {
    let (code, figures) = text.rsplit_once("\nNAK IR after")?.1.split_once("\nStage:")?;
    let block = |text: &str| {
        let sources = text.split_once('[')?.1.split_once(']')?.0.split(", ").filter_map(|number| number.parse().ok());
        Some((sources.collect(), text.matches("// delay").count()))
    };
    let blocks: Vec<(Vec<usize>, usize)> = code.split("\nblock").skip(1).map(block).collect::<Option<_>>()?;
    let loop_at = |head: usize| {
        let mut members: Vec<usize> = blocks[head].0.iter().copied().filter(|&source| source > head).collect();
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            let new: Vec<usize> =
                blocks[member].0.iter().copied().filter(|it| member != head && !members.contains(it)).collect();
            members.extend(new);
            next += 1;
        }
        members.iter().map(|&member| blocks[member].1).sum()
    };
    let lengths = ((0..blocks.len()).map(loop_at).max()?, blocks.iter().map(|block| block.1).sum());
    Some(Listing { lengths, registers: word_after(figures, "GPRs:")?, spills: code.matches("st.local").count() })
}

fn intel(text: &str) -> Option<Listing<'_>> {
    let code = text.rsplit_once("\nNative code for")?.1;
    let lines = code.lines().filter_map(|line| match line.strip_suffix(':') {
        Some(label) => Some(Line::Label(label)),
        None => line.contains("{ align").then(|| Line::Instruction(word_after(line, "JIP:"))),
    });
    // Every thread has 128 registers, so the figure to watch is how many invocations share them.
    let spills = word_after(code, "cycles.")?.split_once(':')?.0.parse().ok()?;
    Some(Listing { lengths: lengths(lines)?, registers: code.lines().nth(1)?.split_whitespace().next()?, spills })
}

/// The instructions in the longest loop, from a label to a jump back to it; and in all.
fn lengths<'a>(lines: impl Iterator<Item = Line<'a>>) -> Option<(usize, usize)> {
    let (mut labels, mut count, mut longest) = (HashMap::new(), 0, None);
    for line in lines {
        match line {
            Line::Label(label) => drop(labels.insert(label, count)),
            Line::Instruction(target) => {
                count += 1;
                longest = longest.max(target.and_then(|target| labels.get(target)).map(|start| count - start));
            }
        }
    }
    Some((longest.unwrap_or(0), count))
}

/// The kernels to compile, each with whether it is the usual one for its role.
fn kernels(gpu: &Gpu, rule: &Rule, sweep: bool) -> Vec<(Recipe, bool)> {
    let mut shapes = vec![
        KernelShape { lanes: 16, tiles: 4, subgroup: false },
        KernelShape::PORTABLE,
        KernelShape::MIDDLING,
        KernelShape::COMPACT,
    ];
    shapes.extend(Some(KernelShape { subgroup: true, ..KernelShape::PORTABLE }).filter(|shape| shape.suits(gpu)));
    let mut kernels = Vec::new();
    for role in [Role::Inner, Role::Special, Role::Uniform]
        .into_iter()
        .filter(|&role| role != Role::Uniform || rule.states() == 2)
    {
        let usual = gpu::recipes(gpu, role, rule, &Options::default()).swap_remove(0);
        kernels.push((usual, true));
        for gates in [GateSet::Plain, GateSet::Ternary].into_iter().filter(|_| sweep) {
            for other in shapes.iter().map(|&shape| Recipe::new(role, rule.clone(), Variant { shape, gates })) {
                if kernels.iter().all(|listed| listed.0 != other) {
                    kernels.push((other, false));
                }
            }
        }
    }
    kernels
}

/// What the driver prints as a copy of this program compiles a kernel.
fn compiled(number: usize) -> Result<String, Box<dyn Error>> {
    // With no cache, the driver has to compile.
    let cache = tempfile::tempdir()?;
    let mut child = Command::new(std::env::current_exe()?);
    child.args(std::env::args().skip(1)).envs(LISTINGS).env(KERNEL, number.to_string());
    let output = child.env("GLIDEFIELD_CACHE", cache.path()).output()?;
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(text) } else { Err(text.lines().last().unwrap_or("it failed").into()) }
}

fn listing(text: &str) -> Result<Listing<'_>, String> {
    let listing = amd(text).or_else(|| nvidia(text)).or_else(|| intel(text));
    listing.ok_or_else(|| format!("the driver gave no listing: {}", text.lines().last().unwrap_or("")))
}

/// Sizes kernels that have only one form, each of which is made by `compile`.
fn stages<S: Debug>(
    gpu: &Gpu,
    all: &[S],
    compile: impl Fn(&S) -> Result<wgpu::ComputePipeline, DeviceError>,
) -> Result<(), Box<dyn Error>> {
    if let Ok(number) = std::env::var(KERNEL) {
        return Ok(compile(&all[number.parse::<usize>()?]).map(drop)?);
    }
    println!("{}, {}\nregisters  spills  instructions", gpu.name(), gpu.adapter.get_info().driver_info);
    let mut spilled = false;
    for (number, stage) in all.iter().enumerate() {
        let text = compiled(number)?;
        let Listing { lengths, registers, spills } = listing(&text)?;
        println!("{registers:>9}{spills:8}{:14}  {stage:?}", lengths.1);
        spilled |= spills > 0;
    }
    if spilled { Err("a kernel spills registers".into()) } else { Ok(()) }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let rule = arguments.iter().find(|word| !word.starts_with("--")).map_or("conway", String::as_str);
    let rule = Rules::installed(&[]).find(rule)?.0.rule;
    let gpu = Gpu::shared()?;
    if rule.range().is_some() {
        // All range rules share these.
        return stages(&gpu, &gpu::RangeStage::ALL, |stage| stage.pipeline(&gpu));
    }
    if arguments.iter().any(|word| word == "--search") {
        let rule = rule.two_states().ok_or("a search needs a rule of two states")?;
        return stages(&gpu, &search::Stage::ALL, |stage| stage.pipeline(&gpu, &rule));
    }
    let kernels = kernels(&gpu, &rule, arguments.iter().any(|word| word == "--sweep"));
    if let Ok(number) = std::env::var(KERNEL) {
        return Ok(gpu::compile_untested(&gpu, &kernels[number.parse::<usize>()?].0)?);
    }
    println!("{}, {}", gpu.name(), gpu.adapter.get_info().driver_info);
    println!("registers  spills  in the loop  outside it  instructions a kept cell");
    let mut spilled = false;
    for (number, (recipe, usual)) in kernels.iter().enumerate() {
        let text = compiled(number)?;
        let listing = listing(&text)?;
        let (looped, rest) = (listing.lengths.0, listing.lengths.1 - listing.lengths.0);
        let cost =
            (looped as f64 * GENERATIONS + rest as f64) * f64::from(recipe.shape().lanes) / (TILE_CELLS * GENERATIONS);
        // That kernel has loops within its loop, and code for several rules.
        let cost = if recipe.role() == Role::Uniform { String::new() } else { format!("{cost:.3}") };
        let mark = if *usual { '*' } else { ' ' };
        println!("{:>9}{:8}{looped:13}{rest:12}{cost:>8} {mark} {recipe}", listing.registers, listing.spills);
        spilled |= *usual && recipe.role() == Role::Inner && listing.spills > 0;
    }
    if spilled { Err("the kernel for inner tiles spills registers".into()) } else { Ok(()) }
}
