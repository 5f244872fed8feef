//! One kernel of the race, in both languages, with its arguments.

use kernlib_ir::Format;
use kernlib_run::{Grid, Source};
use std::path::{Path, PathBuf};

pub struct Job {
    /// The function or example, as the report calls it.
    pub name: &'static str,
    /// The kernel, and its files.
    pub kernel: String,
    /// The title of its table.
    pub table: &'static str,
    /// Only preparing needs this, so the machine with the GPU needs no checkout.
    pub opencl: Box<dyn Fn() -> kernlib_run::Result<Source> + Send + Sync>,
    pub cuda: String,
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

    /// Where the code of the `contestant` is kept.
    pub fn ptx_file(&self, folder: &Path, contestant: &str) -> PathBuf {
        folder.join(contestant).join(&self.kernel).with_extension("ptx")
    }

    /// Where NVIDIA's source is kept.
    pub fn cuda_file(&self, folder: &Path) -> PathBuf {
        self.ptx_file(folder, "cuda").with_extension("cu")
    }
}

/// `numbers` as an array of floats or doubles.
pub fn encode(format: Format, numbers: impl IntoIterator<Item = f64>) -> Vec<u8> {
    match format {
        Format::Double => bytemuck::cast_slice(&Vec::from_iter(numbers)).to_vec(),
        _ => bytemuck::cast_slice(&Vec::from_iter(numbers.into_iter().map(|number| number as f32))).to_vec(),
    }
}

/// The numbers in an array of floats or doubles.
pub fn decode(format: Format, bytes: &[u8]) -> Vec<f64> {
    let number = |bytes| match format {
        Format::Double => bytemuck::pod_read_unaligned(bytes),
        _ => bytemuck::pod_read_unaligned::<f32>(bytes).into(),
    };
    bytes.chunks_exact(format.bits() as usize / 8).map(number).collect()
}
