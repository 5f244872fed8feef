//! What the one device is made of, and its limits.

use kernlib_clang::Dialect;
use kernlib_cpu::Processor;
use std::sync::LazyLock;
use std::{env, fs, thread};

/// The bytes of local memory that a work-group may have. They should fit a core's own cache.
pub const LOCAL_MEMORY: usize = 256 << 10;

/// The longest side of an image with one or two dimensions.
pub const IMAGE_SIDE: usize = 16384;
/// That of a volume, and the most layers of an array.
pub const IMAGE_DEPTH: usize = 2048;
/// The most pixels of an image that is a buffer.
pub const IMAGE_BUFFER: usize = 1 << 27;

/// The extensions that OpenCL C does not see.
const HOST_EXTENSIONS: [&str; 10] = [
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_expect_assume",
    "cl_khr_extended_versioning",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_image2d_from_buffer",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_suggested_local_work_size",
];

/// Beside the functions, which OpenCL C 3.0 has as a feature, this promises that one sub-group can wait for another.
pub const UNCLAIMED_EXTENSION: &str = "cl_khr_subgroups";

pub struct Hardware {
    /// Unless kernels cannot be compiled for this machine.
    pub processor: Option<Processor>,
    pub model: String,
    pub threads: usize,
    pub megahertz: u32,
    /// The bytes of the largest cache.
    pub cache: usize,
    /// The bytes that the device offers.
    pub memory: usize,
}

pub static HARDWARE: LazyLock<Hardware> = LazyLock::new(|| {
    let setting = |name| env::var(name).ok()?.parse::<usize>().ok().filter(|&number| number > 0);
    let cache = |level| {
        let size = fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{level}/size")).ok()?;
        size.trim().strip_suffix('K')?.parse::<usize>().ok()
    };
    let kilobytes = fact("/proc/meminfo", "MemTotal").and_then(|it| it.strip_suffix(" kB")?.parse::<usize>().ok());
    let megabytes = setting("KERNLIB_OPENCL_MEMORY").unwrap_or(kilobytes.map_or(1024, |total| total / 1024 / 4 * 3));
    Hardware {
        processor: Processor::best(),
        model: fact("/proc/cpuinfo", "model name").unwrap_or_else(|| env::consts::ARCH.into()),
        threads: setting("RAYON_NUM_THREADS").unwrap_or_else(|| thread::available_parallelism().map_or(1, Into::into)),
        megahertz: fact("/proc/cpuinfo", "cpu MHz").and_then(|it| it.split('.').next()?.parse().ok()).unwrap_or(0),
        cache: (0..5).filter_map(cache).max().unwrap_or(32) << 10,
        memory: megabytes.saturating_mul(1 << 20),
    }
});

impl Hardware {
    /// The most bytes in one buffer or image.
    pub fn largest_allocation(&self) -> usize {
        self.memory / 2
    }

    /// The floats in a register.
    pub fn lanes(&self) -> usize {
        self.processor.map_or(1, Processor::lanes)
    }
}

/// What follows `key` in one of Linux's tables.
fn fact(path: &str, key: &str) -> Option<String> {
    let table = fs::read_to_string(path).ok()?;
    let (_, value) = table.lines().filter_map(|line| line.split_once(':')).find(|(name, _)| name.trim() == key)?;
    Some(value.trim().to_owned())
}

pub fn extensions() -> impl Iterator<Item = &'static str> {
    let is_claimed = |name: &&str| name.starts_with("cl_") && *name != UNCLAIMED_EXTENSION;
    Dialect::Cpu.extensions(300).filter(is_claimed).chain(HOST_EXTENSIONS)
}

/// The optional features of OpenCL C 3.0.
pub fn features() -> impl Iterator<Item = &'static str> {
    Dialect::Cpu.extensions(300).filter(|name| name.starts_with("__opencl_c_"))
}

/// The time in nanoseconds, of the host and the device alike.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes only to `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
