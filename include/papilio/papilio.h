// The C interface (C99). Each name means what its namesake in papilio.hpp does.
//
// - A call that can fail returns a status, and papilio_error_message() then says why.
// - A call that makes a handle leaves NULL there when it fails. Destroying NULL does nothing, and
//   handles may be destroyed in any order.
// - A pointer that a handle gives out lasts as long as the handle. No pointer passed in is kept,
//   except an executor's context.
// - An options struct begins with its own sizeof. Zero in any other field, or NULL for the whole
//   struct, means the default.
#ifndef PAPILIO_PAPILIO_H
#define PAPILIO_PAPILIO_H

#include <stddef.h>
#include <stdint.h>

#define PAPILIO_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

// Errors

typedef int32_t papilio_status;
enum {
  PAPILIO_OK,
  PAPILIO_ERROR_INVALID_VALUE,  ///< A shape, length, name or option is wrong.
  PAPILIO_ERROR_INVALID_TYPE,   ///< The operation does not take or give this element type.
  PAPILIO_ERROR_OVERFLOW,       ///< An integer cell does not fit the result type.
  PAPILIO_ERROR_OUT_OF_MEMORY,
  PAPILIO_ERROR_DEVICE,          ///< The device is missing, or failed.
  PAPILIO_ERROR_CANCELLED,       ///< The progress callback returned zero.
  PAPILIO_ERROR_UNEXPECTED = -1  ///< Any other failure, such as a callback that threw.
};

/// Why the calling thread's latest failed call failed. It lasts until that thread's next failure.
PAPILIO_API const char* papilio_error_message(void);

// Devices. Wherever one is asked for, NULL means the CPU with default options.

typedef struct papilio_device papilio_device;

typedef void (*papilio_task)(void* task_context, int index);

typedef struct papilio_cpu_options {
  size_t size;
  /// Takes the place of the library's threads: calls `task(task_context, i)` once for each i below `count`,
  /// on any threads or on one, and returns when all have ended.
  void (*executor)(void* context, int count, papilio_task task, void* task_context);
  /// Must outlive the device and every plan made on it.
  void* executor_context;
  /// By default, the cores allowed to the process, or OMP_NUM_THREADS.
  int32_t threads;
} papilio_cpu_options;

/// `name` is "cpu", "cuda", "cuda:1", "sycl" or "sycl:0".
PAPILIO_API papilio_status papilio_device_open(const char* name, papilio_device** device);
PAPILIO_API papilio_status papilio_device_open_cpu(const papilio_cpu_options* options,
                                                   papilio_device** device);
PAPILIO_API void papilio_device_destroy(papilio_device* device);
PAPILIO_API const char* papilio_device_name(const papilio_device* device);
/// Waits for the work that was enqueued on `stream`.
PAPILIO_API papilio_status papilio_device_synchronize(const papilio_device* device, void* stream);

typedef struct papilio_device_list papilio_device_list;

typedef struct papilio_device_status {
  const char* name;
  /// What the device is, or why it is missing.
  const char* description;
  int32_t usable;
} papilio_device_status;

/// Every usable device, and one entry for each kind of which there is none.
PAPILIO_API papilio_status papilio_device_list_create(papilio_device_list** list);
PAPILIO_API void papilio_device_list_destroy(papilio_device_list* list);
/// NULL past the last entry.
PAPILIO_API const papilio_device_status* papilio_device_list_at(const papilio_device_list* list,
                                                                size_t index);

// Arrays

typedef int32_t papilio_type;
enum {
  PAPILIO_BOOL = 1,
  PAPILIO_INT8,
  PAPILIO_INT16,
  PAPILIO_INT32,
  PAPILIO_INT64,
  PAPILIO_UINT8,
  PAPILIO_UINT16,
  PAPILIO_UINT32,
  PAPILIO_UINT64,
  PAPILIO_FLOAT16,
  PAPILIO_FLOAT32,
  PAPILIO_FLOAT64,
  PAPILIO_COMPLEX64,
  PAPILIO_COMPLEX128,
  PAPILIO_BFLOAT16
};

typedef struct papilio_layout {
  papilio_type type;
  int32_t rank;
  const int64_t* shape;
  /// In elements, and maybe negative or zero. NULL means dense and row-major.
  const int64_t* strides;
} papilio_layout;

