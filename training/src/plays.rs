//! Moving with dice, as Acey-Deucey and backgammon share it.

use crate::board::{Board, Dice, BAR, OFF, RESERVE, SIDE};

/// The boards that a roll's legal plays reach. With no legal play, the board as it was.
pub struct Plays {
    pub boards: Vec<Board>,
    dice: [usize; 4],
    dice_count: usize,
    dice_used: usize,
    exact_bear_off: bool,
}

impl Plays {
    pub fn of(board: &Board, (first, second): Dice, exact_bear_off: bool) -> Plays {
        let (high, low) = (first.max(second), first.min(second));
        let mut plays = Plays {
            boards: Vec::with_capacity(64),
            dice: [high, low, high, high],
            dice_count: if high == low { 4 } else { 2 },
            dice_used: 0,
            exact_bear_off,
        };
        plays.extend(board, 0, sources(board, high, exact_bear_off));
        if high != low {
            plays.add_low_die_first(board);
        }
        plays
    }

    pub fn use_whole_roll(&self) -> bool {
        self.dice_used == self.dice_count
    }

    fn add_low_die_first(&mut self, board: &Board) {
        let (high, low) = (self.dice[0], self.dice[1]);
        let could_go_first = sources(board, high, self.exact_bear_off);
        for source in places(sources(board, low, self.exact_bear_off)) {
            let after = step(board, source, low);
            // Two steps that could each go first reach one board in either order.
            let mut rest = sources(&after, high, self.exact_bear_off);
            if board[BAR] == 0 && after[OFF] == board[OFF] {
                rest &= !could_go_first;
            }
            for next in places(rest) {
                self.keep(&step(&after, next, high), 2);
            }
            if could_go_first == 0 {
                self.keep(&after, 1);
            }
        }
    }

    /// Play the die after the `used` ones from each of these places, and go on.
    fn extend(&mut self, board: &Board, used: usize, from: u32) {
        if from == 0 {
            return self.keep(board, used);
        }
        for source in places(from) {
            let after = step(board, source, self.dice[used]);
            let mut next = 0;
            if used + 1 < self.dice_count {
                next = sources(&after, self.dice[used + 1], self.exact_bear_off);
            }
            if self.dice_count == 4 && source != BAR {
                next &= (2 << source) - 1; // a double goes from back to front, so never repeats
            }
            self.extend(&after, used + 1, next);
        }
    }

    fn keep(&mut self, board: &Board, used: usize) {
        if used > self.dice_used {
            self.dice_used = used;
            self.boards.clear();
        }
        if used == self.dice_used && (self.dice_count == 4 || !self.boards.contains(board)) {
            self.boards.push(*board);
        }
    }
}

/// The places from which a die can be played, with a bit for each.
fn sources(board: &Board, die: usize, exact_bear_off: bool) -> u32 {
    let (mut held, mut open) = (0u32, 0u32);
    for point in 1..BAR {
        held |= u32::from(board[point] > 0) << point;
        open |= u32::from(board[SIDE + 25 - point] < 2) << point;
    }
    let movers = open << die;
    let can_enter = movers >> BAR & 1;
    if board[BAR] > 0 {
        return can_enter << BAR;
    }
    if board[RESERVE] > 0 {
        return held & movers | can_enter << RESERVE;
    }
    if held >> 7 != 0 {
        held & movers
    } else if held >> die != 0 || exact_bear_off || held == 0 {
        held & (movers | 1 << die)
    } else {
        1 << held.ilog2()
    }
}

/// Each place of a set, from the rearmost to the foremost.
fn places(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = set.checked_ilog2()?;
        set ^= 1 << place;
        Some(place as usize)
    })
}

fn step(board: &Board, source: usize, die: usize) -> Board {
    let (mut after, target) = (*board, source.min(BAR).saturating_sub(die));
    after[source] -= 1;
    after[target] += 1;
    if target != OFF && board[SIDE + 25 - target] == 1 {
        after[SIDE + 25 - target] = 0;
        after[SIDE + BAR] += 1;
    }
    after
}
