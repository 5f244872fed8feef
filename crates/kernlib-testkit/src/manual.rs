//! Finds the commands and links in the manual, so that tests can try them.

use crate::root;
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};
use std::{fmt, fs};

/// The words on a command's line that excuse it from being run.
const GPU_MARK: &str = "needs a GPU";

/// Code in running text, or in a block without a language, is a command if it begins with one of these.
const BEGINNINGS: [&str; 24] = [
    "./",
    ".ci/",
    "apt ",
    "cargo ",
    "cc ",
    "clang ",
    "clang-",
    "clinfo ",
    "cmake ",
    "export ",
    "gcc ",
    "gfortran ",
    "git ",
    "ispc ",
    "kernlib ",
    "ln ",
    "make ",
    "maturin ",
    "pip ",
    "pytest ",
    "python ",
    "python3 ",
    "sudo ",
    "target/",
];

/// What the tests put in place of the manual's placeholders, in this order.
const PLACEHOLDERS: [(&str, &str); 13] = [
    ("conformance DIR [SUITE...]", "conformance DIR printf"),
    ("conformance DIR", "conformance $OPENCL_CTS"),
    (" DIR", " folder"),
    (" [FUNCTION]...", " exp"),
    (" FUNCTION", " rcbrt"),
    // CONTRIBUTING.md has the reader add this one.
    (" exp2m1", " expm1"),
    (" CHECKOUT/", " $CHECKOUT/"),
    (" CRATE", " kernlib-ir"),
    (" NAME", " nvptx64--nvidiacl"),
    (" PEER", " llvm-spirv-15"),
    (" PROGRAM", " clinfo"),
    (" RACE", " link"),
    (" SECTION RESULTS", " mesa target/bench-mesa.json"),
];

/// A command of the shell.
pub struct Command {
    /// The page, from the top folder.
    pub page: String,
    /// The line on which it starts.
    pub line: usize,
    /// The command, on one line, without its comment and with its placeholders filled.
    pub text: String,
    /// What a `console` block shows it to print.
    pub output: String,
    /// Whether its line says "needs a GPU".
    pub needs_gpu: bool,
}

impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: `{}`", self.page, self.line, self.text)
    }
}

/// Every page, from the top folder.
pub fn pages() -> Vec<String> {
    let in_folder = |folder: &'static str| {
        let names = fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().file_name());
        names.map(move |name| format!("{folder}{}", name.display())).filter(|name| name.ends_with(".md"))
    };
    let mut pages = Vec::from_iter(in_folder("").chain(in_folder("docs/")));
    pages.sort();
    pages
}

/// The commands of a page, in order.
pub fn commands(page: &str) -> Vec<Command> {
    commands_in(page, &read(page))
}

/// The targets of a page's links and pictures.
pub fn links(page: &str) -> Vec<String> {
    let target = |event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => Some(dest_url.into_string()),
        _ => None,
    };
    Parser::new_ext(&read(page), Options::ENABLE_TABLES).filter_map(target).collect()
}

/// The text of a page.
pub fn read(page: &str) -> String {
    fs::read_to_string(root().join(page)).unwrap_or_else(|error| panic!("cannot read {page}: {error}"))
}

/// Each command of the manual that begins with `program`, such as `cargo xtask`, with the words that it passes.
pub fn calls_of(program: &str) -> Vec<(Command, Vec<String>)> {
    let call = |command: Command| {
        let arguments = command.text.strip_prefix(program)?.strip_prefix(' ')?.split(' ');
        let words = [program].into_iter().chain(arguments).map(str::to_owned).collect();
        Some((command, words))
    };
    pages().iter().flat_map(|page| commands(page)).filter_map(call).collect()
}

fn commands_in(page: &str, markdown: &str) -> Vec<Command> {
    let mut commands: Vec<Command> = Vec::new();
    let command = |line: usize, text: &str, context: &str| Command {
        page: page.to_owned(),
        line,
        text: runnable(text),
        output: String::new(),
        needs_gpu: context.contains(GPU_MARK),
    };
    for (event, range) in Parser::new_ext(markdown, Options::ENABLE_TABLES).into_offset_iter() {
        let first = markdown[..range.start].matches('\n').count();
        match event {
            Event::Code(code) if is_command(&code) => {
                commands.push(command(first + 1, &code, markdown.lines().nth(first).unwrap()));
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                let mut lines = markdown[range].lines().map(str::trim).zip(first + 1..).skip(1);
                while let Some((line, number)) = lines.next().filter(|(line, _)| *line != "```") {
                    let mut line = line.to_owned();
                    while let Some(start) = line.strip_suffix('\\') {
                        line = format!("{start}{}", lines.next().map_or("", |(next, _)| next));
                    }
                    match (&*language, line.strip_prefix("$ ")) {
                        ("console", Some(text)) => commands.push(command(number, text, text)),
                        ("console", None) => commands.last_mut().expect("a prompt").output += &format!("{line}\n"),
                        ("sh" | "bash" | "shell", _) => commands.push(command(number, &line, &line)),
                        ("", _) if is_command(&line) => commands.push(command(number, &line, &line)),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    commands.retain(|command| !command.text.is_empty());
    commands
}

fn runnable(text: &str) -> String {
    let text = Vec::from_iter(text.split_whitespace().take_while(|&word| word != "#")).join(" ");
    PLACEHOLDERS.iter().fold(text, |text, (placeholder, value)| text.replace(placeholder, value))
}

fn is_command(code: &str) -> bool {
    let is_assignment = |word: &&str| word.contains('=') && word.starts_with(|c: char| c.is_ascii_uppercase());
    let words = Vec::from_iter(code.split_whitespace().skip_while(is_assignment));
    // One word is the name of a file or a program, but for the script that takes no argument.
    (words.len() > 1 || words == [".ci/run"]) && BEGINNINGS.iter().any(|start| words.join(" ").starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_are_found_in_blocks_tables_and_text_and_only_a_mark_on_their_line_counts() {
        let markdown = "Run `A=1 cargo\nbuild`, not `x.exp()` or `clang-22`.\n\n\
            ```sh\n# first\nfrobnicate a \\\n  b  # needs a GPU\nls\n```\n\
            ```console\n$ echo 1\n1\n```\n```\nerror: no\nkernlib list\n```\n```c\nmake x;\n```\n\n\
            | a | b |\n| - | - |\n| `kernlib list \\| wc` | needs a GPU |\n";
        let found = commands_in("", markdown);
        let found = Vec::from_iter(found.iter().map(|each| (each.line, &*each.text, &*each.output, each.needs_gpu)));
        let expected = [
            (1, "A=1 cargo build", "", false),
            (6, "frobnicate a b", "", true),
            (8, "ls", "", false),
            (11, "echo 1", "1\n", false),
            (16, "kernlib list", "", false),
            (24, "kernlib list | wc", "", true),
        ];
        assert_eq!(found, expected);
    }
}
