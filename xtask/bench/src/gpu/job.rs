//! One kernel of the race, in both languages, with its arguments.

use kernlib_ir::Format;
use kernlib_run::{Grid, Source};
use std::path::{Path, PathBuf};

/// The folder and the name of the second peer.
pub const NEWEST: (&str, &str) = ("newest", "libdevice 13.5");

/// The same of kernlib's libdevice.
pub const OURS: (&str, &str) = ("kernlib", "kernlib's libdevice");

/// Makes a kernel's OpenCL C.
pub type OpenCl = Box<dyn Fn() -> kernlib_run::Result<Source> + Send + Sync>;

pub struct Job {
    /// The function or example, as the report calls it.
    pub name: &'static str,
    /// The kernel, and its files.
    pub kernel: String,
    /// Whether subnormals are flushed, and whether libclc takes part.
    pub flushes: bool,
    pub has_libclc: bool,
    /// Whether its CUDA needs nothing but libdevice, so that the newest of those can race without nvcc.
    pub only_calls: bool,
    /// Only preparing needs this, so the machine with the GPU needs no checkout. Without it, the CUDA races itself with
    /// two libdevices.
    pub opencl: Option<OpenCl>,
    pub cuda: String,
    pub rounds: Vec<Round>,
}

/// One row of the report.
pub struct Round {
    /// The title of its table.
    pub table: String,
    pub name: String,
    /// Makes the arguments, which only measuring needs.
    pub workload: Box<dyn Fn() -> Workload + Send + Sync>,
}

pub struct Workload {
    pub grid: Grid,
    pub args: Vec<Input>,
    /// What a launch does, in the unit of the table.
    pub work: f64,
    /// The type of the results.
    pub format: Format,
    /// The first work-items whose results are not compared, as the languages differ on what they should be.
    pub left_open: Vec<bool>,
    /// How far the peer's results may be off beyond their rounding, by its own documents.
    pub slack: f64,
}

pub enum Input {
    Value(Vec<u8>),
    Array(Vec<u8>),
    /// Room for this many results.
    Results(usize),
}

impl Job {
    pub fn answers_to(&self, name: &str) -> bool {
        name == self.name || name == self.kernel
    }

    /// The folders of NVIDIA's programs: that of nvcc, and that with the newest libdevice.
    pub fn peers(&self) -> &'static [&'static str] {
        match (&self.opencl, self.only_calls) {
            (None, _) => &[NEWEST.0],
            (_, true) => &["cuda", NEWEST.0],
            (_, false) => &["cuda"],
        }
    }

    /// The folders and names of the libraries that race NVIDIA's.
    pub fn contestants(&self) -> &'static [(&'static str, &'static str)] {
        const ALL: [(&str, &str); 3] =
            [("fast", "kernlib fast"), ("precise", "kernlib precise"), ("libclc", "libclc 22")];
        if self.opencl.is_none() { &[OURS] } else { &ALL[..if self.has_libclc { 3 } else { 2 }] }
    }

    /// Where the code of the `contestant` is kept.
    pub fn ptx_file(&self, folder: &Path, contestant: &str) -> PathBuf {
        folder.join(contestant).join(&self.kernel).with_extension("ptx")
    }

    /// Where NVIDIA's source is kept.
    pub fn cuda_file(&self, folder: &Path) -> PathBuf {
        self.ptx_file(folder, "cuda").with_extension("cu")
    }
}
