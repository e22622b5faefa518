//! Plans of one input and of two, and their runs. Each operation's own file has its constructors.

use std::any::Any;
use std::ffi::c_char;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::buffer::filled_vec;
use crate::error::{call, from_c_string};
use crate::handle::Handle;
use crate::layout::Layout;
use crate::slice::{Memory, run_options};
use crate::sys::{Opaque, RunOptions, View, papilio_layout};
use crate::{Device, Element, Result, Slice, SliceMut};

/// The functions that every type of plan has in the C interface.
pub(crate) struct PlanType {
    pub destroy: unsafe extern "C" fn(Opaque),
    pub result_layout: unsafe extern "C" fn(Opaque) -> *const papilio_layout,
    pub table_bytes: unsafe extern "C" fn(Opaque) -> usize,
    pub describe: unsafe extern "C" fn(Opaque) -> *const c_char,
}

/// A plan of the library, as its device's cache holds it.
pub(crate) struct Plan {
    handle: Handle,
    inputs: Vec<Layout>,
    result: Layout,
    description: String,
}

impl Plan {
    /// The device's plan for these inputs, `Out` and `key`, or else the one that `create` makes.
    ///
    /// # Safety
    /// `create` makes a plan of `plan_type` on `device`, as [`Handle::new`] requires, for the layouts that it
    /// is given. All else that the plan depends on is in `key`, whose type no other type of plan uses.
    unsafe fn cached<Out: Element, const INPUTS: usize>(
        device: &Device,
        inputs: [Layout; INPUTS],
        key: impl Any + Send + PartialEq,
        plan_type: &PlanType,
        create: impl FnOnce(&[papilio_layout; INPUTS], *mut Opaque) -> i32,
    ) -> Result<Arc<Self>> {
        device.plans().get((key, inputs.clone(), PhantomData::<Out>), || {
            let layouts = inputs.each_ref().map(Layout::to_c);
            // SAFETY: By this function's contract. What a plan gives out lasts as long as the plan.
            unsafe {
                let handle = Handle::new(|plan| create(&layouts, plan), plan_type.destroy)?;
                let result = Layout::from_c::<Out>(&*(plan_type.result_layout)(handle.get()))?;
                let description = from_c_string((plan_type.describe)(handle.get()));
                let bytes = (plan_type.table_bytes)(handle.get());
                Ok((Self { handle, inputs: inputs.into(), result, description }, bytes))
            }
        })
    }
}

pub(crate) type RunTransform = unsafe extern "C" fn(Opaque, View, View, RunOptions) -> i32;
pub(crate) type RunProduct = unsafe extern "C" fn(Opaque, View, View, View, RunOptions) -> i32;

/// A plan that takes one array to another: an NTT, a low-degree extension or an FFT.
///
/// It is cheap to clone, and any threads may run it at once. A plan on a GPU takes the host's arrays too, and
/// copies them there and back.
#[derive(Clone)]
pub struct Transform<In, Out = In> {
    plan: Arc<Plan>,
    /// Keeps the executor alive. It is dropped after the plan.
    _device: Device,
    run: RunTransform,
    elements: PhantomData<fn(In) -> Out>,
}

impl<In: Element, Out: Element> Transform<In, Out> {
    /// # Safety
    /// As for [`Plan::cached`], and `run` takes plans of that type.
    pub(crate) unsafe fn new(
        device: &Device,
        shape: &[usize],
        key: impl Any + Send + PartialEq,
        plan_type: &PlanType,
        run: RunTransform,
        create: impl FnOnce(&[papilio_layout; 1], *mut Opaque) -> i32,
    ) -> Result<Self> {
        let inputs = [Layout::new::<In>(shape)?];
        // SAFETY: By this function's contract.
        let plan = unsafe { Plan::cached::<Out, 1>(device, inputs, key, plan_type, create) }?;
        Ok(Self { plan, _device: device.clone(), run, elements: PhantomData })
    }

    /// The shape of the result.
    pub fn result_shape(&self) -> &[usize] {
        &self.plan.result.shape
    }

