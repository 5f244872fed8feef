//! Which blocks of a function dominate which.

use crate::{BlockId, Body};
use cranelift_entity::SecondaryMap;
use std::ops::Range;

/// Which blocks lie on every path from the entry to another.
pub struct Dominators {
    /// For each reachable block, the numbers that a walk of the dominator tree gives to it and to all below it.
    spans: SecondaryMap<BlockId, Range<usize>>,
}

impl Dominators {
    /// Those of `body`, in a time of n·log n whatever its shape.
    pub fn new(body: &Body) -> Self {
        let search = Search::new(body);
        let (parents, count) = (search.immediate_dominators(), search.blocks.len());
        let mut sizes = vec![1; count];
        for block in (1..count).rev() {
            sizes[parents[block]] += sizes[block];
        }
        let mut spans = SecondaryMap::new();
        spans[Body::ENTRY] = 0..count;
        let mut next_free = vec![1; count];
        for block in 1..count {
            let start = next_free[parents[block]];
            next_free[parents[block]] += sizes[block];
            next_free[block] = start + 1;
            spans[search.blocks[block]] = start..start + sizes[block];
        }
        Self { spans }
    }

    /// Whether every path to `block` passes `dominator`. That holds for the block itself, and where there is no path.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.spans[block].is_empty() || self.spans[dominator].contains(&self.spans[block].start)
    }
}

/// A depth-first search. It numbers the blocks in the order in which it meets them.
#[derive(Default)]
struct Search {
    blocks: Vec<BlockId>,
    /// The first is the block from which the search came.
    predecessors: Vec<Vec<usize>>,
}

impl Search {
    fn new(body: &Body) -> Self {
        let mut search = Self::default();
        let mut numbers: SecondaryMap<BlockId, Option<usize>> = SecondaryMap::new();
        let mut edges = vec![(0, Body::ENTRY)];
        while let Some((from, block)) = edges.pop() {
            let number = *numbers[block].get_or_insert(search.blocks.len());
            if number == search.blocks.len() {
                search.blocks.push(block);
                search.predecessors.push(Vec::new());
                edges.extend(body.blocks[block].terminator.edges().iter().map(|edge| (number, edge.target)));
            }
            search.predecessors[number].push(from);
        }
        search
    }

    /// The nearest dominator of each block, by the method of Lengauer and Tarjan.
    fn immediate_dominators(&self) -> Vec<usize> {
        let count = self.blocks.len();
        let numbers: Vec<usize> = (0..count).collect();
        let mut forest = Forest { above: vec![None; count], lowest: numbers.clone(), semi: numbers };
        let mut semidominated = vec![Vec::new(); count];
        let mut dominators = vec![0; count];
        for block in (1..count).rev() {
            for &from in &self.predecessors[block] {
                let lowest = forest.lowest_above(from);
                forest.semi[block] = forest.semi[block].min(forest.semi[lowest]);
            }
            semidominated[forest.semi[block]].push(block);
            let parent = self.predecessors[block][0];
            forest.above[block] = Some(parent);
            for below in std::mem::take(&mut semidominated[parent]) {
                let lowest = forest.lowest_above(below);
                dominators[below] = if forest.semi[lowest] < parent { lowest } else { parent };
            }
        }
        for block in 1..count {
            if dominators[block] != forest.semi[block] {
                dominators[block] = dominators[dominators[block]];
            }
        }
        dominators
    }
}

/// The part of the search's tree that is dealt with.
struct Forest {
    /// An ancestor of each block that is not a root.
    above: Vec<Option<usize>>,
    /// The block with the least semidominator on the way up to `above`.
    lowest: Vec<usize>,
    /// The earliest block from which a path leads to each through later blocks alone: its semidominator.
    semi: Vec<usize>,
}

impl Forest {
    /// The block with the least semidominator from `block` up to, but not including, its root. Shortens that way.
    fn lowest_above(&mut self, block: usize) -> usize {
        let way: Vec<usize> = std::iter::successors(Some(block), |&block| self.above[block]).collect();
        for pair in way.windows(2).rev().skip(1) {
            let (lower, upper) = (pair[0], pair[1]);
            if self.semi[self.lowest[upper]] < self.semi[self.lowest[lower]] {
                self.lowest[lower] = self.lowest[upper];
            }
            self.above[lower] = self.above[upper];
        }
        self.lowest[block]
    }
}
