//! The three games, without the cube. tests/training holds them to the referee's rules.

use crate::board::{swapped, Board, Dice, Next, BAR, EMPTY, NAMING, OFF, OPTIONS, RESERVE, SIDE};
use crate::hops::add_hops;
use crate::plays::Plays;
use crate::random::Random;

const CHECKERS: u8 = 15;
/// The share of games in which a rule option is not its default.
const OTHER_RULE: f32 = 0.2;

#[derive(Clone, Copy, PartialEq)]
pub enum Variant {
    Grasshopper,
    AceyDeucey,
    Backgammon,
}

impl Variant {
    pub fn named(name: &str) -> Option<Variant> {
        match name {
            "grasshopper" => Some(Variant::Grasshopper),
            "acey-deucey" => Some(Variant::AceyDeucey),
            "backgammon" => Some(Variant::Backgammon),
            _ => None,
        }
    }

    pub fn most_points(self) -> usize {
        match self {
            Variant::Grasshopper => 1,
            Variant::AceyDeucey => CHECKERS as usize,
            Variant::Backgammon => 3,
        }
    }

    /// A new game, under rule options that are drawn at random.
    pub fn start(self, random: &mut Random) -> Board {
        let mut board = EMPTY;
        match self {
            Variant::Grasshopper => {
                let fewer = if random.chance(OTHER_RULE) { 1 + random.below(5) } else { 0 };
                board[RESERVE] = 14 - 2 * fewer as u8;
                board[OPTIONS[0]] = random.chance(OTHER_RULE).into();
            }
            Variant::AceyDeucey => {
                board[RESERVE] = CHECKERS;
                for option in OPTIONS {
                    board[option] = random.chance(OTHER_RULE).into();
                }
            }
            Variant::Backgammon => {
                for (point, count) in [(24, 2), (13, 5), (8, 3), (6, 5)] {
                    board[point] = count;
                }
            }
        }
        board.copy_within(..SIDE, SIDE);
        board
    }

    /// Everything that the mover can bring about. Naming a double and playing it are one choice.
    pub fn list_nexts(self, board: &Board, dice: Dice, nexts: &mut Vec<Next>) {
        nexts.clear();
        match self {
            Variant::Grasshopper => add_grasshopper(board, nexts),
            Variant::AceyDeucey if board[NAMING] > 0 => {
                (1..=6).for_each(|die| add_acey_deucey(board, (die, die), nexts));
            }
            Variant::AceyDeucey => add_acey_deucey(board, dice, nexts),
            Variant::Backgammon => add_backgammon(board, dice, nexts),
        }
    }
}

fn add_grasshopper(board: &Board, nexts: &mut Vec<Next>) {
    add_hops(board, nexts);
    if nexts.is_empty() {
        let passed = swapped(board);
        add_hops(&passed, nexts);
        let next = if nexts.is_empty() { Next::Over(0) } else { Next::Turn(passed) };
        nexts.clear();
        nexts.push(next);
    }
}

fn add_acey_deucey(board: &Board, dice: Dice, nexts: &mut Vec<Next>) {
    let [standard_bear_off, bonus_always] = OPTIONS.map(|option| board[option] > 0);
    let plays = Plays::of(board, dice, !standard_bear_off);
    let (was_named, earns) = (board[NAMING] > 0, dice.0 + dice.1 == 3);
    let goes_again = (was_named || earns) && (bonus_always || plays.use_whole_roll());
    nexts.extend(plays.boards.into_iter().map(|mut after| {
        after[NAMING] = (goes_again && earns).into();
        if after[OFF] == CHECKERS {
            Next::Over((CHECKERS - after[SIDE + OFF]).into())
        } else if goes_again {
            Next::Again(after)
        } else {
            Next::Turn(swapped(&after))
        }
    }));
}

fn add_backgammon(board: &Board, dice: Dice, nexts: &mut Vec<Next>) {
    nexts.extend(Plays::of(board, dice, false).boards.iter().map(|after| {
        let loser = &after[SIDE..];
        if after[OFF] < CHECKERS {
            Next::Turn(swapped(after))
        } else if loser[OFF] > 0 {
            Next::Over(1)
        } else {
            Next::Over(2 + usize::from(loser[19..=BAR].iter().any(|&count| count > 0)))
        }
    }));
}
