//! The declarations of `papilio/papilio.h` that this crate uses, under the header's names.
#![allow(non_camel_case_types)]

use std::ffi::{c_char, c_int, c_void};

/// Declares structs whose default is all zeros, and lists their layouts for the test below.
macro_rules! structs {
    ($($name:ident { $($field:ident: $type:ty,)* })*) => {
        $(
            #[repr(C)]
            pub struct $name { $(pub $field: $type,)* }

            impl Default for $name {
                fn default() -> Self {
                    // SAFETY: Each field is made of numbers, raw pointers and optional function pointers.
                    unsafe { std::mem::zeroed() }
                }
            }
        )*

        /// Expressions in C, with the values that they have in Rust.
        #[cfg(test)]
        fn layouts() -> Vec<(String, i64)> {
            let mut facts = Vec::new();
            $(
                let name = stringify!($name);
                facts.push((format!("sizeof({name})"), size_of::<$name>() as i64));
                $(
                    let field = stringify!($field).trim_start_matches("r#");
                    let offset = std::mem::offset_of!($name, $field);
                    facts.push((format!("offsetof({name}, {field})"), offset as i64));
                    facts.push((format!("sizeof((({name}*)0)->{field})"), size_of::<$type>() as i64));
                )*
            )*
            facts
        }
    };
}

/// Declares constants, and lists them for the test below.
macro_rules! constants {
    ($($name:ident = $value:expr,)*) => {
        $(pub const $name: i32 = $value;)*

        #[cfg(test)]
        const CONSTANTS: &[(&str, i32)] = &[$((stringify!($name), $name),)*];
    };
}

constants! {
    PAPILIO_OK = 0,
    PAPILIO_ERROR_INVALID_VALUE = 1,
    PAPILIO_ERROR_INVALID_TYPE = 2,
    PAPILIO_ERROR_OVERFLOW = 3,
    PAPILIO_ERROR_OUT_OF_MEMORY = 4,
    PAPILIO_ERROR_DEVICE = 5,
    PAPILIO_INT8 = 2,
    PAPILIO_INT16 = 3,
    PAPILIO_INT32 = 4,
    PAPILIO_INT64 = 5,
    PAPILIO_UINT8 = 6,
    PAPILIO_UINT16 = 7,
    PAPILIO_UINT32 = 8,
    PAPILIO_UINT64 = 9,
    PAPILIO_FLOAT32 = 11,
    PAPILIO_FLOAT64 = 12,
    PAPILIO_COMPLEX64 = 13,
    PAPILIO_COMPLEX128 = 14,
    PAPILIO_MODE_FULL = 0,
    PAPILIO_MODE_SAME = 1,
    PAPILIO_MODE_VALID = 2,
    PAPILIO_BOUNDARY_ZERO = 0,
    PAPILIO_BOUNDARY_WRAP = 1,
    PAPILIO_BOUNDARY_REFLECT = 2,
    PAPILIO_BOUNDARY_MIRROR = 3,
    PAPILIO_BOUNDARY_NEAREST = 4,
    PAPILIO_DIRECTIONS_FORWARD = 1,
    PAPILIO_DIRECTIONS_INVERSE = 2,
    PAPILIO_FFT_COMPLEX = 0,
    PAPILIO_FFT_REAL_INPUT = 1,
    PAPILIO_FFT_REAL_OUTPUT = 2,
    PAPILIO_NORM_BACKWARD = 0,
    PAPILIO_NORM_ORTHO = 1,
    PAPILIO_NORM_FORWARD = 2,
    PAPILIO_ORDER_NATURAL = 0,
    PAPILIO_ORDER_BITREV = 1,
    PAPILIO_COEFFICIENTS_UNUSED = 0,
    PAPILIO_COEFFICIENTS_GIVEN = 1,
    PAPILIO_WRAP_NONE = 0,
    PAPILIO_WRAP_CYCLIC = 1,
    PAPILIO_WRAP_NEGACYCLIC = 2,
}

/// A pointer to any of the header's opaque types.
pub type Opaque = *mut c_void;
pub type papilio_task = unsafe extern "C" fn(*mut c_void, c_int);

