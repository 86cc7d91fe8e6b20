//! The faults of a driver's compiler, and the log of how large each dispatch is.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ffi::CStr;
use std::sync::Mutex;
use std::time::Duration;

use super::{Status, Word, fault, fault_text, log, real, symbol};

// SPIR-V's numbers.
const HEADER_WORDS: usize = 5;
const OP_ENTRY_POINT: u32 = 15;
const OP_EXECUTION_MODE: u32 = 16;
const LOCAL_SIZE: u32 = 17;
const OP_BITWISE_OR: u32 = 197;
const OP_BITWISE_XOR: u32 = 198;
const OP_BITWISE_AND: u32 = 199;

#[repr(C)]
#[derive(Clone, Copy)]
struct ModuleInfo {
    header: [Word; 3],
    bytes: usize,
    code: *const u32,
}

#[derive(Clone, Default)]
struct Shader {
    entry: String,
    workgroup_size: u32,
}

static PIPELINES: Mutex<BTreeMap<Word, Shader>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// wgpu makes a module of one entry point just before each pipeline, and records a command buffer on one thread.
    static LAST_MADE: RefCell<Shader> = RefCell::default();
    static BOUND: RefCell<Shader> = RefCell::default();
}

/// Calls `visit` with the opcode and the words of each instruction.
fn for_each_instruction(code: &mut [u32], mut visit: impl FnMut(u32, &mut [u32])) {
    let mut at = HEADER_WORDS;
    while let Some(&first) = code.get(at) {
        let length = (first >> 16) as usize;
        visit(first & 0xffff, &mut code[at..at + length]);
        at += length;
    }
}

fn describe(code: &mut [u32]) -> Shader {
    let mut shader = Shader::default();
    for_each_instruction(code, |opcode, words| match opcode {
        OP_ENTRY_POINT => {
            let bytes: Vec<u8> = words[3..].iter().flat_map(|word| word.to_le_bytes()).collect();
            shader.entry = CStr::from_bytes_until_nul(&bytes).unwrap().to_string_lossy().into();
        }
        OP_EXECUTION_MODE if words[2] == LOCAL_SIZE => shader.workgroup_size = words[3..].iter().product(),
        _ => {}
    });
    shader
}

fn spoil_step_kernel(code: &mut [u32]) {
    /// A mask of `interleave.wgsl`, which only step kernels have; and the declaration that shuffles are used.
    const MASK: u32 = 0x318c_6318;
    const SHUFFLES: [u32; 2] = [2 << 16 | 17, 66];
    let shuffles = code.windows(2).any(|words| words == SHUFFLES);
    if let Some(mask) = code.iter_mut().find(|word| **word == MASK) {
        log("compile");
        std::thread::sleep(Duration::from_millis(fault("slow-compile").unwrap_or(0)));
        *mask ^= u32::from(fault("miscompile").is_some_and(|which| shuffles || which == 2)) << 20;
    }
}

fn sabotage(code: &mut [u32]) {
    let mut victim = OP_BITWISE_AND;
    for_each_instruction(code, |opcode, _| {
        if opcode == OP_BITWISE_XOR {
            victim = OP_BITWISE_XOR;
        }
    });
    for_each_instruction(code, |opcode, words| {
        if opcode == victim {
            words[0] = words[0] - victim + OP_BITWISE_OR;
        }
    });
}

extern "C" fn create_module(device: Word, info: &ModuleInfo, allocator: Word, module: Word) -> Status {
    // SAFETY: the code is that long.
    let mut code = unsafe { std::slice::from_raw_parts(info.code, info.bytes / 4) }.to_vec();
    spoil_step_kernel(&mut code);
    let shader = describe(&mut code);
    let suffers = |name: &str| fault_text(name) == Some(&shader.entry);
    if suffers("crash") {
        std::process::abort();
    }
    while suffers("hang") {
        std::thread::park();
    }
    if suffers("sabotage") {
        sabotage(&mut code);
    }
    LAST_MADE.set(shader);
    let info = ModuleInfo { code: code.as_ptr(), ..*info };
    real!(vkCreateShaderModule(device, &raw const info, allocator, module) -> Status)
}

extern "C" fn create_pipeline(
    device: Word,
    cache: Word,
    count: u32,
    info: Word,
    allocator: Word,
    made: &mut Word,
) -> Status {
    assert_eq!(count, 1, "wgpu makes one pipeline at a time");
    let status = real!(vkCreateComputePipelines(device, cache, count, info, allocator, &raw mut *made) -> Status);
    PIPELINES.lock().unwrap().insert(*made, LAST_MADE.take());
    status
}

extern "C" fn bind_pipeline(commands: Word, bind_point: u32, pipeline: Word) {
    BOUND.set(PIPELINES.lock().unwrap().get(&pipeline).cloned().unwrap_or_default());
    real!(vkCmdBindPipeline(commands, bind_point, pipeline) -> ());
}

extern "C" fn dispatch(commands: Word, x: u32, y: u32, z: u32) {
    BOUND.with_borrow(|shader| log(&format!("dispatch:{}:{}", shader.entry, x * y * z * shader.workgroup_size)));
    real!(vkCmdDispatch(commands, x, y, z) -> ());
}

pub(crate) fn wrapper(name: &[u8]) -> Option<*const ()> {
    Some(match name {
        b"vkCreateShaderModule" => create_module as *const (),
        _ if fault("dispatches").is_none() => return None,
        b"vkCreateComputePipelines" => create_pipeline as *const (),
        b"vkCmdBindPipeline" => bind_pipeline as *const (),
        b"vkCmdDispatch" => dispatch as *const (),
        _ => return None,
    })
}
