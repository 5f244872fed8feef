//! NumPy's .npy files, of plain numbers or of structs.

mod structured;

pub use structured::Structured;

use kernlib_ir::Primitive;
use std::io::{self, Read};

const MAGIC: &[u8] = b"\x93NUMPY";
/// The length up to which NumPy itself reads a header.
const LONGEST_HEADER: usize = 10_000;
/// NumPy pads the header so that the numbers start at a multiple of this.
const DATA_ALIGNMENT: usize = 64;
const HOST_ORDER: char = if cfg!(target_endian = "big") { '>' } else { '<' };

/// Numbers in C order and in the host's byte order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    /// The type of each.
    pub scalar: Primitive,
    /// How many there are along each dimension.
    pub shape: Vec<usize>,
    /// Their bytes.
    pub bytes: Vec<u8>,
}

/// Why an array could not be read or made.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say what each variant and field is")]
pub enum NpyError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it is not a .npy file")]
    NotNpy,
    #[error("it is a .npz archive; save the one array with numpy.save")]
    Archive,
    #[error("it is in version {0} of the .npy format, and only 1 to 3 are known")]
    Version(u8),
    #[error("its header is longer than {LONGEST_HEADER} bytes")]
    LongHeader,
    #[error("its header has no valid '{0}'")]
    BadHeader(&'static str),
    #[error("it holds {0}, for which OpenCL C has no type")]
    Unsupported(String),
    #[error("it is cut off: its {part} should have {expected} bytes, and has {found}")]
    CutOff { part: &'static str, expected: usize, found: usize },
    #[error("an array of shape {0:?} does not fit in memory")]
    TooLarge(Vec<usize>),
}

type Result<T> = std::result::Result<T, NpyError>;

impl Array {
    /// An array of zeros.
    pub fn zeros(scalar: Primitive, shape: Vec<usize>) -> Result<Self> {
        Ok(Self { scalar, bytes: zeros(width(scalar), &shape)?, shape })
    }

    /// Reads an array in any order and byte order. Memory is taken as the bytes arrive, not as the header claims.
    pub fn read(file: impl Read) -> Result<Self> {
        match Contents::read(file)? {
            Contents::Numbers(array) => Ok(array),
            Contents::Structs(_) => Err(NpyError::Unsupported("records of a structured type".to_owned())),
        }
    }

    /// The bytes of its .npy file.
    pub fn to_npy(&self) -> Vec<u8> {
        file_of(&format!("'{HOST_ORDER}{}'", type_code(self.scalar)), &self.shape, &self.bytes)
    }
}

/// What a .npy file holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Contents {
    /// Numbers of one type.
    Numbers(Array),
    /// Elements of a structured type.
    Structs(Structured),
}

impl Contents {
    /// As [`Array::read`].
    pub fn read(mut file: impl Read) -> Result<Self> {
        let written = read_header(&mut file)?;
        if let Some((mut structs, rest)) = Structured::described(&written)? {
            let (shape, bytes) = read_elements(&mut file, &plain(&rest), structs.element_size())?;
            structs.fill(shape, bytes);
            return Ok(Self::Structs(structs));
        }
        let header = plain(&written);
        let name = field(&header, "descr").and_then(|value| value.strip_prefix('\'')?.split_once('\''));
        let (scalar, is_swapped) = parse_type(name.ok_or(NpyError::BadHeader("descr"))?.0)?;
        let (shape, mut bytes) = read_elements(&mut file, &header, width(scalar))?;
        if is_swapped {
            bytes.chunks_exact_mut(width(scalar)).for_each(<[u8]>::reverse);
        }
        Ok(Self::Numbers(Array { scalar, shape, bytes }))
    }

    /// The elements, in C order and in the host's byte order.
    pub fn bytes(&mut self) -> &mut [u8] {
        match self {
            Self::Numbers(array) => &mut array.bytes,
            Self::Structs(structs) => structs.bytes(),
        }
    }

    /// The bytes of its .npy file.
    pub fn to_npy(&self) -> Vec<u8> {
        match self {
            Self::Numbers(array) => array.to_npy(),
            Self::Structs(structs) => structs.to_npy(),
        }
    }
}

