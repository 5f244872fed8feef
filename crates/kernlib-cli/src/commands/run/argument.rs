//! The arguments of `kernlib run`, from their text to their bytes.

use crate::Usage;
use anyhow::{Context, Result, anyhow, bail, ensure};
use kernlib_check::Number;
use kernlib_ir::Primitive;
use kernlib_run::npy::{Array, numpy_name};
use kernlib_run::{Arg, Numeric, Param, Passing, Signature};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// An argument as it is written.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// A number, or the lanes of a vector with commas between them. Its type is the parameter's.
    Numbers(String),
    In(PathBuf),
    Out {
        path: PathBuf,
        count: Option<usize>,
        ty: Option<Numeric>,
    },
    InOut(PathBuf, PathBuf),
    Local(usize),
}

impl FromStr for Argument {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let path = |text: &str| if text.is_empty() { Err("a file's name is missing") } else { Ok(PathBuf::from(text)) };
        match text.split_once(':') {
            None if text.ends_with(".npy") => Err("a file needs in:, out: or inout: before it"),
            None => Ok(Self::Numbers(text.to_owned())),
            Some(("in", file)) => Ok(Self::In(path(file)?)),
            Some(("out", rest)) => {
                let (rest, ty) = split_suffix(rest, Numeric::named);
                let (file, count) = split_suffix(rest, |count| count.parse().ok());
                if file.contains(".npy:") && !file.ends_with(".npy") {
                    return Err("after the file's name come only :COUNT, a whole number, and :TYPE");
                }
                Ok(Self::Out { path: path(file)?, count, ty })
            }
            Some(("inout", files)) => {
                // A name may hold a colon too.
                let colon = files.find(".npy:").map(|ending| ending + ".npy".len()).or(files.find(':'));
                let colon = colon.ok_or("inout: takes the file to read and the file to write, with a colon between")?;
                Ok(Self::InOut(path(&files[..colon])?, path(&files[colon + 1..])?))
            }
            Some(("local", bytes)) => bytes.parse().map(Self::Local).map_err(|_| "local: takes a number of bytes"),
            Some(_) => Err("an argument is a number, or starts with in:, out:, inout: or local:"),
        }
    }
}

/// Takes off what follows the last colon, if `parse` accepts it.
fn split_suffix<T>(text: &str, parse: impl Fn(&str) -> Option<T>) -> (&str, Option<T>) {
    text.rsplit_once(':').and_then(|(rest, suffix)| Some((rest, Some(parse(suffix)?)))).unwrap_or((text, None))
}

/// An argument with its bytes.
pub enum Bound<'a> {
    Value(Vec<u8>),
    In(Array),
    Out(Array, &'a Path),
    InOut(Array, &'a Path),
    Local(usize),
}

impl Bound<'_> {
    pub fn arg(&mut self) -> Arg<'_> {
        match self {
            Self::Value(bytes) => Arg::Value(bytes),
            Self::In(array) => Arg::In(&array.bytes),
            Self::Out(array, _) => Arg::Out(&mut array.bytes),
            Self::InOut(array, _) => Arg::InOut(&mut array.bytes),
            Self::Local(bytes) => Arg::Local(*bytes),
        }
    }

    /// The file that it goes to after the launch.
    pub fn output(&self) -> Option<(&Path, &Array)> {
        match self {
            Self::Out(array, path) | Self::InOut(array, path) => Some((path, array)),
            _ => None,
        }
    }
}

/// Fails if one result would overwrite another.
pub fn check_outputs_differ(arguments: &[Argument]) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    for argument in arguments {
        if let Argument::Out { path, .. } | Argument::InOut(_, path) = argument {
            let is_device = path.exists() && !path.is_file();
            let is_new = is_device || seen.insert(std::path::absolute(path)?);
            ensure!(is_new, Usage(anyhow!("two arguments are written to {}", path.display())));
        }
    }
    Ok(())
}

/// Gives each of `arguments` the type of its parameter, and reads the files.
pub fn bind<'a>(arguments: &'a [Argument], kernel: &Signature, work_items: usize) -> Result<Vec<Bound<'a>>> {
    kernel.check_count(arguments.len())?;
    let mut last_read = None;
    let mut bind_one = |(argument, param): (&'a Argument, &Param)| match argument {
        Argument::Numbers(text) if matches!(param.passing, Passing::Value | Passing::Untyped) => {
            Ok(Bound::Value(value(text, param)?))
        }
        &Argument::Local(bytes) if param.passing == Passing::Local => Ok(Bound::Local(bytes)),
        Argument::In(path) | Argument::InOut(path, _) if param.takes_array() => {
            let array = read(path, param).with_context(|| format!("cannot use {}", path.display()))?;
            last_read = Some(array.scalar);
            let count = element(param).map(|ty| array.bytes.len() / ty.size());
            if let Some(count) = count.filter(|&count| count < work_items && param.passing == Passing::Global) {
                writeln!(io::stderr(), "note: {} has {count} elements, for {work_items} work-items", path.display())?;
            }
            Ok(if let Argument::InOut(_, to) = argument { Bound::InOut(array, to) } else { Bound::In(array) })
        }
        Argument::Out { path, count, ty } if param.takes_array() => {
            let ty = output_type(param, *ty, last_read, path)?;
            let lanes = (ty.lanes > 1).then(|| ty.stored_lanes());
            let shape = [count.unwrap_or(work_items)].into_iter().chain(lanes).collect();
            Ok(Bound::Out(Array::zeros(ty.scalar, shape)?, path))
        }
        _ => bail!(param.expected(match param.passing {
            Passing::Global | Passing::Constant => "an array: in:A.npy, out:B.npy or inout:A.npy:B.npy",
            Passing::Local => "local:BYTES",
            Passing::Value | Passing::Untyped => "a number",
        })),
    };
    arguments.iter().zip(&kernel.params).map(&mut bind_one).collect()
}

