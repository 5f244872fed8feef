//! The calls that stand between a program and its driver. Each is as safe as the one that it passes on.

use crate::{Arg, FOLDER_VARIABLE, Image, Launch, Object};
use anyhow::{Context, Result, ensure};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_layer::CL_LAYER_API_VERSION_100;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;
use std::ptr::{null, null_mut};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::{env, mem, slice};

type Notify = Option<unsafe extern "C" fn(cl_program, *mut c_void)>;

/// The driver's functions.
static NEXT: OnceLock<cl_icd_dispatch> = OnceLock::new();

/// Calls one of those.
macro_rules! next {
    ($name:ident($($arg:expr),*)) => {
        // SAFETY: the handles and lists are the program's own, and each place for a result has the size that is stated.
        unsafe { NEXT.get().and_then(|next| next.$name).expect("the loader has it")($($arg),*) }
    };
}

/// The bytes with which one of those answers a query.
macro_rules! ask {
    ($name:ident($($arg:expr),*)) => {
        answer(|size, place, needed| next!($name($($arg,)* size, place, needed)))
    };
}

/// Handles stand as their addresses.
struct Notes {
    /// The source and the options of each program.
    programs: BTreeMap<usize, (String, String)>,
    /// By the kernel and the index.
    args: BTreeMap<(usize, u32), Arg>,
    /// The work-items of the launch that is recorded under each name.
    recorded: BTreeMap<String, usize>,
}

fn notes() -> MutexGuard<'static, Notes> {
    static NOTES: Mutex<Notes> =
        Mutex::new(Notes { programs: BTreeMap::new(), args: BTreeMap::new(), recorded: BTreeMap::new() });
    NOTES.lock().expect("a panic ends the process")
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clGetLayerInfo(_: u32, size: usize, version: *mut u32, _: *mut usize) -> cl_int {
    if size != size_of::<u32>() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the loader has room for that size.
    unsafe { *version = CL_LAYER_API_VERSION_100 };
    CL_SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    count: u32,
    next: *const usize,
    own_count: *mut u32,
    own: *mut *const cl_icd_dispatch,
) -> cl_int {
    let count = (count as usize).min(size_of::<cl_icd_dispatch>() / size_of::<usize>());
    // SAFETY: a table is a list of pointers that may be null, of which the loader's has `count`.
    let copy = || unsafe {
        let mut table: cl_icd_dispatch = mem::zeroed();
        next.copy_to((&raw mut table).cast(), count);
        table
    };
    NEXT.get_or_init(copy);
    let table = cl_icd_dispatch {
        clCreateBuffer: Some(create_buffer),
        clBuildProgram: Some(build),
        clCompileProgram: Some(compile),
        clLinkProgram: Some(link),
        clSetKernelArg: Some(set_arg),
        clEnqueueNDRangeKernel: Some(enqueue),
        ..copy()
    };
    // SAFETY: the loader has room for both.
    unsafe { (*own_count, *own) = (count as u32, Box::leak(Box::new(table))) };
    CL_SUCCESS
}

unsafe extern "C" fn create_buffer(
    context: cl_context,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
    status: *mut cl_int,
) -> cl_mem {
    next!(clCreateBuffer(context, flags & !(CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY), size, host, status))
}

/// Notes the source of `program`, and gives its `options` with one that lets its kernels describe their arguments.
unsafe fn note_source(program: cl_program, options: *const c_char) -> CString {
    // SAFETY: OpenCL's strings end in a zero byte.
    let options = if options.is_null() { c"" } else { unsafe { CStr::from_ptr(options) } }.to_string_lossy();
    let source = text(ask!(clGetProgramInfo(program, CL_PROGRAM_SOURCE)).unwrap_or_default());
    notes().programs.insert(program.addr(), (source, options.to_string()));
    CString::new(format!("{options} -cl-kernel-arg-info")).expect("there is no zero byte")
}

unsafe extern "C" fn build(
    program: cl_program,
    count: u32,
    devices: *const cl_device_id,
    options: *const c_char,
    notify: Notify,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: they are the program's own.
    let options = unsafe { note_source(program, options) };
    next!(clBuildProgram(program, count, devices, options.as_ptr(), notify, data))
}

unsafe extern "C" fn compile(
    program: cl_program,
    count: u32,
    devices: *const cl_device_id,
    options: *const c_char,
    header_count: u32,
    headers: *const cl_program,
    names: *mut *const c_char,
    notify: Notify,
    data: *mut c_void,
) -> cl_int {
    // SAFETY: they are the program's own.
    let options = unsafe { note_source(program, options) };
    next!(clCompileProgram(program, count, devices, options.as_ptr(), header_count, headers, names, notify, data))
}

/// A program of one part counts as that part.
unsafe extern "C" fn link(
    context: cl_context,
    count: u32,
    devices: *const cl_device_id,
    options: *const c_char,
    part_count: u32,
    parts: *const cl_program,
    notify: Notify,
    data: *mut c_void,
    status: *mut cl_int,
) -> cl_program {
    let linked = next!(clLinkProgram(context, count, devices, options, part_count, parts, notify, data, status));
    if let Some(&[only]) = list(parts, part_count as usize).as_deref() {
        let programs = &mut notes().programs;
        programs.extend(programs.get(&only.addr()).cloned().map(|source| (linked.addr(), source)));
    }
    linked
}

