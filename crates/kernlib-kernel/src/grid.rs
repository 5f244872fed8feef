//! How many work-items run, and how they are grouped.

use crate::{Error, Result, Signature};

/// Enough to hide a GPU's latencies, and few enough for several groups to share a multiprocessor.
const USUAL_GROUP: usize = 256;
/// With more than one dimension, a group is a tile whose rows are no longer than a warp.
const USUAL_ROW: usize = 32;

/// The work-items of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    dimensions: usize,
    global: [usize; 3],
    local: Option<[usize; 3]>,
    offset: [usize; 3],
}

impl Grid {
    /// `count` work-items in a row. A launch refuses a count of zero.
    pub fn linear(count: usize) -> Self {
        Self { dimensions: 1, global: [count, 1, 1], local: None, offset: [0; 3] }
    }

    /// `global` work-items along each of up to three dimensions, in groups of `local` or of a size that suits the kernel.
    pub fn new(global: &[usize], local: Option<&[usize]>) -> Result<Self> {
        let dimensions = global.len();
        let padded = |sizes: &[usize]| std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1));
        if !(1..=3).contains(&dimensions) {
            return refuse(format!("a grid has 1 to 3 dimensions, not {dimensions}"));
        }
        if global.iter().try_fold(1, |count: usize, &size| count.checked_mul(size)).is_none() {
            return refuse(format!("the global size {} is too large to count", commas(global)));
        }
        if let Some(local) = local.filter(|local| local.len() != dimensions) {
            return refuse(format!("the sizes {} and {} differ in their dimensions", commas(global), commas(local)));
        }
        let grid = Self { dimensions, global: padded(global), local: local.map(padded), offset: [0; 3] };
        grid.check_divides(grid.local.unwrap_or([1; 3]))?;
        Ok(grid)
    }

    /// The same grid, with global ids that start at `offset`. NVIDIA's GPUs refuse it.
    pub fn starting_at(self, offset: [usize; 3]) -> Self {
        Self { offset: std::array::from_fn(|axis| if axis < self.dimensions { offset[axis] } else { 0 }), ..self }
    }

    /// The first global id.
    pub fn offset(&self) -> [usize; 3] {
        self.offset
    }

    /// The number of dimensions.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// The work-items along each dimension. Unused dimensions have one.
    pub fn global(&self) -> [usize; 3] {
        self.global
    }

    /// The number of work-items.
    pub fn count(&self) -> usize {
        self.global.iter().product()
    }

    /// The size of `kernel`'s work-groups on a device that allows it `limit` work-items in each.
    pub fn group(&self, kernel: &Signature, limit: usize) -> Result<[usize; 3]> {
        let name = &kernel.name;
        let group = match (self.local, kernel.required_group) {
            (Some(given), Some(required)) if given != required => {
                return refuse(format!("{name} requires the local size {}", commas(&required)));
            }
            (Some(group), _) | (_, Some(group)) => group,
            (None, None) => self.usual_group(limit),
        };
        self.check_divides(group)?;
        match group.iter().product::<usize>() {
            items if items > limit => refuse(format!("{name} can have {limit} work-items in a group, not {items}")),
            _ => Ok(group),
        }
    }

    /// Kernels rarely check their index, so the groups must cover the grid exactly.
    fn usual_group(&self, limit: usize) -> [usize; 3] {
        let mut room = limit.min(USUAL_GROUP);
        std::array::from_fn(|axis| {
            let is_last = self.global[axis + 1..].iter().all(|&size| size == 1);
            let longest = if is_last && axis < 2 { room } else { room.min(USUAL_ROW) };
            let side = (1..=longest).rfind(|&side| self.global[axis].is_multiple_of(side)).unwrap_or(1);
            room /= side;
            side
        })
    }

    fn check_divides(&self, group: [usize; 3]) -> Result<()> {
        if self.global.contains(&0) {
            return refuse("the global size must not be 0".to_owned());
        }
        match self.global.iter().zip(group).find(|&(global, local)| !global.is_multiple_of(local)) {
            Some((global, local)) => refuse(format!("the local size {local} does not divide the global size {global}")),
            None => Ok(()),
        }
    }
}

fn refuse<T>(reason: String) -> Result<T> {
    Err(Error::Grid(reason))
}

fn commas(sizes: &[usize]) -> String {
    sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kernel(required_group: Option<[usize; 3]>) -> Signature {
        Signature { name: "k".into(), params: vec![], required_group }
    }

    #[test]
    fn the_usual_group_is_a_row_of_256_or_a_tile() {
        let group = |global: &[usize]| Grid::new(global, None).unwrap().group(&kernel(None), 1024).unwrap();
        assert_eq!(group(&[16_000_000]), [256, 1, 1]);
        assert_eq!(group(&[1000]), [250, 1, 1]);
        assert_eq!(group(&[1009]), [1, 1, 1]);
        assert_eq!(group(&[1920, 1080]), [32, 8, 1]);
        assert_eq!(group(&[1, 1, 4096]), [1, 1, 32]);
    }

    #[test]
    fn a_required_group_is_the_default_and_the_only_choice() {
        let tiled = kernel(Some([16, 16, 1]));
        assert_eq!(Grid::new(&[64, 32], None).unwrap().group(&tiled, 1024).unwrap(), [16, 16, 1]);
        assert!(Grid::new(&[64, 32], Some(&[8, 8])).unwrap().group(&tiled, 1024).is_err());
        assert!(Grid::new(&[64, 33], None).unwrap().group(&tiled, 1024).is_err());
        assert!(Grid::linear(64).group(&tiled, 1024).is_err());
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..Default::default()
        })]

        #[test]
        fn every_global_size_has_a_group_that_fits(global in [1..5000usize, 1..70, 1..70], limit in 1..2000usize) {
            let group = Grid::new(&global, None).unwrap().group(&kernel(None), limit).unwrap();
            assert!(group.iter().product::<usize>() <= limit);
            assert!((0..3).all(|axis| global[axis] % group[axis] == 0));
        }
    }
}
