//! The reference for each special function, from its entry in the catalogue.

use super::{Family, Formula, Reference, Term, table::by};
use kernlib_builtins::Builtin;

pub(super) fn references() -> Vec<Reference> {
    kernlib_builtins::special().iter().filter_map(reference).collect()
}

fn reference(builtin: &'static Builtin) -> Option<Reference> {
    let (special, params) = (builtin.special()?, builtin.definitions.first()?.param_names());
    let term = |text| -> &'static Term {
        Box::leak(Box::new(Term::parse(text, &params).unwrap_or_else(|| panic!("`{text}` is no formula"))))
    };
    let result = |term: &'static Term| Formula {
        needs_mpfr: true,
        monotonic_below: 0.0,
        term: Some(term),
        ..by(|args| term.double(args))
    };
    Some(Reference {
        name: &builtin.name,
        family: Family::Special,
        results: special.formulas.iter().copied().map(term).map(result).collect(),
        error_floors: [special.fast_error_floor, special.error_floor].map(|floor| floor.map(term)),
        poles: special.poles.map(term),
    })
}