/// Borrows memory. An input is never written through its view.
typedef struct papilio_view {
  /// The element whose indices are all zero.
  void* data;
  papilio_layout layout;
  const papilio_device* device;
} papilio_view;

/// Owns memory on a device: dense, row-major and uninitialised.
typedef struct papilio_buffer papilio_buffer;

/// Takes the type and shape of `layout`, and ignores its strides.
PAPILIO_API papilio_status papilio_buffer_create(const papilio_device* device, const papilio_layout* layout,
                                                 papilio_buffer** buffer);
PAPILIO_API void papilio_buffer_destroy(papilio_buffer* buffer);
PAPILIO_API const papilio_view* papilio_buffer_view(const papilio_buffer* buffer);

/// Copies between arrays of one type and shape, with any strides and on any devices. It is ordered
/// after the work on `stream`, and has ended when it returns.
PAPILIO_API papilio_status papilio_copy(const papilio_view* from, const papilio_view* to, void* stream);

// Plans are immutable, and safe to run from many threads at once.

typedef struct papilio_run_options {
  size_t size;
  /// A CUstream or cudaStream_t on CUDA, or a pointer to an in-order sycl::queue on SYCL. The CPU ignores it.
  void* stream;
  /// At least the plan's workspace bytes of the device's memory, for this run alone. By default the run
  /// takes its own.
  void* workspace;
  size_t workspace_bytes;
  /// Called now and then during long work, on the calling thread. Returning zero cancels the run.
  int (*progress)(void* context, double fraction_done);
  void* progress_context;
} papilio_run_options;

// Convolution

typedef int32_t papilio_mode;
enum { PAPILIO_MODE_FULL, PAPILIO_MODE_SAME, PAPILIO_MODE_VALID };

/// What `a` holds outside its range. Each example extends 1 2 3 by two cells.
typedef int32_t papilio_boundary;
enum {
  PAPILIO_BOUNDARY_ZERO,     ///< Nothing: those terms are left out.
  PAPILIO_BOUNDARY_WRAP,     ///< 1 2 3 1 2
  PAPILIO_BOUNDARY_REFLECT,  ///< 1 2 3 3 2
  PAPILIO_BOUNDARY_MIRROR,   ///< 1 2 3 2 1
  PAPILIO_BOUNDARY_NEAREST,  ///< 1 2 3 3 3
  PAPILIO_BOUNDARY_CONSTANT  ///< The options' `fill`.
};

/// A NaN in `a` reaches the cells whose sums hold it, or is a missing value.
typedef int32_t papilio_nan_policy;
enum { PAPILIO_NAN_PROPAGATE, PAPILIO_NAN_INTERPOLATE };

/// Of an exact result. Down and up give the tightest enclosure of the true one.
typedef int32_t papilio_rounding;
enum { PAPILIO_ROUNDING_NEAREST, PAPILIO_ROUNDING_UP, PAPILIO_ROUNDING_DOWN, PAPILIO_ROUNDING_ZERO };

typedef int32_t papilio_subnormals;
enum { PAPILIO_SUBNORMALS_KEEP, PAPILIO_SUBNORMALS_FLUSH };

/// Cells [begin, end). A negative index counts from the end, and both are clipped to the axis, so an `end` of
/// INT64_MAX is open.
typedef struct papilio_slice {
  int64_t begin;
  int64_t end;
} papilio_slice;

typedef int32_t papilio_convolution_method;
enum { PAPILIO_CONVOLUTION_AUTOMATIC, PAPILIO_CONVOLUTION_DIRECT, PAPILIO_CONVOLUTION_TRANSFORM };

