//! Errors, and the calls into the library that give them.

use std::ffi::{CStr, CString, c_char};
use std::fmt;

use crate::{executor, sys};

/// What kind of failure an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A shape, length, name or option is wrong.
    InvalidValue,
    /// The operation does not take or give this element type.
    InvalidType,
    /// An integer cell does not fit the result type.
    Overflow,
    /// The host or the device has too little memory.
    OutOfMemory,
    /// The device is missing, or failed.
    Device,
    /// Any other failure.
    Unexpected,
}

/// A failure, which displays as a message that says what is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// The result of a call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Self { kind, message }
    }

    pub(crate) fn invalid(message: String) -> Self {
        Self::new(ErrorKind::InvalidValue, message)
    }

    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Runs `function`, which makes one call into the library and returns its status. If the executor panicked
/// during that call, the panic goes on from here.
pub(crate) fn call(function: impl FnOnce() -> i32) -> Result<()> {
    let kind = match executor::resuming_panics(function) {
        sys::PAPILIO_OK => return Ok(()),
        sys::PAPILIO_ERROR_INVALID_VALUE => ErrorKind::InvalidValue,
        sys::PAPILIO_ERROR_INVALID_TYPE => ErrorKind::InvalidType,
        sys::PAPILIO_ERROR_OVERFLOW => ErrorKind::Overflow,
        sys::PAPILIO_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        sys::PAPILIO_ERROR_DEVICE => ErrorKind::Device,
        _ => ErrorKind::Unexpected,
    };
    // SAFETY: The message lasts until this thread's next failure.
    Err(Error::new(kind, unsafe { from_c_string(sys::papilio_error_message()) }))
}

/// # Safety
/// `text` points to a string that ends in a NUL.
pub(crate) unsafe fn from_c_string(text: *const c_char) -> String {
    // SAFETY: By this function's contract.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

pub(crate) fn to_c_string(name: &str) -> Result<CString> {
    CString::new(name).map_err(|_| Error::invalid(format!("the name {name:?} holds a NUL character")))
}
