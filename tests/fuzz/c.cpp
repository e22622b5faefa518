// Fuzzes the arguments of the C interface. Plans of any size are made, for the CPU and for a GPU that runs
// nothing, and the small ones are run.
#include <array>

#include "arguments.hpp"
#include "c/bridge.hpp"
#include "faults/allocator.hpp"
#include "faults/idle_gpu.hpp"
#include "require.hpp"

namespace papilio::fuzz {
namespace {

/// Whether the call succeeded.
bool check(papilio_status status) {
  if (status == PAPILIO_OK) return true;
  const std::string_view message = papilio_error_message();
  require(status > 0 && status != PAPILIO_ERROR_DEVICE && !message.empty(), message);
  return false;
}

template <class Handle>
using Owner = std::unique_ptr<Handle, void (*)(Handle*)>;

/// Null if the call fails.
template <class Handle, class Create, class... Given>
Owner<Handle> created(void (*destroy)(Handle*), Create create, Given... given) {
  Handle* handle = nullptr;
  const bool is_made = check(create(given..., &handle));
  require(is_made == (handle != nullptr), "the status and the handle disagree");
  return {handle, destroy};
}

class Calls : Arguments {
 public:
  using Arguments::Arguments;

  void make_one() {
    constexpr std::array calls{&Calls::convolve,   &Calls::convolve, &Calls::fft,
                               &Calls::ntt,        &Calls::lde,      &Calls::polymul,
                               &Calls::arithmetic, &Calls::others,   &Calls::dot_and_powers};
    (this->*calls[byte() % calls.size()])();
  }

 private:
  /// A workspace of the host's serves the GPU too, since its memory is the host's.
  static const papilio_device* device_for(int choice) {
    static const papilio_device threads(Device::cpu({.threads = 1}));
    static const papilio_device gpu(test::IdleGpu::device());
    return choice < 192 ? &threads : &gpu;
  }

  Owner<papilio_field> any_field() {
    constexpr std::array names{"goldilocks", "babybear",           "bn254", "12289", "17,97",
                               "2",          "4611686018326724609"};
    return created(papilio_field_destroy, papilio_field_create,
                   rarely() ? text() : names[byte() % names.size()]);
  }

  template <class Options>
  Options field_options() {
    Options options{};
    options.field = field_.get();
    for (const auto& [numbers, count] :
         {std::pair{&options.root, &options.root_count}, {&options.shift, &options.shift_count}}) {
      if (byte() < 192) continue;
      *count = choice(2);
      const int size = std::clamp(*count, 1, 64);
      auto* const list = room<papilio_uint256>(size);
      std::generate_n(list, size, [&] { return wide_number(); });
      *numbers = list;
    }
    options.axis_from_end = option(2);
    options.in_order = choice(1);
    options.out_order = choice(1);
    options.dtype = option(PAPILIO_UINT64);
    return options;
  }

  void convolve() {
    papilio_convolution_options options{};
    options.mode = choice(2);
    options.dtype = option(PAPILIO_BFLOAT16);
    options.method = choice(2);
    options.max_memory = byte() < 192 ? 0 : number();
    options.count = option(3);
    if (options.count != 0 && byte() < 192) options.axes = numbers(options.count);
    if (options.count != 0 && byte() >= 128)
      options.window = reinterpret_cast<const papilio_slice*>(numbers(2 * std::clamp(options.count, 0, 20)));
    options.count = options.window != nullptr ? std::min(options.count, 20) : options.count;
    options.boundary = option(PAPILIO_BOUNDARY_CONSTANT);
    if (options.boundary == PAPILIO_BOUNDARY_CONSTANT || rarely()) options.fill = numbers(2);
    options.fill_type = choice(PAPILIO_COMPLEX128);
    for (std::int32_t* const flag : {&options.nan, &options.subnormals, &options.correlate, &options.exact})
      *flag = option(1);
    options.rounding = option(3);
    options.limbs = option(3);
    if (rarely()) options.min_weight = byte() / 200.0;
    options.sum_count = option(2);
    if (options.sum_count != 0 && byte() < 224)
      options.sum_axes = numbers(static_cast<int>(options.sum_count));
    papilio_report report{};
    report.size = rarely() ? byte() % sizeof report : sizeof report;
    if (byte() < 192) {
      const auto plan = created(papilio_convolution_plan_destroy, papilio_convolution_plan_create, device_,
                                &a_.layout, &b_.layout, sized(options));
      const papilio_view out = output(papilio_convolution_plan_result_layout(plan.get()));
      check(papilio_convolution_plan_run(plan.get(), &a_, &b_, &out,
                                         run_options(papilio_convolution_plan_workspace_bytes(plan.get())),
                                         &report));
    } else {
      const auto plan = created(papilio_convolver_destroy, papilio_convolver_create, device_, &a_.layout, &b_,
                                sized(options), nullptr);
      const papilio_view out = output(papilio_convolver_result_layout(plan.get()));
      check(papilio_convolver_run(plan.get(), &a_, &out,
                                  run_options(papilio_convolver_workspace_bytes(plan.get())), &report));
    }
  }

