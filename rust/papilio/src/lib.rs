//! Number-theoretic and Fourier transforms, polynomial products and convolution, on CPUs and GPUs.
//!
//! ```
//! use papilio::{Device, Field, NttOptions, Transform};
//!
//! let options = NttOptions { root: Some(4.into()), ..Default::default() };
//! let ntt = Transform::<u32>::ntt(&Device::cpu(), &Field::new("17")?, &[4], &options)?;
//! assert_eq!(ntt.run_to_vec(&[0, 1, 0, 0])?, [1, 4, 16, 13]);
//! # Ok::<(), papilio::Error>(())
//! ```
//!
//! A [`Transform`] is a plan with one input, and a [`Product`] is a plan with two. Each is made for a
//! [`Device`] and for the shapes of its inputs, which are dense and row-major. It runs on anything that
//! gives a [`Slice`]: slices, arrays, vectors, a [`Buffer`], a [`DeviceBuffer`] or a device pointer.

mod buffer;
mod cache;
mod convolve;
mod device;
mod element;
mod error;
mod executor;
mod fft;
mod field;
mod handle;
mod layout;
mod ntt;
mod plan;
mod polymul;
mod slice;
mod sys;

pub use buffer::{Buffer, DeviceBuffer};
pub use convolve::{Boundary, ConvolutionOptions, Mode};
pub use device::Device;
pub use element::{Complex, Element, Number, Real, Residue, Uint256};
pub use error::{Error, ErrorKind, Result};
pub use fft::{FftOptions, Norm};
pub use field::Field;
pub use ntt::{LdeOptions, NttOptions, Order};
pub use plan::{Product, Transform};
pub use polymul::{Modulus, Wrap};
pub use slice::{Slice, SliceMut};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;
