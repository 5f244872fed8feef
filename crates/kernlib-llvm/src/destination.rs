//! From a module of the IR to the bitcode for one machine.

use crate::bitcode::{self, Options};
use crate::{Architecture, Machine, Release, lower};
use kernlib_ir::{Module, Profile};

/// Who will compile a module, and for what.
#[derive(Clone, Copy, Debug)]
pub struct Destination {
    /// What it will run on.
    pub machine: Machine,
    /// The LLVM that will read it.
    pub release: Release,
    /// What its builtins were traced for. On a CPU this says which instructions there are.
    pub profile: Profile,
}

impl Destination {
    /// The bitcode of `module`, which may hold any operation that the machine can do.
    pub fn write(self, mut module: Module) -> Result<Vec<u8>, bitcode::Error> {
        lower::lower(&mut module, self);
        let (kernel_convention, scopes) = match self.machine.architecture {
            // Release 20 introduced the names, and earlier ones take any scope for the device.
            Architecture::Nvptx => (71, ["block", "block", "device", ""]),
            Architecture::Amdgcn(_) | Architecture::R600 => (91, ["wavefront", "workgroup", "agent", ""]),
            Architecture::Spir => (76, [""; 4]),
            Architecture::X86_64 | Architecture::AArch64 => (0, [""; 4]),
        };
        let options = Options {
            triple: self.machine.triple,
            data_layout: &self.machine.data_layout(self.release),
            address_spaces: self.machine.address_spaces(),
            kernel_convention,
            scopes,
            release: self.release.major(),
        };
        bitcode::write(&module, &options)
    }
}
