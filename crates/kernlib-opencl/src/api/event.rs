//! Events.

use super::arguments::{Handle, In, Opaque};
use super::replies::Info;
use crate::core::context::Context;
use crate::core::event::Event;
use crate::core::object::Ref;
use crate::{Result, ensure};
use opencl_sys::*;
use std::ffi::c_void;

pub fn create(context: Ref<Context>) -> Result<Ref<Event>> {
    Ok(Event::for_user(context))
}

pub fn set_status(event: Ref<Event>, status: cl_int) -> Result<()> {
    ensure(event.queue.is_none(), CL_INVALID_EVENT)?;
    ensure(status <= CL_COMPLETE, CL_INVALID_VALUE)?;
    event.advance(status)
}

pub fn wait(count: u32, events: In<Handle>) -> Result<()> {
    let events = events.objects::<Event>(count)?;
    let first = events.first().ok_or(CL_INVALID_VALUE)?;
    events.iter().try_for_each(|event| first.context.same_as(&event.context))?;
    // It waits for all, even after one has failed.
    events.iter().map(|event| event.wait()).fold(Ok(()), Result::and)
}

pub fn on_status(
    event: Ref<Event>,
    status: cl_int,
    callback: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    data: Opaque,
) -> Result<()> {
    let callback = callback.filter(|_| (CL_COMPLETE..=CL_SUBMITTED).contains(&status)).ok_or(CL_INVALID_VALUE)?;
    let handle = Opaque(event.handle());
    // SAFETY: the program vouches for its function.
    event.on(status, Box::new(move |reached| unsafe { callback(handle.pointer(), reached, data.pointer()) }));
    Ok(())
}

pub fn info(event: Ref<Event>, name: cl_event_info) -> Result<Info> {
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => Info::object(event.queue.as_ref()),
        CL_EVENT_CONTEXT => Info::of(event.context.handle()),
        CL_EVENT_COMMAND_TYPE => Info::of(event.kind),
        CL_EVENT_COMMAND_EXECUTION_STATUS => Info::of(event.status()),
        CL_EVENT_REFERENCE_COUNT => Info::of(event.references()),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn profile(event: Ref<Event>, name: cl_profiling_info) -> Result<Info> {
    let is_profiled = event.queue.as_ref().is_some_and(|queue| queue.has(CL_QUEUE_PROFILING_ENABLE));
    ensure(is_profiled && event.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE)?;
    Ok(Info::of(event.time(match name {
        CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
        CL_PROFILING_COMMAND_START => CL_RUNNING,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
        _ => return Err(CL_INVALID_VALUE),
    })))
}
