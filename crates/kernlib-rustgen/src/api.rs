//! What the `kernlib` crate wraps around the bodies: methods of vectors, functions on slices, and their docs.

use crate::body::{self, Width, tuple};
use crate::example::example;
use crate::function::float;
use crate::items::Items;
use crate::{Entry, Error, Function, NamedProfile, Slot, entries};
use kernlib_builtins::Accuracy;
use kernlib_ir::Format;

pub fn source(functions: &[Function], profiles: &[&NamedProfile]) -> Result<String, Error> {
    let forms: Vec<Form> =
        functions.iter().flat_map(|function| function.levels().map(move |level| Form { function, level })).collect();
    let each = |text: fn(&Form) -> String| forms.iter().map(text).collect::<String>();

    let mut source = format!("pub trait Math<T: Element> {{\n{}}}\n", each(|form| form.signature("T") + ";\n"));
    let mut items = Items::default();
    for named in profiles {
        source += &format!("pub struct {};\n", named.name);
        for format in Function::FORMATS {
            let methods = forms.iter().map(|form| form.implementation(named, format, &mut items));
            let methods = methods.collect::<Result<String, _>>()?;
            source += &format!("impl Math<{}> for {} {{\n{methods}}}\n", float(format), named.name);
        }
    }
    source += &items.source;
    source += &each(|form| form.kernel());
    source +=
        &format!("/// The math functions.\nimpl<T: Float, S: Isa> Vector<T, S> {{\n{}}}\n", each(|form| form.method()));

    for level in Accuracy::ALL {
        let on_slices = |function| Form { function, level: Function::level_for(function, level) }.on_slices(level);
        let on_slices = functions.iter().map(on_slices).collect::<Result<String, _>>()?;
        source += &format!("pub mod {} {{\nuse super::*;\n{on_slices}}}\n", level.name());
        let on_narrow_slices = functions.iter().filter_map(|function| on_narrow_slices(function, level));
        source +=
            &format!("pub mod narrow_{} {{\nuse super::*;\n{}}}\n", level.name(), String::from_iter(on_narrow_slices));
    }
    let rows: String = entries(functions).iter().map(row).collect();
    Ok(source
        + &format!("/// Every function, at each level and type.\npub const FUNCTIONS: &[Function] = &[\n{rows}];\n"))
}

fn row(entry: &Entry) -> String {
    let kernel = entry.function.method(entry.function.level_at(entry.format, entry.level));
    let (name, level) = (entry.function.name(), entry.level.name());
    format!("Function::new::<{kernel}_kernel::Marker, {}>({name:?}, {level:?}),\n", entry.float())
}

/// The functions of `narrow`'s module for `level`, if it has any.
fn on_narrow_slices(function: &Function, level: Accuracy) -> Option<String> {
    let (format, wide_level) = function.narrow_source(level)?;
    let form = Form { function, level: function.level_at(format, wide_level) };
    let call = |inputs: &str, outputs: &str| {
        let wide = format!(
            "Function::new::<{}_kernel::Marker, {}>({:?}, {:?})",
            form.name(),
            float(format),
            function.name(),
            level.name()
        );
        format!("{wide}.call_strided(InstructionSet::best(), T::STORAGE, &[{inputs}], &[{outputs}], len)")
    };
    let description = described(function, &function.narrow_error(level)?);
    Some(description + &form.slice_functions(&Slices { bound: "NarrowFloat", column: "Strided", call: &call }))
}

/// The summary and the bound.
fn described(function: &Function, error: &str) -> String {
    format!("#[doc = {:?}]\n///\n/// Error: {error}.\n", function.builtin.summary)
}

/// What tells the functions on slices of `f32` and `f64` from those on floats of 16 bits.
struct Slices<'a> {
    /// The trait of the elements.
    bound: &'static str,
    /// The type that says where they are.
    column: &'static str,
    /// The call that computes `len` of them, given the lists of inputs and of outputs.
    call: &'a dyn Fn(&str, &str) -> String,
}

