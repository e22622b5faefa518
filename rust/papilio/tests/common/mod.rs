//! Data and oracles that the tests share.
#![allow(dead_code, reason = "each test program uses only some")]

use std::fmt::Debug;

use papilio::{Device, Error, ErrorKind};

pub const BABYBEAR: u64 = 0x7800_0001;
pub const GOLDILOCKS: u64 = 0xffff_ffff_0000_0001;

/// The device that `PAPILIO_TEST_DEVICE` names, by default the CPU.
pub fn device() -> Device {
    Device::open(&std::env::var("PAPILIO_TEST_DEVICE").unwrap_or("cpu".into())).unwrap()
}

/// The same scattered residues on every run.
pub fn residues(len: usize, modulus: u64) -> Vec<u64> {
    (1..=len as u64)
        .map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_pow(3) % modulus)
        .collect()
}

pub fn narrow(words: &[u64]) -> Vec<u32> {
    words.iter().map(|&word| word.try_into().unwrap()).collect()
}

pub fn mul_add(a: u64, b: u64, c: u64, modulus: u64) -> u64 {
    ((u128::from(a) * u128::from(b) + u128::from(c)) % u128::from(modulus)) as u64
}

pub fn power(base: u64, exponent: u64, modulus: u64) -> u64 {
    (0..64).rev().fold(1, |x, bit| {
        mul_add(mul_add(x, x, 0, modulus), if exponent >> bit & 1 == 1 { base } else { 1 }, 0, modulus)
    })
}

/// The polynomial in each column of `matrix`, by Horner's rule, at `shift · root^k` for each k below `count`.
pub fn evaluate(matrix: &[u64], width: usize, shift: u64, root: u64, count: u64, modulus: u64) -> Vec<u64> {
    let points = (0..count).map(|k| mul_add(shift, power(root, k, modulus), 0, modulus));
    let value = |x, column| matrix.chunks(width).rfold(0, |sum, row| mul_add(sum, x, row[column], modulus));
    points.flat_map(|x| (0..width).map(move |column| value(x, column))).collect()
}

pub fn bit_reverse_rows(matrix: &[u64], width: usize) -> Vec<u64> {
    let rows: Vec<_> = matrix.chunks(width).collect();
    let unused_bits = usize::BITS - rows.len().ilog2();
    (0..rows.len()).flat_map(|row| rows[row.reverse_bits() >> unused_bits]).copied().collect()
}

#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T, Error>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
