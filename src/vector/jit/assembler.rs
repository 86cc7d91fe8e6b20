//! Register allocation and encoding: turns an [`OperationList`] into an x86-64 function.
//!
//! The function follows the System V calling convention. Its arguments are the west, middle and east column, the column
//! to write, the iterations of its loop, and memory to spill registers to.
//!
//! The loop's body has no branches, so every future read is known. When registers run out, the signal whose next read
//! is furthest away is evicted (Belady's algorithm). A cell can be loaded again from its column. Any other signal is
//! first spilled, if it is still to be read.

use std::io;

use glidefield_circuit::{Gate, Operation, Signal};
use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};

use super::operations::{CELLS, OperationList};
use super::{ROWS, SPILL_SLOTS};

const COLUMNS: [Register; 4] = [Register::RDI, Register::RSI, Register::RDX, Register::RCX];
const ITERATIONS: Register = Register::R8;
const SPILL_MEMORY: Register = Register::R9;

struct Assembler<'a> {
    listing: &'a OperationList,
    /// The bytes of a vector.
    width: usize,
    instructions: Vec<Instruction>,
    /// The signal that each register was last given.
    registers: Vec<Option<Signal>>,
    /// The signal that each spill slot was last given.
    spilled: Vec<Signal>,
    /// By signal, the operations that have yet to read it, the last first.
    readers: Vec<Vec<usize>>,
}

/// The code of the function, for vectors of `width` bytes.
pub(crate) fn assemble(listing: &OperationList, width: usize) -> io::Result<Vec<u8>> {
    let mut readers = vec![Vec::new(); listing.netlist.signals()];
    for (at, operation) in listing.operations.iter().enumerate().rev() {
        for &operand in &operation.operands {
            readers[operand].push(at);
        }
    }
    // AVX2 has 16 registers of 32 bytes, and AVX-512 has 32 of 64.
    let registers = vec![None; width / 2];
    let mut assembler = Assembler { listing, width, instructions: Vec::new(), registers, spilled: Vec::new(), readers };
    let bytes = assembler.function().map_err(|error| io::Error::other(error.to_string()))?;
    if assembler.spilled.len() > SPILL_SLOTS { Err(io::Error::other("it needs too many registers")) } else { Ok(bytes) }
}

