//! The arguments of `kernlib run`, from their text to their bytes.

use super::image::{self, Details};
use super::value;
use crate::Usage;
use anyhow::{Context, Result, anyhow, bail, ensure};
use kernlib_ir::{Primitive, Record};
use kernlib_run::image::{Sampler, Shape};
use kernlib_run::npy::{Array, Contents, Structured, numpy_name};
use kernlib_run::{Arg, Grid, Numeric, Param, Passing, Program, Signature};
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;

/// An argument as it is written.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    /// A number, or those of a vector or struct with commas between them. Its type is the parameter's.
    Numbers(String),
    In(PathBuf),
    Out {
        path: PathBuf,
        count: Option<usize>,
        ty: Option<Numeric>,
    },
    InOut(PathBuf, PathBuf),
    Local(usize),
    /// Files, with what only an image has.
    Image(Box<Argument>, Details),
    Sampler(Sampler),
}

impl FromStr for Argument {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (rest, format) = split_suffix(text, image::format_named);
        let (rest, size) = split_suffix(rest, image::size_named);
        if rest != text && rest.contains(':') {
            return Ok(Self::Image(Box::new(rest.parse()?), Details { size, format }));
        }
        let path = |text: &str| if text.is_empty() { Err("a file's name is missing") } else { Ok(PathBuf::from(text)) };
        match text.split_once(':') {
            None if text.ends_with(".npy") => Err("a file needs in:, out: or inout: before it"),
            None => Ok(Self::Numbers(text.to_owned())),
            Some(("in" | "inout", _)) if is_misnamed(text) => {
                Err("after the files' names comes only an image's :FORMAT")
            }
            Some(("in", file)) => Ok(Self::In(path(file)?)),
            Some(("out", rest)) => {
                let (rest, ty) = split_suffix(rest, Numeric::named);
                let (file, count) = split_suffix(rest, |count| count.parse().ok());
                if file.contains(".npy:") && !file.ends_with(".npy") {
                    return Err(
                        "after the file's name come only :COUNT, a whole number, and :TYPE, or an image's :SIZE and :FORMAT",
                    );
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
            Some(("sampler", words)) => image::sampler_named(words).map(Self::Sampler),
            Some(_) => Err("an argument is a number, or starts with in:, out:, inout: or local:, or with sampler:"),
        }
    }
}

/// Whether what follows the last file's name looks like a format, such as `rgba-unorm8`.
fn is_misnamed(text: &str) -> bool {
    text.rsplit_once(".npy:").is_some_and(|(_, rest)| rest.contains('-') && !rest.contains(['.', '/']))
}

/// Takes off what follows the last colon, if `parse` accepts it.
fn split_suffix<T>(text: &str, parse: impl Fn(&str) -> Option<T>) -> (&str, Option<T>) {
    text.rsplit_once(':').and_then(|(rest, suffix)| Some((rest, Some(parse(suffix)?)))).unwrap_or((text, None))
}

/// An argument with its bytes.
pub enum Bound<'a> {
    Value(Vec<u8>),
    In(Contents),
    Out(Contents, &'a Path),
    InOut(Contents, &'a Path),
    Local(usize),
}

impl Bound<'_> {
    pub fn arg(&mut self) -> Arg<'_> {
        match self {
            Self::Value(bytes) => Arg::Value(bytes),
            Self::In(array) => Arg::In(array.bytes()),
            Self::Out(array, _) => Arg::Out(array.bytes()),
            Self::InOut(array, _) => Arg::InOut(array.bytes()),
            Self::Local(bytes) => Arg::Local(*bytes),
        }
    }

    /// The file that it goes to after the launch.
    pub fn output(&self) -> Option<(&Path, &Contents)> {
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
        let files = if let Argument::Image(files, _) = argument { files } else { argument };
        if let Argument::Out { path, .. } | Argument::InOut(_, path) = files {
            let is_device = path.exists() && !path.is_file();
            let is_new = is_device || seen.insert(std::path::absolute(path)?);
            ensure!(is_new, Usage(anyhow!("two arguments are written to {}", path.display())));
        }
    }
    Ok(())
}

