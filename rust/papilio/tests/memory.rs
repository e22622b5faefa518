//! Buffers and pointers, on the device that `PAPILIO_TEST_DEVICE` names.

mod common;

use std::ffi::c_void;
use std::ptr;

use common::*;
use papilio::*;

#[test]
fn buffers_hold_zeros_or_a_copy() -> Result<()> {
    let (device, wide) = (device(), [Uint256([1, 2, 3, 4]), Uint256([5, 6, 7, 8])]);
    assert_eq!(DeviceBuffer::from_slice(&device, &wide)?.to_vec()?, wide);
    assert_eq!(*Buffer::from_slice(&wide)?, wide);
    for len in [0, 1, 1000] {
        // An allocator is likely to give this memory out again.
        drop(DeviceBuffer::from_slice(&device, &vec![wide[0]; len])?);
        assert_eq!(DeviceBuffer::<Uint256>::zeroed(&device, len)?.to_vec()?, vec![Uint256::default(); len]);
        drop(Buffer::from_slice(&vec![7_u8; len])?);
        let host = Buffer::<u8>::zeroed(len)?;
        assert_eq!((&*host, host.as_ptr().addr() % 64), (&vec![0; len][..], 0));
    }
    Ok(())
}

#[test]
fn data_stays_on_the_device_between_runs() -> Result<()> {
    let (device, field, x) = (device(), Field::new("goldilocks")?, residues(256, GOLDILOCKS));
    let root = power(7, (GOLDILOCKS - 1) / 512, GOLDILOCKS);
    let (mut data, mut out) = (DeviceBuffer::from_slice(&device, &x)?, DeviceBuffer::zeroed(&device, 512)?);
    Transform::ntt(&device, &field, &[256], &NttOptions::default())?.run_in_place(&mut data)?;
    let lde = Transform::lde(&device, &field, &[256], 2, &LdeOptions::default())?;
    lde.run(&data, &mut out)?;
    device.synchronize()?;

    let expected = evaluate(&x, 1, 7, root, 512, GOLDILOCKS);
    assert_eq!(lde.run_to_vec(&data)?, expected);
    drop((device, field, lde));
    assert_eq!(out.to_vec()?, expected);
    Ok(())
}

/// `CU_STREAM_LEGACY`, which names CUDA's default stream. The CPU ignores streams.
const LEGACY_STREAM: *mut c_void = ptr::without_provenance_mut(1);

#[test]
fn pointers_into_one_allocation() -> Result<()> {
    let device = device();
    let stream = if device.name().starts_with("sycl") { ptr::null_mut() } else { LEGACY_STREAM };
    let memory = DeviceBuffer::from_slice(&device, &[1_u32, 2, 3, 4, 0, 0, 0, 99])?;
    // SAFETY: The three parts of `memory` are apart, and the stream is the one that `to_vec` waits for.
    let (a, b, out) = unsafe {
        (
            Slice::from_raw_parts(&device, memory.as_ptr(), 2, stream),
            Slice::from_raw_parts(&device, memory.as_ptr().add(2), 2, stream),
            SliceMut::from_raw_parts(&device, memory.as_ptr().add(4), 3, stream),
        )
    };
    Product::polymul(&device, 7, &[2], &[2], Wrap::None)?.run(a, b, out)?;
    assert_eq!(memory.to_vec()?, [1, 2, 3, 4, 3, 3, 1, 99]);
    Ok(())
}

#[test]
fn arrays_on_different_streams_are_refused() -> Result<()> {
    let (cpu, x) = (Device::cpu(), [1_u32, 2]);
    let ntt = Transform::ntt(&cpu, &Field::new("17")?, &[2], &NttOptions::default())?;
    // SAFETY: The pointer is that of `x`, and the CPU takes any stream.
    let input = unsafe { Slice::from_raw_parts(&cpu, x.as_ptr(), 2, LEGACY_STREAM) };
    assert_refused(ntt.run(input, &mut DeviceBuffer::zeroed(&cpu, 2)?), ErrorKind::InvalidValue, "streams");
    Ok(())
}

#[test]
fn a_vector_of_several_huge_pages() -> Result<()> {
    let encode = Transform::<u64>::encode(
        &device(),
        &Field::new("goldilocks")?,
        &[1],
        1 << 20,
        &LdeOptions::default(),
    )?;
    assert!(encode.run_to_vec(&[5])? == vec![5; 1 << 20]);
    Ok(())
}
