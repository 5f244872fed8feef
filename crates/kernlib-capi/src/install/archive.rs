//! Frees the math in the static library from Rust's standard library.
//!
//! Every object file of Rust refers to the code for panics, though the math has no input that leads there. That brings all
//! of `std` into a program, and with it `pthread_key_create`, from which libgfortran concludes that it may call the rest of
//! pthreads. A weak reference brings nothing in, and still finds the code where ISPC's tasks have brought it.

use object::elf::{FileHeader64, SHT_SYMTAB, STB_WEAK, Sym64};
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, Sym};
use object::{NativeEndian, Result};
use std::mem::offset_of;

/// Parts of the mangled names of all that only a panic runs.
const ON_A_PANIC: [&str; 6] = [
    "rust_eh_personality",
    "rust_begin_unwind",
    "4core9panicking",
    "4core5slice5index",
    "13unwrap_failed",
    "13expect_failed",
];

/// The archive with those references made weak. No byte moves, so its index still holds.
pub fn loosened(mut archive: Vec<u8>) -> Result<Vec<u8>> {
    for place in references_to_panics(&archive)? {
        // The binding is the high half of this byte.
        let info = &mut archive[place + offset_of!(Sym64<NativeEndian>, st_info)];
        *info = *info & 0xf | STB_WEAK.0 << 4;
    }
    Ok(archive)
}

/// Where each one's entry in a symbol table starts.
fn references_to_panics(archive: &[u8]) -> Result<Vec<usize>> {
    let mut places = Vec::new();
    for member in ArchiveFile::parse(archive)?.members() {
        let bytes = member?.data(archive)?;
        // Object files of other formats stay as they are.
        let Ok(header) = FileHeader64::<NativeEndian>::parse(bytes) else { continue };
        let symbols = header.sections(NativeEndian, bytes)?.symbols(NativeEndian, bytes, SHT_SYMTAB)?;
        for symbol in symbols.iter().filter(|symbol| symbol.is_undefined(NativeEndian)) {
            let name = String::from_utf8_lossy(symbols.symbol_name(NativeEndian, symbol)?);
            if ON_A_PANIC.iter().any(|part| name.contains(part)) {
                places.push(std::ptr::from_ref(symbol).addr() - archive.as_ptr().addr());
            }
        }
    }
    Ok(places)
}
