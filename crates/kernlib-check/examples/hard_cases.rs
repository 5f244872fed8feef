//! Prints the lines of kernlib-builtins' `hard_cases.txt` for each function that is named.

use kernlib_check::Case;
use kernlib_ir::Primitive;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for name in std::env::args().skip(1) {
        let is_unary = |case: &Case| case.definition.params == [Primitive::Float] && case.definition.results.len() == 1;
        let case = Case::all(kernlib_builtins::find(&name)?)?.into_iter().find(is_unary);
        let hard_cases = case.ok_or(format!("`{name}` is not a function from one float to one float"))?.hard_cases();
        println!("searched {name}");
        for (input, result) in hard_cases {
            println!("{name} {input:08x} {result:08x}");
        }
    }
    Ok(())
}
