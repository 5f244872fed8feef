//! Reads the tests that stand at the top of a piglit program.

use super::errata;
use kernlib_ir::Format;
use kernlib_run::{Grid, Numeric};
use std::fs;
use std::path::{Path, PathBuf};

pub struct Script {
    pub program: PathBuf,
    pub options: Vec<String>,
    pub tests: Vec<Test>,
}

pub struct Test {
    pub name: String,
    pub kernel: String,
    pub grid: Grid,
    pub arguments: Vec<Argument>,
}

#[derive(Default)]
pub struct Argument {
    given: Option<Numbers>,
    expected: Option<Numbers>,
}

struct Numbers {
    ty: Numeric,
    count: usize,
    /// They repeat if there are too few.
    words: Vec<String>,
    tolerance: f64,
    is_in_ulp: bool,
}

type Section<'a> = Vec<(&'a str, &'a str)>;

impl Script {
    /// `None` for a program that needs images, or is for one kind of GPU.
    pub fn read(file: &Path) -> Option<Self> {
        let text = String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned();
        let comment = text.split_once("/*!").map_or(&*text, |(_, rest)| rest.split("!*/").next().unwrap());
        let lines: Vec<&str> = comment.lines().map(|line| line.split('#').next().unwrap().trim()).collect();
        let joined = lines.join("\n").replace("\\\n", " ");
        let mut sections: Vec<Section> = Vec::new();
        for line in joined.lines() {
            if line.starts_with('[') {
                sections.push(Section::new());
            } else if let Some((key, value)) = line.split_once(':') {
                sections.last_mut()?.push((key.trim(), value.trim()));
            }
        }
        let (config, tests) = sections.split_first()?;
        if ["need_image_support", "device_regex"].iter().any(|key| setting(config, key).is_some()) {
            return None;
        }
        Some(Self {
            program: setting(config, "program_source_file").map_or(file.to_owned(), |name| file.with_file_name(name)),
            options: setting(config, "build_options").unwrap_or("").split_whitespace().map(Into::into).collect(),
            tests: tests.iter().filter_map(|test| Test::new(&[&config[..], test].concat())).collect(),
        })
    }
}

fn setting<'a>(section: &Section<'a>, key: &str) -> Option<&'a str> {
    section.iter().rfind(|(name, _)| *name == key).map(|&(_, value)| value)
}

impl Test {
    /// `None` for the one that checks that piglit skips a group which no device can run.
    fn new(section: &Section) -> Option<Self> {
        let dimensions = setting(section, "dimensions").map_or(1, |count| count.parse().unwrap());
        let sizes = |key| -> Option<Vec<usize>> {
            Some(setting(section, key)?.split_whitespace().take(dimensions).map(|size| size.parse().unwrap()).collect())
        };
        let (global, local) = (sizes("global_size").unwrap_or(vec![1; dimensions]), sizes("local_size"));
        if local.iter().flatten().product::<usize>() > 1 << 16 {
            return None;
        }
        let [name, kernel] = ["name", "kernel_name"].map(|key| setting(section, key).unwrap_or("").to_owned());
        let local = local.or(errata::is_racy(&kernel).then(|| vec![1]));
        let offset = sizes("global_offset").unwrap_or_default();
        let grid = Grid::new(&global, local.as_deref()).unwrap();
        let grid = grid.starting_at(std::array::from_fn(|axis| offset.get(axis).copied().unwrap_or(0)));
        let mut arguments = Vec::new();
        for &(key, value) in section.iter().filter(|(key, _)| key.starts_with("arg_")) {
            let (index, numbers) = value.split_once(char::is_whitespace).unwrap();
            let index: usize = index.parse().unwrap();
            arguments.resize_with(arguments.len().max(index + 1), Argument::default);
            let Argument { given, expected } = &mut arguments[index];
            *(if key == "arg_in" { given } else { expected }) = Some(Numbers::new(numbers));
        }
        if let Some(first) = arguments.iter_mut().find_map(|argument| argument.expected.as_mut()) {
            errata::mend(&name, grid.count(), &mut first.words);
        }
        Some(Self { name, kernel, grid, arguments })
    }
}

