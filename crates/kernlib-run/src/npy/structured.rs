//! Arrays of NumPy's structured types, whose elements are a kernel's structs.

use super::{HOST_ORDER, NpyError, Result, file_of, numpy_name, parse_type, tuple, type_code, width, zeros};
use kernlib_ir::{Primitive, Record};
use std::collections::HashMap;

/// The most bytes in an element, and how deep its fields may nest.
const MAX_SIZE: usize = 1 << 20;
const MAX_NESTING: usize = 32;

const BAD: NpyError = NpyError::BadHeader("descr");

/// Elements of a structured type, in C order and in the host's byte order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Structured {
    element: Element,
    shape: Vec<usize>,
    bytes: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Element {
    /// The Python expression of the type, in the host's byte order.
    descr: String,
    size: usize,
    numbers: Vec<Number>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Number {
    offset: usize,
    scalar: Primitive,
    /// Whether the file has its bytes in the other order.
    is_swapped: bool,
}

impl Structured {
    /// Zeros, with a field for each of `record`'s.
    pub fn zeros(record: &Record, shape: Vec<usize>) -> Result<Self> {
        let (mut fields, mut end) = (Vec::new(), 0);
        let padding = |bytes: u64| (bytes > 0).then(|| format!("('', '|V{bytes}')"));
        for (index, field) in record.fields().iter().enumerate() {
            let name = field.name.replace(|letter: char| letter.is_control() || "'\\".contains(letter), "_");
            let name = if name.is_empty() { format!("f{index}") } else { name };
            let shape = if field.count == 1 { String::new() } else { format!(", ({},)", field.count) };
            fields.extend(padding(field.offset - end));
            fields.push(format!("('{name}', '{HOST_ORDER}{}'{shape})", type_code(field.scalar)));
            end = field.offset + field.count * width(field.scalar) as u64;
        }
        fields.extend(padding(record.size() - end));
        let element = Parser(&format!("[{}]", fields.join(", "))).element(0)?;
        Ok(Self { bytes: zeros(element.size, &shape)?, element, shape })
    }

    /// An empty array of the type in `header` if that is structured, and the header without the type.
    pub(super) fn described(header: &str) -> Result<Option<(Self, String)>> {
        let Some((before, after)) = header.split_once("descr") else { return Ok(None) };
        let mut parser = Parser(after.trim_start_matches(['\'', '"', ':', ' ']));
        if !parser.0.starts_with('[') {
            return Ok(None);
        }
        let element = Some(parser.element(0)?).filter(|element| element.size > 0).ok_or(BAD)?;
        Ok(Some((Self { element, shape: vec![0], bytes: Vec::new() }, [before, parser.0].concat())))
    }

    pub(super) fn fill(&mut self, shape: Vec<usize>, mut bytes: Vec<u8>) {
        let swapped: Vec<&Number> = self.element.numbers.iter().filter(|number| number.is_swapped).collect();
        for element in bytes.chunks_exact_mut(self.element.size) {
            swapped.iter().for_each(|number| element[number.offset..][..width(number.scalar)].reverse());
        }
        (self.shape, self.bytes) = (shape, bytes);
    }

    /// The bytes of each element.
    pub fn element_size(&self) -> usize {
        self.element.size
    }

    /// The elements.
    pub fn bytes(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// The bytes of its .npy file.
    pub fn to_npy(&self) -> Vec<u8> {
        file_of(&self.element.descr, &self.shape, &self.bytes)
    }

    /// How its elements differ from `record`, if they do. Names do not count, nor what lies in the struct's padding.
    pub fn misfit(&self, record: &Record) -> Option<String> {
        if self.element.size as u64 != record.size() {
            return Some(format!(
                "its elements have {} bytes, and the struct has {}",
                self.element.size,
                record.size()
            ));
        }
        let own: HashMap<u64, Primitive> =
            self.element.numbers.iter().map(|it| (it.offset as u64, it.scalar)).collect();
        record.numbers().find_map(|(offset, field)| {
            let found = own.get(&offset).map(|&it| if it == Primitive::Bool { Primitive::UChar } else { it });
            let (name, wanted) = (&field.name, numpy_name(field.scalar));
            let has = found.map_or("no field".to_owned(), numpy_name);
            (found != Some(field.scalar)).then(|| format!("at byte {offset} it has {has}, and `{name}` is {wanted}"))
        })
    }
}

/// What is left of a Python expression such as `[('a', '<i4'), ('', '|V4'), ('b', [('x', '<f8')], (2,))]`.
struct Parser<'a>(&'a str);

impl<'a> Parser<'a> {
    fn element(&mut self, depth: usize) -> Result<Element> {
        if !self.takes('[') {
            let name = self.string()?;
            let name = &name[1..name.len() - 1];
            if let Some(size) = name.strip_prefix("|V") {
                return Ok(Element {
                    descr: format!("'{name}'"),
                    size: size.parse().or(Err(BAD))?,
                    numbers: Vec::new(),
                });
            }
            let (scalar, is_swapped) = parse_type(name)?;
            let descr = format!("'{HOST_ORDER}{}'", type_code(scalar));
            return Ok(Element { descr, size: width(scalar), numbers: vec![Number { offset: 0, scalar, is_swapped }] });
        }
        let (mut whole, mut fields) = (Element::default(), Vec::new());
        while !self.takes(']') {
            self.expect('(').and(Some(()).filter(|()| depth < MAX_NESTING).ok_or(BAD))?;
            let (name, member) = (self.name()?, self.element(depth + 1)?);
            let shape = self.shape()?;
            let count = shape.iter().try_fold(1_usize, |count, &size| count.checked_mul(size));
            let bytes =
                count.and_then(|count| count.checked_mul(member.size)).filter(|&it| it <= MAX_SIZE - whole.size);
            let bytes = bytes.ok_or_else(|| NpyError::Unsupported("structs of over 1 MiB".to_owned()))?;
            for start in (whole.size..whole.size + bytes).step_by(member.size.max(1)) {
                whole.numbers.extend(member.numbers.iter().map(|&it| Number { offset: start + it.offset, ..it }));
            }
            whole.size += bytes;
            let shape = if shape.is_empty() { String::new() } else { format!(", {}", tuple(&shape)) };
            fields.push(format!("({name}, {}{shape})", member.descr));
            self.expect(')')?;
        }
        Ok(Element { descr: format!("[{}]", fields.join(", ")), ..whole })
    }

    /// A field's name as it is written, which may be a pair with its title.
    fn name(&mut self) -> Result<String> {
        if !self.takes('(') {
            return self.string().map(str::to_owned);
        }
        let pair = format!("({}, {})", self.string()?, self.string()?);
        self.expect(')').map(|()| pair)
    }

    fn shape(&mut self) -> Result<Vec<usize>> {
        if !self.takes('(') {
            return Ok(Vec::new());
        }
        let sizes;
        (sizes, self.0) = self.0.split_once(')').ok_or(BAD)?;
        sizes.split(',').map(str::trim).filter(|size| !size.is_empty()).map(|size| size.parse().or(Err(BAD))).collect()
    }

    /// With its quotes.
    fn string(&mut self) -> Result<&'a str> {
        self.skip_separators();
        let quote = self.0.chars().next().filter(|quote| "'\"".contains(*quote)).ok_or(BAD)?;
        let string;
        (string, self.0) = self.0.split_at(self.0[1..].find(quote).ok_or(BAD)? + 2);
        Ok(string)
    }

    fn takes(&mut self, letter: char) -> bool {
        self.skip_separators();
        self.0.strip_prefix(letter).map(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, letter: char) -> Result<()> {
        self.takes(letter).then_some(()).ok_or(BAD)
    }

    fn skip_separators(&mut self) {
        self.0 = self.0.trim_start_matches([' ', ',']);
    }
}
