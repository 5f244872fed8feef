//! Prints kernlib-builtins' `hard_cases.txt`.

use kernlib_builtins::Limit;
use kernlib_check::Case;
use kernlib_ir::Primitive;

fn main() -> Result<(), kernlib_check::Error> {
    println!("# Each float whose true result is within 4 ULP of a double from the middle of two floats:");
    println!("# the function, then the bits of the input and of the correctly rounded result.");
    println!("# Made by `cargo run --release -p kernlib-check --example hard_cases`.");
    for builtin in kernlib_builtins::math().iter().filter(|builtin| matches!(builtin.limit, Limit::Ulp(_))) {
        for case in Case::all(builtin)? {
            if case.definition.params == [Primitive::Float] && case.definition.results.len() == 1 {
                for (input, result) in case.hard_cases() {
                    println!("{} {input:08x} {result:08x}", builtin.name);
                }
            }
        }
    }
    Ok(())
}
