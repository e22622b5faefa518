//! Convolution and correlation.

use crate::layout::AxisList;
use crate::plan::PlanType;
use crate::sys::{self, Opaque, RunOptions, View};
use crate::{Device, Number, Product, Result};

const CONVOLUTION: PlanType = PlanType {
    destroy: sys::papilio_convolution_plan_destroy,
    result_layout: sys::papilio_convolution_plan_result_layout,
    table_bytes: sys::papilio_convolution_plan_table_bytes,
    describe: sys::papilio_convolution_plan_describe,
};

/// The part of a convolution that is wanted, as in SciPy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(i32)]
pub enum Mode {
    /// Every cell at which the inputs overlap.
    #[default]
    Full = sys::PAPILIO_MODE_FULL,
    /// The centre, with the shape of `a`.
    Same = sys::PAPILIO_MODE_SAME,
    /// The cells at which one input lies wholly inside the other.
    Valid = sys::PAPILIO_MODE_VALID,
}

/// What `a` holds outside its range. Each example extends 1 2 3 by two cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(i32)]
#[non_exhaustive]
pub enum Boundary {
    /// Nothing: those terms are left out.
    #[default]
    Zero = sys::PAPILIO_BOUNDARY_ZERO,
    /// 1 2 3 1 2
    Wrap = sys::PAPILIO_BOUNDARY_WRAP,
    /// 1 2 3 3 2
    Reflect = sys::PAPILIO_BOUNDARY_REFLECT,
    /// 1 2 3 2 1
    Mirror = sys::PAPILIO_BOUNDARY_MIRROR,
    /// 1 2 3 3 3
    Nearest = sys::PAPILIO_BOUNDARY_NEAREST,
}

/// The options of [`Product::convolve`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ConvolutionOptions {
    /// The part of the result that is wanted.
    pub mode: Mode,
    /// What `a` holds outside its range.
    pub boundary: Boundary,
    /// The convolved axes, by default all. The others broadcast.
    pub axes: Option<Vec<usize>>,
    /// Conjugates `b`, and reverses it on the convolved axes.
    pub correlate: bool,
    /// Makes each float cell the true sum, rounded once. Two integer inputs are always exact.
    pub exact: bool,
}

impl<A: Number, B: Number, Out: Number> Product<A, B, Out> {
    /// Plans the convolution of two arrays. An integer cell that does not fit `Out` is an error of the run.
    pub fn convolve(
        device: &Device,
        a_shape: &[usize],
        b_shape: &[usize],
        options: &ConvolutionOptions,
    ) -> Result<Self> {
        let axes = AxisList::new("options.axes", options.axes.as_deref())?;
        let c_options = sys::papilio_convolution_options {
            size: size_of::<sys::papilio_convolution_options>(),
            mode: options.mode as i32,
            dtype: Out::TYPE,
            axes: axes.as_ptr(),
            count: axes.count(),
            boundary: options.boundary as i32,
            correlate: options.correlate.into(),
            exact: options.exact.into(),
            ..Default::default()
        };
        // SAFETY: The options' list has `count` entries, and the key holds all of them.
        unsafe {
            Self::new(device, [a_shape, b_shape], options.clone(), &CONVOLUTION, run, |[a, b], plan| {
                sys::papilio_convolution_plan_create(device.handle(), a, b, &c_options, plan)
            })
        }
    }
}

/// `papilio_convolution_plan_run` with no report, and with the same contract.
unsafe extern "C" fn run(plan: Opaque, a: View, b: View, out: View, options: RunOptions) -> i32 {
    // SAFETY: By this function's contract.
    unsafe { sys::papilio_convolution_plan_run(plan, a, b, out, options, std::ptr::null_mut()) }
}