impl Numbers {
    fn new(text: &str) -> Self {
        let (text, tolerance) = text.split_once("tolerance").unwrap_or((text, "0"));
        let mut words = text.split_whitespace().filter(|word| !["buffer", "repeat", "NULL"].contains(word));
        let ty = words.next().unwrap();
        let (ty, count) = ty.strip_suffix(']').and_then(|ty| ty.split_once('[')).unwrap_or((ty, "1"));
        Self {
            ty: Numeric::named(ty).unwrap(),
            count: count.parse().unwrap(),
            words: words.map(str::to_lowercase).collect(),
            tolerance: real(tolerance.split_whitespace().next().unwrap()),
            is_in_ulp: tolerance.contains("ulp"),
        }
    }

    fn lane_size(&self) -> usize {
        self.ty.scalar.bits() as usize / 8
    }

    /// The offset in bytes and the bits of each.
    fn lanes(&self) -> impl Iterator<Item = (usize, u64)> {
        let offset = |index| index / self.ty.lanes * self.ty.size() + index % self.ty.lanes * self.lane_size();
        let bits = |word: &String| match self.ty.scalar.format() {
            Some(format) => format.encode(real(word)),
            None => integer(word) as u64 & u64::MAX >> (64 - self.ty.scalar.bits()),
        };
        (0..self.count * self.ty.lanes).map(offset).zip(self.words.iter().map(bits).cycle())
    }

    fn is_near(&self, found: u64, expected: u64) -> bool {
        let Some(format) = self.ty.scalar.format() else {
            // In the leading bits, so that −1 is near 1.
            let spare = 64 - self.ty.scalar.bits();
            return ((found.wrapping_sub(expected) << spare) as i64 >> spare).unsigned_abs() as f64 <= self.tolerance;
        };
        let [x, y] = [found, expected].map(|bits| format.decode(bits));
        let distance =
            if self.is_in_ulp { steps(format, found).abs_diff(steps(format, expected)) as f64 } else { (x - y).abs() };
        x == y || x.is_nan() && y.is_nan() || x.is_finite() && y.is_finite() && distance <= self.tolerance
    }
}

impl Argument {
    pub fn initial(&self) -> Vec<u8> {
        let numbers = self.given.as_ref().or(self.expected.as_ref()).unwrap();
        // What the kernel fails to write must not pass for a zero.
        let mut bytes = vec![0xcd; numbers.count * numbers.ty.size()];
        for (offset, bits) in self.given.iter().flat_map(Numbers::lanes) {
            bytes[offset..][..numbers.lane_size()].copy_from_slice(&bits.to_le_bytes()[..numbers.lane_size()]);
        }
        bytes
    }

    pub fn judge(&self, bytes: &[u8]) -> Result<(), String> {
        let Some(numbers) = &self.expected else { return Ok(()) };
        numbers.lanes().try_for_each(|(offset, expected)| {
            let found =
                bytes[offset..][..numbers.lane_size()].iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
            numbers
                .is_near(found, expected)
                .then_some(())
                .ok_or_else(|| format!("{found:#x} at byte {offset} is not {expected:#x}"))
        })
    }
}

/// How many floats lie between this one and zero, with its sign.
fn steps(format: Format, bits: u64) -> i64 {
    let sign = 1 << (format.bits() - 1);
    if bits & sign == 0 { bits as i64 } else { -((bits ^ sign) as i64) }
}

fn integer(word: &str) -> i128 {
    match word.split_once("0x") {
        Some((sign, digits)) => i128::from_str_radix(&format!("{sign}{digits}"), 16).unwrap(),
        None => word.parse().unwrap(),
    }
}

fn real(word: &str) -> f64 {
    let word = std::ffi::CString::new(word).unwrap();
    // SAFETY: the string ends in a zero byte, and no end is asked for.
    unsafe { libc::strtod(word.as_ptr(), std::ptr::null_mut()) }
}
