//! Handles, and the references that a program holds through them.
//!
//! A handle is the address of an [`Object`]. It is looked up and never followed, so a stale one is only an error.

use super::lock;
use crate::api::DISPATCH;
use crate::{Result, ensure};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_int;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::any::Any;
use std::ops::Deref;
use std::ptr;
use std::sync::{Arc, Mutex, Weak};

/// What a handle may stand for.
pub trait Class: Send + Sync + 'static {
    /// The error for a handle that stands for none.
    const INVALID: cl_int;
}

/// A `T` in the form that the loader expects.
#[repr(C)]
pub struct Object<T> {
    dispatch: &'static cl_icd_dispatch,
    value: T,
}

pub type Ref<T> = Arc<Object<T>>;

struct Entry {
    object: Weak<dyn Any + Send + Sync>,
    /// One for each reference that the program has yet to release.
    retained: Vec<Arc<dyn Any + Send + Sync>>,
}

static LIVE: Mutex<FxHashMap<usize, Entry>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

impl<T> Object<T> {
    /// One that is in no table, for what lasts as long as the process.
    pub const fn fixed(value: T) -> Self {
        Self { dispatch: &DISPATCH, value }
    }

    pub fn handle(&self) -> usize {
        ptr::from_ref(self).expose_provenance()
    }
}

impl<T: Class> Object<T> {
    pub fn new(value: T) -> Ref<T> {
        Arc::new(Self::fixed(value))
    }

    /// The object of `handle`, which stays valid while anything holds it.
    pub fn find(handle: usize) -> Result<Ref<T>> {
        let found = lock(&LIVE).get(&handle).and_then(|entry| entry.object.upgrade());
        found.and_then(|object| object.downcast().ok()).ok_or(T::INVALID)
    }

    /// Gives the program a reference.
    pub fn retain(self: Arc<Self>) -> usize {
        let (handle, object): (_, Arc<dyn Any + Send + Sync>) = (self.handle(), self);
        let new = || Entry { object: Arc::downgrade(&object), retained: Vec::new() };
        lock(&LIVE).entry(handle).or_insert_with(new).retained.push(object);
        handle
    }

    /// Takes one back.
    pub fn release(&self) -> Result<()> {
        let taken = lock(&LIVE).get_mut(&self.handle()).and_then(|entry| entry.retained.pop());
        ensure(taken.is_some(), T::INVALID)
    }

    /// How many the program has.
    pub fn references(&self) -> u32 {
        lock(&LIVE).get(&self.handle()).map_or(0, |entry| entry.retained.len() as u32)
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Drop for Object<T> {
    fn drop(&mut self) {
        lock(&LIVE).remove(&self.handle());
    }
}

/// The callbacks that run, the newest first, when their object goes.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn add(&self, callback: impl FnOnce() + Send + 'static) {
        lock(&self.0).push(Box::new(callback));
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        lock(&self.0).drain(..).rev().for_each(|callback| callback());
    }
}
