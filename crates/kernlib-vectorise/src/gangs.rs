//! How the work-items of a group are spread over lanes.
//!
//! A gang is the work-items that share the lanes of a vector: a run of neighbours in one row of the group. It is also
//! the sub-group.

use kernlib_ir::builder::instructions;
use kernlib_ir::{Body, Dominators, Op, Query, Scope};

/// The shape of the work-groups that code is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grouping {
    /// The work-items along each dimension.
    pub size: [usize; 3],
    /// Those of a full group. Where that does not divide the grid, the last group has fewer.
    pub enqueued: [usize; 3],
    /// Whether a group is one row, which the end of the grid may cut short.
    pub is_ragged: bool,
}

/// The gangs of a work-group.
#[derive(Clone, Copy)]
pub struct Gangs {
    pub group: [u64; 3],
    pub enqueued: [u64; 3],
    pub is_ragged: bool,
    /// A power of two. The last gang of a row may leave some unused.
    pub lanes: u16,
    /// Whether they take turns, rather than each running to its end.
    pub meet_at_barriers: bool,
}

impl Gangs {
    /// Those for `body` on a machine with `register_lanes`, and the reason if they have one lane each.
    pub fn choose(body: &Body, grouping: Grouping, register_lanes: u16) -> (Self, Option<&'static str>) {
        let [group, enqueued] = [grouping.size, grouping.enqueued].map(|size| size.map(|side| side as u64));
        let has = |test: fn(&Op) -> bool| instructions(body).any(|inst| test(&inst.op));
        let meet_at_barriers = has(|op| matches!(op, Op::Barrier(scope) if *scope != Scope::SubGroup));
        let sees_sub_groups = has(|op| {
            matches!(
                op,
                Op::SubGroupShuffle
                    | Op::SubGroupBallot
                    | Op::Barrier(Scope::SubGroup)
                    | Op::Query(Query::MaxSubGroupSize | Query::SubGroupLocalId)
            )
        });
        // The full groups decide, so that the last ones have sub-groups of the same size where they can.
        let (row, register) = (enqueued[0], u64::from(register_lanes));
        let dividing = 1 << row.trailing_zeros();
        // Two registers at a time hide each other's latencies.
        let widest = if dividing == register { register } else { row.next_power_of_two().min(2 * register) };
        let (lanes, reason) = if (meet_at_barriers || sees_sub_groups) && !is_reducible(body) {
            (1, "its work-items wait for each other, and it has a loop with several entries")
        } else if sees_sub_groups && enqueued[1] * enqueued[2] > 1 && row > 1 {
            let dividing = dividing.min(1 << group[0].trailing_zeros());
            (widest.min(dividing), "it uses sub-groups, and the rows of its work-groups have an odd length")
        } else {
            (widest, "its work-groups are one work-item wide")
        };
        let gangs = Self { group, enqueued, is_ragged: grouping.is_ragged, lanes: lanes as u16, meet_at_barriers };
        (gangs, (lanes == 1).then_some(reason))
    }

    pub fn per_row(self) -> u64 {
        self.group[0].div_ceil(self.lanes.into())
    }

    pub fn count(self) -> u64 {
        self.per_row() * self.group[1] * self.group[2]
    }
}

/// Whether each loop has one entry. Otherwise lanes that part may not come together again.
fn is_reducible(body: &Body) -> bool {
    let (dominators, mut seen) = (Dominators::new(body), cranelift_entity::EntitySet::new());
    body.reverse_postorder().into_iter().all(|block| {
        seen.insert(block);
        let mut targets = body.blocks[block].terminator.edges().iter().map(|edge| edge.target);
        targets.all(|target| !seen.contains(target) || dominators.dominates(target, block))
    })
}
