//! `kernlib llvm-spirv`, which takes the flags of the Khronos translator.

mod flags;

pub use flags::respell;

use crate::{Usage, options};
use anyhow::{Context, anyhow, bail, ensure};
use flags::LlvmSwitch;
use kernlib_ir::{Number, Primitive, Scalar};
use kernlib_libclc::{Release, files};
use kernlib_spirv::read::{self, EXTENSIONS, Environment, Form, Options, SpaceMap, SpecConstant, limits};
use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

/// Translate SPIR-V to LLVM bitcode, as Khronos's `llvm-spirv -r` does. Every flag takes one dash or two.
#[derive(clap::Args)]
#[command(args_override_self = true, version, args = flags::without_effect())]
pub struct Args {
    /// The SPIR-V module, or - for standard input.
    #[arg(value_name = "FILE.spv", default_value = "-")]
    input: PathBuf,
    /// Read SPIR-V. There is no other direction.
    #[arg(short = 'r')]
    reverse: bool,
    /// The file to write, or - for standard output. [default: FILE.bc, or - for standard input]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How builtins are named.
    #[arg(long, value_name = "ENV", default_value = "CL1.2", value_parser = options::one_of(ENVIRONMENTS, |(name, _)| name))]
    spirv_target_env: (&'static str, Environment),
    /// Replace specialisation constants. TYPE is i1, i8, i16, i32, i64, f16, f32 or f64.
    #[arg(long, value_name = "ID:TYPE:VALUE ...", value_parser = parse_specialisations)]
    spec_const: Vec<Vec<Specialisation>>,
    /// List the specialisation constants, and write nothing.
    #[arg(long)]
    spec_const_info: bool,
    /// Allow (+) or refuse (-) extensions, in order; "all" names them all. At first all are allowed.
    #[arg(long, value_name = "+NAME,-NAME", value_delimiter = ',', allow_hyphen_values = true, value_parser = parse_extension)]
    spirv_ext: Vec<(bool, String)>,
    /// List the names of each kernel's parameters, as kernel_arg_name.
    #[arg(long, llvm_switch = false)]
    spirv_gen_kernel_arg_name_md: bool,
    /// Whether built-in variables become calls, or stay variables.
    #[arg(long, value_name = "FORMAT", default_value = "function", value_parser = ["function", "global"])]
    spirv_builtin_format: String,
    /// Restore the attributes, metadata and linkage that NonSemantic.AuxData holds.
    #[arg(long, llvm_switch = false)]
    spirv_preserve_auxdata: bool,
    /// Give SPIR's address spaces other numbers.
    #[arg(long, value_name = "FROM:TO,...", value_parser = parse_space_map)]
    spirv_addrspace_map: Option<SpaceMap>,
    /// The release of LLVM that will read the bitcode, 15 to 23.
    #[arg(long, value_name = "N", default_value_t)]
    llvm: Release,
    #[arg(long, hide = true, aliases = ["to-text", "to-binary"], short = 's', llvm_switch = false)]
    spirv_text: bool,
}

const ENVIRONMENTS: [(&str, Environment); 3] =
    [("CL1.2", Environment::OpenCl12), ("CL2.0", Environment::OpenCl20), ("SPV-IR", Environment::SpirvIr)];

/// A new value for the specialisation constant `id`.
#[derive(Clone, Copy)]
struct Specialisation {
    id: u32,
    value: Number,
}

impl Args {
    pub fn run(self, out: &mut dyn Write) -> anyhow::Result<()> {
        if !self.reverse && !self.spec_const_info || self.spirv_text {
            Err(Usage(anyhow!("kernlib only reads SPIR-V, in its binary form; to translate that to LLVM, give -r")))?;
        }
        let is_piped = self.input == Path::new("-");
        let name = if is_piped { "standard input".into() } else { self.input.display().to_string() };
        let bytes = self.read_input(is_piped).with_context(|| format!("cannot read {name}"))?;
        let translation =
            read::read_as(&bytes, &self.options(), &self.form()).with_context(|| format!("cannot translate {name}"))?;
        if self.spec_const_info {
            return Ok(list(&translation.spec_constants, out)?);
        }
        self.spec_const
            .iter()
            .flatten()
            .try_for_each(|given| given.check(&translation.spec_constants).map_err(Usage))?;

        let output = self.output.unwrap_or_else(|| if is_piped { "-".into() } else { self.input.with_extension("bc") });
        if output == Path::new("-") {
            return Ok(out.write_all(&translation.bitcode()?).and_then(|()| out.flush())?);
        }
        if output.canonicalize().is_ok_and(|output| self.input.canonicalize().is_ok_and(|input| input == output)) {
            Err(Usage(anyhow!("{name} would be overwritten; name another file with -o")))?;
        }
        Ok(files::write(&output, &translation.bitcode()?)?)
    }