typedef struct papilio_convolution_options {
  size_t size;
  papilio_mode mode;
  /// The result type. By default floats promote as in NumPy, and two integer inputs give int64.
  papilio_type dtype;
  papilio_convolution_method method;
  /// Bytes of working memory beyond the inputs and the output. By default there is no limit.
  size_t max_memory;
  /// The convolved axes, by default all but `sum_axes`; negative ones count from the end. The others
  /// broadcast.
  const int64_t* axes;
  /// With PAPILIO_MODE_FULL: the part of the result that is wanted on each of them.
  const papilio_slice* window;
  /// The length of those two lists.
  int32_t count;
  papilio_boundary boundary;
  /// For PAPILIO_BOUNDARY_CONSTANT: one number of `fill_type`, in host memory. By default, 0.
  const void* fill;
  /// PAPILIO_INT64, _UINT64, _FLOAT64 or _COMPLEX128, whatever the types of the arrays.
  papilio_type fill_type;
  papilio_nan_policy nan;
  papilio_subnormals subnormals;
  /// If it is not zero, b is conjugated, and reversed on the convolved axes.
  int32_t correlate;
  /// If it is not zero, each float cell is the true sum, rounded once. Two integer inputs need no flag.
  int32_t exact;
  papilio_rounding rounding;
  /// For two integer inputs, 1 to 3 make the result uint64, with one more last axis of this many limbs: each
  /// cell in two's complement, the lowest limb first. 3 hold any result.
  int32_t limbs;
  /// If it is not zero, with an integer `dtype`: cells are rounded as `rounding` says, and saturated. A NaN
  /// cell is an error.
  int64_t clip;
  /// With PAPILIO_NAN_INTERPOLATE, from 0 to 1: a cell is NaN if its present weights come to less than this
  /// part of the sum of b's magnitudes.
  double min_weight;
  /// Axes that broadcast, and are then summed and dropped from the result, and how many there are.
  const int64_t* sum_axes;
  int64_t sum_count;
} papilio_convolution_options;

/// The caller sets `size`, and a run fills in the rest.
typedef struct papilio_report {
  size_t size;
  size_t workspace_bytes;
  papilio_convolution_method method;
  /// The most primes that a tile of an exact run took, or 0 if none took any.
  size_t primes;
  /// The cells that `clip` moved to an end of the result type's range.
  size_t saturated;
} papilio_report;

typedef struct papilio_convolution_plan papilio_convolution_plan;

PAPILIO_API papilio_status papilio_convolution_plan_create(const papilio_device* device,
                                                           const papilio_layout* a, const papilio_layout* b,
                                                           const papilio_convolution_options* options,
                                                           papilio_convolution_plan** plan);
PAPILIO_API void papilio_convolution_plan_destroy(papilio_convolution_plan* plan);
PAPILIO_API const papilio_layout* papilio_convolution_plan_result_layout(
    const papilio_convolution_plan* plan);
PAPILIO_API size_t papilio_convolution_plan_workspace_bytes(const papilio_convolution_plan* plan);
PAPILIO_API size_t papilio_convolution_plan_table_bytes(const papilio_convolution_plan* plan);
PAPILIO_API const char* papilio_convolution_plan_describe(const papilio_convolution_plan* plan);
/// `out` must not overlap an input. `report` may be NULL.
PAPILIO_API papilio_status papilio_convolution_plan_run(const papilio_convolution_plan* plan,
                                                        const papilio_view* a, const papilio_view* b,
                                                        const papilio_view* out,
                                                        const papilio_run_options* options,
                                                        papilio_report* report);

/// A plan that keeps a copy of `b` and its spectrum, for many `a`s.
typedef struct papilio_convolver papilio_convolver;

/// `b` is on the host or on the device. It is read after the work on `stream`, and before this returns.
PAPILIO_API papilio_status papilio_convolver_create(const papilio_device* device, const papilio_layout* a,
                                                    const papilio_view* b,
                                                    const papilio_convolution_options* options, void* stream,
                                                    papilio_convolver** convolver);
PAPILIO_API void papilio_convolver_destroy(papilio_convolver* convolver);
PAPILIO_API const papilio_layout* papilio_convolver_result_layout(const papilio_convolver* convolver);
PAPILIO_API size_t papilio_convolver_workspace_bytes(const papilio_convolver* convolver);
PAPILIO_API size_t papilio_convolver_table_bytes(const papilio_convolver* convolver);
PAPILIO_API const char* papilio_convolver_describe(const papilio_convolver* convolver);
/// `out` must not overlap `a`. `report` may be NULL.
PAPILIO_API papilio_status papilio_convolver_run(const papilio_convolver* convolver, const papilio_view* a,
                                                 const papilio_view* out, const papilio_run_options* options,
                                                 papilio_report* report);

/// Plan and run once, on the device of the inputs, and give the result there. The second sets `correlate`.
PAPILIO_API papilio_status papilio_convolve(const papilio_view* a, const papilio_view* b,
                                            const papilio_convolution_options* options,
                                            papilio_buffer** result);
