//! Samplers.

use super::context::Context;
use super::object::{Class, Ref};
use kernlib_kernel::image;
use opencl_sys::{CL_INVALID_SAMPLER, cl_int, cl_sampler_properties};

pub struct Sampler {
    pub context: Ref<Context>,
    /// As the program gave them.
    pub properties: Vec<cl_sampler_properties>,
    pub settings: image::Sampler,
}

impl Class for Sampler {
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}
