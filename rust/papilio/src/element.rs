//! The types of the elements of arrays.

use crate::sys;

/// A complex number, laid out as C's and as `num_complex::Complex`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex<R> {
    /// The real part.
    pub re: R,
    /// The imaginary part.
    pub im: R,
}

/// A root, a shift or an element of a wide field such as `bn254`: four words, least significant first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Uint256(pub [u64; 4]);

impl From<u64> for Uint256 {
    fn from(number: u64) -> Self {
        Self([number, 0, 0, 0])
    }
}

mod sealed {
    /// Each of these types has no padding, and any bytes are a value of it.
    pub trait Sealed {
        /// Its `papilio_type`.
        const TYPE: i32;
        /// Whether the library sees it as a last axis of four numbers of that type.
        const IS_WIDE: bool = false;
    }
}

/// An element of an array: a [`Number`] or a [`Residue`].
pub trait Element: sealed::Sealed + Copy + Default + Send + Sync + 'static {}

/// An element of a convolution: an integer of 8 to 64 bits, a float, or a [`Complex`].
pub trait Number: Element {}

/// A real element of a Fourier transform.
pub trait Real: Number {}

/// A residue: `u32` for a modulus under 2³¹, `u64` for any of one word, and [`Uint256`] in a wide field.
pub trait Residue: Element {}

macro_rules! numbers {
    ($($type:ty => $constant:ident,)*) => {$(
        impl sealed::Sealed for $type {
            const TYPE: i32 = sys::$constant;
        }
        impl Element for $type {}
        impl Number for $type {}
    )*};
}

numbers! {
    i8 => PAPILIO_INT8,
    i16 => PAPILIO_INT16,
    i32 => PAPILIO_INT32,
    i64 => PAPILIO_INT64,
    u8 => PAPILIO_UINT8,
    u16 => PAPILIO_UINT16,
    u32 => PAPILIO_UINT32,
    u64 => PAPILIO_UINT64,
    f32 => PAPILIO_FLOAT32,
    f64 => PAPILIO_FLOAT64,
    Complex<f32> => PAPILIO_COMPLEX64,
    Complex<f64> => PAPILIO_COMPLEX128,
}

impl sealed::Sealed for Uint256 {
    const TYPE: i32 = sys::PAPILIO_UINT64;
    const IS_WIDE: bool = true;
}
impl Element for Uint256 {}

impl Real for f32 {}
impl Real for f64 {}

impl Residue for u32 {}
impl Residue for u64 {}
impl Residue for Uint256 {}
