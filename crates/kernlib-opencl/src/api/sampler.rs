//! Samplers.

use super::arguments::In;
use super::replies::Info;
use crate::core::context::Context;
use crate::core::object::{Object, Ref};
use crate::core::sampler::Sampler;
use crate::{Result, ensure};
use kernlib_kernel::image::{self, Addressing};
use opencl_sys::*;

/// The values of a sampler's three properties, which have neighbouring numbers.
fn values(settings: image::Sampler) -> [u32; 3] {
    let addressing = match settings.addressing {
        Addressing::None => CL_ADDRESS_NONE,
        Addressing::ClampToEdge => CL_ADDRESS_CLAMP_TO_EDGE,
        Addressing::Clamp => CL_ADDRESS_CLAMP,
        Addressing::Repeat => CL_ADDRESS_REPEAT,
        Addressing::MirroredRepeat => CL_ADDRESS_MIRRORED_REPEAT,
    };
    [settings.is_normalised.into(), addressing, if settings.is_linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST }]
}

fn position(property: u64) -> Result<usize> {
    let position = property.wrapping_sub(CL_SAMPLER_NORMALIZED_COORDS.into());
    ensure(position < 3, CL_INVALID_VALUE).map(|()| position as usize)
}

fn make(context: Ref<Context>, wanted: [u64; 3], properties: Vec<cl_sampler_properties>) -> Result<Ref<Sampler>> {
    let settings = image::Sampler::all().find(|&it| values(it).map(u64::from) == wanted).ok_or(CL_INVALID_VALUE)?;
    Ok(Object::new(Sampler { context, properties, settings }))
}

pub fn create(context: Ref<Context>, is_normalised: cl_bool, addressing: u32, filter: u32) -> Result<Ref<Sampler>> {
    make(context, [is_normalised, addressing, filter].map(u64::from), Vec::new())
}

pub fn create_with_properties(context: Ref<Context>, list: In<cl_sampler_properties>) -> Result<Ref<Sampler>> {
    let properties = list.properties(CL_INVALID_VALUE)?;
    let mut wanted = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST].map(u64::from);
    for &[key, value] in properties.as_chunks().0 {
        wanted[position(key)?] = value;
    }
    make(context, wanted, properties)
}

pub fn info(sampler: Ref<Sampler>, name: cl_sampler_info) -> Result<Info> {
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => Info::of(sampler.references()),
        CL_SAMPLER_CONTEXT => Info::of(sampler.context.handle()),
        CL_SAMPLER_PROPERTIES => Info::list(&sampler.properties),
        _ => Info::of(values(sampler.settings)[position(name.into())?]),
    })
}
