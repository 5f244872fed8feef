//! Properties of every compiled function, on every instruction set that this processor has.

mod memory;
mod strided;

use kernlib_compiled::{BufferError, FUNCTIONS, Function, InstructionSet};
use kernlib_ir::{Linkage, Node, Op, Primitive, Region, interpret};
use kernlib_rustgen::{Entry, PROFILES, entries, functions};

/// Calls `test` with each function and what the catalogue says of it, on each instruction set.
fn for_each_function(mut test: impl FnMut(&Subject)) {
    for entry in entries(&functions().unwrap()) {
        for set in InstructionSet::available() {
            test(&Subject { entry, compiled: &FUNCTIONS[entry.index], set });
        }
    }
}

struct Subject<'a> {
    entry: Entry<'a>,
    compiled: &'static Function,
    set: InstructionSet,
}

/// The bits of each argument, or of each result, of one call.
type Row = Vec<u64>;

impl Subject<'_> {
    /// Arguments that mix ordinary numbers with every rare kind, so that a vector's lanes take different paths.
    fn rows(&self, count: usize) -> Vec<Row> {
        let mut random = fastrand::Rng::with_seed(self.entry.index as u64);
        // The time of these grows with their integer, the order.
        let has_order = ["jn", "yn"].contains(&self.compiled.name);
        let mut argument = |ty: Primitive| match (ty.format(), random.u8(..8)) {
            (format, 0 | 1) if format.is_some() || !has_order => random.u64(..) >> (64 - ty.bits()),
            (None, _) => random.i64(-40..40) as u64 & (u64::MAX >> (64 - ty.bits())),
            (Some(format), 2) => {
                let special = [0.0, 1.0, 2.0, 0.5, f64::INFINITY, f64::NAN, format.decode(random.u64(1..1 << 23))];
                format.encode(random.choice(special).unwrap() * if random.bool() { 1.0 } else { -1.0 })
            }
            (Some(format), _) => format.encode((random.f64() - 0.4) * f64::from(random.i32(-3..12)).exp2()),
        };
        let params = &self.entry.function.params;
        (0..count).map(|_| params.iter().map(|slot| argument(slot.at(self.entry.format))).collect()).collect()
    }

    /// The results, from buffers that start `offset` bytes into their allocations.
    fn call(&self, rows: &[Row], offset: usize) -> Vec<Row> {
        let column = |(index, &size): (usize, &usize)| -> Vec<u8> {
            let elements = rows.iter().flat_map(|row| row[index].to_le_bytes().into_iter().take(size));
            std::iter::repeat_n(0, offset).chain(elements).collect()
        };
        let inputs: Vec<Vec<u8>> = self.compiled.input_sizes().iter().enumerate().map(column).collect();
        let sizes = self.compiled.output_sizes();
        let mut outputs: Vec<Vec<u8>> = sizes.iter().map(|size| vec![0; offset + size * rows.len()]).collect();
        let from: Vec<&[u8]> = inputs.iter().map(|input| &input[offset..]).collect();
        let mut to: Vec<&mut [u8]> = outputs.iter_mut().map(|output| &mut output[offset..]).collect();
        self.compiled.call(self.set, &from, &mut to).unwrap();
        let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let row = |index: usize| to.iter().zip(sizes).map(move |(output, &size)| bits(&output[index * size..][..size]));
        (0..rows.len()).map(|index| row(index).collect()).collect()
    }

    /// Asserts equal bits, or a NaN in both.
    #[track_caller]
    fn assert_same(&self, args: &Row, found: &Row, expected: &Row) {
        let same = self.entry.function.results.iter().zip(found.iter().zip(expected)).all(|(slot, (&a, &b))| {
            let format = slot.at(self.entry.format).format();
            a == b || format.is_some_and(|format| format.decode(a).is_nan() && format.decode(b).is_nan())
        });
        let Function { name, level, float_bits, .. } = self.compiled;
        assert!(same, "{name}{args:x?} ({level}, f{float_bits}, {}) is {found:x?}, not {expected:x?}", self.set);
    }
}

#[test]
fn no_result_depends_on_its_neighbours_or_on_its_place() {
    let mut random = fastrand::Rng::with_seed(1);
    for_each_function(|subject| {
        let mut rows = subject.rows(150);
        // Alone, an element fills its vector, so no other lane can open a rare path or keep a loop running.
        let mut alone: Vec<(Row, Row)> =
            rows.drain(..).map(|row| (subject.call(std::slice::from_ref(&row), 0).remove(0), row)).collect();
        for _ in 0..2 {
            random.shuffle(&mut alone);
            let rows: Vec<Row> = alone.iter().map(|(_, row)| row.clone()).take(random.usize(100..)).collect();
            for (together, (alone, row)) in subject.call(&rows, random.usize(..64)).iter().zip(&alone) {
                subject.assert_same(row, together, alone);
            }
        }
    });
}

/// Whether `region` may give other bits on other hardware.
fn is_open_to_hardware(region: &Region) -> bool {
    region.nodes.iter().any(|node| match node {
        Node::Inst(inst) => matches!(inst.op, Op::Estimate(_)),
        Node::If { arms, .. } => arms.iter().any(is_open_to_hardware),
        Node::Loop { test, step, .. } => is_open_to_hardware(test) || is_open_to_hardware(step),
    })
}

/// The checker holds the interpreter to each bound under each profile. This carries that over to instruction sets that
/// it does not run on itself, such as NEON under an emulator.
#[test]
fn the_generated_code_gives_the_interpreters_bits() {
    for_each_function(|subject| {
        let profile =
            PROFILES.iter().find(|named| named.instruction_sets.contains(&subject.set.name())).unwrap().profile;
        let tree = subject.entry.function.definition(subject.entry.format).trace(profile, subject.entry.level);
        if is_open_to_hardware(&tree.body) {
            return;
        }
        let mut rows = subject.rows(500);
        // Of two zeros, a minimum or maximum may be either.
        let is_zero = |&bits: &u64| subject.entry.format.decode(bits) == 0.0;
        rows.retain(|row| {
            !(["fmin", "fmax", "minmag", "maxmag"].contains(&subject.compiled.name) && row.iter().all(is_zero))
        });
        let columns: Vec<Vec<u64>> =
            (0..tree.params.len()).map(|arg| rows.iter().map(|row| row[arg]).collect()).collect();
        let columns: Vec<&[u64]> = columns.iter().map(Vec::as_slice).collect();
        let expected = interpret::evaluate(&tree.lower("subject", Linkage::Internal), profile, &columns).unwrap();
        for (index, found) in subject.call(&rows, 0).iter().enumerate() {
            subject.assert_same(&rows[index], found, &expected.iter().map(|column| column[index]).collect());
        }
    });
}

#[test]
fn buffers_of_the_wrong_shape_or_length_are_refused() {
    let exp = kernlib_compiled::find("exp", "fast", 64).unwrap();
    let set = InstructionSet::best();
    assert_eq!(exp.call(set, &[], &mut [&mut [0; 8]]), Err(BufferError::Shape));
    assert_eq!(exp.call(set, &[&[0; 12]], &mut [&mut [0; 12]]), Err(BufferError::Shape));
    assert!(matches!(exp.call(set, &[&[0; 16]], &mut [&mut [0; 8]]), Err(BufferError::Length(_))));
}
