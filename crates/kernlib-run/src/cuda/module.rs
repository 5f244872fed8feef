//! PTX that the driver has compiled. cudarc's own type would hide the compiler's messages.

use super::{describe, failed};
use crate::{Error, Grid, Result, Signature};
use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::CUfunction_attribute::{self, *};
use cudarc::driver::sys::CUjit_option::*;
use cudarc::driver::{CudaContext, CudaStream, DriverError, result, sys};
use std::ffi::{CString, c_void};
use std::sync::Arc;

pub struct Module {
    context: Arc<CudaContext>,
    handle: sys::CUmodule,
}

// SAFETY: the driver's calls may come from any thread that has bound the context, as each method does.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}

/// A kernel, on the thread that looked it up.
pub struct Function<'a> {
    context: &'a CudaContext,
    handle: sys::CUfunction,
}

/// The blocks of a launch, and the threads of each.
#[derive(Clone, Copy)]
pub struct Shape {
    blocks: [u32; 3],
    threads: [u32; 3],
}

impl Module {
    pub fn load(context: &Arc<CudaContext>, ptx: &str) -> Result<Self> {
        let refused = |log: String| Error::Compile { name: "the PTX".to_owned(), log };
        // The driver takes what does not look like text for a binary, and trusts the sizes in that.
        if !ptx.trim_start().starts_with(".version") {
            return Err(refused("it does not begin with `.version`".to_owned()));
        }
        let text = CString::new(ptx).map_err(|_| refused("it holds a zero byte".to_owned()))?;
        let mut log = [0u8; 4096];
        let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values: [*mut c_void; 2] = [log.as_mut_ptr().cast(), std::ptr::without_provenance_mut(log.len())];
        let mut handle = std::ptr::null_mut();
        context.bind_to_thread().map_err(failed("use the GPU"))?;
        // SAFETY: the text ends in a zero, there are two options with their values, and the log is as long as is said.
        let status = unsafe {
            sys::cuModuleLoadDataEx(&mut handle, text.as_ptr().cast(), 2, options.as_mut_ptr(), values.as_mut_ptr())
        };
        status.result().map_err(|error| {
            let log = String::from_utf8_lossy(log.split(|&byte| byte == 0).next().unwrap_or_default());
            refused(format!("{}\n{log}", describe(error)).trim_end().to_owned())
        })?;
        Ok(Self { context: context.clone(), handle })
    }

    pub fn function(&self, name: &str) -> Result<Function<'_>> {
        self.context.bind_to_thread().map_err(failed("use the GPU"))?;
        // SAFETY: the module stays loaded for as long as the function borrows it.
        let handle = unsafe { result::module::get_function(self.handle, CString::new(name).unwrap_or_default()) };
        Ok(Function { context: &self.context, handle: handle.map_err(failed("find the kernel"))? })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: no function borrows the module any more, and each launch has waited for its kernel.
        // This fails once a kernel has crashed the context, which that launch has reported.
        let _ = self.context.bind_to_thread().and_then(|()| unsafe { result::module::unload(self.handle) });
    }
}

impl Function<'_> {
    /// Splits `grid` into blocks, within the GPU's limits.
    pub fn shape(&self, kernel: &Signature, grid: &Grid) -> Result<Shape> {
        const LIMITS: [[sys::CUdevice_attribute; 2]; 3] = [
            [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X],
            [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y],
            [CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z],
        ];
        if grid.offset() != [0; 3] {
            return Err(Error::Unsupported("a grid with an offset".into()));
        }
        let group = grid.group(kernel, self.attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?)?;
        let mut shape = Shape { blocks: [1; 3], threads: [1; 3] };
        for (axis, [most_blocks, most_threads]) in LIMITS.into_iter().enumerate() {
            let within = |count: usize, limit, what| match self.device_attribute(limit)? {
                most if count <= most => Ok(count as u32),
                most => Err(Error::Grid(format!("the GPU allows {most} {what} along dimension {axis}, not {count}"))),
            };
            shape.threads[axis] = within(group[axis], most_threads, "work-items in a group")?;
            shape.blocks[axis] = within(grid.global()[axis] / group[axis], most_blocks, "work-groups")?;
        }
        Ok(shape)
    }

    /// Beyond 48 KiB, a kernel gets shared memory only if that was asked for beforehand.
    pub fn allow_local_memory(&self, bytes: usize) -> Result<u32> {
        if bytes > self.attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)? {
            let all = self.device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
            let free = all.saturating_sub(self.attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?);
            if bytes > free {
                return Err(Error::Grid(format!("the GPU has {free} bytes for `local` arguments, not {bytes}")));
            }
            let limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function's module is loaded.
            unsafe { result::function::set_function_attribute(self.handle, limit, free as i32) }
                .map_err(failed("reserve local memory"))?;
        }
        Ok(bytes as u32)
    }

    /// Queues a run of the kernel.
    ///
    /// # Safety
    ///
    /// `values` must hold the bytes of each of the kernel's parameters.
    pub unsafe fn launch(
        &self,
        stream: &CudaStream,
        shape: Shape,
        local_bytes: u32,
        values: &mut [Vec<u8>],
    ) -> Result<(), DriverError> {
        let mut pointers: Vec<*mut c_void> = values.iter_mut().map(|value| value.as_mut_ptr().cast()).collect();
        let (blocks, threads) = (shape.blocks.into(), shape.threads.into());
        // SAFETY: the function's module is loaded, and the caller vouches for the values, which the driver copies.
        unsafe { result::launch_kernel(self.handle, blocks, threads, local_bytes, stream.cu_stream(), &mut pointers) }
    }

    fn attribute(&self, attribute: CUfunction_attribute) -> Result<usize> {
        // SAFETY: the function's module is loaded.
        let value = unsafe { result::function::get_function_attribute(self.handle, attribute) };
        Ok(value.map_err(failed("ask for the kernel's limits"))? as usize)
    }

    fn device_attribute(&self, attribute: sys::CUdevice_attribute) -> Result<usize> {
        Ok(self.context.attribute(attribute).map_err(failed("ask for the GPU's limits"))? as usize)
    }
}
