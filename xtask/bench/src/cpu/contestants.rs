//! What is raced, and each library's form of it.

use super::Isa;
use super::call::{Address, Code, Pair, Work};
use super::column::Column;
use crate::set::{Function, Spread};
use anyhow::{Context, Result};
use kernlib_builtins::{Accuracy, Limit, Special};
use kernlib_ir::{Format, Primitive};
use libloading::Library;
use std::path::Path;

/// The Rust crates, as `rust-peers` names them.
const CRATES: [&str; 5] = ["wide", "sleef_u10", "sleef_u35", "thermite_performance", "thermite_precision"];

/// A function of the catalogue at one type.
pub struct Subject {
    pub function: Function,
    pub format: Format,
    generated: kernlib_rustgen::Function,
}

impl Subject {
    /// Every function that the CPU's libraries have, but for `nan`, which has no float to vary.
    pub fn all() -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for generated in kernlib_rustgen::functions()? {
            for format in kernlib_rustgen::Function::FORMATS {
                if generated.definition(format).params.iter().any(|ty| ty.format().is_some()) {
                    let name = generated.name();
                    let function = Function::named(name).with_context(|| format!("{name} has no range"))?;
                    all.push(Self { function, format, generated: generated.clone() });
                }
            }
        }
        Ok(all)
    }

    pub fn name(&self) -> &'static str {
        self.function.name
    }

    pub fn float(&self) -> &'static str {
        if self.format == Format::Double { "f64" } else { "f32" }
    }

    pub fn special(&self) -> Option<&'static Special> {
        self.generated.builtin.special()
    }

    pub fn param_names(&self) -> Vec<&'static str> {
        self.generated.param_names()
    }

    /// Whether it has code of its own at `level`.
    pub fn has(&self, level: Accuracy) -> bool {
        self.generated.level_at(self.format, level) == level
    }

    pub fn inputs(&self, spread: Spread, count: usize) -> Vec<Column> {
        let arguments = self.function.arguments(spread, self.format, count);
        self.params().iter().zip(&arguments).map(|(&ty, numbers)| Column::new(ty, numbers)).collect()
    }

    pub fn outputs(&self, count: usize) -> Vec<Column> {
        self.generated.definition(self.format).results.iter().map(|&ty| Column::zeros(ty, count)).collect()
    }

    pub fn work<'a>(&self, inputs: &'a [Column], outputs: &'a mut [Column], len: usize) -> Work<'a> {
        Work { inputs, outputs, len, is_sincos: self.name() == "sincos" }
    }

    fn params(&self) -> &[Primitive] {
        &self.generated.definition(self.format).params
    }

    /// Its name among the peers, which have a fused `mad` only.
    fn usual_name(&self) -> &'static str {
        if self.name() == "mad" { "fma" } else { self.name() }
    }

    fn suffix(&self) -> &'static str {
        if self.format == Format::Double { "" } else { "f" }
    }
}

/// One library's form of a function.
#[derive(Clone)]
pub struct Contestant {
    pub name: String,
    /// The bound that its makers state, if they do.
    pub stated_ulp: Option<f64>,
    pub code: Code,
}

pub fn open(path: &Path) -> Result<Library> {
    // SAFETY: these are math libraries, and loading one does nothing else.
    unsafe { Library::new(path) }.with_context(|| format!("cannot load {}", path.display()))
}

pub fn address(library: &Library, symbol: &str) -> Option<Address> {
    // SAFETY: only the address is taken.
    unsafe { library.get(symbol) }.ok().map(|symbol| *symbol)
}

/// All libraries, for one instruction set.
pub struct Libraries {
    pub isa: &'static Isa,
    ours: Library,
    pub svml: Library,
    sleef: Library,
    libmvec: Library,
    libm: Library,
    crates: Option<Library>,
    _for_svml: Library,
}

impl Libraries {
    pub fn open(folder: &Path, isa: &'static Isa, with_crates: bool) -> Result<Self> {
        // SAFETY: this program has one thread. Each instruction set has its own copy of our library to read this.
        unsafe { std::env::set_var("KERNLIB_ISA", isa.ours) };
        Ok(Self {
            isa,
            _for_svml: open(&folder.join("libintlc.so.5"))?,
            svml: open(&folder.join("libsvml.so"))?,
            sleef: open(&folder.join("libsleef.so"))?,
            libmvec: open(Path::new("libmvec.so.1"))?,
            libm: open(Path::new("libm.so.6"))?,
            ours: open(&folder.join(format!("kernlib-{}.so", isa.ours)))?,
            crates: with_crates.then(|| open(&folder.join(format!("crates-{}.so", isa.ours)))).transpose()?,
        })
    }

    /// Our array function.
    pub fn on_arrays(&self, subject: &Subject, level: Accuracy) -> Result<Code> {
        let infix = if level == Accuracy::Precise { String::new() } else { format!("_{}", level.name()) };
        let symbol = format!("kernlib_{}{infix}_{}", subject.name(), subject.float());
        address(&self.ours, &symbol).map(Code::Arrays).with_context(|| format!("our library lacks {symbol}"))
    }