/// Gives each of `arguments` the type of its parameter, and reads the files. Also gives the shapes of the images.
pub fn bind<'a>(
    arguments: &'a [Argument],
    program: &Program,
    kernel: &Signature,
    grid: &Grid,
) -> Result<(Vec<Bound<'a>>, Vec<Shape>)> {
    kernel.check_count(arguments.len())?;
    let (work_items, mut last_read, mut shapes) = (grid.count(), None, Vec::new());
    let mut bind_one = |argument: &'a Argument, param: &Param, record: Option<&Record>| match (argument, record) {
        (Argument::Sampler(sampler), _) if param.is_sampler() => Ok(Bound::Value(sampler.bits().to_ne_bytes().into())),
        _ if param.is_sampler() => bail!(param.expected("a sampler, such as sampler:linear,edge")),
        (Argument::Numbers(text), _) if matches!(param.passing, Passing::Value | Passing::Untyped) => {
            Ok(Bound::Value(value::parse(text, param, record)?))
        }
        (&Argument::Local(bytes), _) if param.passing == Passing::Local => Ok(Bound::Local(bytes)),
        (Argument::In(path) | Argument::InOut(path, _), _) if param.takes_array() => {
            let mut array = read(path, param, record).with_context(|| format!("cannot use {}", path.display()))?;
            if let Contents::Numbers(numbers) = &array {
                last_read = Some(numbers.scalar);
            }
            let count = element(param).map(|ty| array.bytes().len() / ty.size());
            if let Some(count) = count.filter(|&count| count < work_items && param.passing == Passing::Global) {
                writeln!(io::stderr(), "note: {} has {count} elements, for {work_items} work-items", path.display())?;
            }
            Ok(if let Argument::InOut(_, to) = argument { Bound::InOut(array, to) } else { Bound::In(array) })
        }
        (Argument::Out { path, count, ty: None }, Some(record)) if param.takes_array() => {
            Ok(Bound::Out(Contents::Structs(Structured::zeros(record, vec![count.unwrap_or(work_items)])?), path))
        }
        (Argument::Out { path, count, ty }, _) if param.takes_array() => {
            let ty = output_type(param, *ty, last_read, path)?;
            let lanes = (ty.lanes > 1).then(|| ty.stored_lanes());
            let shape = [count.unwrap_or(work_items)].into_iter().chain(lanes).collect();
            Ok(Bound::Out(Contents::Numbers(Array::zeros(ty.scalar, shape)?), path))
        }
        _ => bail!(param.expected(match param.passing {
            Passing::Global | Passing::Constant => "an array: in:A.npy, out:B.npy or inout:A.npy:B.npy",
            Passing::Local => "local:BYTES",
            Passing::Value | Passing::Untyped => "a number",
        })),
    };
    let bind_any = |(index, (argument, param)): (usize, (&'a Argument, &Param))| {
        let Some(ty) = param.image() else { return bind_one(argument, param, program.record(&kernel.name, index)) };
        let (bound, shape) = image::bind(argument, (param, ty), &shapes, grid)?;
        shapes.push(shape);
        Ok(bound)
    };
    Ok((arguments.iter().zip(&kernel.params).enumerate().map(bind_any).collect::<Result<_>>()?, shapes))
}

/// What `param` points to, if that is known.
fn element(param: &Param) -> Option<Numeric> {
    param.numeric().filter(|_| param.passing != Passing::Untyped)
}

fn read(path: &Path, param: &Param, record: Option<&Record>) -> Result<Contents> {
    let mut contents = Contents::read(File::open(path)?)?;
    ensure!(!contents.bytes().is_empty(), "the array is empty");
    match (contents, element(param), record) {
        (Contents::Numbers(array), Some(ty), _) => fitted(array, param, ty).map(Contents::Numbers),
        (Contents::Structs(_), Some(ty), _) => bail!("it holds structs, and `{param}` takes {}", numpy_name(ty.scalar)),
        (Contents::Structs(structs), None, Some(record)) => match structs.misfit(record) {
            Some(difference) => bail!("it does not fit `{param}`: {difference}"),
            None => Ok(Contents::Structs(structs)),
        },
        (Contents::Structs(_), None, None) if param.type_name != "void" && param.passing != Passing::Untyped => {
            bail!(
                "it holds structs, and the kernel does not tell the layout of `{param}`; save it as `array.view('u1')`"
            )
        }
        (contents, ..) => Ok(contents),
    }
}

/// Whether each vector of so many `lanes` lies within one row of an array of `shape`, or is its last dimensions.
fn keeps_rows_apart(shape: &[usize], lanes: usize) -> bool {
    let sides: Vec<usize> = shape.iter().rev().copied().filter(|&side| side != 1).collect();
    let is_block = |count| sides[..count].iter().product::<usize>() == lanes;
    sides.first().is_none_or(|row| row.is_multiple_of(lanes)) || (2..=sides.len()).any(is_block)
}

fn fitted(array: Array, param: &Param, ty: Numeric) -> Result<Array> {
    let suits = param.accepts(array.scalar) || array.scalar == Primitive::Bool && ty.scalar.bits() == 8;
    ensure!(suits, "it holds {}, and `{param}` takes {}", numpy_name(array.scalar), numpy_name(ty.scalar));
    ensure!(
        keeps_rows_apart(&array.shape, ty.stored_lanes()) && array.bytes.len().is_multiple_of(ty.size()),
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
    fn vectors_are_not_made_of_the_ends_and_starts_of_rows() {
        let fits = |shape: &[usize]| keeps_rows_apart(shape, 4);
        assert!([&[8][..], &[5, 4], &[3, 640], &[5, 2, 2], &[8, 1]].into_iter().all(fits));
        assert!(![&[4, 3][..], &[8, 2], &[2, 4, 3], &[4, 6]].into_iter().any(fits));
    }

    #[test]
    fn a_colon_in_a_name_is_part_of_the_name() {
        let parse = |text: &str| text.parse::<Argument>().unwrap();
        assert_eq!(parse("in:12:30.npy"), Argument::In("12:30.npy".into()));
        assert_eq!(parse("inout:12:30.npy:12:31.npy"), Argument::InOut("12:30.npy".into(), "12:31.npy".into()));
        let ty = Some(Numeric { scalar: Primitive::Int, lanes: 2 });
        assert_eq!(parse("out:12:30.npy:7:int2"), Argument::Out { path: "12:30.npy".into(), count: Some(7), ty });
    }
}
