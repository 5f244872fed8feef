//! An OpenCL driver's own builtins, held to OpenCL's limits.

use super::kernel::Kernel;
use super::{Call, Implementation, Machine, OPENCL_LEVEL, Subject};
use crate::{Case, Result};
use kernlib_builtins::Accuracy;
use kernlib_ir::{Primitive, Profile};
use kernlib_run::{Device, OpenCl, Source};

impl Machine for OpenCl {
    fn name(&self) -> String {
        format!("opencl {}", Device::name(self))
    }

    fn profile(&self) -> Profile {
        OpenCl::profile(self)
    }

    fn runs_kernlib(&self) -> bool {
        false
    }

    fn load(&self, call: Call, level: Accuracy) -> Result<Box<dyn Implementation>> {
        let program = Device::load(self, &Source::opencl_c(call.kernel("each", call.name())), level)?;
        Ok(Box::new(Kernel { program: program.into(), name: call.kernel_name("each") }))
    }

    fn has(&self, ty: Primitive) -> bool {
        match ty {
            Primitive::Half => self.has_extension("cl_khr_fp16"),
            Primitive::Double => self.profile().fp64,
            _ => true,
        }
    }

    /// The driver has one implementation, whatever the `levels`.
    fn subjects(&self, case: &Case, _: &[Accuracy]) -> Result<Vec<Subject>> {
        if !self.has(case.ty) {
            return Ok(Vec::new());
        }
        // OpenCL demands subnormals of double alone. A device that keeps those of float keeps those of half too.
        let contract = case.opencl(self.profile().subnormals || case.ty == Primitive::Double);
        let implementation = Machine::load(self, case.call(), Accuracy::Fast)?;
        Ok(vec![Subject { place: Machine::name(self), level: OPENCL_LEVEL, contract, tree: None, implementation }])
    }
}
