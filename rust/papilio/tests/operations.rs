//! Each operation and option beside its definition, on the device that `PAPILIO_TEST_DEVICE` names.

mod common;

use std::f64::consts::TAU;

use common::*;
use papilio::*;

/// BabyBear's default root of unity of this order.
fn root(order: u64) -> u64 {
    power(440_564_289, (1 << 27) / order, BABYBEAR)
}

#[test]
fn ntt_of_columns_on_a_coset_and_back() -> Result<()> {
    let (device, field, x) = (device(), Field::new("babybear")?, residues(64 * 5, BABYBEAR));
    let values = narrow(&bit_reverse_rows(&evaluate(&x, 5, 7, root(64), 64, BABYBEAR), 5));
    let options = NttOptions { axis: Some(0), shift: Some(7.into()), ..Default::default() };

    let ntt = Transform::ntt(&device, &field, &[64, 5], &NttOptions { out_order: Order::Bitrev, ..options })?;
    let mut data = Buffer::zeroed(x.len())?;
    ntt.run(&narrow(&x), &mut data)?;
    assert_eq!(*data, values);

    let options = NttOptions { in_order: Order::Bitrev, ..options };
    Transform::intt(&device, &field, &[64, 5], &options)?.run_in_place(&mut data)?;
    assert_eq!(*data, narrow(&x));
    Ok(())
}

#[test]
fn negacyclic_ntt_with_a_root_of_the_callers() -> Result<()> {
    let (x, psi) = (residues(32, GOLDILOCKS), power(7, (GOLDILOCKS - 1) / 64 * 5, GOLDILOCKS));
    let options = NttOptions { root: Some(psi.into()), negacyclic: true, ..Default::default() };
    let ntt = Transform::ntt(&device(), &Field::new("goldilocks")?, &[32], &options)?;
    assert_eq!(ntt.run_to_vec(&x)?, evaluate(&x, 1, psi, power(psi, 2, GOLDILOCKS), 32, GOLDILOCKS));
    Ok(())
}

#[test]
fn lde_and_encode() -> Result<()> {
    let (device, field, x) = (device(), Field::new("babybear")?, residues(16 * 3, BABYBEAR));
    let options = LdeOptions { axis: Some(0), ..Default::default() };
    let encode = Transform::encode(&device, &field, &[16, 3], 4, &options)?;
    assert_eq!(encode.result_shape(), [64, 3]);
    assert_eq!(encode.run_to_vec(&narrow(&x))?, narrow(&evaluate(&x, 3, 31, root(64), 64, BABYBEAR)));

    let omega = power(root(64), 3, BABYBEAR);
    let values = bit_reverse_rows(&evaluate(&x, 3, 1, power(omega, 4, BABYBEAR), 16, BABYBEAR), 3);
    let (root, shift) = (Some(omega.into()), Some(5.into()));
    let options = LdeOptions { root, shift, in_order: Order::Bitrev, out_order: Order::Bitrev, ..options };
    let extended = Transform::lde(&device, &field, &[16, 3], 4, &options)?.run_to_vec(&values)?;
    assert_eq!(extended, bit_reverse_rows(&evaluate(&x, 3, 5, omega, 64, BABYBEAR), 3));
    Ok(())
}

#[test]
fn a_wide_field() -> Result<()> {
    let (device, field) = (device(), Field::new("bn254")?);
    let (a, b) = ([Uint256([0, 3, 0, 0]), 1.into()], [Uint256([0, 0, 2, 0]), 5.into()]);
    let product = Product::polymul(&device, &field, &[2], &[2], Wrap::None)?;
    assert_eq!(product.result_shape(), [3]);
    assert_eq!(product.run_to_vec(&a, &b)?, [Uint256([0, 0, 0, 6]), Uint256([0, 15, 2, 0]), 5.into()]);

    let sum_and_difference = [Uint256([1, 3, 0, 0]), Uint256([u64::MAX, 2, 0, 0])];
    let options = NttOptions { axis: Some(0), ..Default::default() };
    assert_eq!(Transform::ntt(&device, &field, &[2, 1], &options)?.run_to_vec(&a)?, sum_and_difference);
    Ok(())
}

