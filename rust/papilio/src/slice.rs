//! Borrowed memory, on the host or on a device.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ptr;

use crate::layout::Layout;
use crate::{Device, Element, Error, Result, sys};

/// The input of a run: a `&[T]` that may lie on a device.
///
/// A reference to a slice, array, vector, [`Buffer`](crate::Buffer) or [`DeviceBuffer`](crate::DeviceBuffer)
/// converts to one.
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a, T>(pub(crate) Memory<'a>, PhantomData<&'a [T]>);

/// The output of a run: a `&mut [T]` that may lie on a device. Mutable references convert as for [`Slice`].
#[derive(Debug)]
pub struct SliceMut<'a, T>(pub(crate) Memory<'a>, PhantomData<&'a mut [T]>);

impl<'a, T: Element> Slice<'a, T> {
    /// Borrows `len` elements of a device's memory, for runs on `stream`.
    ///
    /// `stream` is a `CUstream` or `cudaStream_t`, or points to an in-order `sycl::queue`. Null is the
    /// device's default stream. A run whose arrays are all on a GPU only enqueues its work there.
    ///
    /// # Safety
    /// - `data` points to `len` elements in the memory of `device`, and `stream` is null or one of its streams.
    /// - Both stay valid until the work that is enqueued with this slice has ended, which may be after `'a`.
    /// - The elements are initialised before that work in the stream's order, and nothing writes them during it.
    pub unsafe fn from_raw_parts(
        device: &'a Device,
        data: *const T,
        len: usize,
        stream: *mut c_void,
    ) -> Self {
        Self(Memory { data: data.cast_mut().cast(), len, place: Some((device, stream)) }, PhantomData)
    }
}

impl<'a, T: Element> SliceMut<'a, T> {
    /// Borrows `len` elements of a device's memory, for a run on `stream`.
    ///
    /// # Safety
    /// As for [`Slice::from_raw_parts`], and nothing else reads the elements during the work. They need to be
    /// initialised only for a run in place.
    pub unsafe fn from_raw_parts(device: &'a Device, data: *mut T, len: usize, stream: *mut c_void) -> Self {
        Self(Memory { data: data.cast(), len, place: Some((device, stream)) }, PhantomData)
    }
}

impl<'a, T: Element, S: AsRef<[T]> + ?Sized> From<&'a S> for Slice<'a, T> {
    fn from(elements: &'a S) -> Self {
        let elements = elements.as_ref();
        Self(Memory::on_host(elements.as_ptr().cast_mut(), elements.len()), PhantomData)
    }
}

impl<'a, T: Element, S: AsMut<[T]> + ?Sized> From<&'a mut S> for SliceMut<'a, T> {
    fn from(elements: &'a mut S) -> Self {
        let elements = elements.as_mut();
        Self(Memory::on_host(elements.as_mut_ptr(), elements.len()), PhantomData)
    }
}

/// Where `len` elements lie, whatever their type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Memory<'a> {
    data: *mut c_void,
    len: usize,
    /// The device and the stream, or None on the host.
    place: Option<(&'a Device, *mut c_void)>,
}

impl Memory<'_> {
    pub fn on_host<T>(data: *mut T, len: usize) -> Self {
        Self { data: data.cast(), len, place: None }
    }

    /// This memory as an array, if it has the length of `layout`. The result points into `layout`.
    pub fn view(&self, name: &str, layout: &Layout) -> Result<sys::papilio_view> {
        if self.len != layout.len {
            let Layout { shape, len, .. } = layout;
            return Err(Error::invalid(format!(
                "{name} has {} elements, but shape {shape:?} has {len}",
                self.len
            )));
        }
        let device = self.place.map_or(ptr::null_mut(), |(device, _)| device.handle());
        Ok(sys::papilio_view { data: self.data, layout: layout.to_c(), device })
    }
}

/// The options of a run on these arrays: it takes the one stream of those that lie on a device.
pub(crate) fn run_options(arrays: &[Memory]) -> Result<sys::papilio_run_options> {
    let mut streams = arrays.iter().filter_map(|array| array.place).map(|(_, stream)| stream);
    let stream = streams.next().unwrap_or(ptr::null_mut());
    if streams.any(|other| other != stream) {
        return Err(Error::invalid("the arrays of a run name different streams; give them all one".into()));
    }
    Ok(sys::papilio_run_options { size: size_of::<sys::papilio_run_options>(), stream, ..Default::default() })
}