    /// Writes the transform of `input` to `out`.
    pub fn run<'a>(&self, input: impl Into<Slice<'a, In>>, out: impl Into<SliceMut<'a, Out>>) -> Result<()> {
        self.run_on(input.into().0, out.into().0)
    }

    /// Returns the transform of `input` in a new vector, which is never zeroed.
    pub fn run_to_vec<'a>(&self, input: impl Into<Slice<'a, In>>) -> Result<Vec<Out>> {
        // SAFETY: A run that succeeds writes all of its result, and waits for one that is on the host.
        unsafe { filled_vec(self.plan.result.len, |out| self.run_on(input.into().0, out)) }
    }

    /// `input` holds `In`s and may be read, and `out` holds `Out`s and may be written.
    fn run_on(&self, input: Memory, out: Memory) -> Result<()> {
        let options = run_options(&[input, out])?;
        let input = input.view("the input", &self.plan.inputs[0])?;
        let out = out.view("the output", &self.plan.result)?;
        // SAFETY: Each view spans exactly its borrowed memory. The library refuses an overlap that it cannot run.
        call(|| unsafe { (self.run)(self.plan.handle.get(), &input, &out, &options) })
    }
}

impl<T: Element> Transform<T> {
    /// Replaces `data` with its transform. A low-degree extension refuses this.
    pub fn run_in_place<'a>(&self, data: impl Into<SliceMut<'a, T>>) -> Result<()> {
        let data = data.into().0;
        self.run_on(data, data)
    }
}

impl<In, Out> fmt::Debug for Transform<In, Out> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.plan.description)
    }
}

/// A plan that takes two arrays to a third: a product of polynomials, or a convolution.
///
/// It is shared and run as a [`Transform`] is.
#[derive(Clone)]
pub struct Product<A, B = A, Out = A> {
    plan: Arc<Plan>,
    /// Keeps the executor alive. It is dropped after the plan.
    _device: Device,
    run: RunProduct,
    elements: PhantomData<fn(A, B) -> Out>,
}

impl<A: Element, B: Element, Out: Element> Product<A, B, Out> {
    /// # Safety
    /// As for [`Plan::cached`], and `run` takes plans of that type.
    pub(crate) unsafe fn new(
        device: &Device,
        [a_shape, b_shape]: [&[usize]; 2],
        key: impl Any + Send + PartialEq,
        plan_type: &PlanType,
        run: RunProduct,
        create: impl FnOnce(&[papilio_layout; 2], *mut Opaque) -> i32,
    ) -> Result<Self> {
        let inputs = [Layout::new::<A>(a_shape)?, Layout::new::<B>(b_shape)?];
        // SAFETY: By this function's contract.
        let plan = unsafe { Plan::cached::<Out, 2>(device, inputs, key, plan_type, create) }?;
        Ok(Self { plan, _device: device.clone(), run, elements: PhantomData })
    }

    /// The shape of the result.
    pub fn result_shape(&self) -> &[usize] {
        &self.plan.result.shape
    }

    /// Writes the product of `a` and `b` to `out`.
    pub fn run<'a>(
        &self,
        a: impl Into<Slice<'a, A>>,
        b: impl Into<Slice<'a, B>>,
        out: impl Into<SliceMut<'a, Out>>,
    ) -> Result<()> {
        self.run_on(a.into().0, b.into().0, out.into().0)
    }

    /// Returns the product of `a` and `b` in a new vector, which is never zeroed.
    pub fn run_to_vec<'a>(&self, a: impl Into<Slice<'a, A>>, b: impl Into<Slice<'a, B>>) -> Result<Vec<Out>> {
        // SAFETY: A run that succeeds writes all of its result, and waits for one that is on the host.
        unsafe { filled_vec(self.plan.result.len, |out| self.run_on(a.into().0, b.into().0, out)) }
    }

    /// `a` and `b` hold `A`s and `B`s and may be read, and `out` holds `Out`s and may be written.
    fn run_on(&self, a: Memory, b: Memory, out: Memory) -> Result<()> {
        let options = run_options(&[a, b, out])?;
        let a = a.view("a", &self.plan.inputs[0])?;
        let b = b.view("b", &self.plan.inputs[1])?;
        let out = out.view("the output", &self.plan.result)?;
        // SAFETY: Each view spans exactly its borrowed memory.
        call(|| unsafe { (self.run)(self.plan.handle.get(), &a, &b, &out, &options) })
    }
}

impl<A, B, Out> fmt::Debug for Product<A, B, Out> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.plan.description)
    }
}
