//! Plonky3's [`TwoAdicSubgroupDft`] on Papilio, for BabyBear, KoalaBear and Goldilocks.
//!
//! ```
//! use p3_baby_bear::BabyBear;
//! use p3_dft::TwoAdicSubgroupDft;
//! use p3_field::Field;
//!
//! type Dft = papilio_plonky3::PapilioDft<BabyBear>; // in place of Radix2DitParallel<BabyBear>
//!
//! let x = vec![BabyBear::new(1), -BabyBear::new(1)]; // X, at 1 and -1
//! assert_eq!(Dft::default().coset_lde(x, 1, BabyBear::GENERATOR)[0], BabyBear::GENERATOR);
//! ```

mod words;

use std::marker::PhantomData;

use p3_dft::TwoAdicSubgroupDft;
use p3_matrix::Matrix;
use p3_matrix::bitrev::{BitReversalPerm, BitReversedMatrixView};
use p3_matrix::dense::RowMajorMatrix;
use p3_maybe_rayon::prelude::*;
pub use papilio::Device;
use papilio::{Field, LdeOptions, NttOptions, Order, Result, Transform};
pub use words::PapilioField;
use words::{as_words, from_words};

/// Transforms and extends the columns of a matrix, with the same results as Plonky3's own DFTs.
///
/// The default runs on the CPU, on Plonky3's threads: those of Rayon's pool if its `parallel` feature is on,
/// and else the calling thread. Clones share their plans.
///
/// # Panics
/// The trait's methods return no errors. They panic if a height is not a power of two or is more than the
/// field allows, if a shift is zero, if memory runs out, or if the device fails.
#[derive(Clone, Debug)]
pub struct PapilioDft<F> {
    device: Device,
    field: Field,
    elements: PhantomData<F>,
}

impl<F: PapilioField> PapilioDft<F> {
    /// Runs on `device`. On a GPU, each call copies its matrix there and back.
    pub fn new(device: Device) -> Self {
        Self { device, field: or_panic(Field::new(F::NAME)), elements: PhantomData }
    }

    /// Transforms the columns in place, from natural order to `out_order`.
    fn transform(
        &self,
        plan: Planner<F::Word>,
        mut matrix: RowMajorMatrix<F>,
        shift: F,
        out_order: Order,
    ) -> RowMajorMatrix<F> {
        let shift = Some(shift.as_canonical_u64().into());
        let options = NttOptions { axis: Some(0), shift, out_order, ..Default::default() };
        let plan = or_panic(plan(&self.device, &self.field, &[matrix.height(), matrix.width], &options));
        // SAFETY: Papilio's results are canonical. If it fails, the matrix is dropped unread.
        or_panic(plan.run_in_place(unsafe { as_words(&mut matrix.values) }));
        matrix
    }
}

/// [`Transform::ntt`] or [`Transform::intt`].
type Planner<Word> = fn(&Device, &Field, &[usize], &NttOptions) -> Result<Transform<Word>>;

impl<F: PapilioField> Default for PapilioDft<F> {
    fn default() -> Self {
        let executor =
            |count: usize, task: &(dyn Fn() + Sync)| (0..count).into_par_iter().for_each(|_| task());
        Self::new(or_panic(Device::with_executor(current_num_threads(), executor)))
    }
}

/// The trait's other methods, such as `lde_batch` and those for extension fields, call these.
impl<F: PapilioField> TwoAdicSubgroupDft<F> for PapilioDft<F> {
    /// The rows lie in bit-reversed order, in which a prover commits to them, so `bit_reverse_rows` is free.
    type Evaluations = BitReversedMatrixView<RowMajorMatrix<F>>;

    fn dft_batch(&self, matrix: RowMajorMatrix<F>) -> Self::Evaluations {
        self.coset_dft_batch(matrix, F::ONE)
    }

    fn coset_dft_batch(&self, matrix: RowMajorMatrix<F>, shift: F) -> Self::Evaluations {
        BitReversalPerm::new_view(self.transform(Transform::ntt, matrix, shift, Order::Bitrev))
    }

    fn idft_batch(&self, matrix: RowMajorMatrix<F>) -> RowMajorMatrix<F> {
        self.coset_idft_batch(matrix, F::ONE)
    }

    fn coset_idft_batch(&self, matrix: RowMajorMatrix<F>, shift: F) -> RowMajorMatrix<F> {
        self.transform(Transform::intt, matrix, shift, Order::Natural)
    }

    fn coset_lde_batch(
        &self,
        mut matrix: RowMajorMatrix<F>,
        added_bits: usize,
        shift: F,
    ) -> Self::Evaluations {
        assert!(
            added_bits <= F::TWO_ADICITY,
            "added_bits is {added_bits}, but {} allows at most {}",
            F::NAME,
            F::TWO_ADICITY
        );
        let shift = Some(shift.as_canonical_u64().into());
        let options = LdeOptions { axis: Some(0), shift, out_order: Order::Bitrev, ..Default::default() };
        let shape = [matrix.height(), matrix.width];
        let plan = or_panic(Transform::lde(&self.device, &self.field, &shape, 1 << added_bits, &options));
        // SAFETY: The input is only read, and Papilio's results are canonical.
        let values = unsafe { from_words(or_panic(plan.run_to_vec(&*as_words(&mut matrix.values)))) };
        BitReversalPerm::new_view(RowMajorMatrix::new(values, matrix.width))
    }
}

#[track_caller]
fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("Papilio: {error}"),
    }
}
