//! Contexts, and what all objects have in common.

use super::arguments::{Handle, In, Opaque};
use super::device::{self, DEVICE};
use super::platform::PLATFORM;
use super::replies::Info;
use crate::core::context::{Context, Listener};
use crate::core::object::{Class, Destructors, Object, Ref};
use crate::{Result, ensure};
use opencl_sys::*;
use std::ffi::{CString, c_char, c_void};
use std::ptr;

type Notify = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

/// A function of the program's that takes an object's handle, and the program's own data.
pub type Callback = Option<unsafe extern "C" fn(Handle, *mut c_void)>;

pub fn retain<T: Class>(object: Ref<T>) -> Result<()> {
    object.retain();
    Ok(())
}

pub fn release<T: Class>(object: Ref<T>) -> Result<()> {
    object.release()
}

/// Calls `callback` now, if there is one.
pub fn call(callback: Callback, handle: usize, data: Opaque) {
    // SAFETY: the program vouches for its function.
    callback.inspect(|callback| unsafe { callback(Opaque(handle).pointer(), data.pointer()) });
}

pub fn add_destructor(destructors: &Destructors, handle: usize, callback: Callback, data: Opaque) -> Result<()> {
    ensure(callback.is_some(), CL_INVALID_VALUE).map(|()| destructors.add(move || call(callback, handle, data)))
}

pub fn create(
    properties: In<cl_context_properties>,
    count: u32,
    devices: In<Handle>,
    notify: Notify,
    data: Opaque,
) -> Result<Ref<Context>> {
    ensure(count > 0, CL_INVALID_VALUE)?;
    device::check_list(count, devices)?;
    create_from_type(properties, CL_DEVICE_TYPE_ALL, notify, data)
}

pub fn create_from_type(
    properties: In<cl_context_properties>,
    types: cl_device_type,
    notify: Notify,
    data: Opaque,
) -> Result<Ref<Context>> {
    let properties = properties.properties(CL_INVALID_PROPERTY)?;
    for &[key, value] in properties.as_chunks().0 {
        match key {
            CL_CONTEXT_PLATFORM => ensure(value as usize == PLATFORM.handle(), CL_INVALID_PLATFORM)?,
            _ => ensure(key == CL_CONTEXT_INTEROP_USER_SYNC && matches!(value, 0 | 1), CL_INVALID_PROPERTY)?,
        }
    }
    ensure(notify.is_some() || data.0 == 0, CL_INVALID_VALUE)?;
    device::of_type(types)?;
    let listener = notify.map(|notify| -> Listener {
        Box::new(move |message| {
            let message = CString::new(message.replace('\0', "")).unwrap_or_default();
            // SAFETY: the program vouches for its function.
            unsafe { notify(message.as_ptr(), ptr::null(), 0, data.pointer()) }
        })
    });
    Ok(Object::new(Context { properties, listener, ..Context::default() }))
}

pub fn info(context: Ref<Context>, name: cl_context_info) -> Result<Info> {
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => Info::of(context.references()),
        CL_CONTEXT_NUM_DEVICES => Info::of(1u32),
        CL_CONTEXT_DEVICES => Info::of(DEVICE.handle()),
        CL_CONTEXT_PROPERTIES => Info::list(&context.properties),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn on_destruction(context: Ref<Context>, callback: Callback, data: Opaque) -> Result<()> {
    add_destructor(&context.destructors, context.handle(), callback, data)
}
