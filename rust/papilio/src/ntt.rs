//! Number-theoretic transforms and low-degree extensions.

use std::ptr;

use crate::plan::{PlanType, RunTransform};
use crate::{Device, Error, Field, Residue, Result, Transform, Uint256, sys};

const NTT: PlanType = PlanType {
    destroy: sys::papilio_ntt_plan_destroy,
    result_layout: sys::papilio_ntt_plan_result_layout,
    table_bytes: sys::papilio_ntt_plan_table_bytes,
    describe: sys::papilio_ntt_plan_describe,
};

const LDE: PlanType = PlanType {
    destroy: sys::papilio_lde_plan_destroy,
    result_layout: sys::papilio_lde_plan_result_layout,
    table_bytes: sys::papilio_lde_plan_table_bytes,
    describe: sys::papilio_lde_plan_describe,
};

/// The order of the elements along the transformed axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(i32)]
pub enum Order {
    /// Element k lies at index k.
    #[default]
    Natural = sys::PAPILIO_ORDER_NATURAL,
    /// Element k lies at the bit reversal of k. Values are fastest in this order.
    Bitrev = sys::PAPILIO_ORDER_BITREV,
}

/// The options of [`Transform::ntt`] and [`Transform::intt`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NttOptions {
    /// The transformed axis, by default the last. All others are a batch.
    pub axis: Option<usize>,
    /// A root of unity whose order is the length, or twice that if negacyclic. By default it is the field's.
    pub root: Option<Uint256>,
    /// The coset's shift, as a plain number. By default it is 1.
    pub shift: Option<Uint256>,
    /// Evaluates at `shift · root^(2k + 1)`.
    pub negacyclic: bool,
    /// The order of this transform's own input.
    pub in_order: Order,
    /// The order of this transform's own result.
    pub out_order: Order,
}

/// The options of [`Transform::lde`] and [`Transform::encode`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LdeOptions {
    /// The extended axis, by default the last. All others are a batch.
    pub axis: Option<usize>,
    /// A root of unity whose order is the result's length. By default it is the field's.
    pub root: Option<Uint256>,
    /// The coset's shift, as a plain number. By default it is the field's.
    pub shift: Option<Uint256>,
    /// The order of the input.
    pub in_order: Order,
    /// The order of the result. A bit reversal spans all of it.
    pub out_order: Order,
}

/// Any input stands for its residue, and results are canonical. Data in Montgomery form keeps that form.
impl<T: Residue> Transform<T> {
    /// Plans `X[k] = Σ x[j] · (shift · root^k)^j`, for a length that is a power of two.
    pub fn ntt(device: &Device, field: &Field, shape: &[usize], options: &NttOptions) -> Result<Self> {
        Self::plan_ntt(
            device,
            field,
            shape,
            *options,
            sys::PAPILIO_DIRECTIONS_FORWARD,
            sys::papilio_ntt_plan_forward,
        )
    }

    /// Plans the inverse of [`ntt`](Self::ntt) with the same root and shift, which includes the factor 1/n.
    pub fn intt(device: &Device, field: &Field, shape: &[usize], options: &NttOptions) -> Result<Self> {
        // The library's plan takes the orders of the forward transform.
        let forward = NttOptions { in_order: options.out_order, out_order: options.in_order, ..*options };
        Self::plan_ntt(
            device,
            field,
            shape,
            forward,
            sys::PAPILIO_DIRECTIONS_INVERSE,
            sys::papilio_ntt_plan_inverse,
        )
    }

    /// Plans a low-degree extension: from a polynomial's values on the subgroup of n points, to its
    /// `n · blowup` values at `shift · root^k`. Both n and `blowup` are powers of two.
    pub fn lde(
        device: &Device,
        field: &Field,
        shape: &[usize],
        blowup: usize,
        options: &LdeOptions,
    ) -> Result<Self> {
        Self::plan_lde(device, field, shape, blowup, *options, sys::PAPILIO_COEFFICIENTS_UNUSED)
    }

    /// Plans the second half of [`lde`](Self::lde): from a polynomial's n coefficients to the same values.
    pub fn encode(
        device: &Device,
        field: &Field,
        shape: &[usize],
        blowup: usize,
        options: &LdeOptions,
    ) -> Result<Self> {
        Self::plan_lde(device, field, shape, blowup, *options, sys::PAPILIO_COEFFICIENTS_GIVEN)
    }

    fn plan_ntt(
        device: &Device,
        field: &Field,
        shape: &[usize],
        options: NttOptions,
        directions: i32,
        run: RunTransform,
    ) -> Result<Self> {
        let c_options = sys::papilio_ntt_options {
            size: size_of::<sys::papilio_ntt_options>(),
            field: field.handle_for::<T>()?,
            root: as_ptr(&options.root),
            shift: as_ptr(&options.shift),
            axis_from_end: axis_from_end(options.axis, shape)?,
            in_order: options.in_order as i32,
            out_order: options.out_order as i32,
            dtype: T::TYPE,
            negacyclic: options.negacyclic.into(),
            directions,
            ..Default::default()
        };
        // SAFETY: The options point to live numbers and a live field, and the key holds all of them.
        unsafe {
            Self::new(device, shape, (field.clone(), options, directions), &NTT, run, |[layout], plan| {
                sys::papilio_ntt_plan_create(device.handle(), layout, &c_options, plan)
            })
        }
    }

    fn plan_lde(
        device: &Device,
        field: &Field,
        shape: &[usize],
        blowup: usize,
        options: LdeOptions,
        coefficients: i32,
    ) -> Result<Self> {
        let Ok(blowup) = i64::try_from(blowup) else {
            return Err(Error::invalid(format!("blowup is {blowup}, but must be under 2^63")));
        };
        let c_options = sys::papilio_lde_options {
            size: size_of::<sys::papilio_lde_options>(),
            field: field.handle_for::<T>()?,
            root: as_ptr(&options.root),
            shift: as_ptr(&options.shift),
            axis_from_end: axis_from_end(options.axis, shape)?,
            in_order: options.in_order as i32,
            out_order: options.out_order as i32,
            dtype: T::TYPE,
            coefficients: coefficients.into(),
            ..Default::default()
        };
        let key = (field.clone(), options, blowup, coefficients);
        // SAFETY: The options point to live numbers and a live field, and the key holds all of them.
        unsafe {
            Self::new(device, shape, key, &LDE, sys::papilio_lde_plan_run, |[layout], plan| {
                sys::papilio_lde_plan_create(device.handle(), layout, blowup, &c_options, plan)
            })
        }
    }
}

fn as_ptr(number: &Option<Uint256>) -> *const sys::papilio_uint256 {
    number.as_ref().map_or(ptr::null(), |number| ptr::from_ref(number).cast())
}

fn axis_from_end(axis: Option<usize>, shape: &[usize]) -> Result<i32> {
    match axis {
        None => Ok(0),
        // The library refuses a rank that is too high for this cast.
        Some(axis) if axis < shape.len() => Ok((shape.len() - 1 - axis) as i32),
        Some(axis) => Err(Error::invalid(format!("axis is {axis}, but shape {shape:?} has no such axis"))),
    }
}
