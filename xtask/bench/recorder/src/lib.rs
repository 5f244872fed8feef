//! An OpenCL layer that writes down a program's launches, for the benchmarks to repeat.
//!
//! `OPENCL_LAYERS` names the library, and [`FOLDER_VARIABLE`] where it writes. Of each kernel it keeps the first launch
//! with the most work-items.

mod layer;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::fs;
use std::path::Path;

/// Names the folder that gets one for each kernel.
pub const FOLDER_VARIABLE: &str = "KERNLIB_RECORDINGS";

const DESCRIPTION: &str = "launch.json";

/// All that it takes to repeat a launch.
#[derive(Serialize, Deserialize)]
#[allow(missing_docs, reason = "as OpenCL's calls take them")]
pub struct Launch {
    pub source: String,
    pub options: String,
    pub kernel: String,
    pub offset: Option<Vec<usize>>,
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub args: Vec<Arg>,
    pub objects: Vec<Object>,
}

/// An argument of a kernel.
#[derive(Clone, Serialize, Deserialize)]
pub enum Arg {
    /// These bytes.
    Value(Vec<u8>),
    /// This many bytes of local memory.
    Local(usize),
    /// An index of [`Launch::objects`].
    Object(usize),
}

/// A buffer or an image.
#[derive(Serialize, Deserialize)]
pub struct Object {
    /// What the kernel calls its type.
    pub type_name: String,
    /// Set for an image.
    pub image: Option<Image>,
    /// Its contents before the launch.
    #[serde(skip)]
    pub bytes: Vec<u8>,
}

/// The form of an image in two dimensions.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Image {
    /// OpenCL's codes for the order and the type of the channels.
    pub format: [u32; 2],
    /// The width, the height, and 1.
    pub region: [usize; 3],
}

impl Launch {
    /// The one that was recorded in `folder`.
    pub fn read(folder: &Path) -> Result<Self> {
        let read = |name: &str| fs::read(folder.join(name)).with_context(|| format!("cannot read {folder:?}"));
        let mut launch: Self = serde_json::from_slice(&read(DESCRIPTION)?)?;
        for (index, object) in launch.objects.iter_mut().enumerate() {
            object.bytes = read(&index.to_string())?;
        }
        Ok(launch)
    }

    /// Makes `folder` its recording.
    pub fn write(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        for (index, object) in self.objects.iter().enumerate() {
            fs::write(folder.join(index.to_string()), &object.bytes)?;
        }
        Ok(fs::write(folder.join(DESCRIPTION), serde_json::to_vec(self)?)?)
    }
}
