//! pyopencl's own tests.

use crate::on_driver;
use kernlib_testkit::{PYTHON, package, stdout_of};
use std::process::Command;

/// Runs the tests of these `files`, of which more than `least` must pass rather than skip.
fn check(files: &[&str], least: usize) {
    let (cache, mut pytest) = (tempfile::tempdir().unwrap(), Command::new(PYTHON));
    pytest.current_dir(package("python-pyopencl-doc").join("usr/share/doc/python-pyopencl-doc/examples"));
    pytest.args(["-B", "-m", "pytest", "--quiet", "-p", "no:cacheprovider"]).args(files);
    let report = stdout_of(on_driver(pytest.env("XDG_CACHE_HOME", cache.path())));
    let tally = report.lines().last().unwrap();
    assert!(tally.split(' ').next().unwrap().parse::<usize>().unwrap() > least, "{tally}");
    println!("{tally}");
}

#[test]
fn the_tests_of_its_wrapper_pass() {
    check(&["test_wrapper.py", "test_enqueue_copy.py", "test_arrays_in_structs.py"], 30);
}
