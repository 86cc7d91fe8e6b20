//! Register allocation and encoding: turns an [`OperationList`] into an x86-64 function.
//!
//! The function follows the System V calling convention. Its arguments are four pointers, the
//! iterations of its loop, and memory to spill registers to.
//!
//! The loop's body has no branches, so every future read is known. When registers run out, the signal whose next read
//! is furthest away is evicted (Belady's algorithm). A plain load can be made again. Any other signal is
//! first spilled, if it is still to be read.

use std::io;

use glidefield_circuit::{Gate, Operation, Signal};
use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};

use super::SPILL_SLOTS;
use super::operations::{Address, Load, OperationList};

/// The registers of the four pointers to which loads and stores are relative.
const POINTERS: [Register; 4] = [Register::RDI, Register::RSI, Register::RDX, Register::RCX];
/// The register that counts the remaining turns of the generated loop.
const ITERATIONS: Register = Register::R8;
/// The register that points to memory for values that do not fit in the vector registers.
const SPILL_MEMORY: Register = Register::R9;

struct Assembler<'a> {
    listing: &'a OperationList,
    /// The size of a vector register in bytes: 32 for AVX2, or 64 for AVX-512.
    width: usize,
    instructions: Vec<Instruction>,
    /// For each vector register, the signal (wire of the circuit) whose value was last put in it.
    registers: Vec<Option<Signal>>,
    /// For each vector of spill memory, the signal (wire of the circuit) whose value was last saved there.
    spilled: Vec<Signal>,
    /// For each signal (wire of the circuit), the indices of the operations that have yet to read it, the latest first.
    readers: Vec<Vec<usize>>,
    /// The shifted loads that have been made. Each is made once, just before its first use.
    shifted: Vec<Signal>,
}

/// Returns x86-64 machine code that runs the operations of `listing` in a loop, on vectors of `width` bytes. It fails
/// if an instruction cannot be encoded, or if more values must be spilled than there is memory for.
pub(crate) fn assemble(listing: &OperationList, width: usize) -> io::Result<Vec<u8>> {
    // `readers` lists, for each wire of the circuit, the operations that read it, the latest first.
    let mut readers = vec![Vec::new(); listing.netlist.signals()];
    for (at, operation) in listing.operations.iter().enumerate().rev() {
        for &operand in &operation.operands {
            readers[operand].push(at);
        }
    }
    // AVX2 has 16 registers of 32 bytes, and AVX-512 has 32 of 64.
    let registers = vec![None; width / 2];
    let mut assembler = Assembler {
        listing,
        width,
        instructions: Vec::new(),
        registers,
        spilled: Vec::new(),
        readers,
        shifted: Vec::new(),
    };
    let bytes = assembler.function().map_err(|error| io::Error::other(error.to_string()))?;
    if assembler.spilled.len() > SPILL_SLOTS { Err(io::Error::other("it needs too many registers")) } else { Ok(bytes) }
}

fn operand(address: Address) -> MemoryOperand {
    MemoryOperand::with_base_displ(POINTERS[address.pointer], address.offset.into())
}