fn zeros(width: usize, shape: &[usize]) -> Result<Vec<u8>> {
    let (size, mut bytes) = (byte_count(width, shape)?, Vec::new());
    bytes.try_reserve_exact(size).map_err(|_| NpyError::TooLarge(shape.to_vec()))?;
    // Appending whole blocks is quick even in a build without optimisation.
    io::repeat(0).take(size as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The shape that `header` gives, and so many elements of `width` bytes in C order.
fn read_elements(file: &mut impl Read, header: &str, width: usize) -> Result<(Vec<usize>, Vec<u8>)> {
    let shape = parse_shape(header).ok_or(NpyError::BadHeader("shape"))?;
    let is_fortran = match field(header, "fortran_order") {
        Some(value) if value.starts_with("True") => true,
        Some(value) if value.starts_with("False") => false,
        _ => return Err(NpyError::BadHeader("fortran_order")),
    };
    let bytes = read_part(file, "data", byte_count(width, &shape)?)?;
    let bytes = if is_fortran { to_c_order(&bytes, &shape, width) } else { bytes };
    Ok((shape, bytes))
}

/// A file whose type is the Python expression `descr`. Only version 3 has room for a long one, or for accents.
fn file_of(descr: &str, shape: &[usize], bytes: &[u8]) -> Vec<u8> {
    let dictionary = format!("{{'descr': {descr}, 'fortran_order': False, 'shape': {}, }}", tuple(shape));
    let (version, length_bytes) =
        if dictionary.is_ascii() && dictionary.len() < LONGEST_HEADER { (1, 2) } else { (3, 4) };
    let before = MAGIC.len() + 2 + length_bytes;
    let length = (before + dictionary.len() + 1).next_multiple_of(DATA_ALIGNMENT) - before;
    let header = dictionary.clone() + &" ".repeat(length - dictionary.len() - 1) + "\n";
    [MAGIC, &[version, 0], &length.to_le_bytes()[..length_bytes], header.as_bytes(), bytes].concat()
}

fn tuple(sizes: &[usize]) -> String {
    format!("({})", sizes.iter().map(|size| format!("{size},")).collect::<String>())
}

/// NumPy's name for `scalar`: `float32`, `uint8`.
pub fn numpy_name(scalar: Primitive) -> String {
    match scalar {
        Primitive::Bool => "bool".to_owned(),
        _ if scalar.format().is_some() => format!("float{}", scalar.bits()),
        _ if scalar.is_signed() => format!("int{}", scalar.bits()),
        _ => format!("uint{}", scalar.bits()),
    }
}

/// `f4`, `u1`.
fn type_code(scalar: Primitive) -> String {
    format!("{}{}", &numpy_name(scalar)[..1], width(scalar))
}

fn width(scalar: Primitive) -> usize {
    scalar.bits().div_ceil(8) as usize
}

fn byte_count(width: usize, shape: &[usize]) -> Result<usize> {
    let count = shape.iter().try_fold(width, |count, &size| count.checked_mul(size));
    count.ok_or_else(|| NpyError::TooLarge(shape.to_vec()))
}

fn read_part(file: &mut impl Read, part: &'static str, expected: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match file.take(expected as u64).read_to_end(&mut bytes)? {
        found if found < expected => Err(NpyError::CutOff { part, expected, found }),
        _ => Ok(bytes),
    }
}

/// The header's Python dictionary.
fn read_header(file: &mut impl Read) -> Result<String> {
    let mut magic = Vec::new();
    file.take(MAGIC.len() as u64).read_to_end(&mut magic)?;
    if magic != MAGIC {
        return Err(if magic.starts_with(b"PK") { NpyError::Archive } else { NpyError::NotNpy });
    }
    let version = read_part(file, "version", 2)?[0];
    let length_bytes = match version {
        1 => 2,
        2 | 3 => 4,
        major => return Err(NpyError::Version(major)),
    };
    let length = read_part(file, "header's length", length_bytes)?;
    let length = length.iter().rfold(0, |length, &byte| length << 8 | usize::from(byte));
    if length > LONGEST_HEADER {
        return Err(NpyError::LongHeader);
    }
    let header = read_part(file, "header", length)?;
    // Before version 3 it is in Latin-1.
    Ok(if version < 3 { header.into_iter().map(char::from).collect() } else { String::from_utf8_lossy(&header).into() })
}

/// Without blanks, and with one kind of quote.
fn plain(header: &str) -> String {
    header.replace(char::is_whitespace, "").replace('"', "'")
}

/// The header from the value of `key` on.
fn field<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    Some(header.split_once(&format!("'{key}':"))?.1)
}

/// The type, and whether its bytes are in the other order than the host's.
fn parse_type(name: &str) -> Result<(Primitive, bool)> {
    let code = name.trim_start_matches(['<', '>', '|', '=']);
    let Some(scalar) = Primitive::numbers().chain([Primitive::Bool]).find(|&scalar| type_code(scalar) == code) else {
        let kind = match code.chars().next() {
            Some('c') => "complex numbers",
            Some('f') => "long doubles",
            Some('M' | 'm') => "times",
            Some('O') => "Python objects",
            Some('S' | 'U') => "strings",
            _ => "values",
        };
        return Err(NpyError::Unsupported(format!("{kind} ('{}')", name.escape_debug())));
    };
    Ok((scalar, name.starts_with(['<', '>']) && !name.starts_with(HOST_ORDER)))
}

fn parse_shape(header: &str) -> Option<Vec<usize>> {
    let (sizes, _) = field(header, "shape")?.strip_prefix('(')?.split_once(')')?;
    // Python 2 wrote long integers with an L.
    sizes.split_terminator(',').map(|size| size.trim_end_matches('L').parse().ok()).collect()
}

/// In Fortran order the first index runs fastest, and in C order the last.
fn to_c_order(bytes: &[u8], shape: &[usize], width: usize) -> Vec<u8> {
    let axes: Vec<usize> = shape.iter().rev().copied().filter(|&size| size > 1).collect();
    let mut reordered = Vec::with_capacity(bytes.len());
    for position in 0..bytes.len() / width {
        let (_, from) = axes.iter().fold((position, 0), |(rest, from), size| (rest / size, from * size + rest % size));
        reordered.extend_from_slice(&bytes[from * width..][..width]);
    }
    reordered
}