structs! {
    papilio_cpu_options {
        size: usize,
        executor: Option<unsafe extern "C" fn(*mut c_void, c_int, papilio_task, *mut c_void)>,
        executor_context: *mut c_void,
        threads: i32,
    }
    papilio_layout {
        r#type: i32,
        rank: i32,
        shape: *const i64,
        strides: *const i64,
    }
    papilio_view {
        data: *mut c_void,
        layout: papilio_layout,
        device: Opaque,
    }
    papilio_run_options {
        size: usize,
        stream: *mut c_void,
        workspace: *mut c_void,
        workspace_bytes: usize,
        progress: Option<unsafe extern "C" fn(*mut c_void, f64) -> c_int>,
        progress_context: *mut c_void,
    }
    papilio_convolution_options {
        size: usize,
        mode: i32,
        dtype: i32,
        method: i32,
        max_memory: usize,
        axes: *const i64,
        window: *const c_void,
        count: i32,
        boundary: i32,
        fill: *const c_void,
        fill_type: i32,
        nan: i32,
        subnormals: i32,
        correlate: i32,
        exact: i32,
        rounding: i32,
        limbs: i32,
        clip: i64,
        min_weight: f64,
        sum_axes: *const i64,
        sum_count: i64,
    }
    papilio_fft_options {
        size: usize,
        axes: *const i64,
        shape: *const i64,
        count: i32,
        kind: i32,
        norm: i32,
        directions: i32,
        kinds: *const i32,
        out_layout: *const papilio_layout,
        orthogonalize: i64,
    }
    papilio_uint256 {
        words: [u64; 4],
    }
    papilio_ntt_options {
        size: usize,
        field: Opaque,
        root: *const papilio_uint256,
        shift: *const papilio_uint256,
        root_count: i32,
        shift_count: i32,
        axis_from_end: i32,
        in_order: i32,
        out_order: i32,
        dtype: i32,
        negacyclic: i32,
        method: i32,
        directions: i32,
    }
    papilio_lde_options {
        size: usize,
        field: Opaque,
        root: *const papilio_uint256,
        shift: *const papilio_uint256,
        root_count: i32,
        shift_count: i32,
        axis_from_end: i32,
        in_order: i32,
        out_order: i32,
        dtype: i32,
        coefficients: i64,
    }
    papilio_polymul_options {
        size: usize,
        field: Opaque,
        modulus: papilio_uint256,
        wrap: i32,
        dtype: i32,
    }
}

type Layout = *const papilio_layout;
pub type View = *const papilio_view;
pub type RunOptions = *const papilio_run_options;

