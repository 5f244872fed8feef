//! Which files make up libclc in each release, and where they go.

use crate::files::{Batch, WriteError};
use crate::target::AMDHSA_RENAMED;
use crate::{BuildError, Release, TARGETS, Target, header};
use kernlib_builtins::Accuracy;
use kernlib_ir::{AddressSpace, Constant, Global, Module, Type};
use kernlib_llvm::{Machine, bitcode};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// From this release on, each file lies in clang's resource folder, under its triple.
const BY_TRIPLE_SINCE: u32 = 23;

/// Bounds the memory on a machine with many cores.
const LIBRARIES_AT_ONCE: usize = 8;

/// The triples of that layout, each with the target whose code it has.
const TRIPLES: [(&str, &str); 6] = [
    ("amdgcn-amd-amdhsa-llvm", "amdgcn--amdhsa"),
    ("nvptx64-nvidia-cuda", "nvptx64--"),
    ("nvptx64-unknown-nvidiacl", "nvptx64--nvidiacl"),
    ("nvptx64-unknown-unknown", "nvptx64--"),
    ("spirv32-unknown-vulkan", "clspv--"),
    ("spirv64-unknown-vulkan", "clspv64--"),
];

/// What to build.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The targets. With none, all that the release has.
    pub targets: Vec<&'static Target>,
    /// The accuracy of the math functions.
    pub level: Accuracy,
    /// The LLVM that will read the files.
    pub release: Release,
}

/// Why nothing was written.
#[derive(Debug, thiserror::Error)]
pub enum LayoutError {
    /// The release has no place for a target.
    #[error("the layout of LLVM {release} has no `{target}`; build it for release {}", BY_TRIPLE_SINCE - 1)]
    Dropped {
        /// The target's name.
        target: &'static str,
        /// The release.
        release: Release,
    },
    /// pkg-config could not give the prefix back as it is.
    #[error("a .pc file cannot hold the prefix {0:?}: it must be UTF-8 without control characters, $, \" or \\")]
    Prefix(PathBuf),
    /// A library could not be made.
    #[error(transparent)]
    Build(#[from] BuildError),
    /// A file could not be written.
    #[error(transparent)]
    Write(#[from] WriteError),
}

impl Plan {
    /// Writes the libraries and their links into `folder`, all or none. Gives the number of libraries.
    pub fn build(&self, folder: &Path) -> Result<usize, LayoutError> {
        let mut batch = Batch::default();
        let count = self.add_libraries(&mut batch, folder)?;
        batch.commit()?;
        Ok(count)
    }

    /// Writes all that libclc installs, or nothing, into `top`, for use from the absolute path `prefix`.
    /// Gives the number of libraries.
    pub fn install(&self, prefix: &Path, top: &Path) -> Result<usize, LayoutError> {
        if self.is_by_triple() {
            return self.build(&top.join(format!("lib/clang/{}/lib", self.release)));
        }
        let mut batch = Batch::default();
        for name in ["libclc", "mesa-libclc"] {
            batch.file(&top.join(format!("lib/pkgconfig/{name}.pc")), pkg_config(name, prefix)?.as_bytes())?;
        }
        batch.file(&top.join("include/clc/clc.h"), header().as_bytes())?;
        let count = self.add_libraries(&mut batch, &top.join("lib/clc"))?;
        batch.commit()?;
        Ok(count)
    }

    fn is_by_triple(&self) -> bool {
        self.release.major() >= BY_TRIPLE_SINCE
    }

    fn add_libraries(&self, batch: &mut Batch, folder: &Path) -> Result<usize, LayoutError> {
        let files = if self.is_by_triple() { self.files_by_triple()? } else { self.files_by_name() };
        for some in files.chunks(LIBRARIES_AT_ONCE) {
            let built: Vec<_> = some.par_iter().map(|(_, target)| target.library(self.level, self.release)).collect();
            for ((path, target), bytes) in some.iter().zip(built) {
                batch.file(&folder.join(path), &bytes?)?;
                for link in target.link_names() {
                    batch.link(&folder.join(format!("{link}.{}", target.extension())), Path::new(path))?;
                }
            }
        }
        if self.targets.is_empty() && !self.is_by_triple() {
            for (name, disable) in [("subnormal_disable.bc", true), ("subnormal_use_default.bc", false)] {
                batch.file(&folder.join(name), &subnormal_switch(disable)?)?;
            }
        }
        Ok(files.len())
    }

    fn wants(&self, target: &Target) -> bool {
        self.targets.is_empty() || self.targets.iter().any(|wanted| wanted.has_code_of(target))
    }

    fn files_by_name(&self) -> Vec<(String, Target)> {
        let targets = TARGETS.iter().chain([&AMDHSA_RENAMED]).filter(|target| self.wants(target));
        targets.map(|&target| (format!("{}.{}", target.name, target.extension()), target)).collect()
    }

    fn files_by_triple(&self) -> Result<Vec<(String, Target)>, LayoutError> {
        let mut kept = TRIPLES
            .map(|(triple, name)| {
                let mut target = *Target::find(name).expect("the table names targets");
                target.machine = Machine { triple, ..target.machine };
                (format!("{triple}/libclc.bc"), target)
            })
            .to_vec();
        if let Some(dropped) = self.targets.iter().find(|wanted| !kept.iter().any(|(_, each)| wanted.has_code_of(each)))
        {
            return Err(LayoutError::Dropped { target: dropped.name, release: self.release });
        }
        kept.retain(|(_, target)| self.wants(target));
        Ok(kept)
    }
}

/// A module that only sets the variable by which libclc's clients used to turn subnormals off.
fn subnormal_switch(disable: bool) -> Result<Vec<u8>, BuildError> {
    let mut module = Module::default();
    module.globals.push(Global {
        read_only: true,
        mergeable: true,
        initial: Some(Constant::Bits(disable.into())),
        ..Global::new("__CLC_SUBNORMAL_DISABLE", Type::BOOL, AddressSpace::Numbered(0))
    });
    let release = Release::OLDEST.major();
    Ok(bitcode::write(&module, &bitcode::Options { triple: "", data_layout: "", release, ..bitcode::Options::SPIR64 })?)
}

/// The version is that of the libclc which this stands in for.
fn pkg_config(name: &str, prefix: &Path) -> Result<String, LayoutError> {
    let text = prefix.to_str().filter(|text| !text.contains(|c: char| c.is_control() || "$\"\\".contains(c)));
    let prefix = text.ok_or_else(|| LayoutError::Prefix(prefix.to_owned()))?.trim_end_matches('/').replace('#', "\\#");
    Ok(format!(
        "includedir={prefix}/include\n\
         libexecdir={prefix}/lib/clc\n\n\
         Name: {name}\n\
         Description: The builtins of OpenCL C, from kernlib {}\n\
         Version: 0.2.0\n\
         Cflags: -I\"${{includedir}}\"\n\
         Libs: -L\"${{libexecdir}}\"\n",
        env!("CARGO_PKG_VERSION")
    ))
}
