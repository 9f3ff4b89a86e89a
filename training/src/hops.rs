//! Grasshopper's actions.

use crate::board::{swapped, Board, Next, OFF, OPTIONS, RESERVE, SCORED_LAST, SIDE};

const WALL: u8 = 2;
const C: usize = 13;
const D: usize = 19;
const END: usize = 25;

pub fn add_hops(board: &Board, nexts: &mut Vec<Next>) {
    let (you, opponent) = board.split_at(SIDE);
    let mut hop = |source: usize, target: usize| {
        let mut after = *board;
        after[source] -= 1;
        after[target] += 1;
        nexts.push(Next::Turn(swapped(&after)));
    };
    for target in (1..=6).filter(|&point| you[RESERVE] > 0 && you[point] + opponent[point] == 0) {
        hop(RESERVE, target);
    }
    for source in (1..D).filter(|&point| you[point] > 0) {
        let (is_crown, quarter) = (you[source] == WALL, source.div_ceil(6) * 6 + 1);
        let builds_within_six = is_crown && board[OPTIONS[0]] > 0;
        for target in source + 1..quarter + 6 {
            let in_reach = target == source + 6 || builds_within_six && target < source + 6;
            let is_empty = you[target] + opponent[target] == 0;
            if target >= quarter && (is_empty || you[target] == 1 && in_reach) {
                hop(source, target);
            }
            if !is_crown && you[target] + opponent[target] == WALL {
                break;
            }
        }
    }
    if is_stranded(you) {
        for source in (D..END).filter(|&point| you[point] > 0) {
            hop(source, OFF);
        }
    }
    for source in (D..END).filter(|&point| you[point] == WALL) {
        nexts.push(bear_off(board, source));
    }
}

fn bear_off(board: &Board, source: usize) -> Next {
    if board[SCORED_LAST] > 0 {
        return Next::Over(1);
    }
    let mut after = *board;
    after[source] = 0;
    after[OFF] += WALL;
    after[SCORED_LAST] = 1;
    after[SIDE + SCORED_LAST] = 0;
    Next::Turn(swapped(&after))
}

fn is_stranded(side: &[u8]) -> bool {
    let in_game: u8 = side[1..SCORED_LAST].iter().sum();
    if in_game != 2 {
        return in_game == 1;
    }
    let mut singles = (C..END).filter(|&point| side[point] == 1);
    matches!((singles.next(), singles.next()), (Some(rear), Some(front)) if front >= D && front - rear != 6)
}
