//! Plonky3's field elements as the words that Papilio transforms.
//!
//! Each element is `repr(transparent)` over one word. In the 31-bit fields that word is in Montgomery form,
//! which a linear map keeps, and must be under the prime. In Goldilocks it is any plain `u64`.

use std::mem::ManuallyDrop;
use std::slice;

use p3_baby_bear::BabyBear;
use p3_field::{PrimeField64, TwoAdicField};
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;

/// `BabyBear`, `KoalaBear` or `Goldilocks`.
pub trait PapilioField: TwoAdicField + PrimeField64 + sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        type Word: papilio::Residue;
        /// Papilio's name for the field, under which its roots of unity are Plonky3's.
        const NAME: &str;
    }
}

macro_rules! fields {
    ($($field:ty: $word:ty, $name:literal;)*) => {$(
        impl sealed::Sealed for $field {
            type Word = $word;
            const NAME: &str = $name;
        }
        impl PapilioField for $field {}
        const _: () = assert!(size_of::<$field>() == size_of::<$word>() && align_of::<$field>() == align_of::<$word>());
    )*};
}

fields! {
    BabyBear: u32, "babybear";
    KoalaBear: u32, "koalabear";
    Goldilocks: u64, "goldilocks";
}

/// # Safety
/// Each word that is written is under the prime by the time that `elements` is read again.
pub(crate) unsafe fn as_words<F: PapilioField>(elements: &mut [F]) -> &mut [F::Word] {
    // SAFETY: An element has the layout of its word.
    unsafe { slice::from_raw_parts_mut(elements.as_mut_ptr().cast(), elements.len()) }
}

/// # Safety
/// Each word is under the prime.
pub(crate) unsafe fn from_words<F: PapilioField>(words: Vec<F::Word>) -> Vec<F> {
    let mut words = ManuallyDrop::new(words);
    // SAFETY: An element has the size and alignment of its word, so the allocation is freed as it was made.
    unsafe { Vec::from_raw_parts(words.as_mut_ptr().cast(), words.len(), words.capacity()) }
}
