//! Ownership of the library's opaque objects.

use std::ptr;

use crate::error::{Result, call};
use crate::sys::Opaque;

/// A device, field, buffer or plan of the C interface, which is destroyed when this is dropped.
pub(crate) struct Handle {
    pointer: Opaque,
    destroy: unsafe extern "C" fn(Opaque),
}

// SAFETY: The library's handles may be destroyed on any thread.
unsafe impl Send for Handle {}
// SAFETY: They are immutable, so any threads may use one at once.
unsafe impl Sync for Handle {}

impl Handle {
    /// # Safety
    /// `create` returns a status, and leaves at its argument either null or a new handle that `destroy` takes.
    pub unsafe fn new(
        create: impl FnOnce(*mut Opaque) -> i32,
        destroy: unsafe extern "C" fn(Opaque),
    ) -> Result<Self> {
        let mut handle = Self { pointer: ptr::null_mut(), destroy };
        call(|| create(&mut handle.pointer))?;
        Ok(handle)
    }

    pub fn get(&self) -> Opaque {
        self.pointer
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: By the contract of `new`. Destroying null does nothing.
        unsafe { (self.destroy)(self.pointer) }
    }
}
