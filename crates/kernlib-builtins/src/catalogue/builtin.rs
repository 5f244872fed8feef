//! An entry of the catalogue.

use super::{Accuracy, Bound, Definition, Limit, Overload, Platform, Special, WIDTHS, width_suffix};
use kernlib_ir::{Primitive, Profile};

type MoreOverloads = dyn Fn(&Platform) -> Vec<Overload<'static>> + Send + Sync;

/// One name of OpenCL C, or one special function, at all its types and widths.
pub struct Builtin {
    /// The name in OpenCL C, without a vector's width.
    pub name: String,
    /// What it computes, as one sentence.
    pub summary: &'static str,
    /// The error that OpenCL allows it. For a special function, the bound of `fast`.
    pub limit: Limit,
    /// What it does to one lane, for each list of scalar types that it takes. Empty unless it works lane by lane.
    pub definitions: Vec<Definition>,
    /// For each form that a definition takes on vectors, the parameters that stay scalar.
    vector_forms: Vec<&'static [usize]>,
    /// Where in the name a vector's width goes, if anywhere.
    width_at: Option<usize>,
    more_overloads: Option<Box<MoreOverloads>>,
    special: Option<Special>,
}

impl Builtin {
    /// A builtin that works lane by lane, at every width.
    pub(crate) fn new(
        name: impl Into<String>,
        summary: &'static str,
        limit: Limit,
        definitions: impl IntoIterator<Item = Definition>,
    ) -> Self {
        let definitions = definitions.into_iter().collect();
        Self {
            name: name.into(),
            summary,
            limit,
            definitions,
            vector_forms: vec![&[]],
            width_at: None,
            more_overloads: None,
            special: None,
        }
    }

    /// A builtin that works lane by lane, and makes no error.
    pub(crate) fn exact(
        name: impl Into<String>,
        summary: &'static str,
        definitions: impl IntoIterator<Item = Definition>,
    ) -> Self {
        Self::new(name, summary, Limit::Exact, definitions)
    }

    /// A builtin with these `overloads`, less those whose types a platform lacks.
    pub(crate) fn whole(
        name: impl Into<String>,
        summary: &'static str,
        overloads: impl Fn(&Platform) -> Vec<Overload<'static>> + Send + Sync + 'static,
    ) -> Self {
        Self::exact(name, summary, []).with_overloads(overloads)
    }

    /// A builtin with one signature on every platform.
    pub(crate) fn single(summary: &'static str, overload: Overload<'static>) -> Self {
        Self::whole(overload.name.clone(), summary, move |_| vec![overload.clone()])
    }

    /// Adds `overloads` to those that the definitions give.
    pub(crate) fn with_overloads(
        self,
        overloads: impl Fn(&Platform) -> Vec<Overload<'static>> + Send + Sync + 'static,
    ) -> Self {
        Self { more_overloads: Some(Box::new(overloads)), ..self }
    }

    /// Adds the overloads in which the parameters at `indices` are scalars that serve every lane:
    /// `&[1]` for `fmax(float4, float)`.
    pub(crate) fn with_scalars(mut self, indices: &'static [usize]) -> Self {
        self.vector_forms.push(indices);
        self
    }

    /// Drops the overloads in which every parameter of a definition is a vector.
    pub(crate) fn without_vectors(mut self) -> Self {
        self.vector_forms.retain(|scalars| !scalars.is_empty());
        self
    }

    /// Puts a vector's width into the name of its overloads, after `position` bytes.
    pub(crate) fn with_width_at(self, position: usize) -> Self {
        Self { width_at: Some(position), ..self }
    }

    pub(super) fn with_special(self, special: Special) -> Self {
        Self { special: Some(special), ..self }
    }

    /// What else there is to know of it, if it is a special function.
    pub fn special(&self) -> Option<&Special> {
        self.special.as_ref()
    }

    /// The definition whose first parameter has type `ty`.
    pub fn at(&self, ty: Primitive) -> Option<&Definition> {
        self.definitions.iter().find(|definition| definition.params.first() == Some(&ty))
    }

    /// The level that one of its definitions gives when `asked` for one: `precise` where there is no exact form.
    pub fn level(&self, definition: &Definition, profile: Profile, asked: Accuracy) -> Accuracy {
        let format = definition.params.iter().chain(&definition.results).find_map(|ty| ty.format());
        let exact_anyway = format.is_none_or(|format| self.limit.opencl(format) == Bound::Exact);
        if exact_anyway || definition.exact_form(profile).is_some() { asked } else { asked.min(Accuracy::Precise) }
    }

    /// Every form of it that exists on `platform`. Those of one definition follow each other, the scalar one first.
    pub fn overloads(&self, platform: &Platform) -> Vec<Overload<'_>> {
        let mut all = Vec::new();
        for definition in &self.definitions {
            for lanes in WIDTHS {
                let mut name = self.name.clone();
                if let Some(position) = self.width_at {
                    name.insert_str(position, &width_suffix(lanes));
                }
                let forms: &[&[usize]] = if lanes == 1 { &[&[]] } else { &self.vector_forms };
                for scalars in forms {
                    all.extend(Overload::lanewise(name.clone(), definition, lanes, scalars));
                }
            }
        }
        for overload in self.more_overloads.iter().flat_map(|more| more(platform)) {
            all.push(overload);
        }
        all.retain(|overload| overload.params.iter().chain(&overload.result).all(|&ty| platform.has(ty)));
        all
    }
}
