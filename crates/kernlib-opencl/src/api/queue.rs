//! Command queues, markers and barriers.

use super::arguments::{Handle, In, Out};
use super::device::{DEVICE, Device};
use super::replies::{Info, enqueue};
use crate::core::context::Context;
use crate::core::object::Ref;
use crate::core::queue::{Command, Queue};
use crate::{Result, ensure};
use opencl_sys::*;
use std::sync::atomic::Ordering;

/// Those that a queue can have.
pub const QUEUE_FLAGS: cl_command_queue_properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub fn create(context: Ref<Context>, _: Device, flags: cl_command_queue_properties) -> Result<Ref<Queue>> {
    ensure(flags & !QUEUE_FLAGS == 0, CL_INVALID_VALUE)?;
    Queue::new(context, flags, Vec::new())
}

pub fn create_with_properties(context: Ref<Context>, _: Device, list: In<cl_queue_properties>) -> Result<Ref<Queue>> {
    let (properties, mut flags) = (list.properties(CL_INVALID_VALUE)?, 0);
    for &[key, value] in properties.as_chunks().0 {
        ensure(key == u64::from(CL_QUEUE_PROPERTIES), CL_INVALID_VALUE)?;
        ensure(value & !(QUEUE_FLAGS | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT) == 0, CL_INVALID_VALUE)?;
        ensure(value & CL_QUEUE_ON_DEVICE == 0, CL_INVALID_QUEUE_PROPERTIES)?;
        ensure(value & CL_QUEUE_ON_DEVICE_DEFAULT == 0, CL_INVALID_VALUE)?;
        flags = value;
    }
    Queue::new(context, flags, properties)
}

pub fn set_flags(queue: Ref<Queue>, flags: u64, enables: cl_bool, before: Out<u64>) -> Result<()> {
    ensure(flags & !QUEUE_FLAGS == 0, CL_INVALID_VALUE)?;
    before.set(match enables {
        CL_FALSE => queue.flags.fetch_and(!flags, Ordering::Relaxed),
        _ => queue.flags.fetch_or(flags, Ordering::Relaxed),
    });
    Ok(())
}

pub fn info(queue: Ref<Queue>, name: cl_command_queue_info) -> Result<Info> {
    Ok(match name {
        CL_QUEUE_CONTEXT => Info::of(queue.context.handle()),
        CL_QUEUE_DEVICE => Info::of(DEVICE.handle()),
        CL_QUEUE_REFERENCE_COUNT => Info::of(queue.references()),
        CL_QUEUE_PROPERTIES => Info::of(queue.flags.load(Ordering::Relaxed)),
        CL_QUEUE_PROPERTIES_ARRAY => Info::list(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => Info::of(0usize),
        CL_QUEUE_SIZE => return Err(CL_INVALID_COMMAND_QUEUE),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn flush(_: Ref<Queue>) -> Result<()> {
    Ok(())
}

pub fn finish(queue: Ref<Queue>) -> Result<()> {
    queue.finish();
    Ok(())
}

pub fn marker(queue: Ref<Queue>) -> Result<Command> {
    Ok(Command::idle(queue, CL_COMMAND_MARKER))
}

pub fn barrier(queue: Ref<Queue>) -> Result<Command> {
    Ok(Command::idle(queue, CL_COMMAND_BARRIER))
}

pub fn plain_marker(queue: Ref<Queue>, event: Out<cl_event>) -> Result<()> {
    ensure(!event.is_null(), CL_INVALID_VALUE)?;
    enqueue(marker(queue)?, &[], event)
}

pub fn plain_barrier(queue: Ref<Queue>) -> Result<()> {
    barrier(queue)?.enqueue(&[]).map(drop)
}

pub fn wait_for(queue: Ref<Queue>, count: u32, events: In<Handle>) -> Result<()> {
    ensure(count > 0, CL_INVALID_VALUE)?;
    barrier(queue)?.enqueue(&events.objects(count)?).map(drop)
}