PAPILIO_API papilio_status papilio_correlate(const papilio_view* a, const papilio_view* b,
                                             const papilio_convolution_options* options,
                                             papilio_buffer** result);

/// A plan that keeps a factor for each of the options' axes. The kernel is their outer product.
typedef struct papilio_separable_convolver papilio_separable_convolver;

/// `factors` has `count` arrays of one axis, which lie anywhere. They are read after the work on `stream`,
/// and before this returns. The options take neither `exact` nor `limbs`.
PAPILIO_API papilio_status papilio_separable_convolver_create(
    const papilio_device* device, const papilio_layout* a, const papilio_view* factors, size_t count,
    const papilio_convolution_options* options, void* stream, papilio_separable_convolver** convolver);
PAPILIO_API void papilio_separable_convolver_destroy(papilio_separable_convolver* convolver);
PAPILIO_API const papilio_layout* papilio_separable_convolver_result_layout(
    const papilio_separable_convolver* convolver);
PAPILIO_API size_t papilio_separable_convolver_workspace_bytes(const papilio_separable_convolver* convolver);
PAPILIO_API size_t papilio_separable_convolver_table_bytes(const papilio_separable_convolver* convolver);
PAPILIO_API const char* papilio_separable_convolver_describe(const papilio_separable_convolver* convolver);
/// `out` must not overlap `a`. `report` may be NULL.
PAPILIO_API papilio_status papilio_separable_convolver_run(const papilio_separable_convolver* convolver,
                                                           const papilio_view* a, const papilio_view* out,
                                                           const papilio_run_options* options,
                                                           papilio_report* report);

/// Plans and runs once, on the device of `a`, and gives the result there.
PAPILIO_API papilio_status papilio_convolve_separable(const papilio_view* a, const papilio_view* factors,
                                                      size_t count,
                                                      const papilio_convolution_options* options,
                                                      papilio_buffer** result);

/// The zero-mean normalised cross-correlation of `pattern` with each window of `image` that holds it whole.
/// `out` holds float32 or float64, and on each axis the image's extent, less the pattern's, plus 1.
PAPILIO_API papilio_status papilio_match_template(const papilio_device* device, const papilio_view* image,
                                                  const papilio_view* pattern, const papilio_view* out,
                                                  const papilio_run_options* options);

// Fourier transforms

/// Which of a plan's transforms to prepare.
typedef int32_t papilio_directions;
enum { PAPILIO_DIRECTIONS_BOTH, PAPILIO_DIRECTIONS_FORWARD, PAPILIO_DIRECTIONS_INVERSE };

/// REAL_INPUT and REAL_OUTPUT concern the last of the transformed axes. A real input gives half of a
/// spectrum, in either direction, and a real output comes from one. The others are SciPy's cosine and sine
/// transforms.
typedef int32_t papilio_fft_kind;
enum {
  PAPILIO_FFT_COMPLEX,
  PAPILIO_FFT_REAL_INPUT,
  PAPILIO_FFT_REAL_OUTPUT,
  PAPILIO_FFT_DCT1,
  PAPILIO_FFT_DCT2,
  PAPILIO_FFT_DCT3,
  PAPILIO_FFT_DCT4,
  PAPILIO_FFT_DST1,
  PAPILIO_FFT_DST2,
  PAPILIO_FFT_DST3,
  PAPILIO_FFT_DST4
};

/// Whether a cosine or sine transform weights its end points so that its matrix is orthogonal.
typedef int64_t papilio_orthogonalize;
enum { PAPILIO_ORTHOGONALIZE_IF_ORTHO, PAPILIO_ORTHOGONALIZE_NO, PAPILIO_ORTHOGONALIZE_YES };

/// The direction that is divided by the number of points.
typedef int32_t papilio_norm;
enum { PAPILIO_NORM_BACKWARD, PAPILIO_NORM_ORTHO, PAPILIO_NORM_FORWARD };

