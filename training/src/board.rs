//! A position as the seat that goes next sees it, laid out like the referee's `Side`.

pub const OFF: usize = 0;
pub const BAR: usize = 25;
pub const RESERVE: usize = 26;
pub const SCORED_LAST: usize = 27;
/// How many cells a side has. The opponent's follow the mover's.
pub const SIDE: usize = 28;

/// The cell that says that a double is to be named.
pub const NAMING: usize = 2 * SIDE;
/// The cells that say which rule options differ from their defaults.
pub const OPTIONS: [usize; 2] = [NAMING + 1, NAMING + 2];
pub const CELLS: usize = NAMING + 3;

/// The cells, padded so that they compare eight at a time.
pub type Board = [u8; 64];
pub const EMPTY: Board = [0; 64];

pub type Dice = (usize, usize);

pub fn swapped(board: &Board) -> Board {
    let mut other = *board;
    other[..SIDE].copy_from_slice(&board[SIDE..2 * SIDE]);
    other[SIDE..2 * SIDE].copy_from_slice(&board[..SIDE]);
    other
}

/// Where an action, or a pass, leads.
#[derive(Clone, Copy)]
pub enum Next {
    /// The game is over, and the mover has won these points.
    Over(usize),
    /// The mover goes again.
    Again(Board),
    /// The opponent goes next, and sees this board.
    Turn(Board),
}
