//! All that happens to a unit before clang sees it. Any of it may fail, but nothing may panic.

use kernlib_cpu::Inlined;
use kernlib_ir::Profile;
use kernlib_kernel::{Accuracy, Signature, Unit};
use kernlib_llvm::{Destination, Machine, Release};
use kernlib_vectorise::{Grouping, Kernel, Vectors, vectorise};

/// Gives the number of kernels that come through.
pub fn compile(unit: &Unit) -> usize {
    let destination = Destination { machine: Machine::HOST, release: Release::default(), profile: Profile::IEEE };
    let compile = |kernel: &Signature| {
        let formats: Vec<_> = kernel.images().map(|(_, image)| image.kind.usual_format()).collect();
        let Inlined { module, function, callees, profile, .. } =
            &Inlined::new(unit, &kernel.name, &formats, Profile::IEEE, Accuracy::Fast).ok()?;
        let grouping = Grouping::new([24, 4, 1], [0; 3], [12, 2, 1], false, 0);
        let write = |wanted| {
            let kernel = Kernel { module, function, callees, profile: *profile };
            let vectorised = vectorise(kernel, grouping, Vectors { register: 8, wanted }).ok()?;
            kernlib_ir::verify(&vectorised.module).ok()?;
            destination.write(vectorised.module).ok()
        };
        [None, Some(1), Some(8)].map(write).into_iter().collect::<Option<Vec<_>>>()
    };
    unit.kernels.iter().filter_map(|kernel| compile(&kernel.signature)).count()
}