/// The Rust type of `slot`, where the function's float type is named `float`.
fn element(slot: Slot, float: &str) -> String {
    match slot {
        Slot::Float => float.to_owned(),
        Slot::Int => "i32".to_owned(),
        Slot::Bits => format!("<{float} as Element>::Unsigned"),
    }
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

/// A function at a level that has code of its own.
struct Form<'a> {
    function: &'a Function,
    level: Accuracy,
}

impl Form<'_> {
    fn name(&self) -> String {
        self.function.method(self.level)
    }

    fn params(&self) -> impl Iterator<Item = (&'static str, Slot)> {
        self.function.param_names().into_iter().zip(self.function.params.iter().copied())
    }

    fn results(&self) -> impl Iterator<Item = (&'static str, Slot)> {
        self.function.result_names().iter().copied().zip(self.function.results.iter().copied())
    }

    fn result_type(&self, float: &str) -> String {
        tuple(self.results().map(|(_, slot)| format!("Vector<{}, S>", element(slot, float))))
    }

    fn signature(&self, float: &str) -> String {
        let params = list(self.params().map(|(name, slot)| format!("{name}: Vector<{}, S>", element(slot, float))));
        format!("fn {}<S: Isa>(isa: S, {params}) -> Option<{}>", self.name(), self.result_type(float))
    }

    fn implementation(&self, named: &NamedProfile, format: Format, items: &mut Items) -> Result<String, Error> {
        let tree = self.function.definition(format).trace_with_exceptions(named.profile, self.level);
        let width = if format == Format::Double { Width::Wide } else { Width::Narrow };
        let body = body::write(&tree, &format!("{}_{}", self.name(), float(format)), width, items)
            .map_err(|op| Error::Unsupported { function: self.function.name(), op })?;
        Ok(format!(
            "#[inline(always)]\n{} {{\nlet {} = {body}::<S::Narrow, _, S::Pace>(isa.base(), {})?;\nSome({})\n}}\n",
            self.signature(float(format)),
            tuple(self.results().map(|(name, _)| name.to_owned())),
            list(self.params().map(|(name, _)| format!("{name}.register"))),
            tuple(self.results().map(|(name, _)| format!("Vector {{ isa, register: {name} }}"))),
        ))
    }

    /// A module of its own makes each kernel a unit of compilation, which is rebuilt only if it changes.
    fn kernel(&self) -> String {
        let sizes = |slots: &[Slot]| list(slots.iter().map(|&slot| format!("size_of::<{}>()", element(slot, "T"))));
        let reads = list((0..self.function.params.len()).map(|input| format!("from[{input}].read(isa, index)")));
        let writes: String = self
            .results()
            .enumerate()
            .map(|(output, (name, _))| format!("to[{output}].write(index, {name});"))
            .collect();
        format!(
            "mod {name}_kernel {{
pub struct Marker;
}}
impl<T: Float> Kernel<T> for {name}_kernel::Marker {{
const INPUTS: &[usize] = &[{}];
const OUTPUTS: &[usize] = &[{}];
const FLOATS: &[bool] = &{:?};
const WORKS_IN_DOUBLE: bool = {} || size_of::<T>() == size_of::<f64>();
#[inline(always)]
unsafe fn step<S: Isa>(isa: S, from: Inputs, to: Outputs, index: usize) -> bool {{
// SAFETY: the caller vouches for the columns.
unsafe {{ let Some({}) = <T::Math<S> as Math<T>>::{name}(isa, {reads}) else {{ return false }}; {writes} }}
true
}}
}}
",
            sizes(&self.function.params),
            sizes(&self.function.results),
            Vec::from_iter(self.params().chain(self.results()).map(|(_, slot)| slot == Slot::Float)),
            self.level == Accuracy::Exact,
            tuple(self.results().map(|(name, _)| name.to_owned())),
            name = self.name(),
        )
    }

    fn description(&self) -> String {
        let [float, double] = Function::FORMATS.map(|format| self.function.error(format, self.level));
        let error = if float == double { float } else { format!("{float} for `f32`, {double} for `f64`") };
        described(self.function, &error)
    }

    fn method(&self) -> String {
        let (mut params, mut vectors) = (Vec::new(), Vec::new());
        let receiver = if self.function.params[0] == Slot::Float { "self" } else { self.function.param_names()[0] };
        for (index, (name, slot)) in self.params().enumerate() {
            let ty = element(slot, "T");
            let (param, vector) = match (index, slot) {
                (0, Slot::Float) => ("self".to_owned(), "self".to_owned()),
                (0, _) => (format!("{name}: Vector<{ty}, S>"), name.to_owned()),
                _ => (format!("{name}: impl Operand<{ty}, S>"), format!("{name}.vector(isa)")),
            };
            params.push(param);
            vectors.push(vector);
        }
        let names = list(self.params().map(|(name, _)| name.to_owned()));
        format!(
            "{}///
/// On slices, with an example: [`{level}::{function}`](crate::{level}::{function}).
#[inline(always)]
pub fn {name}({}) -> {} {{
let isa = {receiver}.isa;
let ({names},) = ({},);
isa.enabled(#[inline(always)] move || <T::Math<S> as Math<T>>::{name}(isa, {names}).expect(\"no public pace gives up\"))
}}
",
            self.description(),
            list(params),
            self.result_type("T"),
            list(vectors),
            name = self.name(),
            level = self.level.name(),
            function = self.function.name(),
        )
    }

    /// The functions of the module for `level`.
    fn on_slices(&self, level: Accuracy) -> Result<String, Error> {
        let call = |inputs: &str, outputs: &str| {
            let pass = format!("<{}_kernel::Marker as Kernel<T>>::pass", self.name());
            format!("run({pass}, InstructionSet::best(), &[{inputs}], &[{outputs}], len)")
        };
        let functions = self.slice_functions(&Slices { bound: "Float", column: "Column", call: &call });
        Ok(self.description() + &example(self.function, level)? + &functions)
    }

    /// One function into other slices, and one in place if the types allow.
    fn slice_functions(&self, kind: &Slices) -> String {
        let name = self.function.name();
        let inputs: Vec<(&str, String)> = self.params().map(|(name, slot)| (name, element(slot, "T"))).collect();
        let outputs: Vec<(&str, String)> = self.results().map(|(name, slot)| (name, element(slot, "T"))).collect();
        let mut text = kind.function(name, &inputs, &outputs);
        if self.function.results == [Slot::Float] && self.function.params[0] == Slot::Float {
            text += &format!("/// [`{name}`], with the results replacing `x`.\n");
            text += &kind.function(&format!("{name}_in_place"), &inputs, &inputs[..1]);
        }
        text
    }
}

