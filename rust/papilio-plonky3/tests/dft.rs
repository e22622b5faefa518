//! Compares each method of the trait with Plonky3's own DFTs.

mod common;

use common::random_matrix;
use p3_baby_bear::BabyBear;
use p3_dft::{NaiveDft, Radix2DitParallel, TwoAdicSubgroupDft};
use p3_field::extension::BinomialExtensionField;
use p3_field::{BasedVectorSpace, Field, PrimeCharacteristicRing};
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use p3_matrix::Matrix;
use p3_matrix::bitrev::BitReversibleMatrix;
use p3_matrix::dense::RowMajorMatrix;
use p3_maybe_rayon::prelude::*;
use papilio_plonky3::{Device, PapilioDft, PapilioField};

/// The results of each method for matrices, by its name.
fn results<F: PapilioField>(
    dft: &impl TwoAdicSubgroupDft<F>,
    x: &RowMajorMatrix<F>,
) -> Vec<(String, RowMajorMatrix<F>)> {
    let mut results = vec![
        ("dft".into(), dft.dft_batch(x.clone()).to_row_major_matrix()),
        ("idft".into(), dft.idft_batch(x.clone())),
        ("lde".into(), dft.lde_batch(x.clone(), 1).to_row_major_matrix()),
    ];
    for (shift, added_bits) in [(F::GENERATOR, 1), (F::NEG_ONE, 0), (F::from_u32(123_456_789), 3)] {
        let lde = dft.coset_lde_batch(x.clone(), added_bits, shift).bit_reverse_rows();
        results.extend([
            (format!("coset_dft at {shift}"), dft.coset_dft_batch(x.clone(), shift).to_row_major_matrix()),
            (format!("coset_idft at {shift}"), dft.coset_idft_batch(x.clone(), shift)),
            (format!("coset_lde at {shift}"), lde.to_row_major_matrix()),
        ]);
    }
    results
}

fn compare<F: PapilioField>(
    ours: &PapilioDft<F>,
    theirs: &impl TwoAdicSubgroupDft<F>,
    x: &RowMajorMatrix<F>,
) {
    for ((method, ours), (_, theirs)) in results(ours, x).into_iter().zip(results(theirs, x)) {
        assert!(ours == theirs, "{method} differs on {}", x.dimensions());
    }
}

fn compare_shapes<F: PapilioField + Ord>() {
    let dft = PapilioDft::<F>::default();
    for (bits, width) in (0..=6).flat_map(|bits| [1, 2, 7, 16, 33].map(|width| (bits, width))) {
        compare(&dft, &NaiveDft, &random_matrix(1 << bits, width));
    }
    for (bits, width) in [(9, 300), (12, 37), (15, 4), (16, 19), (18, 1)] {
        compare(&dft, &Radix2DitParallel::default(), &random_matrix(1 << bits, width));
    }
}

#[test]
fn baby_bear() {
    compare_shapes::<BabyBear>();
}

#[test]
fn koala_bear() {
    compare_shapes::<KoalaBear>();
}

#[test]
fn goldilocks() {
    compare_shapes::<Goldilocks>();
}

#[test]
fn goldilocks_words_above_the_prime() {
    let x = RowMajorMatrix::new((0..32 * 9).map(|index| Goldilocks::from_u64(u64::MAX - index)).collect(), 9);
    compare(&PapilioDft::default(), &NaiveDft, &x);
}

#[test]
fn an_extension_field() {
    type Quartic = BinomialExtensionField<BabyBear, 4>;
    let x = RowMajorMatrix::new(Quartic::reconstitute_from_base(random_matrix::<BabyBear>(32, 12).values), 3);
    let ours = PapilioDft::default().coset_lde_algebra_batch(x.clone(), 2, BabyBear::GENERATOR);
    assert_eq!(ours, NaiveDft.coset_lde_batch(x, 2, BabyBear::GENERATOR.into()));
}

#[test]
fn a_device_of_the_callers() {
    let name = std::env::var("PAPILIO_TEST_DEVICE").unwrap_or("cpu".into());
    compare(&PapilioDft::<KoalaBear>::new(Device::open(&name).unwrap()), &NaiveDft, &random_matrix(32, 5));
}

/// With `parallel`, a thread that waits for one extension's tasks starts on another extension.
#[test]
fn many_matrices_at_once() {
    let (ours, theirs) = (PapilioDft::<BabyBear>::default(), Radix2DitParallel::default());
    (1..25).into_par_iter().for_each(|width| {
        let x = random_matrix(1 << 14, width);
        assert!(ours.lde_batch(x.clone(), 1).inner == theirs.lde_batch(x, 1).inner);
    });
}

#[test]
#[should_panic(expected = "has length 6")]
fn a_height_that_is_no_power_of_two() {
    PapilioDft::<BabyBear>::default().dft_batch(random_matrix(6, 2));
}

#[test]
#[should_panic(expected = "added_bits is 64")]
fn too_many_added_bits() {
    PapilioDft::<BabyBear>::default().lde_batch(random_matrix(2, 2), 64);
}

#[test]
#[should_panic(expected = "shift")]
fn a_shift_of_zero() {
    PapilioDft::default().coset_dft_batch(random_matrix(2, 2), BabyBear::ZERO);
}
