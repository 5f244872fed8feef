//! An OpenCL driver's own builtins, held to OpenCL's limits.

use super::kernel::Kernel;
use super::{Call, Implementation, Machine, OPENCL_LEVEL, Shape, Subject};
use crate::{BuildOptions, Case, Result};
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
        load(self, call, level, &BuildOptions::default())
    }

    fn has(&self, ty: Primitive) -> bool {
        match ty {
            Primitive::Half => self.has_extension("cl_khr_fp16"),
            Primitive::Double => self.profile().fp64,
            _ => true,
        }
    }

    fn subjects(&self, case: &Case, _: &[Accuracy]) -> Result<Vec<Subject>> {
        subjects(self, case, keeps_subnormals(self, case))
    }
}

/// An OpenCL driver that builds each kernel with some options.
pub struct OpenClWith(pub OpenCl, pub BuildOptions);

impl Machine for OpenClWith {
    fn name(&self) -> String {
        self.1.beside(Machine::name(&self.0))
    }

    fn profile(&self) -> Profile {
        self.0.profile()
    }

    fn runs_kernlib(&self) -> bool {
        false
    }

    fn load(&self, call: Call, level: Accuracy) -> Result<Box<dyn Implementation>> {
        load(&self.0, call, level, &self.1)
    }

    fn has(&self, ty: Primitive) -> bool {
        self.0.has(ty)
    }

    fn subjects(&self, case: &Case, _: &[Accuracy]) -> Result<Vec<Subject>> {
        subjects(self, case, keeps_subnormals(&self.0, case))
    }
}

fn load(device: &OpenCl, call: Call, level: Accuracy, options: &BuildOptions) -> Result<Box<dyn Implementation>> {
    let source = Source::opencl_c(call.kernel("each", call.name())).with_options(options.words());
    Ok(Box::new(Kernel {
        program: Device::load(device, &source, level)?.into(),
        name: call.kernel_name("each"),
        shape: Shape::of(call.definition),
    }))
}

/// OpenCL demands subnormals of double alone. A device that keeps those of float keeps those of half too.
fn keeps_subnormals(device: &OpenCl, case: &Case) -> bool {
    device.profile().subnormals || case.ty == Primitive::Double
}

/// The one implementation that a driver has, whatever the level.
pub(super) fn subjects(driver: &impl Machine, case: &Case, subnormals: bool) -> Result<Vec<Subject>> {
    if !driver.has(case.ty) {
        return Ok(Vec::new());
    }
    let contract = case.opencl(subnormals);
    let implementation = driver.load(case.call(), Accuracy::Fast)?;
    Ok(vec![Subject { place: driver.name(), level: OPENCL_LEVEL, contract, tree: None, implementation }])
}
