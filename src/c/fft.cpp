// The C interface to Fourier transforms.
#include "c/bridge.hpp"

namespace c = papilio::c;

PAPILIO_PLAN_HANDLE(papilio_fft_plan, papilio::FftPlan)

namespace {

static_assert(PAPILIO_FFT_DST4 == static_cast<int>(papilio::FftKind::dst4));
static_assert(PAPILIO_NORM_FORWARD == static_cast<int>(papilio::Norm::forward));

template <auto Transform>
papilio_status once(const papilio_view* x, const papilio_fft_options* options, papilio_buffer** result) {
  return c::create(result, "result", [&] { return Transform(c::to_input(x, "x"), c::to_options(options)); });
}

}  // namespace

papilio::FftOptions c::to_options(const papilio_fft_options* given) {
  const papilio_fft_options options = c::read_options(given);
  const std::size_t count = c::checked_count(
      options.count, options.axes != nullptr || options.shape != nullptr || options.kinds != nullptr,
      "options.axes, options.shape and options.kinds");
  const auto list = [&](const std::int64_t* values) {
    return values == nullptr ? papilio::Extents() : papilio::Extents(std::span(values, count));
  };
  const auto kind = [](papilio_fft_kind value, std::string_view name) {
    return c::to_enum(value, papilio::FftKind::dst4, name,
                      "PAPILIO_FFT_COMPLEX, _REAL_INPUT, _REAL_OUTPUT, or _DCT1 to _DST4");
  };
  std::vector<papilio::FftKind> kinds;
  for (std::size_t index = 0; options.kinds != nullptr && index < count; ++index)
    kinds.push_back(kind(options.kinds[index], "a member of options.kinds"));
  const auto orthogonalize =
      c::to_enum(options.orthogonalize, int{PAPILIO_ORTHOGONALIZE_YES}, "options.orthogonalize",
                 "PAPILIO_ORTHOGONALIZE_IF_ORTHO, _NO or _YES");
  return {.axes = list(options.axes),
          .shape = list(options.shape),
          .kind = kind(options.kind, "options.kind"),
          .norm = c::to_enum(options.norm, papilio::Norm::forward, "options.norm",
                             "PAPILIO_NORM_BACKWARD, _ORTHO or _FORWARD"),
          .directions = c::to_directions(options.directions),
          .kinds = kinds,
          .orthogonalize = orthogonalize == PAPILIO_ORTHOGONALIZE_IF_ORTHO
                               ? std::nullopt
                               : std::optional(orthogonalize == PAPILIO_ORTHOGONALIZE_YES),
          .out_strides = options.out_layout == nullptr
                             ? papilio::Extents()
                             : c::to_layout(options.out_layout, "options.out_layout").strides()};
}

papilio_status papilio_fft_plan_create(const papilio_device* device, const papilio_layout* layout,
                                       const papilio_fft_options* options, papilio_fft_plan** plan) {
  return c::create(plan, "plan", [&] {
    return papilio::FftPlan(c::to_device(device), c::to_layout(layout, "layout"), c::to_options(options));
  });
}

papilio_status papilio_fft_plan_forward(const papilio_fft_plan* plan, const papilio_view* in,
                                        const papilio_view* out, const papilio_run_options* options) {
  return c::run_transform<&papilio::FftPlan::forward>(plan, in, out, options);
}

papilio_status papilio_fft_plan_inverse(const papilio_fft_plan* plan, const papilio_view* in,
                                        const papilio_view* out, const papilio_run_options* options) {
  return c::run_transform<&papilio::FftPlan::inverse>(plan, in, out, options);
}

papilio_status papilio_fft(const papilio_view* x, const papilio_fft_options* options,
                           papilio_buffer** result) {
  return once<papilio::fft<void>>(x, options, result);
}

papilio_status papilio_ifft(const papilio_view* x, const papilio_fft_options* options,
                            papilio_buffer** result) {
  return once<papilio::ifft<void>>(x, options, result);
}

papilio_status papilio_rfft(const papilio_view* x, const papilio_fft_options* options,
                            papilio_buffer** result) {
  return once<papilio::rfft<void>>(x, options, result);
}

papilio_status papilio_irfft(const papilio_view* x, const papilio_fft_options* options,
                             papilio_buffer** result) {
  return once<papilio::irfft<void>>(x, options, result);
}

papilio_status papilio_next_fast_len(int64_t least, int real, int64_t* length) {
  return c::guard([&] { c::required(length, "length") = papilio::next_fast_len(least, real != 0); });
}
