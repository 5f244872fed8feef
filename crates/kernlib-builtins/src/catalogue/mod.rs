//! The list of builtins. Symbols, headers, checks, benchmarks and reference docs all derive from it.

mod bound;
mod builtin;
mod definition;
mod overload;
mod platform;
mod special;
mod types;

pub use bound::*;
pub use builtin::*;
pub use definition::*;
pub use overload::*;
pub use platform::*;
pub use special::*;
pub use types::*;

use kernlib_ir::Primitive;
use std::sync::{LazyLock, OnceLock};

/// A group of builtins, after the sections of the OpenCL C specification. A target takes or leaves whole chapters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Chapter {
    /// `sin`, `fma`, `native_exp`.
    Math,
    /// `mad_sat`, `clz`, `upsample`.
    Integer,
    /// `bitfield_insert`, `bit_reverse`, `dot_acc_sat` and the packed dot products.
    IntegerExtensions,
    /// `clamp`, `mix`, `step`. `min`, `max` and `clamp` of integers are here too.
    Common,
    /// `dot`, `length`, `normalize`.
    Geometric,
    /// `isless`, `any`, `select`.
    Relational,
    /// `shuffle` and `shuffle2`.
    Shuffle,
    /// `convert_int_sat` and its like.
    Conversion,
    /// `vload` and `vstore`, with their half forms.
    LoadStore,
    /// `atomic_add`, `atom_add`, and the C11 atomics.
    Atomic,
    /// `async_work_group_copy`, `wait_group_events`, `prefetch`.
    AsyncCopy,
    /// `get_global_id`, `get_work_dim`.
    WorkItem,
    /// Work-group barriers and fences, and what tells where a generic pointer points.
    Synchronization,
    /// `get_sub_group_id`, `sub_group_barrier`.
    SubGroup,
    /// The votes, ballots, broadcasts, shuffles, reductions and scans of sub-groups and work-groups.
    Collective,
}

impl Chapter {
    /// Every chapter.
    pub const ALL: [Self; 15] = {
        use Chapter::*;
        [
            Math,
            Integer,
            IntegerExtensions,
            Common,
            Geometric,
            Relational,
            Shuffle,
            Conversion,
            LoadStore,
            Atomic,
            AsyncCopy,
            WorkItem,
            Synchronization,
            SubGroup,
            Collective,
        ]
    };

    /// Its builtins, by name.
    pub fn builtins(self) -> &'static [Builtin] {
        static LISTS: [OnceLock<Vec<Builtin>>; Chapter::ALL.len()] = [const { OnceLock::new() }; _];
        LISTS[self as usize].get_or_init(|| {
            by_name(match self {
                Self::Math => crate::math::builtins(),
                Self::Integer => crate::integer::builtins(),
                Self::IntegerExtensions => crate::integer::extensions::builtins(),
                Self::Common => crate::common::builtins(),
                Self::Geometric => crate::geometric::builtins(),
                Self::Relational => crate::relational::builtins(),
                Self::Shuffle => crate::shuffle::builtins(),
                Self::Conversion => crate::conversion::builtins(),
                Self::LoadStore => crate::load_store::builtins(),
                Self::Atomic => crate::atomic::builtins(),
                Self::AsyncCopy => crate::async_copy::builtins(),
                Self::WorkItem => crate::work_item::builtins(),
                Self::Synchronization => {
                    crate::synchronization::builtins().into_iter().chain(crate::address_space::builtins()).collect()
                }
                Self::SubGroup => crate::collective::sub_group_ids(),
                Self::Collective => crate::collective::builtins(),
            })
        })
    }

    /// The definition of its builtin `name` at `ty`, for another builtin to build on.
    pub(crate) fn definition(self, name: &str, ty: Primitive) -> &'static Definition {
        let builtin = self.builtins().iter().find(|builtin| builtin.name == name);
        builtin.and_then(|builtin| builtin.at(ty)).expect("builtins build only on those that exist")
    }
}

/// The math functions, by name.
pub fn math() -> &'static [Builtin] {
    Chapter::Math.builtins()
}

/// The special functions, by name. OpenCL C lacks them, so they are in no [`Chapter`], and no kernel or libclc has them.
pub fn special() -> &'static [Builtin] {
    static LIST: LazyLock<Vec<Builtin>> = LazyLock::new(|| by_name(crate::special::builtins()));
    &LIST
}

fn by_name(mut builtins: Vec<Builtin>) -> Vec<Builtin> {
    builtins.sort_by(|a, b| a.name.cmp(&b.name));
    builtins
}

/// Every builtin of OpenCL C.
pub fn catalogue() -> impl Iterator<Item = &'static Builtin> + Clone {
    Chapter::ALL.into_iter().flat_map(Chapter::builtins)
}

/// No builtin has the name that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("unknown function `{name}`; did you mean `{nearest}`?")]
pub struct UnknownBuiltin {
    /// The name that was asked for.
    pub name: String,
    /// The most similar name that exists.
    pub nearest: &'static str,
}

/// The builtin or the special function called `name`.
pub fn find(name: &str) -> Result<&'static Builtin, UnknownBuiltin> {
    let all = || catalogue().chain(special());
    all().find(|builtin| builtin.name == name).ok_or_else(|| {
        let names = all().map(|builtin| builtin.name.as_str());
        let nearest = names.min_by_key(|known| strsim::damerau_levenshtein(name, known)).unwrap_or_default();
        UnknownBuiltin { name: name.to_owned(), nearest }
    })
}