typedef struct papilio_fft_options {
  size_t size;
  /// The transformed axes. By default they are the last `count` if there is a shape, or else all.
  const int64_t* axes;
  /// The transform's length on each of them. By default it is the input's, or 2 (m - 1) for a real output.
  const int64_t* shape;
  /// The length of those two lists, and of `kinds`.
  int32_t count;
  papilio_fft_kind kind;
  papilio_norm norm;
  papilio_directions directions;
  /// A kind for each transformed axis, in place of `kind`.
  const papilio_fft_kind* kinds;
  /// The output that the plan is tuned for, of which only the strides count. By default it is dense.
  const papilio_layout* out_layout;
  papilio_orthogonalize orthogonalize;
} papilio_fft_options;

typedef struct papilio_fft_plan papilio_fft_plan;

PAPILIO_API papilio_status papilio_fft_plan_create(const papilio_device* device, const papilio_layout* layout,
                                                   const papilio_fft_options* options,
                                                   papilio_fft_plan** plan);
PAPILIO_API void papilio_fft_plan_destroy(papilio_fft_plan* plan);
PAPILIO_API const papilio_layout* papilio_fft_plan_result_layout(const papilio_fft_plan* plan);
PAPILIO_API size_t papilio_fft_plan_workspace_bytes(const papilio_fft_plan* plan);
PAPILIO_API size_t papilio_fft_plan_table_bytes(const papilio_fft_plan* plan);
PAPILIO_API const char* papilio_fft_plan_describe(const papilio_fft_plan* plan);
/// The same view twice is in place, and so are a real array and half of a spectrum whose dense lines start at
/// the same addresses. Any other overlap is refused.
PAPILIO_API papilio_status papilio_fft_plan_forward(const papilio_fft_plan* plan, const papilio_view* in,
                                                    const papilio_view* out,
                                                    const papilio_run_options* options);
/// It takes the same types and shapes, with the opposite sign in the exponent.
PAPILIO_API papilio_status papilio_fft_plan_inverse(const papilio_fft_plan* plan, const papilio_view* in,
                                                    const papilio_view* out,
                                                    const papilio_run_options* options);

/// Plan and run once, on the device of `x`. The last two set the kind.
PAPILIO_API papilio_status papilio_fft(const papilio_view* x, const papilio_fft_options* options,
                                       papilio_buffer** result);
PAPILIO_API papilio_status papilio_ifft(const papilio_view* x, const papilio_fft_options* options,
                                        papilio_buffer** result);
PAPILIO_API papilio_status papilio_rfft(const papilio_view* x, const papilio_fft_options* options,
                                        papilio_buffer** result);
PAPILIO_API papilio_status papilio_irfft(const papilio_view* x, const papilio_fft_options* options,
                                         papilio_buffer** result);

/// The least length from `least` on whose prime factors are at most 11, or at most 5 for real data.
PAPILIO_API papilio_status papilio_next_fast_len(int64_t least, int real, int64_t* length);

// Fields. An input of any integer type stands for its residue, and results are canonical.

typedef struct papilio_uint256 {
  /// Least significant first.
  uint64_t words[4];
} papilio_uint256;

/// Decimal digits, or hexadecimal ones after "0x".
PAPILIO_API papilio_status papilio_uint256_parse(const char* text, papilio_uint256* number);

typedef struct papilio_field papilio_field;

/// `name` is "goldilocks", "goldilocks-plonky2", "babybear", "babybear-risc0", "koalabear", "bn254" or
/// "bls12-381"; a prime such as "12289"; or a list such as "12289,40961" or "12289,", which has one prime for
/// each index of an array's first axis.
PAPILIO_API papilio_status papilio_field_create(const char* name, papilio_field** field);
PAPILIO_API void papilio_field_destroy(papilio_field* field);
PAPILIO_API const char* papilio_field_name(const papilio_field* field);
/// Whether each element is a last axis of four uint64, laid out as a papilio_uint256.
PAPILIO_API int papilio_field_is_wide(const papilio_field* field);
/// The number of primes in a list, or else 0.
PAPILIO_API size_t papilio_field_list_size(const papilio_field* field);

/// `index` picks a prime of a list, and is otherwise 0.
PAPILIO_API papilio_status papilio_field_modulus(const papilio_field* field, size_t index,
                                                 papilio_uint256* modulus);
PAPILIO_API papilio_status papilio_field_shift(const papilio_field* field, size_t index,
                                               papilio_uint256* shift);
PAPILIO_API papilio_status papilio_field_root_of_unity(const papilio_field* field, int64_t order,
                                                       size_t index, papilio_uint256* root);
