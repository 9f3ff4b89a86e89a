//! Fits a network to the positions of recent games, with Adam.

use crate::board::Board;
use crate::network::{Chances, Network};
use crate::random::Random;

const RECENT_POSITIONS: usize = 1 << 17;
const BATCH: usize = 512;
/// Each position is learnt from about twice.
const NEW_POSITIONS_PER_BATCH: usize = BATCH / 2;
/// Keeps the averages of unused weights from becoming denormal numbers, which are slow.
const TINY: f32 = 1e-18;

pub struct Learner {
    pub network: Network,
    gradient: Network,
    mean: Network,
    mean_square: Network,
    recent: Vec<(Board, Chances)>,
    positions: usize,
    /// A running mean of the squared error in points.
    pub squared_error: f32,
}

impl Learner {
    pub fn new(network: Network) -> Learner {
        let zero = || Network::zero(network.most_points);
        let (gradient, mean, mut mean_square) = (zero(), zero(), zero());
        mean_square.numbers().for_each(|numbers| numbers.fill(1.0)); // so the first steps are small
        let recent = Vec::with_capacity(RECENT_POSITIONS);
        Learner { network, gradient, mean, mean_square, recent, positions: 0, squared_error: 0.0 }
    }

    pub fn learn(&mut self, example: (Board, Chances), rate: f32, random: &mut Random) {
        match self.recent.get_mut(self.positions % RECENT_POSITIONS) {
            Some(oldest) => *oldest = example,
            None => self.recent.push(example),
        }
        self.positions += 1;
        if self.positions.is_multiple_of(NEW_POSITIONS_PER_BATCH) {
            self.learn_batch(rate, random);
        }
    }

    #[inline(never)]
    fn learn_batch(&mut self, rate: f32, random: &mut Random) {
        let batch: Vec<_> =
            (0..BATCH).map(|_| self.recent[random.below(self.recent.len())]).collect();
        for (board, target) in &batch {
            let error = self.network.add_gradient(board, target, &mut self.gradient);
            self.squared_error += 1e-5 * (error * error - self.squared_error);
        }
        let averages = self.mean.numbers().zip(self.mean_square.numbers());
        let parts = self.network.numbers().zip(self.gradient.numbers()).zip(averages);
        for ((weights, slopes), (means, squares)) in parts {
            let numbers = weights.iter_mut().zip(slopes).zip(means.iter_mut().zip(squares));
            for ((weight, slope), (mean, square)) in numbers {
                *mean = 0.9 * *mean + 0.1 * *slope + TINY;
                *square = 0.999 * *square + 0.001 * *slope * *slope + TINY;
                *weight -= rate * *mean / (square.sqrt() + 1e-3);
                *slope = 0.0;
            }
        }
    }
}
