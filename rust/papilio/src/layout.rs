//! The types and shapes of dense arrays, as the library sees them.

use std::{ptr, slice};

use crate::{Element, Error, Result, sys};

const WIDE_WORDS: i64 = 4;

/// The type and shape of a dense, row-major array. Wide elements add a last axis for their words.
#[derive(Clone, PartialEq)]
pub(crate) struct Layout {
    element: i32,
    extents: Vec<i64>,
    /// The shape in elements, and their number.
    pub shape: Vec<usize>,
    pub len: usize,
}

impl Layout {
    pub fn new<T: Element>(shape: &[usize]) -> Result<Self> {
        let mut extents = to_i64("the shape", shape)?;
        extents.extend(T::IS_WIDE.then_some(WIDE_WORDS));
        let Some(len) = shape.iter().try_fold(1_usize, |len, &extent| len.checked_mul(extent)) else {
            return Err(Error::invalid(format!("shape {shape:?} has 2^64 elements or more")));
        };
        Ok(Self { element: T::TYPE, extents, shape: shape.to_vec(), len })
    }

    /// An array of `T` with the shape of `layout`. A run checks it against its plan's result.
    ///
    /// # Safety
    /// `layout` is one that the library gave out.
    pub unsafe fn from_c<T: Element>(layout: &sys::papilio_layout) -> Result<Self> {
        let rank = (layout.rank as usize).saturating_sub(T::IS_WIDE.into());
        // SAFETY: The layout has at least this many extents, at an address that is never null.
        let extents = unsafe { slice::from_raw_parts(layout.shape, rank) };
        Self::new::<T>(&extents.iter().map(|&extent| extent as usize).collect::<Vec<_>>())
    }

    /// The result points into `self`.
    pub fn to_c(&self) -> sys::papilio_layout {
        let (shape, rank) = (self.extents.as_ptr(), count(&self.extents));
        sys::papilio_layout { r#type: self.element, rank, shape, strides: ptr::null() }
    }
}

/// Extents or axes, as C takes them.
pub(crate) fn to_i64(name: &str, numbers: &[usize]) -> Result<Vec<i64>> {
    let too_large = |_| Error::invalid(format!("a number in {name} is 2^63 or more: {numbers:?}"));
    numbers.iter().map(|&number| i64::try_from(number).map_err(too_large)).collect()
}

/// The length of a list with an entry for each axis. The library refuses one long enough to saturate this.
pub(crate) fn count(list: &[i64]) -> i32 {
    list.len().try_into().unwrap_or(i32::MAX)
}

/// An option that lists axes or their lengths, and that may be absent.
pub(crate) struct AxisList(Option<Vec<i64>>);

impl AxisList {
    pub fn new(name: &str, list: Option<&[usize]>) -> Result<Self> {
        match list {
            Some([]) => Err(Error::invalid(format!("{name} is empty; use None for the default"))),
            _ => list.map(|list| to_i64(name, list)).transpose().map(Self),
        }
    }

    pub fn as_ptr(&self) -> *const i64 {
        self.0.as_ref().map_or(ptr::null(), Vec::as_ptr)
    }

    pub fn count(&self) -> i32 {
        self.0.as_deref().map_or(0, count)
    }
}
