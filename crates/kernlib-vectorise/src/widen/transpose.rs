//! Between cells as memory has them, and a vector for each of their words.

use super::Widener;
use crate::access::Cell;
use kernlib_ir::{Build, Value};

impl Widener<'_, '_> {
    /// Whether `cell` has four floats or `int`s. Four such are turned within 128 bits, where shuffles are quickest.
    pub(super) fn is_quad(&self, cell: &Cell) -> bool {
        cell.word() == 4 && cell.words() == 4 && self.lanes() >= 4
    }

    /// The words of `cells`, which are a vector for each lane.
    pub(super) fn words_of(&mut self, cell: &Cell, cells: Vec<Value>) -> Vec<Value> {
        if self.is_quad(cell) {
            let rows = [0, 1, 2, 3].map(|row| self.joined(cells.iter().copied().skip(row).step_by(4).collect()));
            return self.turned(rows).into();
        }
        let (all, words, lanes) = (self.joined(cells), cell.words(), self.lanes());
        (0..words).map(|word| self.shuffle([all; 2], (0..lanes).map(|lane| lane * words + word))).collect()
    }

    /// One vector with the cells of the lanes in `order`, from their `words`.
    pub(super) fn cells_of(&mut self, cell: &Cell, words: &[Value], order: &[u32]) -> Value {
        let (count, lanes) = (cell.words(), self.lanes());
        if let (true, &[x, y, z, w]) = (self.is_quad(cell), words) {
            let rows = self.turned([x, y, z, w]);
            let cell = |&lane: &u32| self.shuffle([rows[lane as usize % 4]; 2], lane / 4 * 4..lane / 4 * 4 + 4);
            let cells = order.iter().map(cell).collect();
            return self.joined(cells);
        }
        let all = self.joined(words.to_vec());
        self.shuffle([all; 2], order.iter().flat_map(|&lane| (0..count).map(move |word| word * lanes + lane)))
    }

    /// Transposes each square of four lanes of the four `rows`.
    fn turned(&mut self, [a, b, c, d]: [Value; 4]) -> [Value; 4] {
        let lanes = u32::from(self.b.ty(a).lanes());
        // The picks are among four lanes of the first, and then four of the second.
        let mut mix = |pair: [Value; 2], picks: [u32; 4]| {
            let pick = |lane: u32| lane / 4 * 4 + picks[lane as usize % 4] % 4 + picks[lane as usize % 4] / 4 * lanes;
            self.shuffle(pair, (0..lanes).map(pick))
        };
        let [low, high] = [[0, 4, 1, 5], [2, 6, 3, 7]].map(|picks| [mix([a, b], picks), mix([c, d], picks)]);
        let [first, second] = [[0, 1, 4, 5], [2, 3, 6, 7]];
        [mix(low, first), mix(low, second), mix(high, first), mix(high, second)]
    }
}
