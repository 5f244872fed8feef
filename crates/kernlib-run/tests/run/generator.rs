//! Seeded kernels with nested divergent control flow, which must give the same on the CPU as in the interpreter.

use fastrand::Rng;
use kernlib_run::{Accuracy, Arg, Cpu, Device, Grid, Interpreter, Source};
use rayon::prelude::*;
use std::ops::Range;

/// The words of input. Indices are taken modulo this, or stay below it.
const INPUTS: usize = 4096;

/// The words of output for each work-item.
const OUTPUTS: usize = 16;

/// A function that is large enough to be called rather than inlined.
const STIR: &str = "#define FOUR(it) it it it it
    __attribute__((noinline)) uint stir(uint x, uint y) {
        for (uint left = y % 3; left; left--) { FOUR(FOUR(x = x * 5 + (y >> 3); y ^= x >> 7;)) }
        FOUR(FOUR(x += y * y; y -= x >> 2;))
        return x;
    }";

/// Writes one kernel. It has no race and no undefined arithmetic, and every loop ends.
struct Generator {
    rng: Rng,
    /// The counters of the loops around the current statement.
    counters: Vec<String>,
    names: u32,
    has_dense_part: bool,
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
        match self.rng.u8(..if is_uniform { 9 } else { 32 }) {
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
            21 | 22 => format!("in[{}]", self.index()),
            23 | 24 => {
                let (element, lanes) =
                    (self.pick(&["uchar", "ushort", "uint", "ulong"]), [2, 3, 4, 8][self.rng.usize(..4)]);
                let cell = match self.rng.bool() {
                    true => format!("vload{lanes}({} % 256, (global const {element} *)in)", self.index()),
                    false => format!("((global const {element}{lanes} *)in)[{} % 256]", self.index()),
                };
                let parts = [(); 3].map(|()| format!("{cell}.s{}", self.rng.u32(..lanes)));
                format!("(uint)({} + {} * 3 ^ {})", parts[0], parts[1], parts[2])
            }
            25 => format!("(uint)((global const {} *)in)[{}]", self.pick(&["char", "ushort"]), self.index()),
            26 => format!("({} & 1 ? in + {small} : in + 2048)[{} % 512]", self.leaf(false), self.index()),
            27 => format!(
                "(uint)(((ulong){x} * {y} >> 32) + ((long)(int)(id - 9) < (long)(int){y}) + (get_global_id(0) < {x}))"
            ),
            28 => format!("stir({x}, {y})"),
            29 => format!(
                "{}((uint4)({x}, id, 5, n), (uint4)({y})).{}",
                self.pick(&["max", "rotate", "hadd"]),
                self.pick(&["x", "y"])
            ),
            30 => format!("walk(in + {} % 512, {x} % 4)", self.index()),
            _ => format!("(uint)sqrt((float)({x} & 0xffff) * 3.0f)"),
        }
    }

    /// One below [`INPUTS`], of which the lanes differ by a pattern, or are likely to.
    fn index(&mut self) -> String {
        let (id, small, uniform) = (self.pick(&["id", "me", "x"]), self.rng.u32(1..6), self.leaf(true));
        match self.rng.u8(..9) {
            0 => format!("({id} * {small})"),
            1 => format!("({id} >> {small})"),
            2 => format!("({id} ^ {})", self.rng.u32(..70)),
            3 => format!("(({id} & {}) + ({id} >> 2) * {small})", self.pick(&["3", "6", "15"])),
            4 => format!("(1023 - {id})"),
            5 => format!("(uint)clamp((int){id} - {small}, 0, 40)"),
            6 => format!("({id} / (n + 30) + {uniform} % 9)"),
            7 => format!("({id} * n | {small})"),
            _ => format!("({id} + {uniform} % 64)"),
        }
    }

    /// Writes each work-item's own cell of a part of the output, in some order of the work-items.
    fn store_of_cell(&mut self, value: &str) -> String {
        let (element, lanes) = (self.pick(&["uchar", "ushort", "uint"]), [1, 2, 3, 4][self.rng.usize(..4)]);
        // All forms of cell lie in the same 16 bytes, unless nothing else writes this part.
        let (stride, part) = match self.rng.bool() && !std::mem::replace(&mut self.has_dense_part, true) {
            true => (lanes.to_string(), 12),
            false => (format!("(16 / sizeof({element}))"), 8),
        };
        let owner =
            if part == 8 { "id" } else { self.pick(&["id", "items - 1 - id", "(id | 1) < items ? id ^ 1 : id"]) };
        let place = format!("((global {element} *)(out + {part} * items) + ({owner}) * {stride})");
        let stores: String = (0..lanes).map(|lane| format!("cell[{lane}] = stored >> {lane};")).collect();
        format!("{{ uint stored = {value}; global {element} *cell = {place}; {stores} }}")
    }

    fn condition(&mut self) -> String {
        let is_uniform = self.rng.u8(..4) == 0;
        let [x, y] = [1, 0].map(|depth| self.expression(depth, is_uniform));
        match self.rng.u8(..5) {
            4 => format!(
                "{} {} {}",
                self.index(),
                self.pick(&["<", ">", "<=", ">="]),
                self.pick(&["7", "8", "31", "32", "48"])
            ),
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
            1 if self.rng.bool() => self.store_of_cell(&value),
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
                let more = self.pick(&["", "case 2: a--; break; case 5: c *= 3; case 7: u++; break; default: b ^= 9;"]);
                format!("switch ({value} % 9) {{ case 0:;\n{first} case 3:;\n{second} break; case 1: b++; {more} }}")
            }
            11 | 15 if is_together => format!(
                "shared[me] = {value}; barrier(CLK_LOCAL_MEM_FENCE);
                c += shared[(me + {}) % group]; barrier(CLK_LOCAL_MEM_FENCE);",
                self.leaf(false)
            ),
            12 if is_together => {
                let meet = |test| format!("if (n & {test}) {{ c += a; barrier(CLK_LOCAL_MEM_FENCE); }} a = a * 3 + c;");
                (0..self.rng.u32(1..30)).map(|_| meet(1 << self.rng.u32(..3))).collect()
            }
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
            "{STIR}
            uint walk(global const uint *from, uint steps) {{ uint sum = 0; while (steps--) sum += *(from += 3); return sum; }}
            uint exchange(uint *place, uint new) {{ uint old = *place; *place = new; return old + *place; }}
            kernel void generated(global const uint *in, uint n, global uint *out) {{
                local uint shared[256];
                uint id = get_global_linear_id(), items = get_global_size(0) * get_global_size(1);
                uint x = get_local_id(0), me = get_local_linear_id(), group = get_local_size(0) * get_local_size(1);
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
    let mut generator = Generator { rng: Rng::with_seed(seed), counters: Vec::new(), names: 0, has_dense_part: false };
    let (text, rng, cpus) = (generator.kernel(), &mut generator.rng, Cpu::all());
    let local = [[2, 3, 7, 8, 16, 37, 64, 96, 100][rng.usize(..9)], rng.usize(1..3)];
    let grid = Grid::new(&[local[0] * rng.usize(1..4), local[1]], Some(&local)).unwrap();
    // The last offset makes the ids too large for the vectoriser's shortcuts.
    let grid = grid.starting_at([[0, 0, 0, 64, 5, 1 << 32][rng.usize(..6)], 0, 0]);
    let input: Vec<u32> = (0..INPUTS).map(|_| rng.u32(..) >> rng.u32(..32)).collect();
    // The best instruction set gets every other kernel. Unoptimised code keeps its variables in memory.
    let cpu = cpus[if seed.is_multiple_of(2) { 0 } else { rng.usize(..cpus.len()) }].clone().guarded();
    let lanes = [0, 1, 4, 8, 8, 16, 16, 32][rng.usize(..8)];
    let cpu = if lanes == 0 { cpu } else { cpu.in_gangs_of(lanes) };
    let level = if seed.is_multiple_of(3) { "-O0" } else { "-O1" };
    let source = Source::opencl_c(&text).with_options([level]);
    let failure = |what: String| {
        format!("seed {seed} at {level} on {} with {lanes} lanes over {grid:?}: {what}\n{text}", cpu.name())
    };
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
    let failures: Vec<String> = seeds.into_par_iter().filter_map(|seed| compare(seed).err()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn generated_kernels_give_the_same_on_the_cpu_as_in_the_interpreter() {
    assert_same(0..48);
}

#[test]
#[ignore = "takes minutes"]
fn a_thousand_more_generated_kernels_do() {
    assert_same(48..1048);
}
