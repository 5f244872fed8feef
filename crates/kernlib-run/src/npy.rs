//! NumPy's .npy files of plain numbers.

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
        let size = byte_count(scalar, &shape)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).map_err(|_| NpyError::TooLarge(shape.clone()))?;
        // Appending whole blocks is quick even in a build without optimisation.
        io::repeat(0).take(size as u64).read_to_end(&mut bytes)?;
        Ok(Self { scalar, shape, bytes })
    }

    /// Reads an array in any order and byte order. Memory is taken as the bytes arrive, not as the header claims.
    pub fn read(mut file: impl Read) -> Result<Self> {
        let header = read_header(&mut file)?;
        let (scalar, is_swapped) = parse_type(&header)?;
        let shape = parse_shape(&header).ok_or(NpyError::BadHeader("shape"))?;
        let is_fortran = match field(&header, "fortran_order") {
            Some(value) if value.starts_with("True") => true,
            Some(value) if value.starts_with("False") => false,
            _ => return Err(NpyError::BadHeader("fortran_order")),
        };
        let mut bytes = read_part(&mut file, "data", byte_count(scalar, &shape)?)?;
        if is_swapped {
            bytes.chunks_exact_mut(width(scalar)).for_each(<[u8]>::reverse);
        }
        if is_fortran {
            bytes = to_c_order(&bytes, &shape, width(scalar));
        }
        Ok(Self { scalar, shape, bytes })
    }

    /// The bytes of its .npy file.
    pub fn to_npy(&self) -> Vec<u8> {
        let shape: String = self.shape.iter().map(|size| format!("{size},")).collect();
        let code = type_code(self.scalar);
        let dictionary = format!("{{'descr': '{HOST_ORDER}{code}', 'fortran_order': False, 'shape': ({shape}), }}");
        let before = MAGIC.len() + 4;
        let length = (before + dictionary.len() + 1).next_multiple_of(DATA_ALIGNMENT) - before;
        let header = format!("{dictionary:0$}\n", length - 1);
        [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), header.as_bytes(), &self.bytes].concat()
    }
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

fn byte_count(scalar: Primitive, shape: &[usize]) -> Result<usize> {
    let count = shape.iter().try_fold(width(scalar), |count, &size| count.checked_mul(size));
    count.ok_or_else(|| NpyError::TooLarge(shape.to_vec()))
}

fn read_part(file: &mut impl Read, part: &'static str, expected: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match file.take(expected as u64).read_to_end(&mut bytes)? {
        found if found < expected => Err(NpyError::CutOff { part, expected, found }),
        _ => Ok(bytes),
    }
}

/// The header's Python dictionary, without blanks and with one kind of quote.
fn read_header(file: &mut impl Read) -> Result<String> {
    let mut magic = Vec::new();
    file.take(MAGIC.len() as u64).read_to_end(&mut magic)?;
    if magic != MAGIC {
        return Err(if magic.starts_with(b"PK") { NpyError::Archive } else { NpyError::NotNpy });
    }
    let length_bytes = match read_part(file, "version", 2)?[0] {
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
    Ok(String::from_utf8_lossy(&header).replace(char::is_whitespace, "").replace('"', "'"))
}

/// The header from the value of `key` on.
fn field<'a>(header: &'a str, key: &str) -> Option<&'a str> {
    Some(header.split_once(&format!("'{key}':"))?.1)
}

/// The type, and whether its bytes are in the other order than the host's.
fn parse_type(header: &str) -> Result<(Primitive, bool)> {
    let value = field(header, "descr").unwrap_or_default();
    if value.starts_with('[') {
        return Err(NpyError::Unsupported("records of a structured type".to_owned()));
    }
    let (name, _) =
        value.strip_prefix('\'').and_then(|rest| rest.split_once('\'')).ok_or(NpyError::BadHeader("descr"))?;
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
