//! Any bytes are refused, or are read and then written as bitcode, or inlined and vectorised.
//! The header's spare word chooses the environment.

#![no_main]

mod passes;

use kernlib_kernel::{Spirv, Unit};
use kernlib_spirv::read::{Environment, Options, read};

const ENVIRONMENTS: [Environment; 4] =
    [Environment::OpenCl12, Environment::OpenCl20, Environment::SpirvIr, Environment::Kernlib];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let environment = ENVIRONMENTS[bytes.get(16).map_or(0, |&choice| usize::from(choice) % ENVIRONMENTS.len())];
    match read(bytes, &Options { environment, ..Options::default() }) {
        Ok(_) if environment == Environment::Kernlib => {
            let unit = Unit::from_spirv(&Spirv { bytes: bytes.to_vec(), name: "input".into() }, 64);
            _ = unit.map(|unit| passes::compile(&unit));
        }
        Ok(translation) => drop(translation.bitcode().expect("what is read can be written")),
        Err(error) => assert!(error.offset <= bytes.len(), "{error}"),
    }
});
