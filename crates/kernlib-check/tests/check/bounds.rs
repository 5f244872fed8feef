//! Every math function holds its bound at every type and level.

use crate::{cases, quick};
use kernlib_builtins::{Accuracy, Limit};
use kernlib_check::{BuildOptions, Case, Cpu, InstructionSet, Interpreter, Machine, Plan, Subject, Sweep};
use kernlib_ir::interpret::Program;
use kernlib_ir::{Linkage, Module, Primitive, Profile};

fn assert_all_hold(plan: Plan, subjects: impl Fn(&Case) -> Vec<Subject>) {
    let mut reports = Vec::new();
    for case in cases().filter(|case| case.builtin.limit != Limit::Native) {
        // MPFR takes up to a millisecond for each of these.
        let is_slow = ["digamma", "jn", "yn"].contains(&case.name());
        let plan = Plan { samples: if is_slow { plan.samples.min(10_000) } else { plan.samples }, ..plan };
        reports.extend(Sweep::new(&case, &subjects(&case), plan).run().unwrap());
    }
    let failures: Vec<String> = reports.iter().filter(|report| !report.holds()).map(ToString::to_string).collect();
    assert!(!reports.is_empty() && failures.is_empty(), "\n{}", failures.join("\n"));
}

fn on_each(machines: &[impl Machine], case: &Case) -> Vec<Subject> {
    machines.iter().flat_map(|machine| machine.subjects(case, &Accuracy::ALL).unwrap()).collect()
}

#[test]
fn under_every_profile() {
    let machines = Interpreter::all();
    assert_all_hold(quick(), |case| on_each(&machines, case));
}

#[test]
fn on_every_instruction_set_of_this_cpu() {
    let machines: Vec<Cpu> = InstructionSet::available().map(Cpu::new).map(Cpu::compiled_only).collect();
    assert_all_hold(Plan { samples: 100_000, seed: 1, ..quick() }, |case| on_each(&machines, case));
}

#[test]
fn on_a_device_that_may_flush_subnormals_but_keeps_them() {
    let mut machines = Interpreter::all();
    machines.retain(|machine| !machine.profile.subnormals);
    assert_all_hold(Plan { seed: 2, ..quick() }, |case| {
        let keeping = |machine: &Interpreter, subject: Subject| {
            let function = subject.tree.clone().unwrap().lower(case.name(), Linkage::External);
            let program = Program::new(&Module::default(), &function, Profile { subnormals: true, ..machine.profile });
            Subject { implementation: Box::new(program.unwrap()), ..subject }
        };
        let of_machine =
            |machine| on_each(std::slice::from_ref(machine), case).into_iter().map(move |each| keeping(machine, each));
        machines.iter().filter(|_| case.ty == Primitive::Float).flat_map(of_machine).collect()
    });
}

/// As a kernel's does under `-cl-denorms-are-zero`.
#[test]
fn on_each_cpu_that_flushes_subnormals() {
    let machines = kernlib_rustgen::PROFILES
        .map(|cpu| Interpreter { label: cpu.name.into(), profile: Profile { subnormals: false, ..cpu.profile } });
    assert_all_hold(Plan { samples: 2_000, ..quick() }, |case| {
        let case = case.clone().under(&BuildOptions::new("-cl-denorms-are-zero"));
        if case.ty == Primitive::Float { on_each(&machines, &case) } else { Vec::new() }
    });
}

/// They have no bound, so the sweeps cannot fail them.
#[test]
fn native_functions_and_mad_come_near_at_ordinary_inputs() {
    use kernlib_check::Number;
    for case in cases().filter(|case| case.builtin.limit == Limit::Native) {
        let args: Vec<Number> =
            [0.75, 2.5, 3.0].iter().zip(&case.definition.params).map(|(&x, &ty)| Number::nearest(ty, x)).collect();
        let (x, y) = (0.75f64, 2.5);
        let expected = match case.name().trim_start_matches("native_") {
            "cos" => x.cos(),
            "divide" => x / y,
            "exp" => x.exp(),
            "exp10" => 10f64.powf(x),
            "exp2" => x.exp2(),
            "log" => x.ln(),
            "log10" => x.log10(),
            "log2" => x.log2(),
            "mad" => x * y + 3.0,
            "powr" => x.powf(y),
            "recip" => x.recip(),
            "rsqrt" => x.sqrt().recip(),
            "sin" => x.sin(),
            "sqrt" => x.sqrt(),
            "tan" => x.tan(),
            other => panic!("no value for {other}"),
        };
        for machine in Interpreter::all().iter().filter(|machine| machine.has(case.ty)) {
            let got = machine.evaluate(case.call(), Accuracy::Fast, &args).unwrap()[0].to_f64();
            assert!((got / expected - 1.0).abs() < 1e-3, "{} on {}: {got}", case.name(), machine.name());
        }
    }
}