/// The default root of a negacyclic transform of this length. Its order is twice that.
PAPILIO_API papilio_status papilio_field_negacyclic_root(const papilio_field* field, int64_t length,
                                                         size_t index, papilio_uint256* root);

/// Each runs on `device`. On a GPU it only enqueues work, unless it may invert a zero or an array is on the
/// host. The inputs broadcast as in NumPy. `out` has a 32- or 64-bit integer type that holds every residue.
/// It may be an input itself; any other overlap is refused.
PAPILIO_API papilio_status papilio_field_add(const papilio_field* field, const papilio_device* device,
                                             const papilio_view* a, const papilio_view* b,
                                             const papilio_view* out, const papilio_run_options* options);
PAPILIO_API papilio_status papilio_field_sub(const papilio_field* field, const papilio_device* device,
                                             const papilio_view* a, const papilio_view* b,
                                             const papilio_view* out, const papilio_run_options* options);
PAPILIO_API papilio_status papilio_field_mul(const papilio_field* field, const papilio_device* device,
                                             const papilio_view* a, const papilio_view* b,
                                             const papilio_view* out, const papilio_run_options* options);
/// a b + c.
PAPILIO_API papilio_status papilio_field_mul_add(const papilio_field* field, const papilio_device* device,
                                                 const papilio_view* a, const papilio_view* b,
                                                 const papilio_view* c, const papilio_view* out,
                                                 const papilio_run_options* options);
/// Exponents are plain integers, in wide fields too. A negative one inverts, and 0^0 is 1.
PAPILIO_API papilio_status papilio_field_pow(const papilio_field* field, const papilio_device* device,
                                             const papilio_view* a, const papilio_view* exponents,
                                             const papilio_view* out, const papilio_run_options* options);
PAPILIO_API papilio_status papilio_field_pow_uint256(const papilio_field* field, const papilio_device* device,
                                                     const papilio_view* a, const papilio_uint256* exponent,
                                                     const papilio_view* out,
                                                     const papilio_run_options* options);
/// Inverting a zero is an error, here and in a power. `out` then holds 0 there, and the other results.
PAPILIO_API papilio_status papilio_field_inv(const papilio_field* field, const papilio_device* device,
                                             const papilio_view* a, const papilio_view* out,
                                             const papilio_run_options* options);

/// Sums a b along one axis of the shape that they broadcast to, which `out` lacks. A negative axis counts
/// from the end, and the words of a wide field do not count. It cannot be the axis of a list's primes. An
/// empty sum is 0. `out` must not overlap an input, here and in papilio_field_powers.
PAPILIO_API papilio_status papilio_field_dot(const papilio_field* field, const papilio_device* device,
                                             const papilio_view* a, const papilio_view* b, int32_t axis,
                                             const papilio_view* out, const papilio_run_options* options);
/// 1, x, ..., x^(n - 1) for each element of x, along a new last axis. With a list of primes, an x of rank 0
/// serves them all.
PAPILIO_API papilio_status papilio_field_powers(const papilio_field* field, const papilio_device* device,
                                                const papilio_view* x, int64_t n, const papilio_view* out,
                                                const papilio_run_options* options);

// Number-theoretic transforms

typedef int32_t papilio_order;
enum { PAPILIO_ORDER_NATURAL, PAPILIO_ORDER_BITREV };

typedef int32_t papilio_ntt_method;
enum { PAPILIO_NTT_AUTOMATIC, PAPILIO_NTT_DIRECT, PAPILIO_NTT_COOLEY_TUKEY, PAPILIO_NTT_SIX_STEP };

typedef struct papilio_ntt_options {
  size_t size;
  /// By default, "goldilocks".
  const papilio_field* field;
  /// Its order is the length n, or 2 n in a negacyclic transform. By default, the field's.
  const papilio_uint256* root;
  /// By default, 1.
  const papilio_uint256* shift;
  /// The numbers at those two pointers: by default one, or else one for each prime of a list.
  int32_t root_count;
  int32_t shift_count;
  /// The transformed axis: 0 is the last, 1 the one before it. The words of a wide field do not count.
  int32_t axis_from_end;
  /// The orders of the forward transform's input and output.
  papilio_order in_order;
  papilio_order out_order;
  /// The result type. By default, uint32 for primes under 2^31, and else uint64.
  papilio_type dtype;
  /// If it is not zero, evaluates at shift root^(2 k + 1).
  int32_t negacyclic;
  papilio_ntt_method method;
  papilio_directions directions;
} papilio_ntt_options;

