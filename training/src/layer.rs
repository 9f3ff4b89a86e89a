//! One layer of weights. Most inputs are zero after a ReLU, and are skipped.
//!
//! Every sum has a fixed order, so any machine gets the same bits.

use crate::random::Random;

#[repr(C, align(32))]
pub struct Layer<const IN: usize, const OUT: usize> {
    pub rows: [[f32; OUT]; IN],
    pub bias: [f32; OUT],
}

impl<const IN: usize, const OUT: usize> Layer<IN, OUT> {
    pub fn zero() -> Box<Self> {
        Box::new(Layer { rows: [[0.0; OUT]; IN], bias: [0.0; OUT] })
    }

    pub fn randomise(&mut self, largest: f32, random: &mut Random) {
        for weight in self.rows.as_flattened_mut() {
            *weight = largest * (2.0 * random.fraction() - 1.0);
        }
    }

    pub fn numbers(&mut self) -> [&mut [f32]; 2] {
        [self.rows.as_flattened_mut(), &mut self.bias]
    }

    /// The sums of this layer, given those of the layer below.
    #[inline(never)]
    pub fn forward(&self, below: &[f32; IN]) -> [f32; OUT] {
        let (inputs, count) = positive(below);
        let mut sums = self.bias;
        for &input in &inputs[..count] {
            let input = usize::from(input) % IN;
            add_scaled(&mut sums, &self.rows[input], below[input]);
        }
        sums
    }

    /// Add to this layer's gradient, and return the loss's slope at the sums below.
    #[inline(never)]
    pub fn backward(
        &self,
        below: &[f32; IN],
        slope: &[f32; OUT],
        gradient: &mut Self,
    ) -> [f32; IN] {
        let (inputs, count) = positive(below);
        let mut slope_below = [0.0; IN];
        add_scaled(&mut gradient.bias, slope, 1.0);
        for &input in &inputs[..count] {
            let input = usize::from(input) % IN;
            add_scaled(&mut gradient.rows[input], slope, below[input]);
            slope_below[input] = dot(&self.rows[input], slope);
        }
        slope_below
    }
}

/// For each set of eight bits, the numbers of those that are set, one in each byte.
const SET_BITS: [u64; 256] = {
    let (mut table, mut set) = ([0; 256], 1usize);
    while set < 256 {
        table[set] = table[set & (set - 1)] << 8 | set.trailing_zeros() as u64;
        set += 1;
    }
    table
};

/// The indexes of the positive values, and their count. It has no branch to mispredict.
#[inline(always)]
fn positive<const N: usize>(values: &[f32; N]) -> ([u8; 256], usize) {
    let (mut indexes, mut count) = ([0; 256], 0);
    for (number, chunk) in values.as_chunks::<8>().0.iter().enumerate() {
        let set = (0..8).fold(0u8, |set, bit| set | u8::from(chunk[bit] > 0.0) << bit);
        let found = SET_BITS[usize::from(set)] + 0x0808_0808_0808_0808 * number as u64;
        indexes[count..count + 8].copy_from_slice(&found.to_le_bytes());
        count += set.count_ones() as usize;
    }
    (indexes, count)
}

#[inline(always)]
pub fn add_scaled<const N: usize>(sums: &mut [f32; N], row: &[f32; N], scale: f32) {
    for (sum, weight) in sums.iter_mut().zip(row) {
        *sum = weight.mul_add(scale, *sum);
    }
}

pub fn dot<const N: usize>(left: &[f32; N], right: &[f32; N]) -> f32 {
    let [a, b, c, d, e, f, g, h] = dot_by_lanes(left, right);
    ((a + e) + (b + f)) + ((c + g) + (d + h))
}

/// On its own, since the compiler does not vectorise it together with the last sum.
#[inline(never)]
fn dot_by_lanes<const N: usize>(left: &[f32; N], right: &[f32; N]) -> [f32; 8] {
    let mut lanes = [0.0f32; 8];
    for (lefts, rights) in left.as_chunks::<8>().0.iter().zip(right.as_chunks::<8>().0) {
        for lane in 0..8 {
            lanes[lane] = lefts[lane].mul_add(rights[lane], lanes[lane]);
        }
    }
    lanes
}
