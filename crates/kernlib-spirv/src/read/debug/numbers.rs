//! DWARF's and LLVM's numbers for those of SPIR-V's debug information.

use spirv::SourceLanguage;

pub mod tag {
    pub const ARRAY: u64 = 0x01;
    pub const CLASS: u64 = 0x02;
    pub const ENUMERATION: u64 = 0x04;
    pub const IMPORTED_DECLARATION: u64 = 0x08;
    pub const MEMBER: u64 = 0x0d;
    pub const POINTER: u64 = 0x0f;
    pub const REFERENCE: u64 = 0x10;
    pub const STRUCT: u64 = 0x13;
    pub const TYPEDEF: u64 = 0x16;
    pub const UNION: u64 = 0x17;
    pub const INHERITANCE: u64 = 0x1c;
    pub const POINTER_TO_MEMBER: u64 = 0x1f;
    pub const BASE: u64 = 0x24;
    pub const TEMPLATE_VALUE: u64 = 0x30;
    pub const IMPORTED_MODULE: u64 = 0x3a;
    pub const UNSPECIFIED: u64 = 0x3b;
    pub const RVALUE_REFERENCE: u64 = 0x42;
    pub const TEMPLATE_TEMPLATE: u64 = 0x4106;
    pub const TEMPLATE_PACK: u64 = 0x4107;

    /// `const`, `volatile`, `restrict` and `_Atomic`.
    pub const QUALIFIERS: [u64; 4] = [0x26, 0x35, 0x37, 0x47];
    pub const COMPOSITES: [u64; 3] = [CLASS, STRUCT, UNION];
}

/// SPIR-V's flags that have no flag of LLVM's, or that mean more.
pub mod flag {
    pub const IS_LOCAL: u64 = 1 << 2;
    pub const IS_DEFINITION: u64 = 1 << 3;
    pub const LVALUE_REFERENCE: u64 = 1 << 11;
    pub const RVALUE_REFERENCE: u64 = 1 << 12;
    pub const IS_OPTIMISED: u64 = 1 << 13;
}

/// LLVM's flag of a vector type.
pub const VECTOR: u64 = 1 << 11;

/// LLVM's flag of a program's main function, which a kernel is.
pub const MAIN_FUNCTION: u64 = 1 << 8;

/// Unspecified, address, boolean, float, signed, signed character, unsigned and unsigned character.
pub const ENCODINGS: [u64; 8] = [0, 1, 2, 4, 5, 6, 7, 8];

/// `deref`, `plus`, `minus`, `plus_uconst`, `bit_piece`, `swap`, `xderef`, `stack_value`, `constu` and `fragment`.
pub const OPERATIONS: [u64; 10] = [0x06, 0x22, 0x1c, 0x23, 0x9d, 0x16, 0x18, 0x9f, 0x10, 0x1000];

pub const OPENCL_LANGUAGE: u64 = 0x15;

pub fn language(number: u64) -> Option<u64> {
    use SourceLanguage::*;
    match SourceLanguage::from_u32(number.try_into().ok()?)? {
        Unknown | ESSL | GLSL | HLSL | OpenCL_C => Some(OPENCL_LANGUAGE),
        OpenCL_CPP => Some(0x21),
        CPP_for_OpenCL | SYCL => Some(0x2a),
        _ => None,
    }
}

/// LLVM's flags of a type, a member or a variable.
pub fn flags(flags: u64) -> u64 {
    // Protected, private, forward, artificial, explicit, prototyped, object pointer, static member, the two kinds of
    // reference, enum class, passed by value, passed by reference, and bit field.
    const BITS: [(u32, u32); 14] = [
        (0, 1),
        (1, 0),
        (4, 2),
        (5, 6),
        (6, 7),
        (7, 8),
        (8, 10),
        (9, 12),
        (11, 13),
        (12, 14),
        (14, 24),
        (15, 22),
        (16, 23),
        (18, 19),
    ];
    BITS.iter().map(|&(from, to)| (flags >> from & 1) << to).sum()
}

/// LLVM's flags that only a function has.
pub fn function_flags(flags: u64) -> u64 {
    flags & (flag::IS_LOCAL | flag::IS_DEFINITION) | u64::from(flags & flag::IS_OPTIMISED != 0) << 4
}
