//! The Fortran module: a generic name for the array functions of each function and level.
//!
//! It holds only interfaces, so it compiles quickly and a program links only what it calls.

use crate::arrays::{ArrayFunction, Column, Layout, by_function};

pub fn module(all: &[ArrayFunction]) -> String {
    let mut interfaces = String::new();
    for (function, forms) in by_function(all) {
        // A comment must not be longer than a line of code, and some compilers take only ASCII.
        let summary = function.builtin.summary;
        interfaces += &if summary.is_ascii() { format!("\n  ! {summary:.120}\n") } else { "\n".to_owned() };
        for family in forms.chunk_by(|a, b| a.entry.level == b.entry.level) {
            // Fortran has no floats of 16 bits, and copies a strided section by itself.
            let forms = family.iter().filter(|form| form.is_native() && form.layout != Layout::Strided);
            let subroutines: String = forms.map(subroutine).collect();
            interfaces += &format!("  interface {}\n{subroutines}  end interface\n", family[0].family());
        }
    }
    include_str!("kernlib.f90.in").replace("@INTERFACES@\n", &interfaces)
}

fn subroutine(form: &ArrayFunction) -> String {
    let declare = |Column { name, ty, is_result, is_number }: &Column| {
        let ty = match ty.c {
            float @ ("float" | "double") => format!("real(c_{float})"),
            integer => format!("integer(c_{})", integer.trim_start_matches('u')),
        };
        match (is_number, is_result) {
            (true, _) => format!("      {ty}, value :: {name}\n"),
            (_, true) => format!("      {ty}, intent(out) :: {name}(*)\n"),
            (_, false) => format!("      {ty}, intent(in) :: {name}(*)\n"),
        }
    };
    let columns = form.columns();
    format!(
        "    pure subroutine {}(count{}) bind(c)
      import
      integer(c_size_t), value :: count
{}    end subroutine
",
        form.symbol(),
        String::from_iter(columns.iter().map(|column| format!(", {}", column.name))),
        String::from_iter(columns.iter().map(declare)),
    )
}