unsafe extern "C" fn set_arg(kernel: cl_kernel, index: u32, size: usize, value: *const c_void) -> cl_int {
    notes().args.insert((kernel.addr(), index), list(value.cast(), size).map_or(Arg::Local(size), Arg::Value));
    next!(clSetKernelArg(kernel, index, size, value))
}

unsafe extern "C" fn enqueue(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: u32,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    count: u32,
    earlier: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    if let Err(error) = record(queue, kernel, [offset, global, local].map(|sizes| list(sizes, dimensions as usize))) {
        eprintln!("a launch is not recorded: {error:#}");
    }
    next!(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, earlier, event))
}

fn record(queue: cl_command_queue, kernel: cl_kernel, [offset, global, local]: [Option<Vec<usize>>; 3]) -> Result<()> {
    let (name, global) = (text(ask!(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME))?), global.unwrap_or_default());
    let (mut notes, items) = (notes(), global.iter().product());
    if notes.recorded.get(&name).is_some_and(|&most| most >= items) {
        return Ok(());
    }
    let program = number(&ask!(clGetKernelInfo(kernel, CL_KERNEL_PROGRAM))?);
    let (source, options) = notes.programs.get(&program).cloned().context("its program has no source")?;
    let (mut args, mut objects, mut handles) = (Vec::new(), Vec::new(), Vec::new());
    for index in 0..number(&ask!(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS))?) as u32 {
        let type_name = text(ask!(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_TYPE_NAME))?);
        let is_object = type_name.ends_with('*') || type_name == "image2d_t";
        args.push(match notes.args.get(&(kernel.addr(), index)).context("an argument is not set")? {
            Arg::Value(bytes) if is_object && number(bytes) != 0 => {
                if !handles.contains(bytes) {
                    handles.push(bytes.clone());
                    objects.push(read(queue, number(bytes) as cl_mem, type_name)?);
                }
                Arg::Object(handles.iter().position(|handle| handle == bytes).expect("it is there now"))
            }
            &Arg::Local(size) if !is_local(kernel, index)? => Arg::Value(vec![0; size]),
            other => other.clone(),
        });
    }
    let folder = Path::new(&env::var_os(FOLDER_VARIABLE).context(FOLDER_VARIABLE)?).join(&name);
    notes.recorded.insert(name.clone(), items);
    Launch { source, options, kernel: name, offset, global, local, args, objects }.write(&folder)
}

fn is_local(kernel: cl_kernel, index: u32) -> Result<bool> {
    let space = number(&ask!(clGetKernelArgInfo(kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER))?);
    Ok(space as u32 == CL_KERNEL_ARG_ADDRESS_LOCAL)
}

/// `memory`, when the earlier commands of `queue` are done.
fn read(queue: cl_command_queue, memory: cl_mem, type_name: String) -> Result<Object> {
    let mut bytes = vec![0u8; number(&ask!(clGetMemObjectInfo(memory, CL_MEM_SIZE))?)];
    let (size, place, mut image) = (bytes.len(), bytes.as_mut_ptr().cast(), None);
    let status = if type_name.ends_with('*') {
        next!(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, size, place, 0, null(), null_mut()))
    } else {
        let fact = |name| ask!(clGetImageInfo(memory, name)).map(|bytes| number(&bytes));
        let (format, region) = (fact(CL_IMAGE_FORMAT)?, [fact(CL_IMAGE_WIDTH)?, fact(CL_IMAGE_HEIGHT)?, 1]);
        image = Some(Image { format: [format as u32, (format >> 32) as u32], region });
        let [origin, region] = [&[0; 3], &region].map(|sides| sides.as_ptr());
        next!(clEnqueueReadImage(queue, memory, CL_TRUE, origin, region, 0, 0, place, 0, null(), null_mut()))
    };
    ensure!(status == CL_SUCCESS, "reading a `{type_name}` gives {status}");
    Ok(Object { type_name, image, bytes })
}

fn answer(query: impl Fn(usize, *mut c_void, *mut usize) -> cl_int) -> Result<Vec<u8>> {
    let mut size = 0;
    query(0, null_mut(), &mut size);
    let mut bytes = vec![0u8; size];
    let status = query(size, bytes.as_mut_ptr().cast(), null_mut());
    ensure!(status == CL_SUCCESS, "a query gives {status}");
    Ok(bytes)
}

fn list<T: Clone>(first: *const T, length: usize) -> Option<Vec<T>> {
    // SAFETY: the program has passed a list of this length.
    (!first.is_null()).then(|| unsafe { slice::from_raw_parts(first, length) }.to_vec())
}

fn number(bytes: &[u8]) -> usize {
    bytes.iter().rev().fold(0, |high, &byte| high << 8 | usize::from(byte))
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).trim_end_matches('\0').to_owned()
}