    /// Our function under libmvec's name, if it has one.
    pub fn as_libmvec(&self, subject: &Subject) -> Option<Code> {
        self.on_registers(&self.ours, &self.libmvec_name(subject), Pair::ThroughPointers)
    }

    /// Our function under SVML's name, if it has one.
    pub fn as_svml(&self, subject: &Subject, level: Accuracy) -> Option<Code> {
        self.on_registers(&self.ours, &self.svml_name(subject, level), Pair::InRegisters)
    }

    /// SVML's function of that level, if it has one.
    pub fn svml(&self, subject: &Subject, level: Accuracy) -> Option<Code> {
        self.on_registers(&self.svml, &self.svml_name(subject, level), Pair::InRegisters)
    }

    /// Every peer that has the function on vectors. SVML's most accurate form comes first.
    pub fn peers(&self, subject: &Subject) -> Vec<Contestant> {
        let is_exact = subject.generated.builtin.limit == Limit::Exact;
        let sleef = |form: &str| {
            let kind = if subject.format == Format::Double { "d" } else { "f" };
            format!("Sleef_{}{kind}{}_{form}{}", subject.usual_name(), self.lanes(subject), self.isa.sleef)
        };
        let svml_ulp = if is_exact { 0.0 } else { 4.0 };
        let mut on_registers = vec![
            (&self.svml, "SVML ha".to_owned(), self.svml_name(subject, Accuracy::Precise), 1.0, Pair::InRegisters),
            (&self.svml, "SVML".to_owned(), self.svml_name(subject, Accuracy::Fast), svml_ulp, Pair::InRegisters),
            (&self.libmvec, LIBMVEC.to_owned(), self.libmvec_name(subject), 4.0, Pair::ThroughPointers),
        ];
        for (form, ulp) in [("", 0.0), ("u05", 0.5), ("u10", 1.0), ("u15", 1.5), ("u35", 3.5)] {
            on_registers.push((
                &self.sleef,
                format!("SLEEF {form}").trim().to_owned(),
                sleef(form),
                ulp,
                Pair::InMemory,
            ));
        }
        let on_registers = on_registers.into_iter().filter_map(|(library, name, symbol, ulp, pair)| {
            Some(Contestant { name, stated_ulp: Some(ulp), code: self.on_registers(library, &symbol, pair)? })
        });
        let on_arrays = CRATES.iter().filter_map(|&name| {
            let address = address(self.crates.as_ref()?, &format!("{name}_{}_{}", subject.name(), subject.float()))?;
            Some(Contestant { name: name.to_owned(), stated_ulp: None, code: Code::Arrays(address) })
        });
        on_registers.chain(on_arrays).collect()
    }

    /// glibc's scalar function.
    pub fn scalar(&self, subject: &Subject) -> Option<Address> {
        let (name, suffix) = (subject.usual_name(), subject.suffix());
        let symbol = name.strip_suffix("_r").map_or(format!("{name}{suffix}"), |name| format!("{name}{suffix}_r"));
        address(&self.libm, &symbol)
    }

    fn on_registers(&self, library: &Library, symbol: &str, pair: Pair) -> Option<Code> {
        Some(Code::Registers { address: address(library, symbol)?, bits: self.isa.bits, pair, scalar: None })
    }

    fn lanes(&self, subject: &Subject) -> usize {
        self.isa.bits / subject.format.bits() as usize
    }

    /// Calling the symbol of the instruction set leaves out SVML's dispatch, which asks who made the processor.
    fn svml_name(&self, subject: &Subject, level: Accuracy) -> String {
        let usual = if subject.name() == "rsqrt" { "invsqrt" } else { subject.usual_name() };
        let name = subject.special().and_then(|special| special.svml_name).unwrap_or(usual);
        let form = if level == Accuracy::Fast { "" } else { "_ha" };
        format!("__svml_{name}{}{}{form}_{}", subject.suffix(), self.lanes(subject), self.isa.svml)
    }

    fn libmvec_name(&self, subject: &Subject) -> String {
        let vectors = "v".repeat(if subject.name() == "sincos" { 3 } else { subject.params().len() });
        format!("_ZGV{}N{}{vectors}_{}{}", self.isa.letter, self.lanes(subject), subject.name(), subject.suffix())
    }
}

/// The name of that peer.
pub const LIBMVEC: &str = "libmvec";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_function_of_floats_in_the_cpu_libraries_is_raced() {
        let raced = Subject::all().unwrap();
        let names = kernlib_rustgen::functions().unwrap().into_iter().map(|function| function.name());
        let left_out = names.filter(|&name| raced.iter().filter(|subject| subject.name() == name).count() != 2);
        assert!(left_out.into_iter().all(|name| name == "nan"));
    }
}
