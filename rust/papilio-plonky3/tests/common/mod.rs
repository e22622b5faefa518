//! Data for the tests and the timing program.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use p3_field::PrimeField64;
use p3_matrix::dense::RowMajorMatrix;

/// The same pseudo-random elements on every run.
pub fn random_matrix<F: PrimeField64>(height: usize, width: usize) -> RowMajorMatrix<F> {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    RowMajorMatrix::new((0..height * width).map(|index| F::from_u64(hasher.hash_one(index))).collect(), width)
}
