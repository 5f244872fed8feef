//! Runs the cases of the C programs in `host/`. Each is a function with the test's name.

use crate::on_driver;
use kernlib_testkit::{stdout_of, tool};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join("opencl-host");
    let mut compiler = tool("cc");
    compiler.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/driver/host"));
    compiler.args(["main.c", "guest.c", "memory.c", "programs.c", "queues.c", "-Wall", "-Werror", "-rdynamic"]);
    stdout_of(compiler.args(["-lOpenCL", "-lm", "-ldl", "-pthread", "-o"]).arg(&program));
    program
});

fn case(name: &str) -> Command {
    let mut command = Command::new(&*PROGRAM);
    on_driver(command.arg(name));
    command
}

/// What `case` prints. It must succeed, and leave stderr empty.
fn printed(case: &mut Command) -> String {
    let output = case.output().unwrap();
    let complaint = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && complaint.is_empty(), "{}\n{complaint}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

macro_rules! silent_cases {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            assert_eq!(printed(&mut case(stringify!($name))), "");
        }
    )*};
}

silent_cases! {
    bad_handles_get_their_codes
    the_callers_float_modes_stay_and_do_not_reach_a_kernel
    no_signal_handler_is_installed
    many_rounds_do_not_grow_the_process
    threads_share_a_queue_and_a_program

    bad_sizes_and_flags_get_their_codes
    host_memory_is_used_and_mapped_in_place
    buffers_may_alias_or_be_null
    rectangles_and_fills_touch_only_their_bytes
    a_kernel_samples_an_image_with_padded_rows
    shared_memory_holds_pointers

    a_failed_build_has_clangs_messages_in_its_log
    objects_link_with_headers_and_share_variables
    a_binary_runs_and_a_damaged_one_is_refused
    numbers_vectors_structs_and_local_memory_reach_a_kernel
    the_last_group_may_be_smaller_from_opencl_c_2

    a_user_event_holds_commands_back_and_its_failure_spreads
    an_out_of_order_queue_overtakes_up_to_a_barrier
    a_trap_fails_its_event_and_is_reported
}

#[test]
fn printf_reaches_stdout() {
    assert_eq!(printed(&mut case("print")), "item 7: 1.5,2.5\n");
}

#[test]
fn without_clang_the_log_says_how_to_get_one_and_the_cache_still_serves() {
    let cache = tempfile::tempdir().unwrap();
    let run = |path: &str| printed(case("build_and_run").env("KERNLIB_CACHE", cache.path()).env("PATH", path));
    let log = run("");
    assert!(log.contains("clang was not found: install it"), "{log}");
    assert_eq!([run(&std::env::var("PATH").unwrap()), run("")], ["42\n"; 2]);
}

#[test]
fn spirv_runs_with_a_specialised_constant() {
    let module = tempfile::NamedTempFile::new().unwrap();
    let text = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/driver/host/constant.spvasm");
    stdout_of(tool("spirv-as").args(["--target-env", "spv1.2", "-o"]).args([module.path(), &text]));
    assert_eq!(printed(case("run_spirv").stdin(module.reopen().unwrap())), "5 then 1234\n");
}