impl Slices<'_> {
    /// Each slice is a name and an element type. One may be both an input and an output.
    fn function(&self, name: &str, inputs: &[(&str, String)], outputs: &[(&str, String)]) -> String {
        let Self { bound, column, call } = self;
        let slices: Vec<_> = inputs.iter().chain(outputs.iter().filter(|output| !inputs.contains(output))).collect();
        let each = |text: &dyn Fn(&str, &str, bool) -> String| {
            list(slices.iter().map(|&slice| text(slice.0, &slice.1, outputs.contains(slice))))
        };
        let names = |slices: &[(&str, String)]| list(slices.iter().map(|slice| slice.0.to_owned()));
        let (errors, result, length, done) = match slices[..] {
            [(only, _)] => ("", "", format!("{only}.len()"), ""),
            _ => (
                "///\n/// # Errors\n/// If the slices differ in length. Nothing is written then.\n",
                "-> Result<(), LengthMismatch>",
                format!("common_length([{}])?", each(&|name, _, _| format!("{name}.len()"))),
                "Ok(())",
            ),
        };
        format!(
            "{errors}pub fn {name}<T: {bound}>({}) {result} {{
let len = {length};
let [{}] = [{}];
// SAFETY: the columns are slices of `len` elements of the kernel's types.
unsafe {{ {} }};
{done}
}}
",
            each(&|name, ty, written| format!("{name}: &{}[{ty}]", if written { "mut " } else { "" })),
            each(&|name, _, _| name.to_owned()),
            each(&|name, _, written| format!("{column}::of({name}.as_{}ptr())", if written { "mut_" } else { "" })),
            call(&names(inputs), &names(outputs)),
        )
    }
}
