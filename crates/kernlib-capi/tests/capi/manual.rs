//! The examples of `docs/c-library.md`.

use crate::Installed;
use kernlib_testkit::root;
use std::fs;

/// A block of code is a shell command, or a file that its first line names. `cargo` stands for the installer that it would run.
#[test]
fn every_command_of_the_manual_works_and_its_programs_call_kernlib() {
    let home = Installed::under("home");
    let mut script = format!(
        r#"rm -r include lib; unset PKG_CONFIG_PATH LD_LIBRARY_PATH DESTDIR; export HOME="$PWD"
        cargo() {{ [ "$1 $2 $3 $4 $5" = "run --release -p kernlib-capi --" ] && '{}' "${{@:6}}"; }}
        "#,
        env!("CARGO_BIN_EXE_install-kernlib-c"),
    );
    let manual = fs::read_to_string(root().join("docs/c-library.md")).unwrap();
    for block in manual.split("```").skip(1).step_by(2) {
        let (language, code) = block.split_once('\n').unwrap();
        if language != "sh" {
            fs::write(home.path(code.split_whitespace().nth(1).unwrap()), code).unwrap();
            continue;
        }
        for command in code.lines() {
            script += &format!("{command}\n");
            if let Some((_, program)) = command.split_once(" -o ") {
                let program = program.split(' ').next().unwrap();
                script += &match command.contains("-static") {
                    true => format!("./{program}\n"),
                    false => format!(
                        "LD_DEBUG=bindings ./{program} 2> bound\ngrep -q 'to .*libkernlib_c.*_ZGV\\|kernlib_exp_f' bound\n"
                    ),
                };
            }
        }
    }
    let printed = home.shell(&script);
    assert!(printed.contains("libkernlib_c.so.0 [0]: normal symbol `_ZGV"), "{printed}");
}
