//! Lets a closure take the place of the library's threads.
//!
//! The library needs each index of a parallel loop to be run exactly once, and cannot be unwound. The closure
//! is safe code, so neither is left to it: it sees no indices, and its panic is carried round the library.

use std::any::Any;
use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicI32, Ordering};

use crate::sys;

pub(crate) type ParallelFor = dyn Fn(usize, &(dyn Fn() + Sync)) + Send + Sync;

/// The context of [`execute`]. The library keeps its address.
pub(crate) struct Executor(pub Box<ParallelFor>);

thread_local! {
    /// The first panic of an executor during this thread's innermost call into the library.
    static PANIC: Cell<Option<Box<dyn Any + Send>>> = const { Cell::new(None) };
}

/// Runs `function`, and then resumes any panic that [`execute`] caught meanwhile. Calls nest when a thread of
/// a work-stealing pool takes another job while it waits, so the outer call's panic is set aside.
pub(crate) fn resuming_panics<T>(function: impl FnOnce() -> T) -> T {
    let outer = swap_panic(None);
    let result = function();
    match swap_panic(outer) {
        Some(payload) => panic::resume_unwind(payload),
        None => result,
    }
}

fn swap_panic(payload: Option<Box<dyn Any + Send>>) -> Option<Box<dyn Any + Send>> {
    // The slot is gone while a thread's destructors run.
    PANIC.try_with(|slot| slot.replace(payload)).ok().flatten()
}

/// The tasks of one parallel loop.
struct Tasks {
    task: sys::papilio_task,
    context: *mut c_void,
    count: c_int,
    next: AtomicI32,
}

// SAFETY: The library lets any threads run tasks of different indices at once.
unsafe impl Sync for Tasks {}

impl Tasks {
    /// Runs the next task that no thread has taken, and returns whether there was one.
    fn run_next(&self) -> bool {
        let advance = |index| (index < self.count).then(|| index + 1);
        let Ok(index) = self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance) else {
            return false;
        };
        // SAFETY: The index is in range and is taken once. The loop has not ended, as `self` is borrowed.
        unsafe { (self.task)(self.context, index) };
        true
    }
}

/// # Safety
/// `executor` points to a live [`Executor`], and the other arguments are the library's.
pub(crate) unsafe extern "C" fn execute(
    executor: *mut c_void,
    count: c_int,
    task: sys::papilio_task,
    context: *mut c_void,
) {
    // SAFETY: By this function's contract.
    let Executor(parallel_for) = unsafe { &*executor.cast::<Executor>() };
    let tasks = Tasks { task, context, count, next: AtomicI32::new(0) };
    let run = || parallel_for(count as usize, &|| _ = tasks.run_next());
    if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(run)) {
        swap_panic(swap_panic(None).or(Some(payload)));
    }
    while tasks.run_next() {}
}
