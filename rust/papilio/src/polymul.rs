//! Products of polynomials.

use crate::plan::PlanType;
use crate::{Device, Error, ErrorKind, Field, Product, Residue, Result, sys};

const POLYMUL: PlanType = PlanType {
    destroy: sys::papilio_polymul_plan_destroy,
    result_layout: sys::papilio_polymul_plan_result_layout,
    table_bytes: sys::papilio_polymul_plan_table_bytes,
    describe: sys::papilio_polymul_plan_describe,
};

/// What the coefficients of a product are reduced by. A `&Field` and a `u128` convert to one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Modulus {
    /// A field's prime, or each of a list's.
    Field(Field),
    /// Any number from 2 to 2⁶⁴.
    Number(u128),
}

impl From<&Field> for Modulus {
    fn from(field: &Field) -> Self {
        Self::Field(field.clone())
    }
}

impl From<u128> for Modulus {
    fn from(number: u128) -> Self {
        Self::Number(number)
    }
}

/// The polynomial that a product is reduced by. With one, both factors have the same length n.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(i32)]
pub enum Wrap {
    /// The whole product.
    #[default]
    None = sys::PAPILIO_WRAP_NONE,
    /// Modulo Xⁿ − 1.
    Cyclic = sys::PAPILIO_WRAP_CYCLIC,
    /// Modulo Xⁿ + 1.
    Negacyclic = sys::PAPILIO_WRAP_NEGACYCLIC,
}

impl<T: Residue> Product<T> {
    /// Plans products of polynomials of any lengths. Their coefficients lie along the last axis, lowest first,
    /// and the other axes broadcast as in NumPy.
    pub fn polymul(
        device: &Device,
        modulus: impl Into<Modulus>,
        a_shape: &[usize],
        b_shape: &[usize],
        wrap: Wrap,
    ) -> Result<Self> {
        let modulus = modulus.into();
        let mut c_options = sys::papilio_polymul_options {
            size: size_of::<sys::papilio_polymul_options>(),
            wrap: wrap as i32,
            dtype: T::TYPE,
            ..Default::default()
        };
        match modulus {
            Modulus::Field(ref field) => c_options.field = field.handle_for::<T>()?,
            Modulus::Number(number) if !(2..=1 << 64).contains(&number) => {
                return Err(Error::invalid(format!(
                    "modulus is {number}, but must be from 2 to 2^64, or a field"
                )));
            }
            Modulus::Number(number) if T::IS_WIDE => {
                return Err(Error::new(
                    ErrorKind::InvalidType,
                    format!("the residues modulo {number} are u32 or u64"),
                ));
            }
            Modulus::Number(number) => c_options.modulus.words = [number as u64, (number >> 64) as u64, 0, 0],
        }
        let (key, run) = ((modulus.clone(), wrap), sys::papilio_polymul_plan_run);
        // SAFETY: The options point to a live field or to none, and the key holds all of them.
        unsafe {
            Self::new(device, [a_shape, b_shape], key, &POLYMUL, run, |[a, b], plan| {
                sys::papilio_polymul_plan_create(device.handle(), a, b, &c_options, plan)
            })
        }
    }
}
