//! Every math function on the CPU raises the exceptions of C's annex F, and no others.

use crate::{case, cases, quick};
use kernlib_builtins::Accuracy;
use kernlib_check::{
    Case, Column, Cpu, ExceptionReport, Implementation, InstructionSet, Library, Machine, Plan, Result, Subject,
};
use kernlib_ir::interpret::Program;
use kernlib_ir::trace::*;
use kernlib_ir::{
    Binary, Cast, Comparison, Format, Inst, Linkage, Module, Node, Op, Primitive, Profile, Region, Scalar, Tree, Unary,
    Value,
};
use kernlib_rustgen::{NamedProfile, PROFILES};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

/// Those that the vector math has.
fn vector_cases() -> impl Iterator<Item = Case> {
    let functions = kernlib_rustgen::functions().unwrap();
    cases().filter(move |case| case.ty != Primitive::Half && functions.iter().any(|each| each.name() == case.name()))
}

fn faults(case: &Case, subjects: &[Subject], plan: Plan) -> Vec<String> {
    let reports = subjects.iter().map(|subject| ExceptionReport::new(case, subject, plan).unwrap().unwrap());
    reports.filter(|report| report.fault.is_some()).map(|report| report.to_string()).collect()
}

fn assert_none_fails(plan: Plan, subjects: impl Fn(&Case) -> Vec<Subject>) {
    let (mut tried, mut failures) = (0, Vec::new());
    for case in vector_cases() {
        let subjects = subjects(&case);
        tried += subjects.len();
        failures.extend(faults(&case, &subjects, plan));
    }
    assert!(tried > 0 && failures.is_empty(), "\n{}", failures.join("\n"));
}

#[test]
fn on_every_instruction_set_of_this_cpu() {
    let machines: Vec<Cpu> = InstructionSet::available().map(Cpu::new).map(Cpu::compiled_only).collect();
    assert_none_fails(quick(), |case| {
        machines.iter().flat_map(|cpu| cpu.subjects(case, &Accuracy::ALL).unwrap()).collect()
    });
}

fn open(library: &str) -> Library {
    // SAFETY: it is a part of glibc.
    unsafe { Library::open_unchecked(Path::new(library), &Vec::from_iter(InstructionSet::available())) }.unwrap()
}

/// The rule for what is due is held to an implementation that is not ours.
#[test]
#[cfg(all(target_arch = "x86_64", target_env = "gnu"))]
fn glibcs_scalar_functions_pass_and_its_vector_functions_do_not() {
    let libm = open("/usr/lib/x86_64-linux-gnu/libm.so.6");
    assert_none_fails(quick(), |case| libm.subjects(case, &[]).unwrap());
    let (libmvec, exp) = (open("/usr/lib/x86_64-linux-gnu/libmvec.so.1"), case("exp", Primitive::Float));
    assert!(!faults(&exp, &libmvec.subjects(&exp, &[]).unwrap(), quick()).is_empty());
}

/// Whether or not this processor has it.
#[test]
fn in_a_model_of_avx512() {
    assert_models_pass(&PROFILES[..1], &[Accuracy::Fast, Accuracy::Precise]);
}

#[test]
#[ignore = "takes minutes"]
fn in_a_model_of_each_cpu() {
    assert_models_pass(&PROFILES, &Accuracy::ALL);
}

fn assert_models_pass(cpus: &[NamedProfile], levels: &[Accuracy]) {
    assert_none_fails(Plan { samples: 1_000, ..quick() }, |case| {
        let mut subjects = Vec::new();
        for cpu in cpus {
            for level in levels.iter().copied().filter(|&level| case.call().level(cpu.profile, level) == level) {
                let tree = case.definition.trace_with_exceptions(cpu.profile, level);
                subjects.push(Subject {
                    place: cpu.name.into(),
                    level: level.name(),
                    contract: case.promise(level, cpu.profile),
                    implementation: Box::new(Model::of(&tree, cpu.profile)),
                    tree: Some(tree),
                });
            }
        }
        subjects
    });
}

/// SIMD code, of which one lane is interpreted.
struct Model {
    /// Its last result has a bit for each exception that the lane raises when it is alone, and three bits higher, for each that
    /// it raises if its neighbours take all the other ways.
    program: Program,
    /// That result for the arguments that have been run.
    raised: Mutex<HashMap<Vec<u64>, u32>>,
}

impl Model {
    fn of(tree: &Tree, profile: Profile) -> Self {
        let instrumented = trace(profile, &tree.signature().params, |args| {
            let run = |skips| {
                let known = tree.params.iter().copied().zip(args.iter().copied()).collect();
                let mut lane = Lane { tree, known, raised: Val::new(0), skips };
                (lane.region(&tree.body, Val::new(true)), lane.raised)
            };
            let ((results, raised), (_, if_skipping)) = (run(false), run(true));
            (results, raised | if_skipping)
        });
        let program = Program::new(&Module::default(), &instrumented.lower("model", Linkage::External), profile);
        Self { program: program.unwrap(), raised: Mutex::default() }
    }
}

fn rows(args: &[Column]) -> impl Iterator<Item = Vec<u64>> {
    (0..args[0].len()).map(|row| args.iter().map(|column| column.get(row).bits).collect())
}

