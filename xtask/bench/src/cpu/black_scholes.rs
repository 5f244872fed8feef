//! The Black-Scholes example against the same formula calling SVML's 4 ULP functions.

use super::column::{ARRAY_LEN, Column};
use super::contestants::{Libraries, address, open};
use super::measure::rates;
use crate::report::{Entry, Row};
use crate::set::uniform;
use anyhow::{Context, Result};
use kernlib_ir::Primitive;
use std::{ffi::c_void, path::Path};

pub const NAME: &str = "black_scholes";

/// What the formula calls.
pub const FUNCTIONS: [&str; 4] = ["log", "exp", "erf", "sqrt"];

type Ours = unsafe extern "C" fn(usize, &[*const f32; 3], &[*mut f32; 2]);
type Theirs = unsafe extern "C" fn(usize, &[*const f32; 3], &[*mut f32; 2], &[*const c_void; 3]);

pub fn race(folder: &Path, libraries: &Libraries, rounds: u32) -> Result<Row> {
    let isa = libraries.isa;
    let library = open(&folder.join(format!("{NAME}-{}.so", isa.ours)))?;
    // SAFETY: these are the signatures in `black-scholes`.
    let (ours, theirs) =
        unsafe { (library.get::<Ours>("with_kernlib")?, library.get::<Theirs>(&format!("with_svml_{}", isa.ours))?) };
    let svml = |name| address(&libraries.svml, &format!("__svml_{name}f{}_{}", isa.bits / 32, isa.svml)).context(name);
    let svml = [svml("log")?, svml("exp")?, svml("erf")?];

    let floats = |(range, seed)| Column::new(Primitive::Float, &Vec::from_iter(uniform(range, ARRAY_LEN, seed)));
    let options = [(5.0..30.0, 0), (1.0..100.0, 1), (0.25..10.0, 2)].map(floats);
    let from = options.each_ref().map(|column| column.first().cast());
    let mut prices = [(); 2].map(|()| [(); 2].map(|()| Column::zeros(Primitive::Float, ARRAY_LEN)));
    let rates = rates(2, rounds, ARRAY_LEN, |contestant| {
        let to = prices[contestant].each_mut().map(|column| column.first_mut().cast());
        // SAFETY: the five arrays have that length, and the processor has the instruction set.
        unsafe { if contestant == 0 { theirs(ARRAY_LEN, &from, &to, &svml) } else { ours(ARRAY_LEN, &from, &to) } }
    });
    let [expected, found] = prices.each_ref().map(|both| both.iter().flat_map(Column::numbers));
    let agrees = expected.zip(found).all(|(expected, found)| (expected - found).abs() < 1e-4);
    Ok(Row { name: NAME.to_owned(), peer_rate: rates[0], entries: vec![Entry { rate: rates[1], agrees }] })
}
