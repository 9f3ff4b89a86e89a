//! A board as a network's inputs: each checker adds 1 to the input for its cell and its height.
//!
//! On a point, the fourth checker and all above it share one input.

use crate::board::{Board, CELLS, NAMING, OFF, RESERVE, SCORED_LAST, SIDE};

const fn heights(cell: usize) -> usize {
    match cell % SIDE {
        _ if cell >= NAMING => 1,
        OFF | RESERVE => 15,
        SCORED_LAST => 1,
        _ => 4,
    }
}

/// Each cell's first input, and then the number of inputs.
const FIRST: [usize; CELLS + 1] = {
    let (mut first, mut cell) = ([0; CELLS + 1], 0);
    while cell < CELLS {
        first[cell + 1] = first[cell] + heights(cell);
        cell += 1;
    }
    first
};

pub const INPUTS: usize = FIRST[CELLS];

/// Call `change` with an input and 1 or -1, for each checker by which the boards differ.
pub fn for_each_change(before: &Board, after: &Board, mut change: impl FnMut(usize, f32)) {
    let mut differing = 0u64;
    for cell in 0..before.len() {
        differing |= u64::from(before[cell] != after[cell]) << cell;
    }
    while differing != 0 {
        let cell = differing.trailing_zeros() as usize;
        differing &= differing - 1;
        let (old, new) = (usize::from(before[cell]), usize::from(after[cell]));
        let sign = if new > old { 1.0 } else { -1.0 };
        for height in old.min(new)..old.max(new) {
            change((FIRST[cell] + height).min(FIRST[cell + 1] - 1), sign);
        }
    }
}
