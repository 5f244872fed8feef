//! What a symbol tells the compiler that links it: who sees it, how it is called, and what it promises.

use crate::Type;

/// Who sees a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Linkage {
    /// Every module.
    #[default]
    External,
    /// Every module. Others may define it the same way, and it may be dropped if unused.
    LinkOnce,
    /// Every module. Another module's definition replaces it.
    Weak,
    /// Another module defines it, and this copy may be used in its place.
    Available,
    /// A zeroed variable that several modules may define.
    Common,
    /// An array that is joined to those of its name in other modules.
    Appending,
    /// This module alone.
    Internal,
    /// This module alone, and no symbol table lists it.
    Private,
}

/// Who sees a symbol once the program is linked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Visibility {
    /// Other programs too, which may replace it.
    #[default]
    Default,
    /// This program alone.
    Hidden,
    /// Other programs too, which may not replace it.
    Protected,
}

/// How a function is called. A call uses that of its callee.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Convention {
    /// As the target's C functions are.
    #[default]
    C,
    /// As SPIR's functions are, on any target.
    Spir,
    /// By the host, once for each work-item.
    Kernel,
}

/// The attributes of a function. Its calls have them too, but for those that say how to compile its body.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attributes {
    /// Those of the function as a whole.
    pub function: Vec<Attribute>,
    /// Those of its result.
    pub result: Vec<Attribute>,
    /// Those of its parameters, each with the parameter's index.
    pub params: Vec<(u32, Attribute)>,
}

/// A promise or a demand of a function, a parameter or a result.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attribute {
    /// A narrow unsigned integer fills its register.
    ZeroExtend,
    /// A narrow signed integer fills its register.
    SignExtend,
    /// The pointer is to the callee's own copy of a value of this type.
    ByValue(Type),
    /// The pointer is to a value of this type that the callee does not write.
    ByReference(Type),
    /// The pointer is to where the callee puts its result, of this type.
    StructReturn(Type),
    /// The pointer is a multiple of this many bytes.
    Align(u32),
    /// This many bytes can be read through the pointer.
    Dereferenceable(u64),
    /// No other pointer reaches the same memory.
    NoAlias,
    /// The callee keeps no copy of the pointer.
    NoCapture,
    /// Every bit is defined.
    NoUndef,
    /// Memory is neither read nor written.
    ReadNone,
    /// Memory is not written.
    ReadOnly,
    /// Memory is not read.
    WriteOnly,
    /// Only memory that the arguments point to is touched.
    ArgumentMemoryOnly,
    /// The work-items that make a call together must stay together.
    Convergent,
    /// No exception leaves the function.
    NoUnwind,
    /// The function never calls itself.
    NoRecurse,
    /// The function does not synchronise with other work-items.
    NoSync,
    /// Every call returns.
    WillReturn,
    /// A call is harmless even where the program would not have made it.
    Speculatable,
    /// The function is seldom called.
    Cold,
    /// Every call is inlined.
    AlwaysInline,
    /// Calls are worth inlining.
    InlineHint,
    /// No call is inlined.
    NoInline,
    /// The body is not optimised. It needs `NoInline`.
    OptimizeNone,
    /// A key and its value, which may be empty, for a particular compiler.
    Text(String, String),
}

impl Attribute {
    /// The compiler may not take the function for the one of its name that it knows, and put other code in its place.
    pub fn no_builtin() -> Self {
        Self::Text("nobuiltin".into(), String::new())
    }
}