impl Assembler<'_> {
    /// Generates the whole function as machine code: a loop that does the listing's operations and stores, moves the
    /// pointers on, and repeats until its counter is zero.
    fn function(&mut self) -> Result<Vec<u8>, IcedError> {
        let listing = self.listing;
        // An output that is just a load, as when a rule copies one neighbour, has no gate, so it is stored here.
        for store in listing.stores.iter().filter(|store| listing.load(store.signal).is_some()) {
            let register = self.load(store.signal, &[])?;
            self.store_outputs(store.signal, register)?;
        }
        for operation in &listing.operations {
            for &operand in &operation.operands {
                self.shift(operand, &operation.operands)?;
            }
            let register = if self.is_wide() { self.ternary(operation) } else { self.binary(operation) }?;
            self.registers[register] = Some(operation.signal);
            self.store_outputs(operation.signal, register)?;
        }
        for pointer in POINTERS {
            self.instructions.push(Instruction::with2(Code::Add_rm64_imm32, pointer, listing.advance as i32)?);
        }
        self.instructions.push(Instruction::with1(Code::Dec_rm64, ITERATIONS)?);
        // The branch target 0 is the start of the function, which is also the top of the loop.
        self.instructions.extend([Instruction::with_branch(Code::Jne_rel32_64, 0)?, Instruction::with(Code::Retnq)]);
        let mut encoder = Encoder::new(64);
        let mut length = 0;
        for instruction in &self.instructions {
            length += encoder.encode(instruction, length as u64)?;
        }
        Ok(encoder.take_buffer())
    }

    /// If `signal` is a shifted load that has not been made, emits it. The signals in `kept` are not evicted to make
    /// room.
    fn shift(&mut self, signal: Signal, kept: &[Signal]) -> Result<(), IcedError> {
        let Some(Load { address, shift }) = self.listing.load(signal) else { return Ok(()) };
        if shift == 0 || self.shifted.contains(&signal) {
            return Ok(());
        }
        let code = match (self.is_wide(), shift > 0) {
            (true, true) => Code::EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8,
            (true, false) => Code::EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8,
            (false, true) => Code::VEX_Vpslld_ymm_ymm_imm8,
            (false, false) => Code::VEX_Vpsrld_ymm_ymm_imm8,
        };
        let free = self.evict(kept)?;
        let register = self.register(free);
        self.instructions.push(Instruction::with2(self.load_opcode(), register, operand(address))?);
        self.instructions.push(Instruction::with3(code, register, register, u32::from(shift.unsigned_abs()))?);
        self.registers[free] = Some(signal);
        self.shifted.push(signal);
        Ok(())
    }

    /// Emits the AVX2 instruction for one gate, with any loads and spills that it needs. Returns the number of the
    /// register that holds the result.
    fn binary(&mut self, operation: &Operation) -> Result<usize, IcedError> {
        // A signal is a wire of the rule's circuit, and `self.readers` lists the operations that have yet to read each.
        let (code, mut first, mut second) = match self.listing.gate(operation.signal) {
            Gate::And(a, b) => (Code::VEX_Vpand_ymm_ymm_ymmm256, a, b),
            Gate::Or(a, b) => (Code::VEX_Vpor_ymm_ymm_ymmm256, a, b),
            Gate::Xor(a, b) => (Code::VEX_Vpxor_ymm_ymm_ymmm256, a, b),
            Gate::AndNot(a, b) => (Code::VEX_Vpandn_ymm_ymm_ymmm256, b, a),
            Gate::Constant(is_set) => {
                let code = if is_set { Code::VEX_Vpcmpeqd_ymm_ymm_ymmm256 } else { Code::VEX_Vpxor_ymm_ymm_ymmm256 };
                let free = self.evict(&[])?;
                let register = self.register(free);
                self.instructions.push(Instruction::with3(code, register, register, register)?);
                return Ok(free);
            }
            other => unreachable!("a listing has no {other:?}"),
        };
        // Only the second operand may be read from memory. So, unless the gate is AND-NOT, put first the operand that
        // is already in a register, or else the one with more reads to come.
        let wanted = |signal: Signal| (self.find(signal).is_some(), self.readers[signal].len());
        if code != Code::VEX_Vpandn_ymm_ymm_ymmm256 && wanted(second) > wanted(first) {
            std::mem::swap(&mut first, &mut second);
        }
        let source = self.load(first, &[second])?;
        let other = self.find(second).ok_or_else(|| self.memory(second));
        self.retire(operation);
        // Free a register for the result. Passing `second` keeps the memory to which that operand was spilled from
        // being reused before this instruction reads the operand.
        let target = self.evict(&[second])?;
        let [to, source] = [target, source].map(|register| self.register(register));
        self.instructions.push(match other {
            Ok(register) => Instruction::with3(code, to, source, self.register(register)),
            Err(memory) => Instruction::with3(code, to, source, memory),
        }?);
        Ok(target)
    }

    /// Emits the AVX-512 instruction for a function of up to three inputs, with any loads and spills that it needs. The
    /// instruction overwrites its first operand, and its last may be in memory. Returns the number of the register that
    /// holds the result.
    fn ternary(&mut self, operation: &Operation) -> Result<usize, IcedError> {
        // A signal is a wire of the rule's circuit, and `self.readers` lists the operations that have yet to read each.
        const CODE: Code = Code::EVEX_Vpternlogd_zmm_k1z_zmm_zmmm512b32_imm8;
        let all = &operation.operands;
        let mut rest = operation.operands.clone();
        // Operands that are in registers come first, and among those the ones that are read here for the last time.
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

    /// Removes `operation` from each of its operands' lists of reads still to come.
    fn retire(&mut self, operation: &Operation) {
        for &operand in &operation.operands {
            self.readers[operand].pop();
        }
    }

    /// Emits each of the listing's stores of the circuit's wire `signal`, which is in `register`.
    fn store_outputs(&mut self, signal: Signal, register: usize) -> Result<(), IcedError> {
        for store in self.listing.stores.iter().filter(|store| store.signal == signal) {
            let place = operand(store.address);
            self.instructions.push(Instruction::with2(self.store_opcode(), place, self.register(register))?);
        }
        Ok(())
    }

    /// Returns the number of the register that holds the circuit's wire `signal`, first emitting a load if no register
    /// does. The wires in `kept` are not evicted to make room.
    fn load(&mut self, signal: Signal, kept: &[Signal]) -> Result<usize, IcedError> {
        if let Some(register) = self.find(signal) {
            return Ok(register);
        }
        let register = self.evict(kept)?;
        self.instructions.push(Instruction::with2(self.load_opcode(), self.register(register), self.memory(signal))?);
        self.registers[register] = Some(signal);
        Ok(register)
    }

    /// Frees the register whose value is next read furthest in the future, and returns its number. Emits a spill if
    /// that value is still needed and is not already in memory. The circuit's wires in `kept` keep their spill memory,
    /// and also their registers if they are still to be read.
    fn evict(&mut self, kept: &[Signal]) -> Result<usize, IcedError> {
        // `self.readers` lists the operations that have yet to read each wire. A plain load is never spilled,
        // since it can be made again.
        let next_read = |held: Option<Signal>| match held.and_then(|held| Some((held, self.readers[held].last()?))) {
            Some((held, _)) if kept.contains(&held) => 0,
            Some((_, &at)) => at + 1,
            None => usize::MAX,
        };
        let register = (0..self.registers.len()).max_by_key(|&at| next_read(self.registers[at])).unwrap_or_default();
        if let Some(held) = self.registers[register].take()
            && self.listing.load(held).is_none_or(|load| load.shift != 0)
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

    /// The number of the vector register that holds the circuit's wire `signal`, if any does.
    fn find(&self, signal: Signal) -> Option<usize> {
        self.registers.iter().position(|&held| held == Some(signal))
    }

    /// The address from which to load the circuit's wire `signal`: where it was spilled, or else that of the plain load
    /// that it is. Panics if it is in neither.
    fn memory(&self, signal: Signal) -> MemoryOperand {
        if let Some(at) = self.spilled.iter().position(|&held| held == signal) {
            return MemoryOperand::with_base_displ(SPILL_MEMORY, (at * self.width) as i64);
        }
        let load = self.listing.load(signal).filter(|load| load.shift == 0);
        operand(load.expect("a signal that is still to be read is in a register or in memory").address)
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
