//! Owned memory, on the host or on a device.

use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, ptr, slice};

use crate::error::call;
use crate::handle::Handle;
use crate::layout::Layout;
use crate::slice::Memory;
use crate::{Device, Element, Error, ErrorKind, Result, Slice, SliceMut, sys};

/// Elements in a device's memory. Runs and copies take them in the order of the device's default stream.
pub struct DeviceBuffer<T> {
    handle: Handle,
    device: Device,
    layout: Layout,
    elements: PhantomData<T>,
}

impl<T: Element> DeviceBuffer<T> {
    /// Allocates `len` zeros.
    pub fn zeroed(device: &Device, len: usize) -> Result<Self> {
        let zero = Self::from_slice(device, &[T::default()])?;
        let buffer = Self::uninitialised(device, len)?;
        // A stride of 0 repeats the one element. The second stride is for the words of a wide one.
        let strides = [0, 1];
        let layout = sys::papilio_layout { strides: strides.as_ptr(), ..buffer.layout.to_c() };
        let zeros = sys::papilio_view { layout, ..*zero.view() };
        // SAFETY: The first view spans only `zero`, and the second is the new buffer.
        unsafe { copy(&zeros, buffer.view()) }?;
        Ok(buffer)
    }

    /// Copies `elements` to the device.
    pub fn from_slice(device: &Device, elements: &[T]) -> Result<Self> {
        let buffer = Self::uninitialised(device, elements.len())?;
        let from = Slice::from(elements).0.view("the slice", &buffer.layout)?;
        // SAFETY: The first view is `elements`, and the second is the new buffer.
        unsafe { copy(&from, buffer.view()) }?;
        Ok(buffer)
    }

    /// Waits for the work on the default stream, and copies the elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        // SAFETY: A copy that succeeds writes all of its target.
        unsafe { filled_vec(self.layout.len, |to| copy(self.view(), &to.view("the vector", &self.layout)?)) }
    }

    /// The address of the first element on the device, for a kernel or a stream of your own.
    pub fn as_ptr(&self) -> *mut T {
        self.view().data.cast()
    }

    fn uninitialised(device: &Device, len: usize) -> Result<Self> {
        let layout = Layout::new::<T>(&[len])?;
        // SAFETY: The device and the layout are live.
        let handle = unsafe {
            Handle::new(
                |buffer| sys::papilio_buffer_create(device.handle(), &layout.to_c(), buffer),
                sys::papilio_buffer_destroy,
            )
        }?;
        Ok(Self { handle, device: device.clone(), layout, elements: PhantomData })
    }

    fn view(&self) -> &sys::papilio_view {
        // SAFETY: The view lasts as long as the buffer.
        unsafe { &*sys::papilio_buffer_view(self.handle.get()) }
    }
}

impl<'a, T: Element> From<&'a DeviceBuffer<T>> for Slice<'a, T> {
    fn from(buffer: &'a DeviceBuffer<T>) -> Self {
        // SAFETY: Safe code reaches a buffer only through the default stream, and freeing it waits for that.
        unsafe { Self::from_raw_parts(&buffer.device, buffer.as_ptr(), buffer.layout.len, ptr::null_mut()) }
    }
}

impl<'a, T: Element> From<&'a mut DeviceBuffer<T>> for SliceMut<'a, T> {
    fn from(buffer: &'a mut DeviceBuffer<T>) -> Self {
        // SAFETY: As for a `Slice`, and the borrow is exclusive.
        unsafe { Self::from_raw_parts(&buffer.device, buffer.as_ptr(), buffer.layout.len, ptr::null_mut()) }
    }
}

impl<T> fmt::Debug for DeviceBuffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("DeviceBuffer")
            .field("device", &self.device)
            .field("len", &self.layout.len)
            .finish()
    }
}

/// Elements in the host's memory, which dereference to a slice.
///
/// They start on a cache line, and many of them lie on huge pages, so runs on them are faster than on a `Vec`.
#[derive(Debug)]
pub struct Buffer<T>(DeviceBuffer<T>);

impl<T: Element> Buffer<T> {
    /// Allocates `len` zeros.
    pub fn zeroed(len: usize) -> Result<Self> {
        let buffer = DeviceBuffer::<T>::uninitialised(&Device::cpu(), len)?;
        // SAFETY: The buffer has room for `len` elements, on the host.
        unsafe { buffer.as_ptr().write_bytes(0, len) };
        Ok(Self(buffer))
    }

    /// Copies `elements`.
    pub fn from_slice(elements: &[T]) -> Result<Self> {
        DeviceBuffer::from_slice(&Device::cpu(), elements).map(Self)
    }
}

impl<T: Element> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: The elements are initialised and on the host. Even an empty buffer has an aligned address.
        unsafe { slice::from_raw_parts(self.0.as_ptr(), self.0.layout.len) }
    }
}

impl<T: Element> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: As in `deref`, and the borrow is exclusive.
        unsafe { slice::from_raw_parts_mut(self.0.as_ptr(), self.0.layout.len) }
    }
}

impl<T: Element> AsRef<[T]> for Buffer<T> {
    fn as_ref(&self) -> &[T] {
        self
    }
}

impl<T: Element> AsMut<[T]> for Buffer<T> {
    fn as_mut(&mut self) -> &mut [T] {
        self
    }
}

/// # Safety
/// `from` may be read, and `to` may be written.
unsafe fn copy(from: &sys::papilio_view, to: &sys::papilio_view) -> Result<()> {
    // SAFETY: By this function's contract. The copy has ended when it returns.
    call(|| unsafe { sys::papilio_copy(from, to, ptr::null_mut()) })
}

/// A new vector of `len` elements, which `fill` writes without their being zeroed first.
///
/// # Safety
/// If `fill` succeeds, it has written every element.
pub(crate) unsafe fn filled_vec<T: Element>(
    len: usize,
    fill: impl FnOnce(Memory) -> Result<()>,
) -> Result<Vec<T>> {
    let mut vector = Vec::<T>::new();
    if vector.try_reserve_exact(len).is_err() {
        return Err(Error::new(
            ErrorKind::OutOfMemory,
            format!("cannot allocate a vector of {len} elements"),
        ));
    }
    advise_huge_pages(&mut vector.spare_capacity_mut()[..len]);
    fill(Memory::on_host(vector.as_mut_ptr(), len))?;
    // SAFETY: By this function's contract.
    unsafe { vector.set_len(len) };
    Ok(vector)
}

/// Asks Linux to back the whole huge pages inside `memory` with huge pages. Fresh memory then takes one page
/// fault in place of 512, and strided passes miss the TLB less.
fn advise_huge_pages<T>(memory: &mut [T]) {
    const HUGE_PAGE_BYTES: usize = 2 << 20;
    const MADV_HUGEPAGE: c_int = 14;
    unsafe extern "C" {
        fn madvise(address: *mut c_void, bytes: usize, advice: c_int) -> c_int;
    }
    let range = memory.as_mut_ptr_range();
    let start = range.start.addr().next_multiple_of(HUGE_PAGE_BYTES);
    let end = range.end.addr() / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
    if start < end {
        // SAFETY: The range lies inside `memory`, and this advice changes no contents. Refusing it is harmless.
        unsafe { madvise(range.start.with_addr(start).cast(), end - start, MADV_HUGEPAGE) };
    }
}