impl Assembler<'_> {
    fn function(&mut self) -> Result<Vec<u8>, IcedError> {
        let listing = self.listing;
        // A rule may copy one neighbour, with no gate at all.
        for &cell in listing.outputs.iter().filter(|&&output| output < CELLS) {
            let register = self.load(cell, &[])?;
            self.store_outputs(cell, register)?;
        }
        for operation in &listing.operations {
            let register = if self.is_wide() { self.ternary(operation) } else { self.binary(operation) }?;
            self.registers[register] = Some(operation.signal);
            self.store_outputs(operation.signal, register)?;
        }
        for column in COLUMNS {
            self.instructions.push(Instruction::with2(Code::Add_rm64_imm32, column, (ROWS * self.width) as i32)?);
        }
        self.instructions.push(Instruction::with1(Code::Dec_rm64, ITERATIONS)?);
        self.instructions.extend([Instruction::with_branch(Code::Jne_rel32_64, 0)?, Instruction::with(Code::Retnq)]);
        let mut encoder = Encoder::new(64);
        let mut length = 0;
        for instruction in &self.instructions {
            length += encoder.encode(instruction, length as u64)?;
        }
        Ok(encoder.take_buffer())
    }

    /// One gate in AVX2, whose second operand may be in memory. Returns the register that it is in.
    fn binary(&mut self, operation: &Operation) -> Result<usize, IcedError> {
        let (code, mut first, mut second) = match self.listing.gate(operation.signal) {
            Gate::And(a, b) => (Code::VEX_Vpand_ymm_ymm_ymmm256, a, b),
            Gate::Or(a, b) => (Code::VEX_Vpor_ymm_ymm_ymmm256, a, b),
            Gate::Xor(a, b) => (Code::VEX_Vpxor_ymm_ymm_ymmm256, a, b),
            Gate::AndNot(a, b) => (Code::VEX_Vpandn_ymm_ymm_ymmm256, b, a),
            Gate::Constant(true) => {
                let free = self.evict(&[])?;
                let ones = self.register(free);
                self.instructions.push(Instruction::with3(Code::VEX_Vpcmpeqd_ymm_ymm_ymmm256, ones, ones, ones)?);
                return Ok(free);
            }
            other => unreachable!("a listing has no {other:?}"),
        };
        let wanted = |signal: Signal| (self.find(signal).is_some(), self.readers[signal].len());
        if code != Code::VEX_Vpandn_ymm_ymm_ymmm256 && wanted(second) > wanted(first) {
            std::mem::swap(&mut first, &mut second);
        }
        let source = self.load(first, &[second])?;
        let other = self.find(second).ok_or_else(|| self.memory(second));
        self.retire(operation);
        // Naming the second keeps its spill slot from being reused before it is read.
        let target = self.evict(&[second])?;
        let [to, source] = [target, source].map(|register| self.register(register));
        self.instructions.push(match other {
            Ok(register) => Instruction::with3(code, to, source, self.register(register)),
            Err(memory) => Instruction::with3(code, to, source, memory),
        }?);
        Ok(target)
    }

    /// One operation in AVX-512, which overwrites its first operand, and whose last may be in memory.
    fn ternary(&mut self, operation: &Operation) -> Result<usize, IcedError> {
        const CODE: Code = Code::EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8;
        let all = &operation.operands;
        let mut rest = operation.operands.clone();
        rest.sort_by_key(|&signal| (self.find(signal).is_none(), self.readers[signal].len() > 1));
        // The register of an operand that is read here for the last time can take the result, with no copy.
        let spent = rest.first().and_then(|&signal| self.find(signal).filter(|_| self.readers[signal].len() == 1));
        let first = if spent.is_some() || rest.len() == 3 { Some(rest.remove(0)) } else { None };
        let second = rest.first().copied();
        let third = rest.get(1).copied();
        let source = second.map(|second| self.load(second, all)).transpose()?;
        if let Some(third) = third.filter(|&third| self.readers[third].len() > 1) {
            self.load(third, all)?;
        }
        let target = match spent {
            Some(register) => register,
            None => self.evict(all)?,
        };
        let to = self.register(target);
        let source = self.register(source.unwrap_or(target));
        if let (Some(first), None) = (first, spent) {
            self.instructions.push(match self.find(first) {
                Some(register) => Instruction::with2(self.load_opcode(), to, self.register(register)),
                None => Instruction::with2(self.load_opcode(), to, self.memory(first)),
            }?);
        }
        let table = u32::from(self.listing.table(operation.signal, [first, second, third]));
        self.instructions.push(match third.map(|third| self.find(third).ok_or(third)) {
            Some(Ok(register)) => Instruction::with4(CODE, to, source, self.register(register), table),
            Some(Err(third)) => Instruction::with4(CODE, to, source, self.memory(third), table),
            None => Instruction::with4(CODE, to, source, source, table),
        }?);
        self.retire(operation);
        Ok(target)
    }

    /// Records that `operation` has read its operands.
    fn retire(&mut self, operation: &Operation) {
        for &operand in &operation.operands {
            self.readers[operand].pop();
        }
    }

    /// Stores `register` to each output row whose next state is `signal`.
    fn store_outputs(&mut self, signal: Signal, register: usize) -> Result<(), IcedError> {
        for row in (0..ROWS).filter(|&row| self.listing.outputs[row] == signal) {
            let place = self.vector(COLUMNS[3], row);
            self.instructions.push(Instruction::with2(self.store_opcode(), place, self.register(register))?);
        }
        Ok(())
    }

    /// The register of `signal`, into which it is loaded if need be. The signals in `kept` stay where they are.
    fn load(&mut self, signal: Signal, kept: &[Signal]) -> Result<usize, IcedError> {
        if let Some(register) = self.find(signal) {
            return Ok(register);
        }
        let register = self.evict(kept)?;
        self.instructions.push(Instruction::with2(self.load_opcode(), self.register(register), self.memory(signal))?);
        self.registers[register] = Some(signal);
        Ok(register)
    }

    /// Frees a register, but none of a signal in `kept` that is still to be read.
    fn evict(&mut self, kept: &[Signal]) -> Result<usize, IcedError> {
        let next_read = |held: Option<Signal>| match held.and_then(|held| Some((held, self.readers[held].last()?))) {
            Some((held, _)) if kept.contains(&held) => 0,
            Some((_, &at)) => at + 1,
            None => usize::MAX,
        };
        let register = (0..self.registers.len()).max_by_key(|&at| next_read(self.registers[at])).unwrap_or_default();
        if let Some(held) = self.registers[register].take()
            && held >= CELLS
            && !self.readers[held].is_empty()
            && !self.spilled.contains(&held)
        {
            match self.spilled.iter_mut().find(|old| self.readers[**old].is_empty() && !kept.contains(old)) {
                Some(place) => *place = held,
                None => self.spilled.push(held),
            }
            self.instructions.push(Instruction::with2(
                self.store_opcode(),
                self.memory(held),
                self.register(register),
            )?);
        }
        Ok(register)
    }

    /// The register that holds `signal`, if any does.
    fn find(&self, signal: Signal) -> Option<usize> {
        self.registers.iter().position(|&held| held == Some(signal))
    }

    /// Where a signal is that has no register.
    fn memory(&self, signal: Signal) -> MemoryOperand {
        match self.spilled.iter().position(|&held| held == signal) {
            Some(at) => self.vector(SPILL_MEMORY, at),
            None => {
                assert!(signal < CELLS, "signal {signal} is nowhere");
                self.vector(COLUMNS[signal % 3], signal / 3)
            }
        }
    }

    fn vector(&self, base: Register, index: usize) -> MemoryOperand {
        MemoryOperand::with_base_displ(base, (index * self.width) as i64)
    }

    /// Whether the code is for AVX-512.
    fn is_wide(&self) -> bool {
        self.width == 64
    }

    fn register(&self, number: usize) -> Register {
        (if self.is_wide() { Register::ZMM0 } else { Register::YMM0 }) + number as u32
    }

    fn load_opcode(&self) -> Code {
        if self.is_wide() { Code::EVEX_Vmovdqu32_zmm_k1z_zmmm512 } else { Code::VEX_Vmovdqu_ymm_ymmm256 }
    }

    fn store_opcode(&self) -> Code {
        if self.is_wide() { Code::EVEX_Vmovdqu32_zmmm512_k1z_zmm } else { Code::VEX_Vmovdqu_ymmm256_ymm }
    }
}
