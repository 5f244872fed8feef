//! What an entry point gives, and how that reaches C.

use super::arguments::{FromC, Handle, In, Opaque, Out};
use crate::core::event::Event;
use crate::core::lock;
use crate::core::memory::Memory;
use crate::core::object::{Class, Object, Ref};
use crate::core::queue::Command;
use crate::core::threads::catching;
use crate::{Result, ensure};
use bytemuck::NoUninit;
use opencl_sys::*;
use std::ffi::c_void;

pub trait Reply: Sized {
    /// The parameters that follow the entry point's own.
    type Tail;
    /// What C's function returns.
    type C;

    /// Makes the `call`, and hands on what comes of it.
    ///
    /// # Safety
    /// As for [`FromC::from_c`], for each pointer in `tail`.
    unsafe fn deliver(call: impl FnOnce() -> Result<Self>, tail: Self::Tail) -> Self::C;
}

fn status(call: impl FnOnce() -> Result<()>) -> cl_int {
    catching(CL_OUT_OF_HOST_MEMORY, call).err().unwrap_or(CL_SUCCESS)
}

/// The address that `call` gives with its code, or null.
///
/// # Safety
/// `code` must be null or writable.
unsafe fn pointer(call: impl FnOnce() -> Result<(usize, cl_int)>, code: *mut cl_int) -> Handle {
    let (address, status) = catching(CL_OUT_OF_HOST_MEMORY, call).unwrap_or_else(|error| (0, error));
    // SAFETY: the caller vouches for it.
    unsafe { Out::from_c(code) }.iter().for_each(|code| code.set(status));
    Opaque(address).pointer()
}

impl Reply for () {
    type Tail = ();
    type C = cl_int;

    unsafe fn deliver(call: impl FnOnce() -> Result<()>, (): ()) -> cl_int {
        status(call)
    }
}

/// The reply of a function that returns `void`.
pub struct Nothing;

impl Reply for Nothing {
    type Tail = ();
    type C = ();

    unsafe fn deliver(call: impl FnOnce() -> Result<Self>, (): ()) {
        status(|| call().map(drop));
    }
}

/// An address, which is null for any error.
impl Reply for Opaque {
    type Tail = ();
    type C = Handle;

    unsafe fn deliver(call: impl FnOnce() -> Result<Self>, (): ()) -> Handle {
        catching(CL_OUT_OF_HOST_MEMORY, call).unwrap_or(Self(0)).pointer()
    }
}

/// A new object.
impl<T: Class> Reply for Ref<T> {
    type Tail = (*mut cl_int,);
    type C = Handle;

    unsafe fn deliver(call: impl FnOnce() -> Result<Self>, (code,): Self::Tail) -> Handle {
        // SAFETY: the caller vouches for it.
        unsafe { pointer(|| Ok((call()?.retain(), CL_SUCCESS)), code) }
    }
}

/// A handle that the program gets even if there is an error.
impl Reply for (Opaque, Result<()>) {
    type Tail = (*mut cl_int,);
    type C = Handle;

    unsafe fn deliver(call: impl FnOnce() -> Result<Self>, (code,): Self::Tail) -> Handle {
        // SAFETY: the caller vouches for it.
        unsafe { pointer(|| call().map(|(handle, outcome)| (handle.0, outcome.err().unwrap_or(CL_SUCCESS))), code) }
    }
}

/// The answer to a query.
pub enum Info {
    Bytes(Vec<u8>),
    /// The program passes a pointer, to where these go.
    Indirect(Vec<u8>),
    /// It is made for the room that the program has.
    Sized(Box<dyn FnOnce(usize) -> Result<Vec<u8>>>),
}

impl Info {
    pub fn of(value: impl NoUninit) -> Self {
        Self::list(&[value])
    }

    pub fn list(values: &[impl NoUninit]) -> Self {
        Self::Bytes(bytemuck::cast_slice(values).to_vec())
    }

    pub fn flag(holds: bool) -> Self {
        Self::of(cl_bool::from(holds))
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self::Bytes([text.as_ref(), &[0]].concat())
    }

    /// A handle, or null.
    pub fn object<T>(object: Option<&Ref<T>>) -> Self {
        Self::of(object.map_or(0, |object| Object::handle(object)))
    }
}

impl Reply for Info {
    type Tail = (usize, *mut c_void, *mut usize);
    type C = cl_int;

    unsafe fn deliver(call: impl FnOnce() -> Result<Self>, (room, value, size): Self::Tail) -> cl_int {
        status(|| {
            // SAFETY: the caller vouches for them.
            let (mut value, size) = unsafe { (Out::<u8>::from_c(value.cast())?, Out::from_c(size)?) };
            let (needed, bytes, is_indirect) = match call()? {
                Self::Bytes(bytes) => (bytes.len(), bytes, false),
                Self::Indirect(bytes) => (size_of::<usize>(), bytes, true),
                Self::Sized(make) => make(room).map(|bytes| (bytes.len(), bytes, false))?,
            };
            ensure(value.is_null() || room >= needed, CL_INVALID_VALUE)?;
            if is_indirect && let Some(target) = value.read().cast().get() {
                // SAFETY: the caller vouches for that one too.
                value = unsafe { Out::from_c(target) }?;
            }
            value.set_all(bytes);
            size.set(needed);
            Ok(())
        })
    }
}

impl Reply for Command {
    type Tail = (cl_uint, *const cl_event, *mut cl_event);
    type C = cl_int;

    unsafe fn deliver(call: impl FnOnce() -> Result<Self>, (count, awaits, event): Self::Tail) -> cl_int {
        status(|| {
            // SAFETY: the caller vouches for them.
            let (command, awaits, event) = unsafe { (call()?, In::from_c(awaits)?, Out::from_c(event)?) };
            enqueue(command, &awaits.objects(count).or(Err(CL_INVALID_EVENT_WAIT_LIST))?, event)
        })
    }
}

/// Enqueues `command`, and gives the program its event if it wants that.
pub fn enqueue(command: Command, awaits: &[Ref<Event>], wanted: Out<cl_event>) -> Result<()> {
    let event = command.enqueue(awaits)?;
    if !wanted.is_null() {
        wanted.set(Opaque(event.retain()).pointer());
    }
    Ok(())
}

/// A command that lets the host use `memory` at `address`.
pub struct Mapping {
    pub command: Command,
    pub memory: Ref<Memory>,
    pub address: usize,
}

impl Reply for Mapping {
    type Tail = (cl_uint, *const cl_event, *mut cl_event, *mut cl_int);
    type C = Handle;

    unsafe fn deliver(call: impl FnOnce() -> Result<Self>, (count, awaits, event, code): Self::Tail) -> Handle {
        let map = || {
            let Self { command, memory, address } = call()?;
            // SAFETY: the caller vouches for them.
            let status = unsafe { Command::deliver(|| Ok(command), (count, awaits, event)) };
            ensure(status == CL_SUCCESS, status)?;
            lock(&memory.maps).push(address);
            Ok((address, status))
        };
        // SAFETY: the caller vouches for it.
        unsafe { pointer(map, code) }
    }
}
