//! All that happens to a unit before clang sees it. Any of it may fail, but nothing may panic.

use kernlib_cpu::Inlined;
use kernlib_ir::Profile;
use kernlib_kernel::{Accuracy, Signature, Unit};
use kernlib_llvm::{Destination, Machine, Release};
use kernlib_vectorise::{Grouping, vectorise};

/// Gives the number of kernels that come through.
pub fn compile(unit: &Unit) -> usize {
    let destination = Destination { machine: Machine::HOST, release: Release::default(), profile: Profile::IEEE };
    let compile = |kernel: &Signature| {
        let formats: Vec<_> = kernel.images().map(|(_, image)| image.kind.usual_format()).collect();
        let inlined = Inlined::new(unit, &kernel.name, &formats, Profile::IEEE, Accuracy::Fast).ok()?;
        let grouping = Grouping { size: [12, 2, 1], enqueued: [12, 2, 1], is_ragged: false };
        let vectorised =
            vectorise(&inlined.module, inlined.function.body.as_ref()?, grouping, 4, inlined.profile).ok()?;
        kernlib_ir::verify(&vectorised.module).ok()?;
        destination.write(vectorised.module).ok()
    };
    unit.kernels.iter().filter_map(|kernel| compile(&kernel.signature)).count()
}
