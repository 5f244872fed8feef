//! What a running kernel tells the host, beside its arrays: that it has trapped, and what it prints.

use crate::{Array, Printer, printf};
use kernlib_ir::builder::I64;
use kernlib_ir::{Build, Builder, Terminator, Value};
use kernlib_kernel::{Error, Result};
use std::io::{self, Write};
use std::sync::{Mutex, PoisonError};

/// A word that a trap sets, and then the buffer of `printf`.
pub struct Output<'a> {
    printer: Option<&'a Printer>,
}

impl<'a> Output<'a> {
    /// The bytes of arguments that `printf` can take in one launch.
    pub const PRINTF_BYTES: usize = 8 * printf::WORDS;

    /// That of a kernel with this `printer`, or none.
    pub fn new(printer: Option<&'a Printer>) -> Self {
        Self { printer }
    }

    /// The memory for one launch.
    pub fn memory(&self) -> Result<Array> {
        Array::zeroed(8 * (1 + self.printer.map_or(0, |_| printf::WORDS)), Array::ALIGN)
    }

    /// Calls `run` with the address of the memory, which earlier launches may have used, and delivers what it holds then.
    pub fn capture<T>(&self, run: impl FnOnce(u64) -> Result<T>) -> Result<T> {
        static SPARE: Mutex<Vec<Array>> = Mutex::new(Vec::new());
        let spare = || SPARE.lock().unwrap_or_else(PoisonError::into_inner);
        let used = spare().pop();
        let mut memory = used.map_or_else(|| Array::zeroed(8 * (1 + printf::WORDS), Array::ALIGN), Ok)?;
        let outcome = run(memory.address());
        let delivered = self.deliver(&mut memory);
        let words: &mut [u64] = bytemuck::cast_slice_mut(memory.bytes());
        let written = words.len().min(2 + words[1] as usize);
        words[..written].fill(0);
        spare().push(memory);
        delivered.and(outcome)
    }

    /// Writes what was printed into `memory` to stdout. Fails if the kernel trapped.
    pub fn deliver(&self, memory: &mut Array) -> Result<()> {
        let words: &[u64] = bytemuck::cast_slice(memory.bytes());
        if let Some(printer) = self.printer {
            let mut stdout = io::stdout().lock();
            stdout.write_all(&printer.text(&words[1..])).and_then(|()| stdout.flush()).map_err(Error::Print)?;
        }
        if words[0] == 0 { Ok(()) } else { Err(Error::Trap) }
    }
}

/// The buffer of `printf` in `output`.
pub(crate) fn calls(b: &mut Builder, output: Value) -> Value {
    let one = b.constant(I64, 1);
    b.offset(output, I64, one)
}

/// Adds the code that ends a work-item, and makes the launch fail.
pub(crate) fn trap(b: &mut Builder, output: Value) {
    let one = b.constant(I64, 1);
    b.store(output, one);
    b.end(Terminator::Unreachable);
    b.current = b.block();
}
