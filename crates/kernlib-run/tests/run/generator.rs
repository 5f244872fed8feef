//! Seeded kernels with nested divergent control flow, which must give the same on the CPU as in the interpreter.

use fastrand::Rng;
use kernlib_run::{Accuracy, Arg, Cpu, Device, Grid, Interpreter, Source};
use rayon::prelude::*;
use std::ops::Range;

/// The words of input. Indices are taken modulo this, or stay below it.
const INPUTS: usize = 4096;

/// The words of output for each work-item.
const OUTPUTS: usize = 6;

/// Writes one kernel. It has no race and no undefined arithmetic, and every loop ends.
struct Generator {
    rng: Rng,
    /// The counters of the loops around the current statement.
    counters: Vec<String>,
    names: u32,
}

impl Generator {
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn leaf(&mut self, is_uniform: bool) -> String {
        match self.rng.u8(..if is_uniform { 5 } else { 10 }) {
            0 => format!("{}u", self.rng.u32(..9)),
            1 | 2 if !self.counters.is_empty() => self.counters[self.rng.usize(..self.counters.len())].clone(),
            1..5 => self.pick(&["n", "u", "(uint)get_group_id(0)", "(uint)get_local_id(1)"]).into(),
            _ => self.pick(&["a", "b", "c", "id", "me"]).into(),
        }
    }

    fn expression(&mut self, depth: u32, is_uniform: bool) -> String {
        if depth == 0 {
            return self.leaf(is_uniform);
        }
        let depths = [depth - 1, self.rng.u32(..depth)];
        let [x, y] = depths.map(|depth| self.expression(depth, is_uniform));
        let small = self.rng.u32(1..5);
        match self.rng.u8(..if is_uniform { 9 } else { 22 }) {
            0..4 => format!("({x} {} {y})", self.pick(&["+", "+", "-", "*", "^", "|", "&"])),
            4 => format!("({x} {} ({y} | 1))", self.pick(&["/", "%"])),
            5 => format!("({x} {} {small})", self.pick(&["<<", ">>"])),
            6 => format!("{}({x}, {y})", self.pick(&["min", "max", "rotate", "mul_hi"])),
            7 => format!("in[{x} % {INPUTS}]"),
            8 => format!("({x} < {y} ? {x} : {small}u)"),
            9 => format!("in[id * {small} + {y} % 8]"),
            // Each of these runs of addresses breaks off inside some gang.
            10 => format!("in[(uchar)(id + {})]", self.leaf(true)),
            11 => format!("in[128 + (char)(id * {small} + {})]", self.leaf(true)),
            12 => format!("in[(id + {}) & 63 | {} & 0x3f3]", self.leaf(true), self.leaf(true)),
            13 => format!("own[{x} % 4]"),
            14 => format!("(uint)((global const uchar *)in)[id * {small} + {y} % 2]"),
            15 => format!("(uint)((int)({x} >> 1) - 9999 {} (int)({y} | 1))", self.pick(&["/", "%"])),
            16 => {
                format!("(uint)(((ulong){x} << {}) {} ({y} % 99 + 1))", self.pick(&["0", "9"]), self.pick(&["/", "%"]))
            }
            17 => format!("(uint)mixed.halves[{x} % 4]"),
            18 => format!("(uint)(mixed.whole >> {x} % 64)"),
            // No address of these two can be followed.
            19 => format!("*({x} & 1 ? &loose[{y} % 2] : &stray)"),
            20 => format!("exchange(&{}, {x})", self.pick(&["(uint){7}", "(uint){id}"])),
            _ => format!("(uint)sqrt((float)({x} & 0xffff) * 3.0f)"),
        }
    }

    fn condition(&mut self) -> String {
        let is_uniform = self.rng.u8(..4) == 0;
        let [x, y] = [1, 0].map(|depth| self.expression(depth, is_uniform));
        match self.rng.u8(..4) {
            0 => format!("{x} % 7 < {y} % 5"),
            1 => format!("{x} % 13 == 0"),
            2 => format!("{x} < {y}"),
            _ => format!("{x} & {}", 1 << self.rng.u32(..6)),
        }
    }

    /// `is_together` is set where all work-items of a group run the block, so that it may have barriers.
    fn block(&mut self, depth: u32, is_together: bool, may_break: bool) -> String {
        (0..self.rng.u32(2..4)).map(|_| self.statement(depth, is_together, may_break) + "\n").collect()
    }

    fn looped(&mut self, bound: &str, depth: u32, is_together: bool) -> String {
        let counter = self.name("i");
        self.counters.push(counter.clone());
        let body = self.block(depth - 1, is_together, !is_together);
        self.counters.pop();
        let (start, target) = (if is_together { "0" } else { self.pick(&["0", "me % 2"]) }, self.pick(&["a", "u"]));
        format!(
            "uint {counter} = {start}; for (; {counter} < {bound}; {counter}++) {{\n{body}}} {target} += {counter};"
        )
    }

