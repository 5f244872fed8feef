//! A stream with the memory that a launch needs, kept from one launch to the next.

use cudarc::driver::sys::{CUdeviceptr, CUevent_flags};
use cudarc::driver::{CudaContext, CudaEvent, CudaSlice, CudaStream, DevicePtr, DriverError, PinnedHostSlice};
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

type Result<T> = std::result::Result<T, DriverError>;

/// Arrays pass through pinned memory in pieces of this size, so that several threads can copy at once.
const STAGING_BYTES: usize = 4 << 20;

pub struct Queue {
    stream: Arc<CudaStream>,
    /// By the index of the argument.
    buffers: HashMap<usize, CudaSlice<u8>>,
    staging: PinnedHostSlice<u8>,
    start: CudaEvent,
    end: CudaEvent,
}

impl Queue {
    pub fn new(context: &Arc<CudaContext>) -> Result<Self> {
        // SAFETY: the memory is zeroed before anything can read it.
        let staging = unsafe {
            let mut staging = context.alloc_pinned_with_flags::<u8>(STAGING_BYTES, 0)?;
            staging.as_mut_ptr()?.write_bytes(0, STAGING_BYTES);
            staging
        };
        let timer = || context.new_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        Ok(Self { stream: context.new_stream()?, buffers: HashMap::new(), staging, start: timer()?, end: timer()? })
    }

    /// Fills the array of argument `index` with `size` zeros, and returns its address.
    pub fn zeros(&mut self, index: usize, size: usize) -> Result<CUdeviceptr> {
        let buffer = match self.buffers.remove(&index).filter(|buffer| buffer.len() >= size) {
            Some(mut buffer) => self.stream.memset_zeros(&mut buffer.slice_mut(..size)).map(|()| buffer)?,
            None => self.stream.alloc_zeros(size.max(1))?,
        };
        let (address, _) = buffer.device_ptr(&self.stream);
        self.buffers.insert(index, buffer);
        Ok(address)
    }

    /// Fills the array of argument `index` with `bytes`, and returns its address.
    pub fn upload(&mut self, index: usize, bytes: &[u8]) -> Result<CUdeviceptr> {
        let address = self.zeros(index, bytes.len())?;
        let buffer = self.buffers.get_mut(&index).expect("it was just filled");
        for (piece, offset) in bytes.chunks(STAGING_BYTES).zip((0..).step_by(STAGING_BYTES)) {
            let staged = &mut self.staging.as_mut_slice()?[..piece.len()];
            staged.copy_from_slice(piece);
            self.stream.memcpy_htod(&*staged, &mut buffer.slice_mut(offset..offset + piece.len()))?;
            self.stream.synchronize()?;
        }
        Ok(address)
    }

    /// Copies back the array of argument `index`, which was filled with as many bytes.
    pub fn download(&mut self, index: usize, bytes: &mut [u8]) -> Result<()> {
        for (piece, offset) in bytes.chunks_mut(STAGING_BYTES).zip((0..).step_by(STAGING_BYTES)) {
            let staged = &mut self.staging.as_mut_slice()?[..piece.len()];
            self.stream.memcpy_dtoh(&self.buffers[&index].slice(offset..offset + piece.len()), staged)?;
            self.stream.synchronize()?;
            piece.copy_from_slice(staged);
        }
        Ok(())
    }

    /// Waits for what `enqueue` puts on the stream, and returns the GPU's time for it.
    pub fn timed(&self, enqueue: impl FnOnce(&CudaStream) -> Result<()>) -> Result<Duration> {
        self.start.record(&self.stream)?;
        enqueue(&self.stream)?;
        self.end.record(&self.stream)?;
        self.stream.synchronize()?;
        Ok(Duration::from_secs_f32(self.start.elapsed_ms(&self.end)?.max(0.0) / 1000.0))
    }
}