typedef struct papilio_ntt_plan papilio_ntt_plan;

PAPILIO_API papilio_status papilio_ntt_plan_create(const papilio_device* device, const papilio_layout* layout,
                                                   const papilio_ntt_options* options,
                                                   papilio_ntt_plan** plan);
PAPILIO_API void papilio_ntt_plan_destroy(papilio_ntt_plan* plan);
PAPILIO_API const papilio_layout* papilio_ntt_plan_result_layout(const papilio_ntt_plan* plan);
PAPILIO_API size_t papilio_ntt_plan_workspace_bytes(const papilio_ntt_plan* plan);
PAPILIO_API size_t papilio_ntt_plan_table_bytes(const papilio_ntt_plan* plan);
PAPILIO_API const char* papilio_ntt_plan_describe(const papilio_ntt_plan* plan);
/// The same view twice is in place; any other overlap is refused.
PAPILIO_API papilio_status papilio_ntt_plan_forward(const papilio_ntt_plan* plan, const papilio_view* in,
                                                    const papilio_view* out,
                                                    const papilio_run_options* options);
/// Undoes the forward transform: it reads in `out_order` and writes in `in_order`.
PAPILIO_API papilio_status papilio_ntt_plan_inverse(const papilio_ntt_plan* plan, const papilio_view* in,
                                                    const papilio_view* out,
                                                    const papilio_run_options* options);

/// Plan and run once, on the device of `x`. In both, the orders are those of the call's own input and
/// output.
PAPILIO_API papilio_status papilio_ntt(const papilio_view* x, const papilio_ntt_options* options,
                                       papilio_buffer** result);
PAPILIO_API papilio_status papilio_intt(const papilio_view* x, const papilio_ntt_options* options,
                                        papilio_buffer** result);

/// Writes `in`, of any type, to `out` with `axis` in bit-reversed order. A negative axis counts from the end,
/// and here the words of a wide field count too. On a GPU it only enqueues work. `out` may be `in` itself.
PAPILIO_API papilio_status papilio_bit_reverse(const papilio_device* device, const papilio_view* in,
                                               const papilio_view* out, int32_t axis,
                                               const papilio_run_options* options);

// Low-degree extension

/// What an extension does with its polynomial's coefficients. It has 64 bits so that papilio_lde_options ends
/// in no padding.
typedef int64_t papilio_coefficients;
enum {
  PAPILIO_COEFFICIENTS_UNUSED,
  PAPILIO_COEFFICIENTS_GIVEN,   ///< They are its input, in `in_order`.
  PAPILIO_COEFFICIENTS_WRITTEN  ///< It writes them too, in natural order.
};

/// As in papilio_ntt_options, except that the root's order is the result's length, and that the default shift
/// is the field's.
typedef struct papilio_lde_options {
  size_t size;
  const papilio_field* field;
  const papilio_uint256* root;
  const papilio_uint256* shift;
  int32_t root_count;
  int32_t shift_count;
  int32_t axis_from_end;
  papilio_order in_order;
  papilio_order out_order;
  papilio_type dtype;
  papilio_coefficients coefficients;
} papilio_lde_options;

typedef struct papilio_lde_plan papilio_lde_plan;

PAPILIO_API papilio_status papilio_lde_plan_create(const papilio_device* device, const papilio_layout* layout,
                                                   int64_t blowup, const papilio_lde_options* options,
                                                   papilio_lde_plan** plan);
PAPILIO_API void papilio_lde_plan_destroy(papilio_lde_plan* plan);
PAPILIO_API const papilio_layout* papilio_lde_plan_result_layout(const papilio_lde_plan* plan);
PAPILIO_API size_t papilio_lde_plan_workspace_bytes(const papilio_lde_plan* plan);
PAPILIO_API size_t papilio_lde_plan_table_bytes(const papilio_lde_plan* plan);
PAPILIO_API const char* papilio_lde_plan_describe(const papilio_lde_plan* plan);
/// `out` must not overlap `in`.
PAPILIO_API papilio_status papilio_lde_plan_run(const papilio_lde_plan* plan, const papilio_view* in,
                                                const papilio_view* out, const papilio_run_options* options);
