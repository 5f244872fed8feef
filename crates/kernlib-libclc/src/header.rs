//! `clc/clc.h`, which declares every builtin.

use crate::symbols::pointee_space;
use kernlib_builtins::{Chapter, ClType, Object, Overload, Platform};
use kernlib_ir::{AddressSpace, Primitive, Profile};
use std::collections::{BTreeMap, BTreeSet};

const OPENING: &str = "\
/* The builtins of OpenCL C that kernlib defines. Written by `kernlib install`. */
#ifndef __CLC_CLC_H__
#define __CLC_CLC_H__

/* The types, constants and macros of the language come with clang. */
#include <opencl-c-base.h>

#define _CLC_OVERLOAD __attribute__((overloadable))
#define _CLC_DECL
#define _CLC_DEF
#define __CLC_PURE __attribute__((overloadable, const))
";

const EXTENSIONS: [&str; 4] =
    ["cl_khr_fp16", "cl_khr_fp64", "cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"];

/// The text of the header. It serves every target and version of the language.
pub fn header() -> String {
    let mut by_condition: BTreeMap<BTreeSet<&str>, String> = BTreeMap::new();
    for chapter in Chapter::ALL {
        let overloads = chapter.builtins().iter().flat_map(|builtin| builtin.overloads(&Platform::full(Profile::IEEE)));
        for overload in overloads.filter(|overload| !overload.is_predeclared()) {
            let attributes = if is_pure(chapter, &overload) { "__CLC_PURE" } else { "_CLC_OVERLOAD" };
            let conditions = overload.params.iter().chain(&overload.result).flat_map(|&ty| conditions(ty)).collect();
            *by_condition.entry(conditions).or_default() += &format!("{attributes} {overload};\n");
        }
    }
    let pragmas = |action| {
        EXTENSIONS.map(|name| format!("#ifdef {name}\n#pragma OPENCL EXTENSION {name} : {action}\n#endif\n")).concat()
    };
    let sections = by_condition.into_iter().map(|(conditions, declarations)| match Vec::from_iter(conditions) {
        none if none.is_empty() => format!("\n{declarations}"),
        conditions => format!("\n#if {}\n{declarations}#endif\n", conditions.join(" && ")),
    });
    format!("{OPENING}\n{}{}\n{}\n#endif\n", pragmas("enable"), sections.collect::<String>(), pragmas("disable"))
}

/// Whether the result depends on the arguments alone, so that equal calls may be merged.
fn is_pure(chapter: Chapter, overload: &Overload) -> bool {
    let takes_pointer = overload.params.iter().any(|&ty| pointee_space(ty).is_some());
    overload.result.is_some() && !takes_pointer && chapter != Chapter::Collective
}

/// What the preprocessor has to find true before `ty` may be named.
fn conditions(ty: ClType) -> impl Iterator<Item = &'static str> {
    let object = match ty {
        // `vload_half` takes this pointer without the extension.
        ClType::Pointer(_, _, Object::Lanes(Primitive::Half, 1)) | ClType::VoidPointer(..) => None,
        ClType::Value(object) | ClType::Pointer(_, _, object) => Some(object),
    };
    let element = match object {
        Some(Object::Lanes(element, _) | Object::Atomic(element)) => Some(element),
        _ => None,
    };
    let atomic = matches!(object, Some(Object::Atomic(_)));
    [
        (element == Some(Primitive::Half), "defined(cl_khr_fp16)"),
        (element == Some(Primitive::Double), "defined(cl_khr_fp64)"),
        (atomic || matches!(object, Some(Object::Enum(_))), "__OPENCL_C_VERSION__ >= 200"),
        (atomic && element.is_some_and(|element| element.bits() == 64), "defined(cl_khr_int64_extended_atomics)"),
        (pointee_space(ty) == Some(AddressSpace::Generic), "defined(__opencl_c_generic_address_space)"),
    ]
    .into_iter()
    .filter_map(|(applies, condition)| applies.then_some(condition))
}
