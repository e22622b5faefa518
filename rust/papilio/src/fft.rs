//! Fourier transforms.

use crate::layout::AxisList;
use crate::plan::{PlanType, RunTransform};
use crate::{Complex, Device, Element, Error, Real, Result, Transform, sys};

const FFT: PlanType = PlanType {
    destroy: sys::papilio_fft_plan_destroy,
    result_layout: sys::papilio_fft_plan_result_layout,
    table_bytes: sys::papilio_fft_plan_table_bytes,
    describe: sys::papilio_fft_plan_describe,
};

/// The direction that is divided by the number of points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(i32)]
pub enum Norm {
    /// The inverse transform.
    #[default]
    Backward = sys::PAPILIO_NORM_BACKWARD,
    /// Both, by its square root.
    Ortho = sys::PAPILIO_NORM_ORTHO,
    /// The forward transform.
    Forward = sys::PAPILIO_NORM_FORWARD,
}

/// The options of a Fourier transform.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FftOptions {
    /// The transformed axes. By default they are the last ones, as many as `shape` has, or else all.
    pub axes: Option<Vec<usize>>,
    /// The transform's length on each of those axes; the input is cut to it, or padded with zeros. By default
    /// it is the input's, but 2(m − 1) for a real result from m terms.
    pub shape: Option<Vec<usize>>,
    /// The scaling.
    pub norm: Norm,
}

impl<R: Real> Transform<Complex<R>>
where
    Complex<R>: Element,
{
    /// Plans `X[k] = Σ x[j] · exp(−2πi · jk/n)` on each transformed axis, for any lengths.
    pub fn fft(device: &Device, shape: &[usize], options: &FftOptions) -> Result<Self> {
        plan(device, shape, options, sys::PAPILIO_FFT_COMPLEX, FORWARD)
    }

    /// Plans the inverse of [`fft`](Self::fft).
    pub fn ifft(device: &Device, shape: &[usize], options: &FftOptions) -> Result<Self> {
        plan(device, shape, options, sys::PAPILIO_FFT_COMPLEX, INVERSE)
    }
}

impl<R: Real> Transform<R, Complex<R>>
where
    Complex<R>: Element,
{
    /// Plans the FFT of real data. It gives terms 0 to n/2 along the last of the transformed axes.
    pub fn rfft(device: &Device, shape: &[usize], options: &FftOptions) -> Result<Self> {
        plan(device, shape, options, sys::PAPILIO_FFT_REAL_INPUT, FORWARD)
    }
}

impl<R: Real> Transform<Complex<R>, R>
where
    Complex<R>: Element,
{
    /// Plans the inverse of [`rfft`](Transform::rfft). `shape` is the input's; an odd length needs the option.
    pub fn irfft(device: &Device, shape: &[usize], options: &FftOptions) -> Result<Self> {
        plan(device, shape, options, sys::PAPILIO_FFT_REAL_OUTPUT, INVERSE)
    }
}

/// The `directions` of a plan, and the function that runs it.
type Direction = (i32, RunTransform);
const FORWARD: Direction = (sys::PAPILIO_DIRECTIONS_FORWARD, sys::papilio_fft_plan_forward);
const INVERSE: Direction = (sys::PAPILIO_DIRECTIONS_INVERSE, sys::papilio_fft_plan_inverse);

fn plan<In: Element, Out: Element>(
    device: &Device,
    shape: &[usize],
    options: &FftOptions,
    kind: i32,
    (directions, run): Direction,
) -> Result<Transform<In, Out>> {
    let axes = AxisList::new("options.axes", options.axes.as_deref())?;
    let lengths = AxisList::new("options.shape", options.shape.as_deref())?;
    let count = match (axes.count(), lengths.count()) {
        (count, 0) | (0, count) => count,
        (axes, lengths) if axes == lengths => axes,
        (axes, lengths) => {
            return Err(Error::invalid(format!(
                "options.axes has {axes} entries, but options.shape has {lengths}"
            )));
        }
    };
    let c_options = sys::papilio_fft_options {
        size: size_of::<sys::papilio_fft_options>(),
        axes: axes.as_ptr(),
        shape: lengths.as_ptr(),
        count,
        kind,
        norm: options.norm as i32,
        directions,
        ..Default::default()
    };
    // SAFETY: Each list of the options is null or has `count` entries, and the key holds all of them.
    unsafe {
        Transform::new(device, shape, (options.clone(), kind, directions), &FFT, run, |[layout], plan| {
            sys::papilio_fft_plan_create(device.handle(), layout, &c_options, plan)
        })
    }
}
