//! The sets of vector instructions, and which of them this processor has.

/// Calls a macro with its arguments and then the one list of instruction sets, best first: for each, its type, where it
/// is compiled, and the target features that it turns on.
#[macro_export]
macro_rules! with_instruction_sets {
    ($($callback:ident)::+! { $($args:tt)* }) => {
        $($callback)::+! {
            $($args)*
            Avx512 [target_arch = "x86_64"]
                ["avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "popcnt"]
            Avx2 [target_arch = "x86_64"] ["avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "popcnt"]
            Sse42 [target_arch = "x86_64"] ["sse4.2" "popcnt"]
            Neon [target_arch = "aarch64"] ["neon"]
            Portable [all()] []
        }
    };
}

#[cfg(all(feature = "std", target_arch = "x86_64"))]
use std::arch::is_x86_feature_detected as has_feature;

#[cfg(not(all(feature = "std", target_arch = "x86_64")))]
#[allow(unused_macros, reason = "most architectures have only the portable fallback")]
macro_rules! has_feature {
    ($feature:tt) => {
        cfg!(target_feature = $feature)
    };
}

macro_rules! instructions {
    ({ $($name:literal)+ } $($set:ident [$where:meta] [$($feature:tt)*])+) => {
        /// A set of vector instructions.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Instructions {
            $(#[doc = $name] $set,)+
        }

        impl Instructions {
            /// Those that this processor has, best first.
            pub fn available() -> impl Iterator<Item = Self> + Clone {
                [$(Self::$set),+].into_iter().filter(|set| set.is_available())
            }

            /// Whether this processor has them. Without `std`, whether the build's target features allow them.
            #[inline(always)]
            pub fn is_available(self) -> bool {
                match self {
                    $(#[cfg($where)] Self::$set => true $(&& has_feature!($feature))*,)+
                    _ => false,
                }
            }

            /// The name in lower case, such as `avx2`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$set => $name,)+
                }
            }
        }
    };
}

with_instruction_sets!(instructions! {{ "avx512" "avx2" "sse4.2" "neon" "portable" }});

impl Instructions {
    /// The best that is available, or the one that the environment variable `KERNLIB_ISA` names if that is.
    pub fn best() -> Self {
        #[cfg(feature = "std")]
        if let Some(name) = std::env::var_os("KERNLIB_ISA")
            && let Some(named) = Self::available().find(|set| set.name() == name)
        {
            return named;
        }
        Self::available().next().unwrap_or(Self::Portable)
    }
}
