//! Calls with strides, and with floats of 16 bits.

use crate::{Row, Subject, for_each_function};
use kernlib::by_name::{Storage, Strided};
use kernlib_builtins::Accuracy;
use kernlib_compiled::FUNCTIONS;
use kernlib_ir::Format;
use kernlib_rustgen::{Slot, entries, functions};

/// A column with one of a few strides, which starts at an odd address.
struct Spread {
    bytes: Vec<u8>,
    size: usize,
    step: isize,
    len: usize,
}

impl Spread {
    const FILLER: u8 = 0xa5;

    fn new(size: usize, step: isize, len: usize) -> Self {
        Self { bytes: vec![Self::FILLER; 1 + size * (len * step.unsigned_abs()).max(1)], size, step, len }
    }

    fn of(values: impl ExactSizeIterator<Item = u64>, size: usize, step: isize) -> Self {
        let mut spread = Self::new(size, step, values.len());
        for (index, value) in values.enumerate() {
            let at = spread.place(index);
            spread.bytes[at..at + size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
        spread
    }

    fn place(&self, index: usize) -> usize {
        1 + self.size * self.step.unsigned_abs() * if self.step < 0 { self.len - 1 - index } else { index }
    }

    fn get(&self, index: usize) -> u64 {
        self.bytes[self.place(index)..][..self.size].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
    }

    fn column(&mut self) -> Strided {
        let first = self.bytes.as_mut_ptr().wrapping_add(self.place(0));
        Strided { first, stride: self.step * self.size as isize }
    }

    fn has_gaps_untouched(&self) -> bool {
        let spans = self.bytes[1..].chunks(self.size * self.step.unsigned_abs());
        self.bytes[0] == Self::FILLER && spans.flat_map(|span| &span[self.size..]).all(|&byte| byte == Self::FILLER)
    }
}

/// The results of `function` on `inputs`, at the strides that `step` gives.
fn call(
    subject: &Subject,
    function: &kernlib_compiled::Function,
    storage: Storage,
    inputs: &mut [Spread],
    mut step: impl FnMut() -> isize,
) -> Vec<Row> {
    let len = inputs[0].len;
    let size = |(&slot, &size)| if slot == Slot::Float && storage != Storage::Native { 2 } else { size };
    let sizes = subject.entry.function.results.iter().zip(function.output_sizes()).map(size);
    let mut outputs = Vec::from_iter(sizes.map(|size| Spread::new(size, step(), len)));
    let [from, to] = [inputs, &mut outputs].map(|all| Vec::from_iter(all.iter_mut().map(Spread::column)));
    // SAFETY: each column holds `len` elements, and none overlaps another.
    unsafe { function.call_strided(subject.set, storage, &from, &to, len) };
    assert!(outputs.iter().all(Spread::has_gaps_untouched), "{} writes between its results", function.name);
    (0..len).map(|index| outputs.iter().map(|output| output.get(index)).collect()).collect()
}

#[test]
fn no_result_depends_on_the_strides() {
    let mut random = fastrand::Rng::with_seed(2);
    for_each_function(|subject| {
        let most = if subject.entry.level == Accuracy::Fast { 2100 } else { 20 };
        let rows = subject.rows(random.usize(1..most));
        let sizes = subject.compiled.input_sizes().iter().enumerate();
        let spread =
            |(arg, &size)| Spread::of(rows.iter().map(|row| row[arg]), size, random.choice([-2, 0, 1, 2, 8]).unwrap());
        let mut inputs = Vec::from_iter(sizes.map(spread));
        let rows = Vec::from_iter((0..rows.len()).map(|index| inputs.iter().map(|input| input.get(index)).collect()));
        let step = || random.choice([-1, 1, 1, 9]).unwrap();
        let found = call(subject, subject.compiled, Storage::Native, &mut inputs, step);
        for ((row, found), expected) in rows.iter().zip(&found).zip(&subject.call(&rows, 0)) {
            subject.assert_same(row, found, expected);
        }
    });
}

#[test]
fn results_may_take_the_places_of_earlier_arguments() {
    let sqrt = kernlib_compiled::find("sqrt", "precise", 64).unwrap();
    for shift in [0, 1, 700] {
        let mut values = Vec::from_iter((0..3000).map(|root| f64::from(root * root)));
        let first = Strided::of(values.as_mut_ptr());
        // SAFETY: both columns lie within the vector, and the results come first.
        unsafe {
            sqrt.call_strided(kernlib::InstructionSet::best(), Storage::Native, &[first.skip(shift)], &[first], 2000)
        };
        assert_eq!(values[..2000], Vec::from_iter((shift..shift + 2000).map(|root| root as f64)));
    }
}

/// The number that 16 `bits` stand for.
fn decode(storage: Storage, bits: u64) -> f64 {
    if storage == Storage::Half { Format::Half.decode(bits) } else { Format::Single.decode(bits << 16) }
}

/// Each finite number that is not negative, and then the power of two at which the format overflows.
fn ladder(storage: Storage) -> Vec<f64> {
    let finite = Vec::from_iter((0..).map(|bits| decode(storage, bits)).take_while(|number| number.is_finite()));
    let [.., before, last] = finite[..] else { unreachable!() };
    [finite, vec![2.0 * last - before]].concat()
}

/// The bits of the nearest number on the `ladder`, or of two the even one.
fn nearest(ladder: &[f64], value: f64) -> u64 {
    let above = ladder.partition_point(|&rung| rung < value.abs()).clamp(1, ladder.len() - 1);
    let middle = (ladder[above - 1] + ladder[above]) / 2.0;
    let is_below = value.abs() < middle || value.abs() == middle && above % 2 == 1;
    (above - usize::from(is_below)) as u64 | u64::from(value.is_sign_negative()) << 15
}

/// The true result, where it may be just between two numbers of 16 bits.
fn possible_tie(name: &str, x: f64) -> Option<f64> {
    let whole = (x.fract() == 0.0 && x.abs() < 200.0).then_some(x as i32)?;
    match name {
        "exp2" => Some(2_f64.powi(whole)),
        "exp10" if (0..22).contains(&whole) => Some(10_f64.powi(whole)),
        "tgamma" if (1..20).contains(&whole) => Some((1..whole).map(f64::from).product()),
        _ => None,
    }
}

/// The checker holds doubles to 1 ULP, or to 16 without fused multiply-add. So if all doubles that near round alike, that is
/// how the true result rounds.
#[test]
fn exact_functions_round_every_half_and_bfloat16_correctly() {
    let functions = functions().unwrap();
    let entries = entries(&functions);
    let ladders = [Storage::Half, Storage::BFloat16].map(|storage| (storage, ladder(storage)));
    for_each_function(|subject| {
        let (function, set) = (subject.entry.function, subject.set);
        let is_by_double = function.narrow_source(subject.entry.level).is_some_and(|source| source.0 == Format::Double);
        if !is_by_double
            || function.params.len() > 1
            || subject.entry.format != Format::Double
            || set.name() == "portable"
        {
            return;
        }
        let double = &FUNCTIONS[subject.entry.narrow_index(&entries).unwrap()];
        for (storage, ladder) in &ladders {
            let found = call(
                subject,
                double,
                *storage,
                &mut [Spread::of((0..1 << 16).map(|bits: u32| bits.into()), 2, 1)],
                || 1,
            );
            let args = Vec::from_iter((0..1 << 16).map(|bits| vec![decode(*storage, bits).to_bits()]));
            for ((found, wide), arg) in found.iter().zip(subject.call(&args, 0)).zip(&args) {
                let x = f64::from_bits(arg[0]);
                for ((&found, wide), &slot) in found.iter().zip(wide).zip(&function.results) {
                    if slot != Slot::Float {
                        assert_eq!(found, wide, "{}({x}) as {storage:?} on {set}", function.name());
                        continue;
                    }
                    let wide = f64::from_bits(wide);
                    let near = [-32.0, 32.0].map(|ulp| wide * (1.0 + ulp * f64::EPSILON));
                    let truths = possible_tie(function.name(), x).map_or(near, |truth| [truth; 2]);
                    let is_right = match wide.is_nan() {
                        true => decode(*storage, found).is_nan(),
                        false => truths.iter().all(|&truth| nearest(ladder, truth) == found),
                    };
                    assert!(is_right, "{}({x}) as {storage:?} on {set} is {found:#x}, from {wide}", function.name());
                }
            }
        }
    });
}

#[test]
fn floats_of_16_bits_get_the_rounded_result_of_float_beside_any_integers() {
    let mut random = fastrand::Rng::with_seed(3);
    let ladders = [Storage::Half, Storage::BFloat16].map(|storage| (storage, ladder(storage)));
    for_each_function(|subject| {
        let function = subject.entry.function;
        let is_by_float = function.narrow_source(subject.entry.level) == Some((Format::Single, subject.entry.level));
        if !is_by_float || subject.entry.format != Format::Single || ["fract", "nextafter"].contains(&function.name()) {
            return;
        }
        let (storage, ladder) = &ladders[random.usize(..2)];
        let mut spread = |&slot| match slot {
            Slot::Float => Spread::of((0..70).map(|_| random.u64(..1 << 16)), 2, 2),
            _ => Spread::of((0..70).map(|_| random.u64(..9)), 4, 1),
        };
        let mut inputs = Vec::from_iter(function.params.iter().map(&mut spread));
        let widened = |input: &Spread, index| match input.size {
            2 => Format::Single.encode(decode(*storage, input.get(index))),
            _ => input.get(index),
        };
        let rows = Vec::from_iter((0..70).map(|index| inputs.iter().map(|input| widened(input, index)).collect()));
        let found = call(subject, subject.compiled, *storage, &mut inputs, || random.choice([1, -2]).unwrap());
        for ((row, found), expected) in rows.iter().zip(found).zip(subject.call(&rows, 0)) {
            let is_nan = |&bits: &u64| Format::Single.decode(bits).is_nan();
            let agrees = |(&slot, (&found, expected)): (&Slot, (&u64, &u64))| match slot {
                Slot::Float if is_nan(expected) => decode(*storage, found).is_nan(),
                Slot::Float => found == nearest(ladder, Format::Single.decode(*expected)),
                _ => found == *expected,
            };
            // A signalling NaN may have turned quiet on the way.
            let holds = row.iter().any(is_nan) || function.results.iter().zip(found.iter().zip(&expected)).all(agrees);
            assert!(holds, "{}{row:x?} as {storage:?} on {} is {found:x?}", function.name(), subject.set);
        }
    });
}
