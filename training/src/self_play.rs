//! TD(λ): the network plays both seats, and each position learns from those that followed it.

use crate::board::{Board, Next};
use crate::layer::add_scaled;
use crate::learner::Learner;
use crate::network::{Chances, Evaluator, Network};
use crate::random::Random;
use crate::variant::Variant;

/// Both fall in a straight line, from the first game to the last.
const RATE: (f32, f32) = (1e-3, 2e-6);
const LAMBDA: (f32, f32) = (0.7, 0.3);
const LONGEST_GAME: usize = 1000;
const LONGEST_OPENING: usize = 16;
const REPORTS: usize = 50;

/// How often the play is random. A judge must also know the positions that poor bots reach.
struct Exploration {
    games_with_opening: f32,
    moves: f32,
}

struct Turn {
    board: Board,
    /// The mover's chances after the best action.
    best: Chances,
    played_best: bool,
    same_seat_next: bool,
}

/// `report` is given the games so far, their recent mean length, and the learner.
pub fn train(
    variant: Variant,
    games: usize,
    seed: u64,
    mut report: impl FnMut(usize, usize, &mut Learner),
) {
    let random = &mut Random(seed);
    let mut learner = Learner::new(Network::random(variant.most_points(), random));
    let (mut turns_played, mut reported) = (0, 0);
    for game in 1..=games {
        let progress = game as f32 / games as f32;
        let [rate, lambda] = [RATE, LAMBDA].map(|(first, last)| first + (last - first) * progress);
        let turns = play(variant, &learner.network, random);
        turns_played += turns.len();
        for example in examples(&turns, lambda, &learner.network) {
            learner.learn(example, rate, random);
        }
        if game == games || game - reported >= games / REPORTS {
            report(game, turns_played / (game - reported), &mut learner);
            (turns_played, reported) = (0, game);
        }
    }
}

fn play(variant: Variant, network: &Network, random: &mut Random) -> Vec<Turn> {
    let exploration = match variant {
        Variant::Grasshopper => Exploration { games_with_opening: 0.9, moves: 0.06 },
        _ => Exploration { games_with_opening: 0.15, moves: 0.005 },
    };
    let has_opening = random.chance(exploration.games_with_opening);
    let opening = if has_opening { 1 + random.below(LONGEST_OPENING) } else { 0 };
    let (mut board, mut turns, mut nexts) = (variant.start(random), Vec::new(), Vec::new());
    while turns.len() < LONGEST_GAME {
        let dice = (1 + random.below(6), 1 + random.below(6));
        variant.list_nexts(&board, dice, &mut nexts);
        let (best_index, best) = best_of(&nexts, network);
        let explores = turns.len() < opening || random.chance(exploration.moves);
        let index = if explores { random.below(nexts.len()) } else { best_index };
        let same_seat_next = matches!(nexts[index], Next::Again(_));
        turns.push(Turn { board, best, played_best: index == best_index, same_seat_next });
        match nexts[index] {
            Next::Over(_) => break,
            Next::Again(after) | Next::Turn(after) => board = after,
        }
    }
    turns
}

fn best_of(nexts: &[Next], network: &Network) -> (usize, Chances) {
    let mut evaluator = Evaluator::new(network);
    let (mut most, mut best) = (f32::MIN, (0, Chances::default()));
    for (index, next) in nexts.iter().enumerate() {
        let chances = match next {
            Next::Over(points) => network.certain_win(*points),
            Next::Again(board) => evaluator.chances(board),
            Next::Turn(board) => network.reversed(evaluator.chances(board)),
        };
        let points = network.expected_points(&chances);
        if points > most {
            (most, best) = (points, (index, chances));
        }
    }
    best
}

/// Each position with its target. What follows a random move says nothing of what came before.
fn examples(turns: &[Turn], lambda: f32, network: &Network) -> Vec<(Board, Chances)> {
    let mut examples: Vec<(Board, Chances)> = Vec::with_capacity(turns.len());
    for turn in turns.iter().rev() {
        let mut target = turn.best;
        if let (Some(&(_, later)), true) = (examples.last(), turn.played_best) {
            let later = if turn.same_seat_next { later } else { network.reversed(later) };
            target = target.map(|chance| chance * (1.0 - lambda));
            add_scaled(&mut target, &later, lambda);
        }
        examples.push((turn.board, target));
    }
    examples
}
