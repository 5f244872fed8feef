//! The kernels that are raced, and how they are recorded.

use anyhow::{Result, ensure};
use kernlib_recorder::FOLDER_VARIABLE;
use kernlib_testkit::{PYTHON, root};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use xtask::packages::Package::Apt;

/// A function of programs.py.
pub struct Program {
    pub name: &'static str,
    /// What it needs of Debian, beyond pyopencl.
    packages: &'static str,
    /// All of its kernels that take PoCL over 0.2 ms on one core of a Zen 3. The others would time a launch's overhead.
    pub kernels: &'static str,
}

/// The name of the one whose kernels we wrote.
pub const OURS: &str = "examples";

pub const PROGRAMS: [Program; 10] = [
    Program {
        name: "clblast",
        packages: "libclblast1",
        kernels: "TransposeMatrix TransposeMatrixFast TransposePadMatrix Xamax Xdot Xgemm XgemmDirectTN Xgemv \
                  XgemvFast XgemvFastRot Xger",
    },
    Program { name: "clfft", packages: "python3-gpyfft", kernels: "fft_back fft_fwd" },
    Program {
        name: "clpeak",
        packages: "clpeak",
        kernels: "compute_sp_v1 compute_sp_v16 compute_sp_v2 compute_sp_v4 compute_sp_v8",
    },
    Program {
        name: "ffmpeg",
        packages: "ffmpeg",
        kernels: "average avgblur_horiz avgblur_vert convolution_global horiz_sum sobel_global transpose \
                  unsharp_local vert_sum weight_accum",
    },
    Program { name: "hashcat", packages: "hashcat", kernels: "gpu_bzero m01400_s04" },
    Program {
        name: "openmm",
        packages: "python3-simtk libopenmm-plugins",
        kernels: "computeNonbonded findBlocksWithInteractions generateRandomNumbers gridInterpolateForce \
                  gridSpreadCharge sortBuckets",
    },
    Program {
        name: "pyfai",
        packages: "python3-pyfai",
        kernels: "corrections4 csr_integrate4 csr_sigma_clip4 histogram_1d_preproc lut_integrate4",
    },
    Program {
        name: "pyopencl",
        packages: "python3-mako",
        kernels: "axpb divide reduce_kernel_stage1 rng_gen_philox4x32_uniform rng_gen_threefry4x32_normal run \
                  scan_final_update scan_lev1 take tanh_kernel",
    },
    Program {
        name: "silx",
        packages: "python3-silx",
        kernels: "backproj_cpu_kernel convol_1D_X convol_1D_Y convol_2D_XY fill forward_kernel_cpu histogram \
                  max_min_reduction_stage1 medfilt2d reduce_kernel_stage1",
    },
    Program {
        name: OURS,
        packages: "",
        kernels: "black_scholes histogram mandelbrot matmul nbody reduction softmax stencil",
    },
];

impl Program {
    /// The folder with its launches. If there is none, it runs on `driver`, a peer's, which it fits its kernels to.
    pub fn recordings(&self, driver: &Path, recorder: &Path) -> Result<PathBuf> {
        let all = root().join("target/bench-kernels");
        let folder = all.join(self.name);
        if folder.exists() {
            return Ok(folder);
        }
        let packages = self.packages.split_whitespace().chain(["python3-pyopencl"]);
        xtask::setup::install(&Vec::from_iter(packages.map(Apt)))?;
        fs::create_dir_all(&all)?;
        // A program that finds its binaries in a cache shows no source.
        let scratch = tempfile::tempdir_in(all)?;
        let (mut command, unfinished) = (Command::new(PYTHON), scratch.path().join("recordings"));
        command.arg(root().join("xtask/bench/src/kernels/programs.py")).arg(self.name).stdout(Stdio::null());
        command.env("HOME", scratch.path()).env("XDG_CACHE_HOME", scratch.path()).env("PYOPENCL_NO_CACHE", "1");
        command
            .env("OCL_ICD_VENDORS", driver)
            .env("POCL_MAX_WORK_GROUP_SIZE", "1024")
            .env("POCL_CPU_MAX_CU_COUNT", "2");
        let status = command.env("OPENCL_LAYERS", recorder).env(FOLDER_VARIABLE, &unfinished).status()?;
        ensure!(status.success(), "{} failed ({status})", self.name);
        fs::rename(unfinished, &folder)?;
        Ok(folder)
    }
}
