//! The example kernels, with their sizes and inputs.

use anyhow::Result;
use kernlib_run::{Accuracy, Arg, Device, Grid, Source};
use kernlib_testkit::root;
use std::time::Duration;

/// An argument of a kernel.
#[derive(Clone, Copy)]
enum Given {
    /// This many random floats between two bounds.
    Floats(usize, f32, f32),
    Bytes(usize),
    Int(i32),
    Float(f32),
    Local(usize),
    /// This many 32-bit results.
    Out(usize),
}

pub struct Job {
    /// That of the kernel, and of its file in examples/.
    pub name: &'static str,
    global: &'static [usize],
    local: &'static [usize],
    args: &'static [Given],
    /// The difference in a result that rounding explains, if the results are floats.
    tolerance: Option<f32>,
}

const M: usize = 1 << 20;

#[rustfmt::skip]
pub const JOBS: [Job; 8] = {
    use Given::*;
    const PRICES: Given = Floats(4 * M, 5.0, 200.0);
    const MATRIX: Given = Floats(M, -1.0, 1.0);
    [
        Job { name: "black_scholes", global: &[4 * M], local: &[256], tolerance: Some(1e-3),
              args: &[PRICES, PRICES, Floats(4 * M, 0.1, 5.0), Float(0.02), Float(0.3), Out(4 * M), Out(4 * M)] },
        Job { name: "mandelbrot", global: &[1024, 1024], local: &[32, 8], tolerance: None, args: &[Int(256), Out(M)] },
        Job { name: "nbody", global: &[8192], local: &[128], tolerance: Some(0.1),
              args: &[Floats(4 * 8192, 0.0, 1.0), Int(8192), Float(0.125), Out(4 * 8192)] },
        Job { name: "stencil", global: &[2048, 2048], local: &[256, 1], tolerance: Some(1e-4),
              args: &[Floats(4 * M, 0.0, 100.0), Float(0.125), Out(4 * M)] },
        Job { name: "matmul", global: &[1024, 1024], local: &[16, 16], tolerance: Some(1e-3),
              args: &[MATRIX, MATRIX, Int(1024), Out(M)] },
        Job { name: "reduction", global: &[16 * M], local: &[256], tolerance: Some(1e-3),
              args: &[Floats(16 * M, 0.0, 1.0), Local(1024), Out(16 * M / 256)] },
        Job { name: "histogram", global: &[65536], local: &[256], tolerance: None,
              args: &[Bytes(16 * M), Int(16 * M as i32), Out(256)] },
        Job { name: "softmax", global: &[1024 * 256], local: &[256], tolerance: Some(1e-7),
              args: &[Floats(4 * M, 0.0, 10.0), Int(4096), Out(4 * M)] },
    ]
};

/// What a contestant made of a job.
pub struct Outcome {
    /// Those of its quickest launch.
    pub seconds: f32,
    /// The outputs in a row. Integers stand as the floats with their bits.
    pub results: Vec<f32>,
}

impl Job {
    /// Launches the kernel again and again for `budget`.
    pub fn run(&self, device: &dyn Device, budget: Duration) -> Result<Outcome> {
        let source = Source::read(&root().join(format!("examples/{}.cl", self.name)))?;
        let program = device.load(&source, Accuracy::Fast)?;
        let (grid, mut rng) = (Grid::new(self.global, Some(self.local))?, fastrand::Rng::with_seed(1));
        let mut contents: Vec<Vec<u8>> = self.args.iter().map(|given| given.contents(&mut rng)).collect();
        let mut args: Vec<Arg> = self.args.iter().zip(&mut contents).map(|(given, bytes)| given.arg(bytes)).collect();
        // PoCL compiles in the first launch. The histogram adds to its output, so only this launch's results count.
        // SAFETY: each job gives its kernel arrays that suit its grid.
        unsafe { program.launch_unchecked(self.name, &grid, &mut args) }?;
        let outputs = args.iter().filter_map(|arg| if let Arg::Out(bytes) = arg { Some(floats(bytes)) } else { None });
        let results = outputs.collect::<Vec<_>>().concat();
        // SAFETY: as above.
        let time = unsafe { program.time_unchecked(self.name, &grid, &mut args, budget) }?;
        Ok(Outcome { seconds: time.as_secs_f32(), results })
    }

    pub fn agree(&self, these: &[f32], those: &[f32]) -> bool {
        let is_near =
            |(x, y): (&f32, &f32)| self.tolerance.map_or(x.to_bits() == y.to_bits(), |most| (x - y).abs() <= most);
        // A chaotic iteration turns one other rounding into another result.
        let allowed = if self.name == "mandelbrot" { these.len() / 100 } else { 0 };
        these.len() == those.len() && these.iter().zip(those).filter(|&pair| !is_near(pair)).count() <= allowed
    }
}

impl Outcome {
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.seconds.to_ne_bytes(), bytemuck::cast_slice(&self.results)].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (&seconds, results) = bytes.split_first_chunk()?;
        Some(Self { seconds: f32::from_ne_bytes(seconds), results: floats(results) })
    }
}

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&word| f32::from_ne_bytes(word)).collect()
}

impl Given {
    fn contents(self, rng: &mut fastrand::Rng) -> Vec<u8> {
        match self {
            Self::Floats(count, low, high) => {
                let floats: Vec<f32> = (0..count).map(|_| low + (high - low) * rng.f32()).collect();
                bytemuck::cast_slice(&floats).to_vec()
            }
            Self::Bytes(count) => (0..count / 8).flat_map(|_| rng.u64(..).to_ne_bytes()).collect(),
            Self::Int(number) => number.to_ne_bytes().into(),
            Self::Float(number) => number.to_ne_bytes().into(),
            Self::Local(_) => Vec::new(),
            Self::Out(count) => vec![0; 4 * count],
        }
    }

    fn arg(self, bytes: &mut [u8]) -> Arg<'_> {
        match self {
            Self::Floats(..) | Self::Bytes(_) => Arg::In(bytes),
            Self::Int(_) | Self::Float(_) => Arg::Value(bytes),
            Self::Local(size) => Arg::Local(size),
            Self::Out(_) => Arg::Out(bytes),
        }
    }
}
