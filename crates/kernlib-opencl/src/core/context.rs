//! Contexts, with their shared virtual memory.

use super::bytes::Allocation;
use super::lock;
use super::object::{Class, Destructors, Object};
use crate::{Result, ensure};
use opencl_sys::{CL_INVALID_CONTEXT, cl_context_properties, cl_int};
use std::collections::BTreeMap;
use std::env;
use std::io::{self, Write};
use std::sync::Mutex;

/// Is told of errors that a code cannot describe.
pub type Listener = Box<dyn Fn(&str) + Send + Sync>;

#[derive(Default)]
pub struct Context {
    pub properties: Vec<cl_context_properties>,
    pub listener: Option<Listener>,
    pub destructors: Destructors,
    /// By their addresses.
    pub shared: Mutex<BTreeMap<usize, Allocation>>,
}

impl Class for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl Object<Context> {
    /// Fails unless `other` is this one.
    pub fn same_as(&self, other: &Self) -> Result<()> {
        ensure(self.handle() == other.handle(), CL_INVALID_CONTEXT)
    }
}

impl Context {
    /// Tells the program of `error`, and the user who has asked for that.
    pub fn report(&self, error: impl Into<anyhow::Error>) {
        let message = format!("{:#}", error.into());
        if env::var_os("KERNLIB_OPENCL_LOG").is_some_and(|setting| !setting.is_empty()) {
            _ = writeln!(io::stderr(), "kernlib: {message}");
        }
        self.listener.iter().for_each(|listener| listener(&message));
    }

    /// The most bytes that the object around `address` may have.
    pub fn size_around(&self, address: usize) -> usize {
        let shared = lock(&self.shared);
        let around = shared.range(..=address).next_back().filter(|(start, it)| address - *start < it.size());
        around.map_or(if address == 0 { 0 } else { usize::MAX }, |(_, allocation)| allocation.size())
    }

    /// The bytes from `address` to the end of the shared allocation that it is in.
    pub fn shared_after(&self, address: usize) -> Option<usize> {
        let shared = lock(&self.shared);
        let (start, allocation) = shared.range(..=address).next_back()?;
        allocation.size().checked_sub(address - start).filter(|&left| left > 0)
    }
}
