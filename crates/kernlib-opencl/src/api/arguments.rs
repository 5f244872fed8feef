//! What C passes, in types that an entry point can use.

use crate::core::bytes::{Place, Rows};
use crate::core::object::{Class, Object, Ref};
use crate::{Result, ensure};
use opencl_sys::{CL_INVALID_VALUE, cl_int};
use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

pub type Handle = *mut c_void;

/// A parameter of an entry point.
pub trait FromC: Sized {
    /// Its type in C.
    type C;

    /// # Safety
    /// A pointer must be null, or valid for all that OpenCL's specification does with that parameter.
    unsafe fn from_c(value: Self::C) -> Result<Self>;
}

/// A type that is the same in C.
trait Plain {}

impl Plain for i32 {}
impl Plain for u32 {}
impl Plain for u64 {}
impl Plain for usize {}
impl<A> Plain for Option<unsafe extern "C" fn(A)> {}
impl<A, B> Plain for Option<unsafe extern "C" fn(A, B)> {}
impl<A, B, C> Plain for Option<unsafe extern "C" fn(A, B, C)> {}
impl<A, B, C, D> Plain for Option<unsafe extern "C" fn(A, B, C, D)> {}

impl<T: Plain> FromC for T {
    type C = T;

    unsafe fn from_c(value: T) -> Result<T> {
        Ok(value)
    }
}

impl<T: Class> FromC for Ref<T> {
    type C = Handle;

    unsafe fn from_c(handle: Handle) -> Result<Self> {
        Object::find(handle.addr())
    }
}

/// The program's pointer to what the driver reads. An entry point reads as much as the specification says is there.
#[derive(Clone, Copy)]
pub struct In<T>(*const T);

/// The same, where C's type lets the driver write.
pub struct Out<T>(*mut T);

/// A pointer that the driver only hands back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Opaque(pub usize);

impl<T> FromC for In<T> {
    type C = *const T;

    unsafe fn from_c(pointer: *const T) -> Result<Self> {
        Ok(Self(pointer))
    }
}

impl<T> FromC for Out<T> {
    type C = *mut T;

    unsafe fn from_c(pointer: *mut T) -> Result<Self> {
        Ok(Self(pointer))
    }
}

impl FromC for Opaque {
    type C = Handle;

    unsafe fn from_c(pointer: Handle) -> Result<Self> {
        Ok(Self(pointer.expose_provenance()))
    }
}

impl Opaque {
    pub fn pointer(self) -> Handle {
        ptr::with_exposed_provenance_mut(self.0)
    }
}

impl<T> In<T> {
    pub const NULL: Self = Self(ptr::null());

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn address(&self) -> usize {
        self.0.expose_provenance()
    }

    pub fn cast<U>(&self) -> In<U> {
        In(self.0.cast())
    }

    /// Its `count` elements. It must be null exactly if there are none.
    pub fn list(&self, count: usize) -> Result<&[T]> {
        ensure(self.is_null() == (count == 0) && self.0.is_aligned(), CL_INVALID_VALUE)?;
        ensure(count.checked_mul(size_of::<T>()).is_some_and(|size| size <= isize::MAX as usize), CL_INVALID_VALUE)?;
        // SAFETY: the program vouches that there are so many, and the pointer is aligned and not null.
        Ok(if count == 0 { &[] } else { unsafe { slice::from_raw_parts(self.0, count) } })
    }

    /// The same, of which there must be some.
    pub fn some(&self, count: usize) -> Result<&[T]> {
        ensure(count > 0, CL_INVALID_VALUE).and_then(|()| self.list(count))
    }
}

impl<T: Copy> In<T> {
    pub fn get(&self) -> Option<T> {
        // SAFETY: the program vouches for a pointer that is not null.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    pub fn triple(&self) -> Result<[T; 3]> {
        self.cast().get().ok_or(CL_INVALID_VALUE)
    }

    /// A list of keys and values, with the zero that ends it. No key may come twice.
    pub fn properties(&self, repeated: cl_int) -> Result<Vec<T>>
    where
        T: Default + PartialEq,
    {
        let (mut list, at) = (Vec::new(), |index| In(self.0.wrapping_add(index)).get());
        while let Some(key) = at(list.len()) {
            ensure(!list.iter().step_by(2).any(|&earlier| earlier == key), repeated)?;
            list.push(key);
            if key == T::default() {
                break;
            }
            list.extend(at(list.len()));
        }
        Ok(list)
    }
}

impl In<Handle> {
    /// The objects of a [list](Self::list).
    pub fn objects<T: Class>(&self, count: u32) -> Result<Vec<Ref<T>>> {
        self.list(count as usize)?.iter().map(|handle| Object::find(handle.addr())).collect()
    }
}

impl<T> In<*const T> {
    /// The pointers of a list, none of which may be null.
    pub fn pointers(&self, count: u32) -> Result<Vec<In<T>>> {
        let checked = |&pointer: &*const T| ensure(!pointer.is_null(), CL_INVALID_VALUE).map(|()| In(pointer));
        self.list(count as usize)?.iter().map(checked).collect()
    }
}

impl In<c_char> {
    /// Up to the first zero. Null is empty.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the program vouches for a string that is not null.
        if self.is_null() { &[] } else { unsafe { CStr::from_ptr(self.0) }.to_bytes() }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }
}

impl In<c_void> {
    /// The `rows` after it, for a command or an object to use.
    pub fn place(&self, rows: Rows) -> Result<Place> {
        // SAFETY: the program vouches for them until that command has ended, or that object has gone.
        unsafe { Place::at(self.address(), rows) }
    }
}

impl<T> Out<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn read(&self) -> In<T> {
        In(self.0)
    }

    /// Writes `value`, unless it is null.
    pub fn set(&self, value: T) {
        self.set_all([value]);
    }

    /// The same for a list, which the program has said there is room for.
    pub fn set_all(&self, values: impl IntoIterator<Item = T>) {
        for (index, value) in values.into_iter().enumerate().take_while(|_| !self.is_null()) {
            // SAFETY: the program vouches for a pointer that is not null.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
    }
}
