//! The comments that follow our PTX. PTX itself does not say what a pointer points to.

use kernlib_ir::{Primitive, Record, RecordField};
use kernlib_kernel::{Kernel, Signature};
use std::fmt::Write;

/// Each begins a comment that holds JSON: a [`Signature`], and the structs of the kernel before it.
const SIGNATURE: &str = "// kernlib-signature ";
const RECORDS: &str = "// kernlib-records ";

/// Says that the kernels take their arguments as the CUDA driver passes them.
const SUITS_CUDA: &str = "// kernlib-suits-cuda";

/// The shared memory whose size the launch sets. A `local` argument is an offset into it.
pub const LOCAL_ARGUMENTS: &str = "kernlib_local_arguments";
/// The alignment of that memory, which is that of OpenCL C's widest type.
pub const LOCAL_ALIGNMENT: usize = 128;

/// A struct's size, and the name, offset, type and count of each field.
type Stored = Option<(u64, Vec<(String, u64, String, u64)>)>;

/// The comments that describe `kernels`.
pub(crate) fn notes(kernels: &[Kernel], suits_cuda: bool) -> String {
    let mut notes = if suits_cuda { format!("{SUITS_CUDA}\n") } else { String::new() };
    for Kernel { signature, records } in kernels {
        notes += &comment(SIGNATURE, signature);
        if records.iter().any(Option::is_some) {
            let field = |it: &RecordField| (it.name.clone(), it.offset, it.scalar.name().to_owned(), it.count);
            let stored = |record: &Record| (record.size(), record.fields().iter().map(field).collect());
            notes += &comment(RECORDS, &records.iter().map(|it| it.as_ref().map(stored)).collect::<Vec<Stored>>());
        }
    }
    notes
}

/// Even a comment must be ASCII.
fn comment(mark: &str, contents: &impl serde::Serialize) -> String {
    let json = serde_json::to_string(contents).expect("strings and numbers have a form in JSON");
    json.encode_utf16().fold(mark.to_owned(), |mut text, unit| {
        _ = if unit < 0x80 { write!(text, "{}", char::from(unit as u8)) } else { write!(text, "\\u{unit:04x}") };
        text
    }) + "\n"
}

/// The kernels that the comments of `ptx` describe.
pub fn described(ptx: &str) -> Vec<Kernel> {
    let field = |(name, offset, ty, count): (String, u64, String, u64)| {
        Some(RecordField { name, offset, scalar: Primitive::numbers().find(|number| number.name() == ty)?, count })
    };
    let record = |stored: Stored| {
        let (size, fields) = stored?;
        Record::new(size, fields.into_iter().map(field).collect::<Option<_>>()?)
    };
    let mut kernels: Vec<Kernel> = Vec::new();
    for line in ptx.lines() {
        if let Some(json) = line.strip_prefix(SIGNATURE) {
            kernels.extend(serde_json::from_str::<Signature>(json).map(Kernel::from));
        } else if let (Some(json), Some(kernel)) = (line.strip_prefix(RECORDS), kernels.last_mut()) {
            kernel.records = serde_json::from_str::<Vec<Stored>>(json).into_iter().flatten().map(record).collect();
        }
    }
    kernels
}

/// Whether the CUDA driver takes `ptx` as it is.
pub fn suits_cuda(ptx: &str) -> bool {
    ptx.lines().any(|line| line == SUITS_CUDA)
}

/// What PTX calls a function or variable of this `name`. It has no accents.
pub fn symbol(name: &str) -> String {
    let spelled = |letter: char| if letter.is_ascii() { letter.into() } else { format!("_${:x}$", u32::from(letter)) };
    name.chars().map(spelled).collect()
}