#[test]
fn polymul_with_each_wrap() -> Result<()> {
    let product =
        |wrap| Product::<u64>::polymul(&device(), 1 << 64, &[2], &[2], wrap)?.run_to_vec(&[1, 2], &[3, 4]);
    assert_eq!(product(Wrap::None)?, [3, 10, 8]);
    assert_eq!(product(Wrap::Cyclic)?, [11, 10]);
    assert_eq!(product(Wrap::Negacyclic)?, [5_u64.wrapping_neg(), 10]);

    let residues = Product::<u32>::polymul(&device(), &Field::new("5,7")?, &[2, 2], &[1, 2], Wrap::None)?;
    assert_eq!(residues.run_to_vec(&[1, 2, 1, 2], &[3, 4])?, [3, 0, 3, 3, 3, 1]);
    Ok(())
}

#[test]
fn fourier_transforms() -> Result<()> {
    let (device, options) = (device(), FftOptions::default());
    let real = [1.0, 4.0, -2.0, 0.5, 3.0];
    let complex = real.map(|re| Complex { re, im: 0.0 });
    let sum =
        |k: usize, wave: fn(f64) -> f64| (0..5).map(|j| real[j] * wave(-TAU * (j * k) as f64 / 5.0)).sum();
    let spectrum: Vec<_> = (0..5).map(|k| Complex { re: sum(k, f64::cos), im: sum(k, f64::sin) }).collect();
    let assert_near = |a: Vec<Complex<f64>>, b: &[Complex<f64>]| {
        let near = |(a, b): (&Complex<f64>, &Complex<f64>)| (a.re - b.re).hypot(a.im - b.im) < 1e-13;
        assert!(a.len() == b.len() && a.iter().zip(b).all(near), "{a:?} is not {b:?}");
    };
    assert_near(Transform::fft(&device, &[5], &options)?.run_to_vec(&complex)?, &spectrum);
    assert_near(Transform::ifft(&device, &[5], &options)?.run_to_vec(&spectrum)?, &complex);
    assert_near(Transform::rfft(&device, &[5], &options)?.run_to_vec(&real)?, &spectrum[..3]);

    let options = FftOptions { shape: Some(vec![5]), ..options };
    let back = Transform::irfft(&device, &[3], &options)?.run_to_vec(&spectrum[..3])?;
    assert_near(back.into_iter().map(|re| Complex { re, im: 0.0 }).collect(), &complex);
    Ok(())
}

#[test]
fn fourier_axes_and_norm() -> Result<()> {
    let options = FftOptions { axes: Some(vec![0]), norm: Norm::Forward, ..Default::default() };
    let spectrum = Transform::rfft(&device(), &[2, 2], &options)?.run_to_vec(&[1_f32, 2.0, 3.0, 8.0])?;
    assert_eq!(spectrum, [2.0, 5.0, -1.0, -3.0].map(|re| Complex { re, im: 0.0 }));
    Ok(())
}

#[test]
fn convolution_options() -> Result<()> {
    let (device, default) = (device(), ConvolutionOptions::default);
    let convolve = |options| {
        Product::<u8, i16, i32>::convolve(&device, &[3], &[2], &options)?.run_to_vec(&[1, 2, 3], &[1, 10])
    };
    assert_eq!(convolve(default())?, [1, 12, 23, 30]);
    assert_eq!(convolve(ConvolutionOptions { mode: Mode::Valid, ..default() })?, [12, 23]);
    assert_eq!(convolve(ConvolutionOptions { correlate: true, ..default() })?, [10, 21, 32, 3]);
    assert_eq!(convolve(ConvolutionOptions { boundary: Boundary::Wrap, ..default() })?, [31, 12, 23, 31]);

    let options = ConvolutionOptions { axes: Some(vec![1]), mode: Mode::Valid, exact: true, ..default() };
    let rows = Product::<f64>::convolve(&device, &[2, 3], &[1, 3], &options)?;
    assert_eq!(rows.run_to_vec(&[1e16, 1.0, -1e16, 1.0, 2.0, 3.0], &[1.0; 3])?, [1.0, 6.0]);
    Ok(())
}

#[test]
fn an_empty_batch() -> Result<()> {
    let ntt = Transform::<u32>::ntt(&device(), &Field::new("17")?, &[0, 4], &NttOptions::default())?;
    assert_eq!(ntt.run_to_vec(&Buffer::zeroed(0)?)?, []);
    Ok(())
}