unsafe extern "C" {
    pub safe fn papilio_error_message() -> *const c_char;

    pub fn papilio_device_open(name: *const c_char, device: *mut Opaque) -> i32;
    pub fn papilio_device_open_cpu(options: *const papilio_cpu_options, device: *mut Opaque) -> i32;
    pub fn papilio_device_destroy(device: Opaque);
    pub fn papilio_device_name(device: Opaque) -> *const c_char;
    pub fn papilio_device_synchronize(device: Opaque, stream: *mut c_void) -> i32;

    pub fn papilio_buffer_create(device: Opaque, layout: Layout, buffer: *mut Opaque) -> i32;
    pub fn papilio_buffer_destroy(buffer: Opaque);
    pub fn papilio_buffer_view(buffer: Opaque) -> View;
    pub fn papilio_copy(from: View, to: View, stream: *mut c_void) -> i32;

    pub fn papilio_field_create(name: *const c_char, field: *mut Opaque) -> i32;
    pub fn papilio_field_destroy(field: Opaque);
    pub fn papilio_field_name(field: Opaque) -> *const c_char;
    pub fn papilio_field_is_wide(field: Opaque) -> c_int;

    pub fn papilio_convolution_plan_create(
        device: Opaque,
        a: Layout,
        b: Layout,
        options: *const papilio_convolution_options,
        plan: *mut Opaque,
    ) -> i32;
    pub fn papilio_convolution_plan_destroy(plan: Opaque);
    pub fn papilio_convolution_plan_result_layout(plan: Opaque) -> Layout;
    pub fn papilio_convolution_plan_table_bytes(plan: Opaque) -> usize;
    pub fn papilio_convolution_plan_describe(plan: Opaque) -> *const c_char;
    pub fn papilio_convolution_plan_run(
        plan: Opaque,
        a: View,
        b: View,
        out: View,
        options: RunOptions,
        report: *mut c_void,
    ) -> i32;

    pub fn papilio_fft_plan_create(
        device: Opaque,
        layout: Layout,
        options: *const papilio_fft_options,
        plan: *mut Opaque,
    ) -> i32;
    pub fn papilio_fft_plan_destroy(plan: Opaque);
    pub fn papilio_fft_plan_result_layout(plan: Opaque) -> Layout;
    pub fn papilio_fft_plan_table_bytes(plan: Opaque) -> usize;
    pub fn papilio_fft_plan_describe(plan: Opaque) -> *const c_char;
    pub fn papilio_fft_plan_forward(plan: Opaque, input: View, out: View, options: RunOptions) -> i32;
    pub fn papilio_fft_plan_inverse(plan: Opaque, input: View, out: View, options: RunOptions) -> i32;

    pub fn papilio_ntt_plan_create(
        device: Opaque,
        layout: Layout,
        options: *const papilio_ntt_options,
        plan: *mut Opaque,
    ) -> i32;
    pub fn papilio_ntt_plan_destroy(plan: Opaque);
    pub fn papilio_ntt_plan_result_layout(plan: Opaque) -> Layout;
    pub fn papilio_ntt_plan_table_bytes(plan: Opaque) -> usize;
    pub fn papilio_ntt_plan_describe(plan: Opaque) -> *const c_char;
    pub fn papilio_ntt_plan_forward(plan: Opaque, input: View, out: View, options: RunOptions) -> i32;
    pub fn papilio_ntt_plan_inverse(plan: Opaque, input: View, out: View, options: RunOptions) -> i32;

    pub fn papilio_lde_plan_create(
        device: Opaque,
        layout: Layout,
        blowup: i64,
        options: *const papilio_lde_options,
        plan: *mut Opaque,
    ) -> i32;
    pub fn papilio_lde_plan_destroy(plan: Opaque);
    pub fn papilio_lde_plan_result_layout(plan: Opaque) -> Layout;
    pub fn papilio_lde_plan_table_bytes(plan: Opaque) -> usize;
    pub fn papilio_lde_plan_describe(plan: Opaque) -> *const c_char;
    pub fn papilio_lde_plan_run(plan: Opaque, input: View, out: View, options: RunOptions) -> i32;

    pub fn papilio_polymul_plan_create(
        device: Opaque,
        a: Layout,
        b: Layout,
        options: *const papilio_polymul_options,
        plan: *mut Opaque,
    ) -> i32;
    pub fn papilio_polymul_plan_destroy(plan: Opaque);
    pub fn papilio_polymul_plan_result_layout(plan: Opaque) -> Layout;
    pub fn papilio_polymul_plan_table_bytes(plan: Opaque) -> usize;
    pub fn papilio_polymul_plan_describe(plan: Opaque) -> *const c_char;
    pub fn papilio_polymul_plan_run(plan: Opaque, a: View, b: View, out: View, options: RunOptions) -> i32;
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    #[test]
    fn sizes_offsets_and_constants_are_those_of_the_header() {
        let constants = super::CONSTANTS.iter().map(|&(name, value)| (name.to_owned(), value.into()));
        let mut program = String::from("#include <papilio/papilio.h>\n");
        for (fact, value) in super::layouts().into_iter().chain(constants) {
            program += &format!("_Static_assert({fact} == {value}, \"in sys.rs, {fact} is {value}\");\n");
        }
        let mut compiler = Command::new("cc")
            .args(["-std=c11", "-fsyntax-only", "-I../../include", "-xc", "-"])
            .stdin(Stdio::piped())
            .spawn()
            .expect("cc should start");
        compiler.stdin.take().unwrap().write_all(program.as_bytes()).unwrap();
        assert!(compiler.wait().unwrap().success(), "sys.rs and papilio.h differ; see the compiler's errors");
    }
}