    /// Stops just past the limit, for the reader to refuse.
    fn read_input(&self, is_piped: bool) -> io::Result<Vec<u8>> {
        let input: Box<dyn Read> = if is_piped { Box::new(io::stdin()) } else { Box::new(File::open(&self.input)?) };
        let mut bytes = Vec::new();
        input.take(limits::MODULE_BYTES + 1).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn form(&self) -> Form {
        let mut form = Form::default();
        form.builtin_variables = self.spirv_builtin_format == "global";
        form.auxiliary_data = self.spirv_preserve_auxdata;
        form.spaces = self.spirv_addrspace_map.unwrap_or_default();
        form
    }

    fn options(&self) -> Options {
        let mut refused_extensions = BTreeSet::new();
        for (is_allowed, pattern) in &self.spirv_ext {
            for &name in EXTENSIONS.iter().filter(|&name| pattern == "all" || pattern == name) {
                _ = if *is_allowed {
                    refused_extensions.remove(name)
                } else {
                    refused_extensions.insert(name.to_owned())
                };
            }
        }
        Options {
            environment: self.spirv_target_env.1,
            release: self.llvm,
            spec_constants: self.spec_const.iter().flatten().map(|given| (given.id, given.value.bits)).collect(),
            refused_extensions,
            argument_names: self.spirv_gen_kernel_arg_name_md,
        }
    }
}

fn list(constants: &[SpecConstant], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "Number of scalar specialization constants in the module = {}", constants.len())?;
    constants.iter().try_for_each(|&SpecConstant { id, ty }| {
        writeln!(out, "Spec const id = {id}, size in bytes = {}, type = {}", bytes(ty), type_name(ty))
    })
}

fn bytes(ty: Scalar) -> u32 {
    ty.bits().unwrap_or(0).div_ceil(8)
}

fn type_name(ty: Scalar) -> String {
    format!("{}{}", if matches!(ty, Scalar::Float(_)) { 'f' } else { 'i' }, ty.bits().unwrap_or(0))
}

impl Specialisation {
    /// As in OpenCL, the sizes must agree, and the types need not.
    fn check(self, constants: &[SpecConstant]) -> anyhow::Result<()> {
        let (id, given) = (self.id, self.value.ty.scalar());
        let found = constants.iter().find(|constant| constant.id == id);
        let SpecConstant { ty, .. } = *found
            .with_context(|| format!("the module has no specialisation constant {id}; -spec-const-info lists them"))?;
        ensure!(
            bytes(ty) == bytes(given),
            "specialisation constant {id} is an {}, not an {}",
            type_name(ty),
            type_name(given)
        );
        Ok(())
    }
}

fn parse_specialisations(list: &str) -> anyhow::Result<Vec<Specialisation>> {
    let parse = |item: &str| {
        let [id, ty, text] = item.split(':').collect::<Vec<_>>()[..] else { bail!("`{item}` is not ID:TYPE:VALUE") };
        let id = id.parse().map_err(|_| anyhow!("`{id}` is not the number of a specialisation constant"))?;
        let value = if ty == "i1" {
            ensure!(matches!(text, "0" | "1"), "an i1 is 0 or 1, not `{text}`");
            Number::wrapping(Primitive::UChar, (text == "1").into())
        } else {
            // An integer's type has no sign, so either reading will do.
            let readings = Primitive::numbers().filter(|primitive| type_name(primitive.scalar()) == ty);
            let value = readings.map(|primitive| Number::parse(text, primitive)).reduce(Result::or);
            value.with_context(|| format!("`{ty}` is none of i1, i8, i16, i32, i64, f16, f32 and f64"))??
        };
        ensure!(
            !value.to_f64().is_infinite() || text.to_lowercase().contains("inf"),
            "`{text}` is too large for an {ty}"
        );
        Ok(Specialisation { id, value })
    };
    list.split_whitespace().map(parse).collect()
}

fn parse_space_map(list: &str) -> anyhow::Result<SpaceMap> {
    let parse = |item: &str| {
        let pair = item.split_once(':').and_then(|(from, to)| from.parse().ok().zip(to.parse().ok()));
        pair.with_context(|| format!("`{item}` is not FROM:TO, with two numbers below 256"))
    };
    let pairs = list.split(',').filter(|item| !item.is_empty()).map(parse);
    Ok(SpaceMap::new(pairs.collect::<anyhow::Result<Vec<_>>>()?)?)
}

/// A name that kernlib does not know is taken too: a module that uses that extension is refused either way.
fn parse_extension(item: &str) -> anyhow::Result<(bool, String)> {
    match item.split_at_checked(1) {
        Some((sign @ ("+" | "-"), name)) if name == "all" || name.starts_with("SPV_") => Ok((sign == "+", name.into())),
        _ => bail!("expected + or -, and then `all` or a name that starts with SPV_"),
    }
}
