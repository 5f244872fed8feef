//! The example in a slice function's docs, which is also a doctest.

use crate::{Function, Slot};
use kernlib_builtins::Accuracy;
use kernlib_ir::{Format, Linkage, Profile, interpret};

/// Two elements for each parameter. An integer parameter takes them rounded up.
const ARGUMENTS: [[f32; 2]; 4] = [[0.75, 2.5], [1.5, 3.0], [0.25, -1.0], [2.0, 0.5]];

/// Doc comments that call `function` of the module for `level`, and show what the interpreter says that it gives.
pub fn example(function: &Function, level: Accuracy) -> Result<String, interpret::Fault> {
    let bits = |slot, value: f32| if slot == Slot::Float { value.to_bits().into() } else { value.ceil() as u64 };
    let args: Vec<[u64; 2]> =
        function.params.iter().zip(ARGUMENTS).map(|(&slot, values)| values.map(|value| bits(slot, value))).collect();
    let traced =
        function.definition(Format::Single).trace(Profile::IEEE, Accuracy::Fast).lower("example", Linkage::Internal);
    let results = interpret::evaluate(&traced, Profile::IEEE, &args.iter().map(|arg| &arg[..]).collect::<Vec<_>>())?;

    let mut text = String::from("///\n/// ```\n");
    let mut call: Vec<String> =
        function.params.iter().zip(&args).map(|(&slot, arg)| format!("&{}", show(slot, arg, 2))).collect();
    let mut assertions = String::new();
    for ((&slot, name), result) in function.results.iter().zip(function.result_names()).zip(&results) {
        text += &format!("/// let mut {name} = [{}; 2];\n", if slot == Slot::Float { "0.0" } else { "0" });
        call.push(format!("&mut {name}"));
        assertions += &format!("/// assert_eq!(format!(\"{{{name}:.3?}}\"), {:?});\n", show(slot, result, 3));
    }
    text += &format!("/// kernlib::{}::{}::<f32>({})?;\n", level.name(), function.name(), call.join(", "));
    Ok(text + &assertions + "/// # Ok::<(), kernlib::LengthMismatch>(())\n/// ```\n")
}

fn show(slot: Slot, elements: &[u64], decimals: usize) -> String {
    let elements = elements.iter().map(|&bits| bits as u32);
    match slot {
        Slot::Float => format!("{:.decimals$?}", elements.map(f32::from_bits).collect::<Vec<_>>()),
        Slot::Int | Slot::Bits => format!("{:?}", elements.map(u32::cast_signed).collect::<Vec<_>>()),
    }
}
