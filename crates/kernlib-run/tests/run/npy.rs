//! .npy files that NumPy wrote, and ours read by NumPy.

use kernlib_ir::Primitive;
use kernlib_run::npy::{Array, NpyError, numpy_name};
use kernlib_testkit::{PYTHON, stdout_of};
use std::fs;
use std::path::Path;
use std::process::Command;

fn numpy(folder: &Path, script: &str) -> String {
    stdout_of(Command::new(PYTHON).args(["-c", &format!("import numpy as np\n{script}")]).current_dir(folder))
}

#[test]
fn every_plain_array_is_read_in_c_order_and_written_so_that_numpy_reads_it() {
    let folder = tempfile::tempdir().unwrap();
    let listing = numpy(
        folder.path(),
        "import itertools
shapes = [(), (0,), (5,), (3, 4), (2, 0, 3), (2, 3, 1, 5)]
kinds = itertools.product('?bBhHiIqQefd', '<>', 'CF', shapes, [1, 2, 3])
for number, (code, byte_order, order, shape, version) in enumerate(kinds):
    plain = (np.arange(np.prod(shape, dtype=int)) * 37 % 101).reshape(shape).astype(code)
    with open(f'{number}.npy', 'wb') as file:
        np.lib.format.write_array(file, np.array(plain, byte_order + code, order=order), (version, 0))
    print(plain.dtype, list(shape), plain.tobytes().hex(), sep=';')",
    );
    assert_eq!(listing.lines().count(), 12 * 2 * 2 * 6 * 3);
    for (number, expected) in listing.lines().enumerate() {
        let path = folder.path().join(format!("{number}.npy"));
        let array = Array::read(fs::File::open(&path).unwrap()).unwrap();
        let hex: String = array.bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(format!("{};{:?};{hex}", numpy_name(array.scalar), array.shape), expected, "{number}.npy");
        fs::write(path, array.to_npy()).unwrap();
    }
    let reread = "for number in range(864):
    array = np.load(f'{number}.npy')
    print(array.dtype, list(array.shape), array.tobytes().hex(), sep=';')";
    assert_eq!(numpy(folder.path(), reread), listing);
}

#[test]
fn what_opencl_has_no_type_for_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    numpy(
        folder.path(),
        "types = {'complex': 'c8', 'long doubles': 'g', 'times': 'M8[s]', 'objects': 'O', 'strings': 'U3', 'records': [('é☃', 'f4')]}
for name, dtype in types.items():
    np.save(open(name, 'wb'), np.zeros(2, dtype))
np.savez(open('.npz archive', 'wb'), np.zeros(2))",
    );
    for name in ["complex", "long doubles", "times", "objects", "strings", "records", ".npz archive"] {
        let message = Array::read(fs::File::open(folder.path().join(name)).unwrap()).unwrap_err().to_string();
        assert!(message.contains(name), "{name}: {message}");
    }
}

fn sample() -> Vec<u8> {
    Array::zeros(Primitive::Short, vec![2, 3]).unwrap().to_npy()
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    let whole = sample();
    for length in 0..whole.len() {
        assert!(matches!(Array::read(&whole[..length]), Err(NpyError::CutOff { .. } | NpyError::NotNpy)), "{length}");
    }
}

#[test]
fn sizes_that_a_header_claims_take_no_memory() {
    let with_shape = |shape: &str| {
        let header = format!("{{'descr': '<f8', 'fortran_order': True, 'shape': {shape}}}");
        Array::read(&[&b"\x93NUMPY\x01\x00"[..], &[header.len() as u8, 0], header.as_bytes()].concat()[..])
    };
    assert!(matches!(with_shape("(1000000000000000,)"), Err(NpyError::CutOff { found: 0, .. })));
    assert!(matches!(with_shape("(4294967296, 4294967296)"), Err(NpyError::TooLarge(_))));
    assert!(matches!(with_shape("(-1,)"), Err(NpyError::BadHeader("shape"))));
    assert!(matches!(Array::read(&b"\x93NUMPY\x02\x00\xff\xff\xff\xff"[..]), Err(NpyError::LongHeader)));
}

#[test]
fn a_file_with_any_one_byte_changed_is_refused_or_as_long_as_its_shape() {
    for position in 0..sample().len() {
        for byte in 0..=u8::MAX {
            let mut file = sample();
            file[position] = byte;
            if let Ok(array) = Array::read(&file[..]) {
                assert_eq!(
                    array.bytes.len(),
                    array.shape.iter().product::<usize>() * array.scalar.bits().div_ceil(8) as usize
                );
            }
        }
    }
}