/// What `param` points to, if that is known.
fn element(param: &Param) -> Option<Numeric> {
    param.numeric().filter(|_| param.passing != Passing::Untyped)
}

fn value(text: &str, param: &Param) -> Result<Vec<u8>> {
    let ty = param.numeric().ok_or_else(|| param.expected("a value that cannot be written as numbers"))?;
    let lane = |text: &str| {
        let suits_text = |it: &Primitive| it.is_signed() == text.starts_with('-') && it.scalar() == ty.scalar.scalar();
        let either = Primitive::INTEGERS.into_iter().find(suits_text);
        let number = Number::parse(
            text,
            either.filter(|_| param.passing == Passing::Untyped || param.is_signless).unwrap_or(ty.scalar),
        );
        let bits = number.map_err(|error| param.expected(format!("a number, and {error}")))?.bits;
        anyhow::Ok(match ty.scalar.bits() {
            8 => (bits as u8).to_ne_bytes().to_vec(),
            16 => (bits as u16).to_ne_bytes().to_vec(),
            32 => (bits as u32).to_ne_bytes().to_vec(),
            _ => bits.to_ne_bytes().to_vec(),
        })
    };
    let mut bytes = match &text.split(',').map(str::trim).map(lane).collect::<Result<Vec<_>>>()?[..] {
        [all] => all.repeat(ty.lanes),
        lanes if lanes.len() == ty.lanes => lanes.concat(),
        _ if ty.lanes == 1 => bail!(param.expected("one number")),
        _ => bail!(param.expected(format!("one number, or {} with commas between them", ty.lanes))),
    };
    bytes.resize(ty.size(), 0);
    Ok(bytes)
}

fn read(path: &Path, param: &Param) -> Result<Array> {
    let array = Array::read(File::open(path)?)?;
    ensure!(!array.bytes.is_empty(), "the array is empty");
    let Some(ty) = element(param) else { return Ok(array) };
    let suits = param.accepts(array.scalar) || array.scalar == Primitive::Bool && ty.scalar.bits() == 8;
    ensure!(suits, "it holds {}, and `{param}` takes {}", numpy_name(array.scalar), numpy_name(ty.scalar));
    let is_unpadded = ty.lanes == 3 && array.shape.len() > 1 && array.shape.last() == Some(&3);
    ensure!(
        !is_unpadded && array.bytes.len().is_multiple_of(ty.size()),
        "its shape is {:?}, and `{param}` takes {} numbers for each element",
        array.shape,
        ty.stored_lanes()
    );
    // The kernel may write any byte into it.
    Ok(Array { scalar: if array.scalar == Primitive::Bool { ty.scalar } else { array.scalar }, ..array })
}

fn output_type(param: &Param, given: Option<Numeric>, last_read: Option<Primitive>, path: &Path) -> Result<Numeric> {
    let is_unsaid = param.passing == Passing::Untyped || param.type_name == "void";
    match (element(param), given, last_read) {
        (Some(ty), Some(given), _) if ty.lanes != given.lanes || !param.accepts(given.scalar) => {
            bail!(param.expected("an array of its own type"))
        }
        (_, Some(ty), _) | (Some(ty), ..) => Ok(ty),
        (None, None, Some(scalar)) if is_unsaid => {
            writeln!(
                io::stderr(),
                "the kernel does not give the type of {}; taking {scalar}, as before it",
                path.display()
            )?;
            Ok(Numeric { scalar, lanes: 1 })
        }
        _ => bail!(param.expected(format!("a count and a type here, as in out:{}:1000:float", path.display()))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colon_in_a_name_is_part_of_the_name() {
        let parse = |text: &str| text.parse::<Argument>().unwrap();
        assert_eq!(parse("in:12:30.npy"), Argument::In("12:30.npy".into()));
        assert_eq!(parse("inout:12:30.npy:12:31.npy"), Argument::InOut("12:30.npy".into(), "12:31.npy".into()));
        let ty = Some(Numeric { scalar: Primitive::Int, lanes: 2 });
        assert_eq!(parse("out:12:30.npy:7:int2"), Argument::Out { path: "12:30.npy".into(), count: Some(7), ty });
    }
}
