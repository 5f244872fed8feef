//! The private functions and tables of the generated source, each text once.

use rustc_hash::FxHashMap;

/// Items that are told apart by their text. Levels, profiles and related functions often trace to the same code, above
/// all on their rare paths, and then share it: in the source, and in a program.
#[derive(Default)]
pub struct Items {
    names: FxHashMap<String, String>,
    pub source: String,
}

impl Items {
    /// The name of the item `{head} NAME{rest}`. If it is new, that name starts with `stem`.
    pub fn intern(&mut self, head: &str, stem: &str, rest: String) -> String {
        let number = self.names.len();
        let name = self.names.entry(rest).or_insert_with_key(|rest| {
            let name = format!("{stem}_{number}");
            self.source += &format!("{head} {name}{rest}\n");
            name
        });
        name.clone()
    }
}
