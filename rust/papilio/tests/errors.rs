//! What is refused, and how.

mod common;

use common::assert_refused;
use papilio::ErrorKind::{InvalidType, InvalidValue, OutOfMemory, Overflow};
use papilio::*;

fn ntt<T: Residue>(field: &str, shape: &[usize], axis: Option<usize>) -> Result<Transform<T>> {
    Transform::ntt(&Device::cpu(), &Field::new(field)?, shape, &NttOptions { axis, ..Default::default() })
}

#[test]
fn names_and_counts() {
    assert_refused(Field::new("15"), InvalidValue, "15");
    assert_refused(Field::new("17\0"), InvalidValue, "NUL");
    assert_refused(Device::open("abacus"), InvalidValue, "abacus");
    assert_refused(Device::open("cuda:999"), ErrorKind::Device, "cuda");
    if std::env::var_os("SYCL_CACHE_PERSISTENT").is_none() {
        assert_refused(Device::open("sycl"), ErrorKind::Device, "SYCL_CACHE_PERSISTENT=1");
    }
    assert_refused(Device::with_threads(0), InvalidValue, "threads is 0");
    assert_refused(Device::with_threads(1 << 32), InvalidValue, "threads is 4294967296");
}

#[test]
fn shapes() {
    assert_refused(ntt::<u32>("17", &[3], None), InvalidValue, "length 3");
    assert_refused(ntt::<u32>("17", &[], None), InvalidValue, "axis");
    assert_refused(ntt::<u32>("17", &[4], Some(1)), InvalidValue, "axis is 1");
    assert_refused(ntt::<u32>("17", &[1; 99], None), InvalidValue, "rank");
    assert_refused(ntt::<u32>("17", &[usize::MAX], None), InvalidValue, "2^63");
    assert_refused(ntt::<u32>("17", &[1 << 62, 4], None), InvalidValue, "2^64 elements");
    assert_refused(ntt::<u32>("17", &[1 << 60, 4], None), InvalidValue, "2^63 bytes");
}

#[test]
fn element_types() {
    assert_refused(ntt::<u32>("goldilocks", &[4], None), InvalidType, "uint32");
    assert_refused(ntt::<u64>("bn254", &[4, 4], None), InvalidType, "Uint256");
    assert_refused(ntt::<Uint256>("goldilocks", &[4], None), InvalidType, "u64");
    assert_refused(
        Product::<Uint256>::polymul(&Device::cpu(), 7, &[1], &[1], Wrap::None),
        InvalidType,
        "u64",
    );
}

#[test]
fn lengths() -> Result<()> {
    let ntt = ntt::<u32>("17", &[2, 4], None)?;
    assert_refused(ntt.run(&[0; 7], &mut [0; 8]), InvalidValue, "the input has 7 elements");
    assert_refused(ntt.run(&[0; 8], &mut [0; 9]), InvalidValue, "the output has 9 elements");
    assert_refused(ntt.run_in_place(&mut [0; 4]), InvalidValue, "shape [2, 4] has 8");

    let product = Product::<u32>::polymul(&Device::cpu(), 7, &[2], &[3], Wrap::None)?;
    assert_refused(product.run_to_vec(&[0; 1], &[0; 3]), InvalidValue, "a has 1");
    assert_refused(product.run_to_vec(&[0; 2], &[0; 2]), InvalidValue, "b has 2");
    assert_refused(product.run(&[0; 2], &[0; 3], &mut [0; 3]), InvalidValue, "the output has 3");
    Ok(())
}

#[test]
fn an_extension_in_place() -> Result<()> {
    let field = Field::new("17")?;
    let lde = |blowup| Transform::<u32>::lde(&Device::cpu(), &field, &[4], blowup, &LdeOptions::default());
    assert_refused(lde(2)?.run_in_place(&mut [0; 4]), InvalidValue, "the output has 4");
    assert_refused(lde(1)?.run_in_place(&mut [0; 4]), InvalidValue, "overlaps");
    Ok(())
}

#[test]
fn options() {
    let cpu = Device::cpu();
    let fft = |axes, shape| {
        Transform::<Complex<f32>>::fft(&cpu, &[2, 2], &FftOptions { axes, shape, ..Default::default() })
    };
    assert_refused(fft(Some(vec![0, 1]), Some(vec![2])), InvalidValue, "options.shape has 1");
    assert_refused(fft(Some(vec![]), Some(vec![2])), InvalidValue, "options.axes is empty");
    assert_refused(fft(Some(vec![usize::MAX]), None), InvalidValue, "2^63");
    for modulus in [0, 1, (1 << 64) + 1] {
        assert_refused(
            Product::<u64>::polymul(&cpu, modulus, &[1], &[1], Wrap::None),
            InvalidValue,
            "modulus is",
        );
    }
}

#[test]
fn results_that_do_not_fit() -> Result<()> {
    let square = Product::<u8>::convolve(&Device::cpu(), &[1], &[1], &ConvolutionOptions::default())?;
    assert_refused(square.run_to_vec(&[16], &[16]), Overflow, "uint8");
    assert_refused(Buffer::<u8>::zeroed(1 << 60), OutOfMemory, "cannot allocate");
    assert_refused(ntt::<u32>("17", &[1 << 56, 4], None)?.run_to_vec(&[]), OutOfMemory, "cannot allocate");
    Ok(())
}
