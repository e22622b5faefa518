//! Devices, and the threads of the CPU.

use std::fmt;
use std::sync::{Arc, LazyLock};

use crate::cache::Cache;
use crate::error::{Error, ErrorKind, Result, call, from_c_string, to_c_string};
use crate::executor::{Executor, execute};
use crate::handle::Handle;
use crate::plan::Plan;
use crate::sys;

/// The CPU with its threads, or a GPU.
///
/// A device keeps the plans that were last made for it: at most 256, with at most 256 MiB of tables. Making
/// one of those again only looks it up. Clones share them.
#[derive(Clone)]
pub struct Device(Arc<State>);

/// The fields are dropped in this order, so the executor outlives all that can call it.
struct State {
    plans: Cache<Plan>,
    /// None is the CPU with its default options.
    handle: Option<Handle>,
    _executor: Option<Arc<Executor>>,
}

const MAX_PLANS: usize = 256;
const MAX_TABLE_BYTES: usize = 256 << 20;

impl Device {
    /// The CPU, with the library's own threads on the cores that the process may use, or `OMP_NUM_THREADS`.
    pub fn cpu() -> Self {
        static CPU: LazyLock<Device> = LazyLock::new(|| Device::new(None, None));
        CPU.clone()
    }

    /// The CPU, with this many of the library's own threads.
    pub fn with_threads(threads: usize) -> Result<Self> {
        Self::open_cpu(threads, None)
    }

    /// The CPU, with the caller's pool of `threads` threads in place of the library's.
    ///
    /// `executor(count, task)` should call `task` `count` times, on as many threads at once. With Rayon it is
    /// `|count, task| (0..count).into_par_iter().for_each(|_| task())`.
    ///
    /// Surplus calls do nothing, and the calling thread makes any that are missing. If `executor` panics, the
    /// library's call is finished first, and then the panic goes on in its caller.
    pub fn with_executor(
        threads: usize,
        executor: impl Fn(usize, &(dyn Fn() + Sync)) + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::open_cpu(threads, Some(Arc::new(Executor(Box::new(executor)))))
    }

    /// Opens `cpu`, `cuda`, `cuda:1`, `sycl` or `sycl:0`. If it is missing, the error says why.
    ///
    /// SYCL needs `SYCL_CACHE_PERSISTENT` in the environment. The library would otherwise set it, which is
    /// undefined behaviour if another thread reads the environment meanwhile.
    pub fn open(name: &str) -> Result<Self> {
        if name.starts_with("sycl") && std::env::var_os("SYCL_CACHE_PERSISTENT").is_none() {
            let message = "to open a SYCL device from Rust, start the program with SYCL_CACHE_PERSISTENT=1";
            return Err(Error::new(ErrorKind::Device, message.into()));
        }
        let name = to_c_string(name)?;
        // SAFETY: The name is a C string.
        let handle = unsafe {
            Handle::new(|device| sys::papilio_device_open(name.as_ptr(), device), sys::papilio_device_destroy)
        }?;
        Ok(Self::new(Some(handle), None))
    }

    /// Its name, such as `cpu` or `cuda:0`.
    pub fn name(&self) -> String {
        // SAFETY: The name lasts as long as the device.
        unsafe { from_c_string(sys::papilio_device_name(self.handle())) }
    }

    /// Waits for the work on the device's default stream.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: The device is live, and null is its default stream.
        call(|| unsafe { sys::papilio_device_synchronize(self.handle(), std::ptr::null_mut()) })
    }

    fn new(handle: Option<Handle>, executor: Option<Arc<Executor>>) -> Self {
        Self(Arc::new(State { plans: Cache::new(MAX_PLANS, MAX_TABLE_BYTES), handle, _executor: executor }))
    }

    fn open_cpu(threads: usize, executor: Option<Arc<Executor>>) -> Result<Self> {
        let Ok(threads @ 1..) = i32::try_from(threads) else {
            return Err(Error::invalid(format!("threads is {threads}, but must be from 1 to 2^31 - 1")));
        };
        let mut options = sys::papilio_cpu_options {
            size: size_of::<sys::papilio_cpu_options>(),
            threads,
            ..Default::default()
        };
        if let Some(executor) = &executor {
            options.executor = Some(execute);
            options.executor_context = Arc::as_ptr(executor).cast_mut().cast();
        }
        // SAFETY: The device keeps the executor, and each public plan and buffer keeps its device.
        let handle = unsafe {
            Handle::new(|device| sys::papilio_device_open_cpu(&options, device), sys::papilio_device_destroy)
        }?;
        Ok(Self::new(Some(handle), executor))
    }

    pub(crate) fn handle(&self) -> sys::Opaque {
        self.0.handle.as_ref().map_or(std::ptr::null_mut(), Handle::get)
    }

    pub(crate) fn plans(&self) -> &Cache<Plan> {
        &self.0.plans
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Device").field(&self.name()).finish()
    }
}
