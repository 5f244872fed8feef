//! The options of building, compiling and linking.

use super::device::UNCLAIMED_EXTENSION;
use anyhow::{Result, bail, ensure};
use std::mem;

/// Those that linking takes too.
const MATH: [&str; 7] = [
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-no-signed-zeroes",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-unsafe-math-optimizations",
];

const COMPILING: [&str; 9] = [
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-opt-disable",
    "-cl-single-precision-constant",
    "-cl-strict-aliasing",
    UNIFORM,
    "-g",
    "-w",
];

/// Their value may be a word of its own.
const WITH_VALUE: [&str; 3] = ["-D", "-I", "-U"];

const VERSIONS: [&str; 7] = ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CLC++", "CLC++2021"];

const UNIFORM: &str = "-cl-uniform-work-group-size";

/// Checked options for compiling, one to a string.
pub struct Options(Vec<String>);

impl Options {
    pub fn parse(text: &str) -> Result<Self> {
        let (mut words, mut options) = (words(text)?.into_iter(), Vec::new());
        while let Some(mut word) = words.next() {
            if WITH_VALUE.contains(&word.as_str()) {
                let Some(value) = words.next().filter(|it| !it.is_empty()) else { bail!("`{word}` needs a value") };
                word += &value;
            }
            let is_known = MATH.contains(&word.as_str())
                || COMPILING.contains(&word.as_str())
                || WITH_VALUE.iter().any(|start| word.starts_with(start))
                || word.starts_with("-W") && !word.contains(',')
                || word.strip_prefix("-cl-std=").is_some_and(|it| VERSIONS.contains(&&*it.to_ascii_uppercase()));
            ensure!(is_known, "there is no option `{word}`");
            options.push(if word == "-cl-no-signed-zeroes" { "-cl-no-signed-zeros".into() } else { word });
        }
        Ok(Self(options))
    }

    /// That of OpenCL C. The specification makes the last 1.x the default.
    fn version(&self) -> String {
        self.0.iter().rev().find_map(|it| it.strip_prefix("-cl-std=")).unwrap_or("CL1.2").to_ascii_uppercase()
    }

    pub fn for_clang(&self) -> Vec<String> {
        // Before 3.0 only this macro declares the functions of sub-groups.
        let unclaimed = (self.version() == "CL3.0").then(|| format!("-U{UNCLAIMED_EXTENSION}"));
        [format!("-cl-std={}", self.version())].into_iter().chain(unclaimed).chain(self.0.iter().cloned()).collect()
    }

    pub fn may_flush(&self) -> bool {
        self.0.iter().any(|option| option == MATH[0])
    }

    /// Whether the size of a work-group must divide that of the grid, in a program that `is_source` or SPIR-V.
    pub fn is_uniform(&self, is_source: bool) -> bool {
        is_source && self.version().starts_with("CL1") || self.0.iter().any(|option| option == UNIFORM)
    }
}

/// Whether these options for linking ask for a library. The others only allow what the compiler has not done.
pub fn makes_library(text: &str) -> Result<bool> {
    let words = words(text)?;
    let is_library = words.iter().any(|word| word == "-create-library");
    for word in words {
        let is_known = MATH.contains(&word.as_str()) || word == "-create-library";
        ensure!(is_known || is_library && word == "-enable-link-options", "linking has no option `{word}`");
    }
    Ok(is_library)
}

/// Spaces part them, unless they stand in double quotes. A backslash keeps a quote or a space.
fn words(text: &str) -> Result<Vec<String>> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), None::<String>, false);
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => word.get_or_insert_default().push(letters.next_if(|it| matches!(it, '"' | ' ')).unwrap_or('\\')),
            '"' => (word, is_quoted) = (Some(word.unwrap_or_default()), !is_quoted),
            _ if letter.is_whitespace() && !is_quoted => words.extend(mem::take(&mut word)),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    ensure!(!is_quoted, "a quote in the options is not closed");
    Ok(words.into_iter().chain(word).collect())
}
