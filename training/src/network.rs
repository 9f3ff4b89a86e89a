//! The network: a board goes in, and the chance of each result of the game comes out.

use crate::board::{Board, EMPTY};
use crate::inputs::{for_each_change, INPUTS};
use crate::layer::{add_scaled, dot, Layer};
use crate::random::Random;

const FIRST: usize = 256;
const SECOND: usize = 32;
const THIRD: usize = 32;
const OUTPUTS: usize = 32;

/// The chance of each result, from the worst loss to the greatest win, and then zeros.
pub type Chances = [f32; OUTPUTS];

pub struct Network {
    pub most_points: usize,
    first: Box<Layer<INPUTS, FIRST>>,
    second: Box<Layer<FIRST, SECOND>>,
    third: Box<Layer<SECOND, THIRD>>,
    last: Box<Layer<THIRD, OUTPUTS>>,
}

impl Network {
    pub fn zero(most_points: usize) -> Network {
        Network {
            most_points,
            first: Layer::zero(),
            second: Layer::zero(),
            third: Layer::zero(),
            last: Layer::zero(),
        }
    }

    pub fn random(most_points: usize, random: &mut Random) -> Network {
        let mut network = Network::zero(most_points);
        network.first.randomise(0.15, random);
        network.second.randomise(0.15, random);
        network.third.randomise(0.4, random);
        network.last.randomise(0.1, random);
        network
    }

    /// Each layer's weights and then its biases, in the order of the file.
    pub fn numbers(&mut self) -> impl Iterator<Item = &mut [f32]> {
        let Network { first, second, third, last, .. } = self;
        [first.numbers(), second.numbers(), third.numbers(), last.numbers()].into_iter().flatten()
    }

    /// Add the gradient of the cross-entropy with a target, and return the error in points.
    pub fn add_gradient(&self, board: &Board, target: &Chances, gradient: &mut Network) -> f32 {
        let first = Evaluator::new(self).first_sums(board).to_owned();
        let second = self.second.forward(&first);
        let third = self.third.forward(&second);
        let mut slope = self.softmax(self.last.forward(&third));
        add_scaled(&mut slope, target, -1.0);
        let error = self.expected_points(&slope);
        let slope = self.last.backward(&third, &slope, &mut gradient.last);
        let slope = self.third.backward(&second, &slope, &mut gradient.third);
        let slope = self.second.backward(&first, &slope, &mut gradient.second);
        add_scaled(&mut gradient.first.bias, &slope, 1.0);
        for_each_change(&EMPTY, board, |input, _| {
            add_scaled(&mut gradient.first.rows[input], &slope, 1.0);
        });
        error
    }

    pub fn expected_points(&self, chances: &Chances) -> f32 {
        dot(chances, &std::array::from_fn(|result| result as f32 - self.most_points as f32))
    }

    /// The same chances, as the opponent sees them.
    pub fn reversed(&self, mut chances: Chances) -> Chances {
        chances[..=2 * self.most_points].reverse();
        chances
    }

    pub fn certain_win(&self, points: usize) -> Chances {
        let mut chances = [0.0; OUTPUTS];
        chances[self.most_points + points] = 1.0;
        chances
    }

    fn softmax(&self, mut sums: [f32; OUTPUTS]) -> Chances {
        let results = 2 * self.most_points + 1;
        let highest = sums[..results].iter().fold(f32::MIN, |a, &b| if b > a { b } else { a });
        sums = sums.map(|sum| exp(sum - highest));
        sums[results..].fill(0.0);
        let scale = 1.0 / dot(&sums, &[1.0; OUTPUTS]);
        sums.map(|sum| sum * scale)
    }
}

/// Judges board after board. Only the checkers that differ from the last one's are added anew.
#[repr(C, align(32))]
pub struct Evaluator<'a> {
    sums: [f32; FIRST],
    board: Board,
    network: &'a Network,
}

impl<'a> Evaluator<'a> {
    pub fn new(network: &'a Network) -> Self {
        Evaluator { sums: network.first.bias, board: EMPTY, network }
    }

    pub fn chances(&mut self, board: &Board) -> Chances {
        let network = self.network;
        let second = network.second.forward(self.first_sums(board));
        network.softmax(network.last.forward(&network.third.forward(&second)))
    }

    fn first_sums(&mut self, board: &Board) -> &[f32; FIRST] {
        for_each_change(&self.board, board, |input, sign| {
            add_scaled(&mut self.sums, &self.network.first.rows[input], sign);
        });
        self.board = *board;
        &self.sums
    }
}

/// For a power of at most 0. The system's own is slower, and differs between systems.
#[inline(always)]
fn exp(power: f32) -> f32 {
    let small = power.clamp(-20.0, 0.0) / 64.0;
    let terms = [1.0 / 6.0, 0.5, 1.0, 1.0];
    let root = terms.iter().fold(1.0 / 24.0, |sum: f32, &term| sum.mul_add(small, term));
    (0..6).fold(root, |value, _| value * value)
}
