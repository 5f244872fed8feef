//! Command queues. A command starts as soon as it may, so there is nothing to flush.

use super::context::Context;
use super::event::{Event, Work};
use super::object::{Class, Object, Ref};
use super::{lock, threads};
use crate::Result;
use opencl_sys::*;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

pub struct Queue {
    pub context: Ref<Context>,
    /// As the program gave them.
    pub properties: Vec<cl_queue_properties>,
    pub flags: AtomicU64,
    order: Mutex<Order>,
}

/// An event holds its queue, and is itself held by whatever will start it.
#[derive(Default)]
struct Order {
    /// The last command that all later ones follow.
    barrier: Weak<Object<Event>>,
    /// Those after it.
    loose: Vec<Weak<Object<Event>>>,
}

/// What a queue is asked to do.
pub struct Command {
    pub queue: Ref<Queue>,
    pub kind: cl_command_type,
    pub work: Work,
    /// Whether the call returns only when the work is done. Such work is never a kernel.
    pub is_blocking: bool,
}

impl Class for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

impl Queue {
    pub fn new(context: Ref<Context>, flags: u64, properties: Vec<cl_queue_properties>) -> Result<Ref<Self>> {
        threads::pool()?;
        Ok(Object::new(Self { context, properties, flags: flags.into(), order: Mutex::default() }))
    }

    pub fn has(&self, flag: cl_command_queue_properties) -> bool {
        self.flags.load(Ordering::Relaxed) & flag != 0
    }

    /// Returns when all its commands have ended, well or not.
    pub fn finish(&self) {
        let pending: Vec<_> = lock(&self.order).pending().collect();
        pending.iter().for_each(|event| _ = event.wait());
    }
}

impl Order {
    fn pending(&self) -> impl Iterator<Item = Ref<Event>> {
        self.loose.iter().chain([&self.barrier]).filter_map(Weak::upgrade)
    }
}

impl Command {
    pub fn new(queue: Ref<Queue>, kind: cl_command_type, work: impl FnOnce() -> Result<()> + Send + 'static) -> Self {
        Self { queue, kind, work: Box::new(work), is_blocking: false }
    }

    /// One that only has its place in the order.
    pub fn idle(queue: Ref<Queue>, kind: cl_command_type) -> Self {
        Self::new(queue, kind, || Ok(()))
    }

    pub fn blocking(self, is_blocking: cl_bool) -> Self {
        Self { is_blocking: is_blocking != CL_FALSE, ..self }
    }

    /// Has it run after the events that it `awaits`, and those that its queue puts before it.
    pub fn enqueue(self, awaits: &[Ref<Event>]) -> Result<Ref<Event>> {
        let Self { queue, kind, work, is_blocking } = self;
        awaits.iter().try_for_each(|event| queue.context.same_as(&event.context))?;
        let event = Event::for_command(&queue, kind, work);
        awaits.iter().for_each(|earlier| event.follow(earlier, true));

        let is_in_order = !queue.has(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let follows_all = is_in_order || matches!(kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER) && awaits.is_empty();
        let mut order = lock(&queue.order);
        match follows_all {
            true => order.pending().for_each(|earlier| event.follow(&earlier, false)),
            false => order.barrier.upgrade().iter().for_each(|barrier| event.follow(barrier, false)),
        }
        if is_in_order || kind == CL_COMMAND_BARRIER {
            order.barrier = Arc::downgrade(&event);
            if follows_all {
                order.loose.clear();
            }
        } else {
            if order.loose.len() == order.loose.capacity() {
                order.loose.retain(|event| event.upgrade().is_some_and(|event| !event.has_ended()));
            }
            order.loose.push(Arc::downgrade(&event));
        }
        drop(order);

        event.clone().start(is_blocking);
        if is_blocking { event.wait().map(|()| event) } else { Ok(event) }
    }
}
