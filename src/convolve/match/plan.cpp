// Template matching: block by block, correlations of the image's differences over each window's deviation.
#include "convolve/blocks.hpp"
#include "convolve/match/recipe.hpp"
#include "convolve/match/template.hpp"
#include "runtime/operation.hpp"

namespace papilio {
namespace {

using math::MatchStep;

/// The planes that a block takes beside its sums: values, rests, and three of Moments.
constexpr i64 block_planes = 8;

/// A job whose filter is the template, and whose result has the scores.
math::Convolution job_of(const Resident& image, const Layout& pattern, const Resident& out) {
  math::Convolution job{};
  job.signal = {static_cast<char*>(image.data()), image.layout().type(), false};
  job.result = {static_cast<char*>(out.data()), out.layout().type(), false};
  job.rank = static_cast<int>(pattern.rank());
  for (int axis = 0; axis < job.rank; ++axis) {
    job.axes[axis] = {.signal = image.layout().shape()[axis],
                      .filter = pattern.shape()[axis],
                      .length = out.layout().shape()[axis],
                      .signal_stride = image.layout().strides()[axis] * bytes_of(job.signal.type),
                      .result_stride = out.layout().strides()[axis] * bytes_of(job.result.type)};
  }
  return job;
}

i64 signal_cells_in(math::Convolution& block) {
  i64 cells = 1;
  for (math::Axis& axis : recipe::axes_of(block)) cells *= axis.signal = axis.length + axis.filter - 1;
  return cells;
}

class Blocks {
 public:
  Blocks(const Device& device, const math::Convolution& job, const TemplateKernels& kernels, Stream stream)
      : device_(device),
        backend_(detail::Access::backend(device)),
        job_(job),
        kernels_(kernels),
        stream_(stream),
        steps_(backend_.prepare(recipe::MatchSteps{})) {
    // On a CPU the planes stay in the last cache. A block is several times as long as its halo.
    const i64 usual_cells = backend_.is_host() ? 1 << 17 : 1 << 23;
    constexpr i64 usual_halos = 8;
    step_.job = job;
    while ((cells_ = signal_cells_in(step_.job)) > usual_cells &&
           convolve_planner::halve_result(step_.job, usual_halos)) {
    }
    step_.sum_cells = recipe::cells_of(step_.job);
    const i64 plane = round_up(cells_, 8) | 8;
    const i64 sums = std::ssize(kernels.kernels) * step_.sum_cells;
    const i64 weights = std::ssize(kernels.values);
    memory_.emplace(backend_, (block_planes * plane + sums + weights) * i64{sizeof(double)}, stream);
    auto* next = reinterpret_cast<double*>(memory_->data());
    const auto take = [&](i64 count) { return std::exchange(next, next + count); };
    step_.values = take(plane);
    double* const rests = take(plane);
    if (math::is_integer(job.signal.type) && size_of(job.signal.type) == sizeof(u64)) step_.rests = rests;
    for (math::Moments& moments : moments_) moments = {take(plane), take(plane)};
    step_.sums = sums_ = take(sums);
    step_.job.filter.data = reinterpret_cast<char*>(weights_ = take(weights));
    backend_.transfer(kernels.values.data(), weights_, weights * i64{sizeof(double)}, stream);
  }

  /// All blocks have one shape, so the last on an axis overlaps the one before.
  void run(const Progress& progress) {
    const i64 count = convolve_planner::count_blocks(job_, step_.job);
    for (i64 number = 0; number < count; ++number) {
      progress.report(number, count);
      step_.job.signal = job_.signal;
      step_.job.result = job_.result;
      for (i64 index = job_.rank - 1, rest = number; index >= 0; --index) {
        const math::Axis& axis = job_.axes[index];
        const i64 length = step_.job.axes[index].length;
        const i64 at = std::min(rest % divide_up(axis.length, length) * length, axis.length - length);
        rest /= divide_up(axis.length, length);
        step_.job.signal.data += at * axis.signal_stride;
        step_.job.result.data += at * axis.result_stride;
      }
      const Progress own = progress.part(number, count, 0);
      take(MatchStep::Kind::load, own);
      correlate(own);
      find_moments(own);
      step_.count = std::ssize(kernels_.kernels);
      take(MatchStep::Kind::score, own);
    }
  }

 private:
  void take(MatchStep::Kind kind, const Progress& progress) {
    step_.kind = kind;
    steps_->run(step_, {.stream = stream_, .progress = progress});
  }

  [[nodiscard]] Layout layout_of(i64 math::Axis::* extent) const {
    Extents shape;
    for (const math::Axis& axis : recipe::axes_of(step_.job)) shape.push_back(axis.*extent);
    return {Type::float64, shape};
  }

