//! Executors, good and bad, and plans that threads share.

mod common;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use common::*;
use papilio::*;

/// Enough work for several threads.
const SHAPE: [usize; 2] = [16, 1 << 13];

fn plan(device: &Device) -> Transform<u64> {
    Transform::ntt(device, &Field::new("goldilocks").unwrap(), &SHAPE, &NttOptions::default()).unwrap()
}

fn assert_right(plan: &Transform<u64>) {
    let x = residues(SHAPE.iter().product(), GOLDILOCKS);
    assert!(plan.run_to_vec(&x) == self::plan(&Device::with_threads(1).unwrap()).run_to_vec(&x));
}

fn on_new_threads(count: usize, task: &(dyn Fn() + Sync)) {
    thread::scope(|scope| (0..count).for_each(|_| _ = scope.spawn(task)));
}

#[test]
fn the_executor_gets_the_work_and_lives_as_long_as_its_plans() -> Result<()> {
    let max_count = Arc::new(AtomicUsize::new(0));
    let seen = max_count.clone();
    let plan = plan(&Device::with_executor(3, move |count, task| {
        seen.fetch_max(count, Relaxed);
        on_new_threads(count, task);
    })?);
    assert_right(&plan);
    assert_eq!((max_count.load(Relaxed), Arc::strong_count(&max_count)), (3, 2));
    drop(plan);
    assert_eq!(Arc::strong_count(&max_count), 1);
    Ok(())
}

#[test]
fn too_few_calls_or_too_many_change_no_result() -> Result<()> {
    for calls in [0, 1, 9] {
        assert_right(&plan(&Device::with_executor(3, move |_, task| on_new_threads(calls, task))?));
    }
    Ok(())
}

#[test]
fn a_panic_reaches_the_call_that_met_it() -> Result<()> {
    let fails = Arc::new(AtomicBool::new(false));
    let armed = fails.clone();
    let device = Device::with_executor(2, move |count, task| {
        assert!(!armed.swap(false, Relaxed), "the pool is closed");
        // A work-stealing thread may make another call while this one's panic is pending.
        assert_right(&plan(&Device::cpu()));
        on_new_threads(count, task);
    })?;
    // One long line takes a parallel loop for each of its passes.
    let ntt = Transform::<u64>::ntt(&device, &Field::new("goldilocks")?, &[1 << 20], &NttOptions::default())?;
    let mut data = vec![0; 1 << 20];
    data[0] = 1;
    fails.store(true, Relaxed);
    let payload = catch_unwind(AssertUnwindSafe(|| ntt.run_in_place(&mut data))).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"the pool is closed"));
    assert!(data == vec![1; 1 << 20]);
    assert_right(&plan(&device));
    Ok(())
}

#[test]
fn threads_share_a_device_and_a_plan() -> Result<()> {
    let device = Device::with_threads(2)?;
    let shared = plan(&device);
    on_new_threads(4, &|| [&shared, &plan(&device)].into_iter().for_each(assert_right));
    Ok(())
}