  void fft() {
    papilio_fft_options options{};
    options.count = option(3);
    if (options.count != 0 && byte() < 128) options.axes = numbers(options.count);
    if (options.count != 0 && byte() < 192) options.shape = numbers(options.count);
    options.kind = choice(PAPILIO_FFT_DST4);
    std::array<papilio_fft_kind, 3> kinds{};
    if (options.count > 0 && options.count <= std::ssize(kinds) && byte() < 64) {
      for (papilio_fft_kind& kind : kinds) kind = choice(PAPILIO_FFT_DST4);
      options.kinds = kinds.data();
    }
    if (byte() < 64) options.out_layout = &b_.layout;
    options.orthogonalize = option(2);
    options.norm = choice(2);
    options.directions = option(2);
    const auto plan =
        created(papilio_fft_plan_destroy, papilio_fft_plan_create, device_, &a_.layout, sized(options));
    const papilio_view out = byte() < 224 ? output(papilio_fft_plan_result_layout(plan.get())) : a_;
    const auto run = byte() < 128 ? papilio_fft_plan_forward : papilio_fft_plan_inverse;
    check(run(plan.get(), &a_, &out, run_options(papilio_fft_plan_workspace_bytes(plan.get()))));
  }

  void ntt() {
    auto options = field_options<papilio_ntt_options>();
    options.negacyclic = option(1);
    options.method = option(3);
    options.directions = option(2);
    const auto plan =
        created(papilio_ntt_plan_destroy, papilio_ntt_plan_create, device_, &a_.layout, sized(options));
    const papilio_view out = byte() < 224 ? output(papilio_ntt_plan_result_layout(plan.get())) : a_;
    const auto run = byte() < 128 ? papilio_ntt_plan_forward : papilio_ntt_plan_inverse;
    check(run(plan.get(), &a_, &out, run_options(papilio_ntt_plan_workspace_bytes(plan.get()))));
  }

  void lde() {
    const std::int64_t blowup = number();
    auto options = field_options<papilio_lde_options>();
    options.coefficients = option(PAPILIO_COEFFICIENTS_WRITTEN);
    const auto plan = created(papilio_lde_plan_destroy, papilio_lde_plan_create, device_, &a_.layout, blowup,
                              sized(options));
    const papilio_view out = output(papilio_lde_plan_result_layout(plan.get()));
    const papilio_run_options* const run = run_options(papilio_lde_plan_workspace_bytes(plan.get()));
    if ((options.coefficients == PAPILIO_COEFFICIENTS_WRITTEN) != rarely()) {
      const papilio_view coefficients =
          byte() < 224 ? view({out.layout.type, rank_, a_.layout.shape, nullptr}) : b_;
      check(papilio_lde_plan_run_with_coefficients(plan.get(), &a_, &out, &coefficients, run));
    } else {
      check(papilio_lde_plan_run(plan.get(), &a_, &out, run));
    }
  }