  void correlate(const Progress& progress) {
    const Layout block = layout_of(&math::Axis::signal);
    const Layout scores = layout_of(&math::Axis::length);
    const RunOptions options{.stream = stream_, .progress = [&](double /*fraction*/) {
                               progress.report(0, 1);
                               return true;
                             }};
    double* sums = sums_;
    for (const TemplateKernels::Kernel& kernel : kernels_.kernels) {
      step_.stride = block.strides()[kernel.axis];
      step_.count = cells_ - step_.stride;
      step_.to = moments_[0];
      take(MatchStep::Kind::differ, progress);
      Extents shape = scores.shape();
      for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] += kernel.shape[axis] - 1;
      const View<const void> differences(step_.to.means, {Type::float64, shape, block.strides()}, device_);
      const View<const void> weights(weights_ + kernel.offset, {Type::float64, kernel.shape}, device_);
      detail::cached_plan(device_, differences.layout(), weights.layout(),
                          {.mode = Mode::valid, .correlate = true})
          .run(differences, weights, {std::exchange(sums, sums + step_.sum_cells), scores, device_}, options);
    }
  }

  /// Along each axis, a run grows by a digit of the template's length at a time, in base 8.
  void find_moments(const Progress& progress) {
    constexpr int digit_bits = 3;
    const Layout block = layout_of(&math::Axis::signal);
    step_.from = {};
    step_.base_cells = 1;
    i64 reach = 0;
    const auto merge = [&](i64 span, int copies, int singles) {
      step_.span = span;
      step_.copies = copies;
      step_.singles = singles;
      step_.count = cells_ - reach - (span * copies + singles - 1) * step_.stride;
      step_.to = *std::ranges::find_if(moments_, [&](const math::Moments& moments) {
        return moments.means != step_.from.means && moments.means != step_.base.means;
      });
      take(MatchStep::Kind::merge, progress);
      step_.from = step_.to;
    };
    for (const TemplateKernels::Kernel& kernel : kernels_.kernels) {
      const i64 length = job_.axes[kernel.axis].filter;
      step_.stride = block.strides()[kernel.axis];
      step_.base = step_.from;
      int shift = log2_down(length) / digit_bits * digit_bits;
      if (length >> shift > 1) merge(1, static_cast<int>(length >> shift), 0);
      for (; shift > 0; shift -= digit_bits)
        merge(length >> shift, 1 << digit_bits,
              static_cast<int>(length >> (shift - digit_bits) & ((1 << digit_bits) - 1)));
      step_.base_cells *= static_cast<double>(length);
      reach += (length - 1) * step_.stride;
    }
    if (kernels_.kernels.empty()) merge(1, 1, 0);
  }

  const Device& device_;
  const detail::Backend& backend_;
  const math::Convolution& job_;
  const TemplateKernels& kernels_;
  Stream stream_;
  std::unique_ptr<Plan<MatchStep>> steps_;
  MatchStep step_{};
  /// Those of a block of the image.
  i64 cells_;
  std::optional<detail::Borrowed> memory_;
  std::array<math::Moments, 3> moments_;
  double* sums_;
  double* weights_;
};

}  // namespace

Layout match_template_layout(const Layout& image, const Layout& pattern) {
  const auto refuse = [&](const auto&... why) {
    fail(ErrorCode::invalid_value, "image has shape ", image.shape(), " and template has shape ",
         pattern.shape(), "; ", why...);
  };
  if (image.rank() != pattern.rank() || image.rank() == 0)
    refuse("they must have the same rank, of at least 1");
  if (pattern.size() == 0) refuse("the template needs a cell");
  Extents shape;
  for (std::size_t axis = 0; axis < image.rank(); ++axis) {
    if (pattern.shape()[axis] > image.shape()[axis]) refuse("the template must fit in the image");
    shape.push_back(image.shape()[axis] - pattern.shape()[axis] + 1);
  }
  const auto is_wide = [](std::string_view name, Type type) {
    if (math::is_complex(type)) fail(ErrorCode::invalid_type, name, " holds ", type, ", but must be real");
    return type != Type::float32 && size_of(type) > 2;
  };
  const bool has_wide_image = is_wide("image", image.type());
  return {is_wide("template", pattern.type()) || has_wide_image ? Type::float64 : Type::float32, shape};
}

void match_template(const Device& device, const View<const void>& image, const View<const void>& pattern,
                    const View<void>& out, const RunOptions& options) {
  Layout result = match_template_layout(image.layout(), pattern.layout());
  if (const Type type = out.layout().type(); type == Type::float32 || type == Type::float64)
    result = {type, result.shape()};
  const View<const void> written = out;
  const std::array inputs{Operand{"image", image, image.layout()},
                          Operand{"template", pattern, pattern.layout()}};
  const Operand output{"out", written, result};
  static_cast<void>(Call{device, inputs, output, Aliasing::none, options}.check());

  const DefaultFloatState float_state;
  const TemplateKernels kernels(HostCopy(pattern, options.stream).view());
  Call{device, std::span(inputs).first(1), output, Aliasing::none, options}.on_device(
      [&](const Resident& from, const Resident& /*same*/, const Resident& to) {
        Blocks(device, job_of(from, pattern.layout(), to), kernels, options.stream).run({&options.progress});
      });
}

}  // namespace papilio
