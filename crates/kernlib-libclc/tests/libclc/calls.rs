//! Writes OpenCL C that calls a list of functions.

use crate::clang::Client;
use kernlib_builtins::Overload;
use kernlib_testkit::stdout_of;

const OPENING: &str = "\
#pragma clang diagnostic ignored \"-Wignored-pragmas\"
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
";

/// The flags that declare the builtins by clang's own header.
pub const CLANGS_HEADER: [&str; 3] = ["-cl-no-stdinc", "-include", "opencl-c.h"];

/// A function, with its types as OpenCL C writes them.
pub struct Declaration {
    pub name: String,
    pub result: String,
    pub params: Vec<String>,
}

impl Declaration {
    pub fn of(overload: &Overload) -> Self {
        let result = overload.result.map_or("void".to_owned(), |result| result.to_string());
        Self { name: overload.name.clone(), result, params: overload.params.iter().map(|ty| ty.to_string()).collect() }
    }

    /// All that the client's `opencl-c.h` declares under `flags`, which include it.
    pub fn in_clangs_header(client: Client, flags: &[&str]) -> Vec<Self> {
        let mut clang = client.clang();
        clang.args(flags).args(["-Xclang", "-ast-dump", "-fsyntax-only", "/dev/null"]);
        let functions = stdout_of(&mut clang);
        functions
            .lines()
            .filter(|line| line.contains("-FunctionDecl "))
            .map(|line| Self::parse(line).unwrap())
            .collect()
    }

    /// Reads a line that ends in `fract 'float (__private float, __global float *__private)'`.
    fn parse(line: &str) -> Option<Self> {
        let (before, ty) = line.split_once(" '")?;
        let (result, params) = ty.split_once(')')?.0.split_once(" (")?;
        let param = |ty: &str| ty.strip_suffix("__private").map_or_else(|| ty.replace("__private ", ""), str::to_owned);
        let params = params.split(", ").filter(|&ty| ty != "void").map(param).collect();
        Some(Self { name: before.rsplit(' ').next()?.to_owned(), result: result.to_owned(), params })
    }

    /// A statement that calls it with arguments unknown to the compiler, and if `keep_result`, stores that in `slot`.
    fn call(&self, slot: usize, keep_result: bool) -> String {
        let argument = |(index, ty): (usize, &String)| match ty {
            _ if ty == "event_t" => "event".to_owned(),
            _ if ty.contains("event_t") => format!("({ty})&event"),
            _ if ty.contains("__local") => format!("({ty})l"),
            _ if ty.contains("__constant") => format!("({ty})c"),
            _ if ty.contains("__private") => format!("({ty})p"),
            _ if ty.contains('*') => format!("({ty})g"),
            _ => format!("*(__global {ty} *)(g + {index})"),
        };
        let args: Vec<String> = self.params.iter().enumerate().map(argument).collect();
        let destination = match self.result.as_str() {
            _ if !keep_result => String::new(),
            "void" => String::new(),
            "event_t" => "event = ".to_owned(),
            ty if ty.ends_with('*') => format!("results[{slot}] = (long)"),
            ty => format!("*(__global {ty} *)(results + {slot}) = "),
        };
        format!("  {destination}{}({});\n", self.name, args.join(", "))
    }
}

/// Kernels that between them call each of `functions`. They use the results of those that `keep_result` accepts.
pub fn kernels_calling(
    functions: &[Declaration],
    per_kernel: usize,
    keep_result: impl Fn(&Declaration) -> bool,
) -> String {
    let kernel = |(number, some): (usize, &[Declaration])| {
        let calls: String = some.iter().enumerate().map(|(slot, each)| each.call(slot, keep_result(each))).collect();
        let params = "__global long16 *results, __global long16 *g, __local long16 *l, __constant long16 *c";
        // Older back ends for R600 fail to index a private array of longs, with libclc too.
        format!("__kernel void k{number}({params}) {{\n  int16 p[2];\n  event_t event = 0;\n{calls}}}\n")
    };
    OPENING.to_owned() + &functions.chunks(per_kernel).enumerate().map(kernel).collect::<String>()
}