  void polymul() {
    papilio_polymul_options options{};
    if (byte() < 128) options.field = field_.get();
    if (options.field == nullptr || rarely()) options.modulus = wide_number();
    options.wrap = option(2);
    options.dtype = option(PAPILIO_UINT64);
    if (byte() >= 192) {
      const auto plan = created(papilio_multiplier_destroy, papilio_multiplier_create, device_, &a_.layout,
                                &b_, sized(options), nullptr);
      const papilio_view out = output(papilio_multiplier_result_layout(plan.get()));
      check(papilio_multiplier_run(plan.get(), &a_, &out,
                                   run_options(papilio_multiplier_workspace_bytes(plan.get()))));
      return;
    }
    const auto plan = created(papilio_polymul_plan_destroy, papilio_polymul_plan_create, device_, &a_.layout,
                              &b_.layout, sized(options));
    const papilio_view out = output(papilio_polymul_plan_result_layout(plan.get()));
    check(papilio_polymul_plan_run(plan.get(), &a_, &b_, &out,
                                   run_options(papilio_polymul_plan_workspace_bytes(plan.get()))));
  }

  void arithmetic() {
    constexpr std::array binary{papilio_field_add, papilio_field_sub, papilio_field_mul, papilio_field_pow};
    const papilio_view out = byte() < 128 ? view({PAPILIO_UINT64, rank_, a_.layout.shape, nullptr}) : a_;
    const papilio_uint256 exponent = wide_number();
    const papilio_run_options* const options = run_options(0);
    const std::size_t which = byte() % (binary.size() + 2);
    check(which < binary.size() ? binary[which](field_.get(), device_, &a_, &b_, &out, options)
          : which == binary.size()
              ? papilio_field_inv(field_.get(), device_, &a_, &out, options)
              : papilio_field_pow_uint256(field_.get(), device_, &a_, &exponent, &out, options));
    check(papilio_field_mul_add(field_.get(), device_, &a_, &b_, byte() < 128 ? &b_ : &out, &out, options));
  }

  /// `a_` has the shape of the longer side: the terms of a sum, or the powers.
  void dot_and_powers() {
    const std::int64_t* const shape = a_.layout.shape;
    const bool has_axes = shape != nullptr && rank_ > 0 && rank_ < 5;
    const papilio_view shorter = has_axes ? view({PAPILIO_UINT64, rank_ - 1, shape, nullptr}) : b_;
    const papilio_view longer = view({PAPILIO_UINT64, rank_, shape, nullptr});
    const std::int32_t axis = byte() < 192 ? -1 : choice(3);
    check(papilio_field_dot(field_.get(), device_, &a_, &b_, axis, &shorter, run_options(0)));
    const std::int64_t n = has_axes && !rarely() ? shape[rank_ - 1] : number();
    check(papilio_field_powers(field_.get(), device_, &shorter, n, &longer, run_options(0)));
  }

  void others() {
    const papilio_view out = byte() < 224 ? output(&a_.layout) : a_;
    check(papilio_copy(&a_, &out, nullptr));
    check(papilio_bit_reverse(device_, &a_, &out, choice(3), nullptr));
    created(papilio_buffer_destroy, papilio_buffer_create, device_, &b_.layout);
    papilio_uint256 wide;
    const std::size_t index = option(2);
    check(papilio_field_shift(field_.get(), index, &wide));
    check(papilio_field_root_of_unity(field_.get(), number(), index, &wide));
    // Finding the least root takes time in proportion to the length.
    check(
        papilio_field_negacyclic_root(field_.get(), std::min<std::int64_t>(number(), 1 << 16), index, &wide));
    check(papilio_uint256_parse(text(), &wide));
    const std::int64_t least = number();
    if (std::int64_t length = 0; check(papilio_next_fast_len(least, byte() % 2, &length)))
      require(length >= least, "a fast length is too short");
  }

  const papilio_device* device_ = device_for(byte());
  Owner<papilio_field> field_ = any_field();
  std::int32_t rank_ = rarely() ? static_cast<std::int32_t>(number()) : byte() % 5;
  papilio_view a_ = view(layout(rank_));
  papilio_view b_ = view(layout(rarely() ? choice(4) : rank_));
};

}  // namespace
}  // namespace papilio::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  // The tables of a huge plan then fail at once, as on a small machine.
  papilio::test::start_shortage({.max_bytes = 2 << 20});
  papilio::fuzz::Calls({data, size}).make_one();
  papilio::test::end_shortage();
  return 0;
}