    fn statement(&mut self, depth: u32, is_together: bool, may_break: bool) -> String {
        let (value, condition) = (self.expression(2, false), self.condition());
        match self.rng.u8(..if depth == 0 { 6 } else { 17 }) {
            0 => {
                let array = self.pick(&["own", "own", "mixed.halves", "loose"]);
                format!("{array}[{} % 4] = {value};", self.leaf(false))
            }
            1 => format!("out[{}] += {value};", self.pick(&["id", "items + id * 2 + 1"])),
            2 if may_break => format!("if ({condition}) {};", self.pick(&["break", "continue"])),
            3 => format!("u = u * 3 + {};", self.expression(1, true)),
            4 if self.rng.bool() => format!("atomic_add(&out[3 * items + {} % items], {value});", self.leaf(false)),
            2 | 4 | 5 => format!("{} {} {value};", self.pick(&["a", "b", "c"]), self.pick(&["=", "+=", "^="])),
            6 | 7 => format!("if ({condition}) {{\n{}}}", self.block(depth - 1, false, may_break)),
            8 | 9 => {
                let [yes, no] = [(); 2].map(|()| self.block(depth - 1, false, may_break));
                format!("if ({condition}) {{\n{yes}}} else {{\n{no}}}")
            }
            10 => {
                let [first, second] = [(); 2].map(|()| self.block(depth - 1, false, may_break));
                format!("switch ({value} % 5) {{ case 0:;\n{first} case 3:;\n{second} break; case 1: b++; }}")
            }
            11 | 12 if is_together => format!(
                "shared[me] = {value}; barrier(CLK_LOCAL_MEM_FENCE);
                c += shared[(me + {}) % group]; barrier(CLK_LOCAL_MEM_FENCE);",
                self.leaf(false)
            ),
            13 if is_together => self.looped("n", depth, true),
            // A loop with two entries.
            14 if self.rng.u8(..3) == 0 => {
                let ([top, middle, rounds], body) =
                    (["top", "middle", "r"].map(|stem| self.name(stem)), self.block(0, false, false));
                format!(
                    "uint {rounds} = 0; if ({condition}) goto {middle}; {top}: a += {value};
                    {middle}:;\n{body} if (++{rounds} < a % 4) goto {top};"
                )
            }
            _ => {
                let (limit, is_uniform) = (self.name("limit"), self.rng.u8(..3) == 0);
                format!("uint {limit} = {} % 5; {}", self.expression(1, is_uniform), self.looped(&limit, depth, false))
            }
        }
    }

    fn kernel(&mut self) -> String {
        let (may_meet, quits) = (self.rng.bool(), self.condition());
        let [first, second] = [self.block(3, may_meet, false), self.block(2, false, false)];
        format!(
            "uint exchange(uint *place, uint new) {{ uint old = *place; *place = new; return old + *place; }}
            kernel void generated(global const uint *in, uint n, global uint *out) {{
                local uint shared[256];
                uint id = get_global_linear_id(), items = get_global_size(0) * get_global_size(1);
                uint me = get_local_linear_id(), group = get_local_size(0) * get_local_size(1);
                uint a = in[id], b = id, c = 1, u = n, own[4] = {{1, id, 3, a}}, loose[4] = {{a, 2}}, stray = me;
                union {{ ulong whole; ushort halves[4]; }} mixed = {{a * 0x9e3779b97ul}};
                {first} out[4 * items + id] = a + b + c + u;
                if ({quits}) return;
                {second} out[5 * items + id] = a ^ b * 3 ^ c * 5 ^ u * 7 ^ own[a % 4] ^ mixed.whole >> 16;
            }}"
        )
    }
}

/// What is wrong with the kernel of `seed`, if anything.
fn compare(seed: u64) -> Result<(), String> {
    let mut generator = Generator { rng: Rng::with_seed(seed), counters: Vec::new(), names: 0 };
    let (text, rng, cpus) = (generator.kernel(), &mut generator.rng, Cpu::all());
    let local = [[3, 7, 16, 37, 64, 100][rng.usize(..6)], rng.usize(1..3)];
    let grid = Grid::new(&[local[0] * rng.usize(1..4), local[1]], Some(&local)).unwrap();
    let input: Vec<u32> = (0..INPUTS).map(|_| rng.u32(..) >> rng.u32(..32)).collect();
    // The best instruction set gets every other kernel. Unoptimised code keeps its variables in memory.
    let cpu = cpus[if seed.is_multiple_of(2) { 0 } else { rng.usize(..cpus.len()) }].clone().guarded();
    let level = if seed.is_multiple_of(3) { "-O0" } else { "-O1" };
    let source = Source::opencl_c(&text).with_options([level]);
    let failure = |what: String| format!("seed {seed} at {level} on {} over {grid:?}: {what}\n{text}", cpu.name());
    let results = |device: &dyn Device| {
        let mut output = vec![0_u32; OUTPUTS * grid.count()];
        let (input, out) = (Arg::In(bytemuck::cast_slice(&input)), Arg::Out(bytemuck::cast_slice_mut(&mut output)));
        let args = &mut [input, Arg::Value(&[3, 0, 0, 0]), out];
        let launched =
            device.load(&source, Accuracy::Fast).and_then(|program| crate::launch(&program, "generated", &grid, args));
        launched.map(|_| output).map_err(|error| failure(format!("{} gives {error:?}", device.name())))
    };
    match results(&Interpreter)?.into_iter().zip(results(&cpu)?).position(|(right, ours)| ours != right) {
        Some(word) => Err(failure(format!("word {word} differs"))),
        None => Ok(()),
    }
}

fn assert_same(seeds: Range<u64>) {
    let failures = seeds.into_par_iter().filter_map(|seed| compare(seed).err());
    assert_eq!(failures.inspect(|failure| eprintln!("{failure}")).count(), 0);
}

#[test]
fn generated_kernels_give_the_same_on_the_cpu_as_in_the_interpreter() {
    assert_same(0..24);
}

#[test]
#[ignore = "takes minutes"]
fn a_thousand_more_generated_kernels_do() {
    assert_same(24..1024);
}
