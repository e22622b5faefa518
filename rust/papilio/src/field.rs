//! Prime fields.

use std::fmt;
use std::sync::Arc;

use crate::error::{from_c_string, to_c_string};
use crate::handle::Handle;
use crate::{Error, ErrorKind, Residue, Result, sys};

/// A prime field with its default roots of unity and coset shift, or a list of such fields.
#[derive(Clone)]
pub struct Field {
    handle: Arc<Handle>,
    name: Arc<str>,
}

impl Field {
    /// `name` is `goldilocks`, `goldilocks-plonky2`, `babybear`, `babybear-risc0`, `koalabear`, `bn254` or
    /// `bls12-381`; a prime such as `12289`; or a list such as `12289,40961`, which has one prime for each
    /// index of an array's first axis.
    pub fn new(name: &str) -> Result<Self> {
        let name = to_c_string(name)?;
        // SAFETY: The name is a C string.
        let handle = unsafe {
            Handle::new(|field| sys::papilio_field_create(name.as_ptr(), field), sys::papilio_field_destroy)
        }?;
        // SAFETY: The name lasts as long as the field.
        let name = unsafe { from_c_string(sys::papilio_field_name(handle.get())) };
        Ok(Self { handle: Arc::new(handle), name: name.into() })
    }

    /// Its handle, for arrays of `T`. The library would take the words of a wide element for an axis of a
    /// narrow field, or the reverse, so that is refused here.
    pub(crate) fn handle_for<T: Residue>(&self) -> Result<sys::Opaque> {
        // SAFETY: The field is live.
        let is_wide = unsafe { sys::papilio_field_is_wide(self.handle.get()) } != 0;
        if is_wide == T::IS_WIDE {
            return Ok(self.handle.get());
        }
        let types = if is_wide { "Uint256" } else { "u32 or u64" };
        Err(Error::new(ErrorKind::InvalidType, format!("the elements of field {} are {types}", self.name)))
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Field {}

impl fmt::Debug for Field {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Field").field(&self.name).finish()
    }
}
