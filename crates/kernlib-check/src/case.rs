//! A function at one type, and what it is held to.

use crate::options::{Latitude, Relaxed};
use crate::reference::{Args, Family, Reference};
use crate::{BuildOptions, Call, Error};
use kernlib_builtins::{Accuracy, Bound, Builtin, Definition, Limit};
use kernlib_ir::{Format, Primitive, Profile};

/// A math function at one floating-point type.
#[derive(Clone)]
pub struct Case {
    /// The function.
    pub builtin: &'static Builtin,
    /// Its definition at that type.
    pub definition: &'static Definition,
    /// The type.
    pub ty: Primitive,
    pub(crate) format: Format,
    pub(crate) reference: Reference,
    /// What the build options allow, if there are any.
    latitude: Option<Latitude>,
    /// The limit that they put in place of the usual one.
    pub(crate) relaxed: Option<Relaxed>,
}

/// What an implementation promises.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contract {
    /// The largest error.
    pub bound: Bound,
    /// Whether it has the latitude that OpenCL C 7.5.3 gives a device which flushes subnormals.
    pub flushes: bool,
}

impl Case {
    /// `builtin` at each of its floating-point types.
    pub fn all(builtin: &'static Builtin) -> Result<Vec<Self>, Error> {
        let reference = Reference::find(&builtin.name).ok_or_else(|| Error::NoReference(builtin.name.clone()))?;
        let at = |definition: &'static Definition| {
            let mut types = definition.params.iter().chain(&definition.results);
            let (ty, format) = types.find_map(|&ty| Some((ty, ty.format()?)))?;
            Some(Self { builtin, definition, ty, format, reference: reference.clone(), latitude: None, relaxed: None })
        };
        Ok(builtin.definitions.iter().filter_map(at).collect())
    }

    /// The same, judged by what OpenCL allows a program that is built with `options`. Under any option, kernlib's own
    /// functions are held to that and not to their level.
    pub fn under(self, options: &BuildOptions) -> Self {
        let latitude = options.latitude();
        let relaxed = Relaxed::of(self.name()).filter(|_| latitude.relaxed && self.format == Format::Single);
        Self { latitude: (!options.is_empty()).then_some(latitude), relaxed, ..self }
    }

    pub(crate) fn latitude(&self) -> Latitude {
        self.latitude.unwrap_or_default()
    }

    /// The function's name.
    pub fn name(&self) -> &'static str {
        &self.builtin.name
    }

    /// The function and its types.
    pub fn call(&self) -> Call<'static> {
        Call { builtin: self.builtin, definition: self.definition }
    }

    /// Whether this build has a reference for it. A few doubles need the `mpfr` feature.
    pub fn is_covered(&self) -> bool {
        self.reference.covers(self.format)
    }

    /// What kernlib promises at `level` on a machine like `profile`.
    pub fn promise(&self, level: Accuracy, profile: Profile) -> Contract {
        /// OpenCL sets `lgamma` no limit, so it gets that of `tgamma`.
        const LOOSEST: Bound = Bound::Ulp(16.0);
        let opencl = self.opencl(profile.subnormals || self.format != Format::Single);
        if self.latitude.is_some() {
            return opencl;
        }
        let limit = self.builtin.limit;
        let full_arithmetic = profile.fma && (profile.exact_division || self.format == Format::Double);
        let bound = match (limit.bound(self.format, level), opencl.bound) {
            (Bound::Ulp(_), _) if !full_arithmetic && self.builtin.special().is_some() => Bound::Ulp(4.0),
            (Bound::Ulp(_), Bound::None) if !full_arithmetic => LOOSEST,
            (Bound::Ulp(_), opencl) if !full_arithmetic => opencl,
            (bound, _) => bound,
        };
        Contract { bound, ..opencl }
    }

    /// What OpenCL demands of a device that keeps `subnormals` of this type, or does not.
    pub fn opencl(&self, subnormals: bool) -> Contract {
        let limit = self.builtin.limit;
        let told_to_flush = self.latitude().flushes && self.format != Format::Half;
        let flushes = !subnormals || told_to_flush || matches!(limit, Limit::Reduced | Limit::Native);
        Contract { bound: self.relaxed.map_or(limit.opencl(self.format), |row| Bound::Ulp(row.bound())), flushes }
    }

    /// Whether the function is defined for `args`.
    pub(crate) fn in_domain(&self, args: Args) -> bool {
        let reduced = self.reference.family == Family::Angle && self.name() != self.reference.name;
        !(reduced && args.values[0].abs() > 65536.0) && self.relaxed.is_none_or(|row| row.covers(args))
    }
}