impl Implementation for Model {
    fn run(&self, args: &[Column], results: &mut [Column]) -> Result<()> {
        let mut all = [results, &[Column::new(Primitive::UInt)][..]].concat();
        all.iter_mut().for_each(|column| column.resize(args[0].len()));
        self.program.run(args, &mut all)?;
        self.raised.lock().unwrap().extend(rows(args).zip(all.pop().unwrap().view().iter().copied()));
        results.clone_from_slice(&all);
        Ok(())
    }

    fn exceptions(&self, args: &[Column], _: &mut [Column]) -> Option<Result<Vec<Exception>>> {
        let (known, shift) = (self.raised.lock().unwrap(), if args[0].len() == 1 { 0 } else { 3 });
        let bits = rows(args).fold(0, |all, row| all | known.get(&row).unwrap_or(&0) >> shift);
        Some(Ok(Exception::ALL.into_iter().filter(|&each| bits >> each as u32 & 1 == 1).collect()))
    }
}

/// Traces a function anew as `kernlib-rustgen` lays it out, with every arm run.
struct Lane<'a> {
    tree: &'a Tree,
    known: HashMap<Value, Dyn>,
    raised: Val<u32>,
    /// Whether an `if` in an arm that the lane does not take gives what it does when it is skipped.
    skips: bool,
}

impl Lane<'_> {
    fn get(&self, values: &[Value]) -> Vec<Dyn> {
        let constant = |value| Dyn::constant(self.tree.values.ty(value), self.tree.values.bits(value).unwrap());
        values.iter().map(|&value| self.known.get(&value).copied().unwrap_or_else(|| constant(value))).collect()
    }

    fn set(&mut self, values: &[Value], to: Vec<Dyn>) {
        self.known.extend(values.iter().copied().zip(to));
    }

    fn note(&mut self, exception: Exception, alone: Val<bool>, in_company: Val<bool>) {
        self.raised = self.raised | (alone.cast::<u32>() | in_company.cast::<u32>() << 3) << exception as i64;
    }

    fn region(&mut self, region: &Region, active: Val<bool>) -> Vec<Dyn> {
        for node in &region.nodes {
            match node {
                Node::Inst(inst) => self.instruction(inst, active),
                Node::If { condition, rare, arms, results } => {
                    let condition = self.get(&[*condition])[0].typed::<bool>();
                    let (chosen, others) =
                        (self.region(&arms[0], active & condition), self.region(&arms[1], active & !condition));
                    let zeros = chosen.iter().map(|each| Dyn::constant(each.ty(), 0)).collect();
                    let skipped = if *rare { others.clone() } else { zeros };
                    self.set(results, select(active | !self.skips, select(condition, chosen, others), skipped));
                }
                Node::Loop { state, initial, test, step } => {
                    // A lane that has ended goes through the step again, for as long as another has not.
                    let start = (self.get(initial), self.raised, Val::<bool>::new(true));
                    let (last, raised, _) = repeat_while(
                        start,
                        |(_, _, running)| running,
                        |(now, raised, _)| {
                            self.raised = raised;
                            self.set(state, now.clone());
                            let running = self.region(test, active)[0].typed::<bool>() & active;
                            (select(running, self.region(step, running), now), self.raised, running)
                        },
                    );
                    self.raised = raised;
                    self.set(state, last);
                }
            }
        }
        self.get(&region.yields)
    }

    fn instruction(&mut self, inst: &Inst, active: Val<bool>) {
        let args = self.get(&inst.args);
        if let Some(exception) = Exception::of(inst.flags) {
            let due = args[0].typed::<bool>() & active;
            return self.note(exception, due, due);
        }
        let result = emit(inst.op.clone(), inst.flags, &args, &[self.tree.values.ty(inst.results[0])])[0];
        self.set(&inst.results, vec![result]);
        let rounds = matches!(
            inst.op,
            Op::Fma
                | Op::Binary(Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv | Binary::Scale)
                | Op::Unary(Unary::Sqrt | Unary::NearOne)
                | Op::Cast(Cast::FloatNarrow)
        );
        if rounds || matches!(inst.op, Op::Compare(Comparison::Float(_))) {
            let signals = args.iter().map(|&x| is_signalling(x)).reduce(|a, b| a | b).unwrap();
            self.note(Exception::Invalid, signals & active, signals);
        }
        if !rounds {
            return;
        }
        let wide = |x: Dyn| {
            if x.scalar() == Scalar::Float(Format::Single) { x.typed::<f32>().cast() } else { x.typed::<f64>() }
        };
        let all = |test: fn(Val<f64>) -> Val<bool>| args.iter().map(|&x| test(wide(x))).reduce(|a, b| a & b).unwrap();
        let infinite = wide(result).is_infinite() & all(Val::is_finite);
        let pole = if inst.op == Op::Binary(Binary::FDiv) { wide(args[1]).equals(0.0) } else { Val::new(false) };
        let conditions = [wide(result).is_nan() & all(|x| !x.is_nan()), infinite & pole, infinite & !pole];
        for (exception, condition) in Exception::ALL.into_iter().zip(conditions) {
            self.note(exception, condition & active, condition);
        }
    }
}

fn is_signalling(x: Dyn) -> Val<bool> {
    fn of<F: Float>(x: Val<F>) -> Val<bool> {
        x.is_nan() & !x.bits().has_any(1 << (F::FRACTION_BITS - 1))
    }
    if x.scalar() == Scalar::Float(Format::Single) { of(x.typed::<f32>()) } else { of(x.typed::<f64>()) }
}
