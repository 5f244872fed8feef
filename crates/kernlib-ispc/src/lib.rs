//! The builtins that ISPC 1.24 needs from its library, each with the item of the `kernlib` crate or of Rust's standard
//! library that does its job.

mod table;

/// A name in ISPC's library.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Builtin {
    /// The name.
    pub name: String,
    /// What stands for it in Rust.
    pub job: Job,
}

/// What stands for a builtin in Rust.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Job {
    /// A function.
    Item {
        /// Its path, where `S` is any instruction set.
        path: String,
        /// A type that it has.
        signature: String,
    },
    /// The name means nothing when a program runs on a CPU.
    Nothing {
        /// Why.
        reason: &'static str,
    },
}

/// All builtins, in order of name.
pub fn builtins() -> Vec<Builtin> {
    let mut all = Vec::new();
    for &(patterns, path, signature) in table::ITEMS {
        for pattern in patterns.split(' ') {
            expand(pattern, path.to_owned(), signature.to_owned(), &mut all);
        }
    }
    let without_job = |&(name, reason): &(&str, _)| Builtin { name: name.to_owned(), job: Job::Nothing { reason } };
    all.extend(table::WITHOUT_MEANING.iter().map(without_job));
    all.sort_by(|a, b| a.name.cmp(&b.name));
    all
}

/// Adds a builtin for each way to choose among the pattern's braces; see [`table`].
fn expand(pattern: &str, path: String, signature: String, all: &mut Vec<Builtin>) {
    let Some((before, (choice, after))) = pattern.split_once('{').and_then(|(a, b)| Some((a, b.split_once('}')?)))
    else {
        return all.push(Builtin { name: pattern.to_owned(), job: Job::Item { path, signature } });
    };
    let (variable, words) = choice.split_once(':').unwrap_or(("_", choice));
    let variable = format!("${variable}");
    for word in words.split(',').flat_map(|word| look_up(table::GROUPS, word).split(',')) {
        let (word, value) = word.split_once('=').unwrap_or((word, look_up(table::TYPES, word)));
        let set =
            |text: &String| text.replace(&variable, value).replace(&variable.to_lowercase(), &value.to_lowercase());
        let [path, signature] = [&path, &signature].map(set);
        expand(&format!("{before}{word}{after}"), path, signature, all);
    }
}

/// What `word` stands for in `table`, or else itself.
fn look_up<'a>(table: &[(&str, &'a str)], word: &'a str) -> &'a str {
    table.iter().find(|(key, _)| *key == word).map_or(word, |(_, value)| value)
}