/// For PAPILIO_COEFFICIENTS_WRITTEN, and only for that. `coefficients` has the shape of `in` and the type of
/// `out`, and overlaps neither.
PAPILIO_API papilio_status papilio_lde_plan_run_with_coefficients(const papilio_lde_plan* plan,
                                                                  const papilio_view* in,
                                                                  const papilio_view* out,
                                                                  const papilio_view* coefficients,
                                                                  const papilio_run_options* options);

/// Plans and runs once, on the device of `x`.
PAPILIO_API papilio_status papilio_lde(const papilio_view* x, int64_t blowup,
                                       const papilio_lde_options* options, papilio_buffer** result);
/// The second half of papilio_lde: it sets PAPILIO_COEFFICIENTS_GIVEN.
PAPILIO_API papilio_status papilio_encode(const papilio_view* coefficients, int64_t blowup,
                                          const papilio_lde_options* options, papilio_buffer** result);

// Products of polynomials. Their coefficients lie along the last axis, lowest first.

/// The last two take inputs of one length n, and work modulo X^n - 1 and X^n + 1.
typedef int32_t papilio_wrap;
enum { PAPILIO_WRAP_NONE, PAPILIO_WRAP_CYCLIC, PAPILIO_WRAP_NEGACYCLIC };

typedef struct papilio_polymul_options {
  size_t size;
  /// There is no default modulus: set one of these two. A number is from 2 to 2^64, or a larger prime.
  const papilio_field* field;
  papilio_uint256 modulus;
  papilio_wrap wrap;
  papilio_type dtype;
} papilio_polymul_options;

typedef struct papilio_polymul_plan papilio_polymul_plan;

PAPILIO_API papilio_status papilio_polymul_plan_create(const papilio_device* device, const papilio_layout* a,
                                                       const papilio_layout* b,
                                                       const papilio_polymul_options* options,
                                                       papilio_polymul_plan** plan);
PAPILIO_API void papilio_polymul_plan_destroy(papilio_polymul_plan* plan);
PAPILIO_API const papilio_layout* papilio_polymul_plan_result_layout(const papilio_polymul_plan* plan);
PAPILIO_API size_t papilio_polymul_plan_workspace_bytes(const papilio_polymul_plan* plan);
PAPILIO_API size_t papilio_polymul_plan_table_bytes(const papilio_polymul_plan* plan);
PAPILIO_API const char* papilio_polymul_plan_describe(const papilio_polymul_plan* plan);
/// `out` may overlap the inputs.
PAPILIO_API papilio_status papilio_polymul_plan_run(const papilio_polymul_plan* plan, const papilio_view* a,
                                                    const papilio_view* b, const papilio_view* out,
                                                    const papilio_run_options* options);

/// A plan that keeps a copy of `b` and its spectrum, for many `a`s.
typedef struct papilio_multiplier papilio_multiplier;

/// `b` is on the host or on the device. It is read after the work on `stream`, and before this returns.
PAPILIO_API papilio_status papilio_multiplier_create(const papilio_device* device, const papilio_layout* a,
                                                     const papilio_view* b,
                                                     const papilio_polymul_options* options, void* stream,
                                                     papilio_multiplier** multiplier);
PAPILIO_API void papilio_multiplier_destroy(papilio_multiplier* multiplier);
PAPILIO_API const papilio_layout* papilio_multiplier_result_layout(const papilio_multiplier* multiplier);
PAPILIO_API size_t papilio_multiplier_workspace_bytes(const papilio_multiplier* multiplier);
PAPILIO_API size_t papilio_multiplier_table_bytes(const papilio_multiplier* multiplier);
PAPILIO_API const char* papilio_multiplier_describe(const papilio_multiplier* multiplier);
/// `out` may overlap `a`.
PAPILIO_API papilio_status papilio_multiplier_run(const papilio_multiplier* multiplier, const papilio_view* a,
                                                  const papilio_view* out,
                                                  const papilio_run_options* options);

/// Plans and runs once, on the device of the inputs, and gives the result there.
PAPILIO_API papilio_status papilio_polymul(const papilio_view* a, const papilio_view* b,
                                           const papilio_polymul_options* options, papilio_buffer** result);

#ifdef __cplusplus
}
#endif

#endif  // PAPILIO_PAPILIO_H
