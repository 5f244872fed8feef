//! Programs: compiling, linking, and what came of that.

use super::binary::{Binary, Piece};
use super::code::Code;
use super::context::Context;
use super::object::{Class, Object, Ref};
use super::options::Options;
use super::{lock, threads};
use crate::{Result, ensure};
use kernlib_kernel::OpenClC;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::path::{Component, Path};
use std::sync::{Arc, Mutex};

pub struct Program {
    pub context: Ref<Context>,
    pub origin: Origin,
    pub build: Mutex<Build>,
}

/// What a program was made of.
pub enum Origin {
    Source(Vec<u8>),
    Spirv(Intermediate),
    Binary,
    Link,
}

pub struct Intermediate {
    pub bytes: Vec<u8>,
    /// The bytes of each specialisation constant, by its id.
    pub sizes: BTreeMap<u32, usize>,
    /// The values that the program has set.
    pub constants: Mutex<BTreeMap<u32, u64>>,
}

/// What came of the last attempt.
pub struct Build {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub binary: Option<Arc<Binary>>,
    /// Each kernel object holds it too.
    pub code: Option<Arc<Code>>,
}

/// The name by which a source includes it, and its text.
pub type Header<'a> = (String, &'a [u8]);

impl Class for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

impl Program {
    pub fn new(context: Ref<Context>, origin: Origin, binary: Option<Binary>) -> Ref<Self> {
        let (options, log, code) = Default::default();
        let build = Build { status: CL_BUILD_NONE, options, log, binary: binary.map(Arc::new), code };
        Object::new(Self { context, origin, build: Mutex::new(build) })
    }

    /// Its kernels, if it is built.
    pub fn code(&self) -> Result<Arc<Code>> {
        lock(&self.build).code.clone().ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }

    pub fn binary(&self) -> Option<Arc<Binary>> {
        lock(&self.build).binary.clone()
    }

    pub fn build(&self, text: &str) -> Result<()> {
        ensure(!matches!(self.origin, Origin::Link), CL_INVALID_OPERATION)?;
        let (options, given) = (self.options(text, CL_INVALID_BUILD_OPTIONS)?, self.binary());
        self.attempt(text, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, CL_BUILD_PROGRAM_FAILURE, |log| match given {
            Some(binary) if matches!(self.origin, Origin::Binary) => Ok(binary.pieces.clone()),
            _ => Ok(vec![self.piece(&options, &[], log)?]),
        })
    }

    pub fn compile(&self, text: &str, headers: &[Header]) -> Result<()> {
        ensure(matches!(self.origin, Origin::Source(_) | Origin::Spirv(_)), CL_INVALID_OPERATION)?;
        let options = self.options(text, CL_INVALID_COMPILER_OPTIONS)?;
        let compile = |log: &mut String| Ok(vec![self.piece(&options, headers, log)?]);
        self.attempt(text, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, CL_COMPILE_PROGRAM_FAILURE, compile)
    }

    pub fn link(&self, text: &str, kind: cl_program_binary_type, inputs: &[Arc<Binary>]) -> Result<()> {
        let pieces = inputs.iter().flat_map(|binary| binary.pieces.iter().cloned());
        self.attempt(text, kind, CL_LINK_PROGRAM_FAILURE, |_| Ok(pieces.collect()))
    }

    /// If they are wrong, the log says why.
    fn options(&self, text: &str, invalid: cl_int) -> Result<Options> {
        Options::parse(text).or_else(|error| {
            self.attempt(text, CL_PROGRAM_BINARY_TYPE_NONE, invalid, |_| Err(error))?;
            Err(invalid)
        })
    }

    /// Makes a binary of this `kind` of what `gather` gives, and notes how that went.
    fn attempt(
        &self,
        options: &str,
        kind: cl_program_binary_type,
        failure: cl_int,
        gather: impl FnOnce(&mut String) -> anyhow::Result<Vec<Piece>> + Send,
    ) -> Result<()> {
        let mut build = lock(&self.build);
        let has_kernels = build.code.as_ref().is_some_and(|code| Arc::strong_count(code) > 1);
        ensure(!has_kernels && build.status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION)?;
        let (given, mut log) = (build.binary.take().filter(|_| matches!(self.origin, Origin::Binary)), String::new());
        let options = options.to_owned();
        *build = Build { status: CL_BUILD_IN_PROGRESS, options, log: String::new(), binary: given, code: None };
        drop(build);

        let outcome = threads::compiling(|| {
            let binary = Binary { kind, pieces: gather(&mut log)? };
            match kind {
                CL_PROGRAM_BINARY_TYPE_EXECUTABLE => Ok((Some(Arc::new(Code::new(&binary)?)), binary)),
                _ => Ok((binary.read().map(|_| None)?, binary)),
            }
        });
        let mut build = lock(&self.build);
        match outcome {
            Ok((code, binary)) => {
                (build.status, build.log, build.code, build.binary) =
                    (CL_BUILD_SUCCESS, log, code, Some(binary.into()));
                Ok(())
            }
            Err(error) => {
                (build.status, build.log) = (CL_BUILD_ERROR, format!("{log}{error:#}\n"));
                drop(build);
                self.context.report(error);
                Err(failure)
            }
        }
    }

    fn piece(&self, options: &Options, headers: &[Header], log: &mut String) -> anyhow::Result<Piece> {
        let (bytes, constants) = match &self.origin {
            Origin::Source(text) => (parse(text, options, headers, log)?, None),
            Origin::Spirv(spirv) => (spirv.bytes.clone(), Some(lock(&spirv.constants).clone())),
            Origin::Binary | Origin::Link => anyhow::bail!("the program has no source"),
        };
        let is_uniform = options.is_uniform(constants.is_none());
        Ok(Piece { bytes, constants, may_flush: options.may_flush(), is_uniform })
    }
}

/// The bitcode of a source. Its warnings go to the `log`.
fn parse(text: &[u8], options: &Options, headers: &[Header], log: &mut String) -> anyhow::Result<Vec<u8>> {
    let mut source = OpenClC { text: String::from_utf8_lossy(text).into(), path: None, options: options.for_clang() };
    let folder = (!headers.is_empty()).then(tempfile::tempdir).transpose()?;
    if let Some(folder) = &folder {
        // Of several with one name, the first counts.
        for (name, text) in headers.iter().rev() {
            let stays_inside =
                Path::new(name).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
            anyhow::ensure!(stays_inside, "the name of the header `{name}` must be relative, and have no `..`");
            let path = folder.path().join(name);
            std::fs::create_dir_all(kernlib_files::folder_of(&path))?;
            std::fs::write(path, text)?;
        }
        source.options.insert(0, format!("-I{}", folder.path().display()));
    }
    let parsed = kernlib_cpu::compile(&source)?;
    log.extend(parsed.warnings.lines().flat_map(|line| [line, "\n"]));
    Ok(parsed.bitcode)
}
