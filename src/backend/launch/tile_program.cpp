// Runs convolution on a GPU by tiles, which go through one fused launch or several passes.
#include <algorithm>

#include "backend/launch/mender.hpp"
#include "backend/launch/passes.hpp"

namespace papilio::launch {
namespace {

using gpu::Action;
using gpu::u32;

/// Bytes of tiles between reports of progress: some tens of milliseconds.
constexpr i64 bytes_for_a_report = i64{8} << 30;

void set_factors(gpu::Image& image, double first, double second) {
  for (const int half : {0, 1}) {
    image.factors64[half] = half == 0 ? first : second;
    image.factors32[half] = static_cast<float>(image.factors64[half]);
  }
}

class TileProgram final : public recipe::ConvolutionProgram {
 public:
  TileProgram(const Driver& driver, const recipe::Convolution& convolution)
      : driver_(driver),
        recipe_(convolution),
        tiling_(recipe_.tiling),
        tables_(driver, tiling_.network),
        mender_(driver, recipe_.mending) {
    const math::Convolution& job = recipe_.job;
    int shift = 0;
    for (int axis = job.rank - 1; axis >= tiling_.first_axis();
         shift += log2_down(tiling_.cuts[axis--].tile)) {
      if (tiling_.cuts[axis].tile == 1) continue;
      order_.insert(order_.begin(), axis);
      shifts_.insert(shifts_.begin(), shift);
    }
    for (int axis = job.rank - 1; axis >= 0; --axis) {
      if (tiling_.cuts[axis].tile == 1) order_.push_back(axis);
    }

    const std::size_t passes = tiling_.network.passes.size();
    for (std::size_t index = 0; index < passes; ++index) {
      const bool last = index + 1 == passes;
      filter_launches_.push_back(
          launch_of(index, last ? Action::spectrum : Action::split, math::Role::filter));
      signal_launches_.push_back(launch_of(index, last ? Action::filter : Action::split, math::Role::signal));
    }
    for (std::size_t index = passes - 1; index-- > 0;)
      signal_launches_.push_back(launch_of(index, Action::merge, math::Role::signal));

    std::vector<Kernel*> kernels{&mender_.kernel};
    for (auto* launches : {&filter_launches_, &signal_launches_}) {
      for (PassLaunch& launch : *launches) kernels.push_back(&launch.kernel);
    }
    driver.load(kernels);
  }

  [[nodiscard]] i64 workspace_bytes() const override { return recipe_.workspace_bytes; }
  [[nodiscard]] i64 table_bytes() const override {
    return tables_.bytes() + mender_.table_bytes() + recipe_.kept_bytes() +
           (std::ssize(filter_launches_) + std::ssize(signal_launches_)) * i64{sizeof(PassLaunch)};
  }

  void keep_spectra(const math::Convolution& job, const recipe::Run& run) override {
    if (!recipe_.keeps_spectra) return;
    kept_ = detail::allocate_shared(driver_, recipe_.kept_bytes());
    gpu::Images filters = images_of(job, math::Role::filter);
    filters.spectra = kept_.get();
    run_all(filter_launches_, filters, kept_.get(), 0, tiling_.count(job).filters, run.stream);
  }

  void run(const math::Convolution& job, const recipe::Run& run) const override {
    const recipe::Tiling::Count count = tiling_.count(job);
    auto* const flags = reinterpret_cast<u32*>(run.workspace);
    std::byte* const spectra = kept_ ? kept_.get() : run.workspace + recipe::flag_bytes;
    std::byte* const between =
        run.workspace + recipe::flag_bytes + (kept_ ? 0 : recipe_.filters_at_once * tiling_.bytes());
    gpu::Images filters = images_of(job, math::Role::filter);
    gpu::Images signals = images_of(job, math::Role::signal);
    filters.spectra = signals.spectra = spectra;
    filters.flags = signals.flags = flags;
    if (kept_) driver_.clear(flags, gpu::flag_words, run.stream);

    const i64 for_a_report = std::max<i64>(1, bytes_for_a_report / tiling_.bytes());
    const i64 tiles_at_once = signal_launches_.size() == 1 ? for_a_report : recipe_.tiles_at_once;
    const i64 filters_at_once = kept_ ? count.filters : recipe_.filters_at_once;
    for (i64 filter = 0, reported = 0; filter < count.filters;
         filter += filters_at_once, filters.flags = nullptr) {
      const i64 some = std::min(filters_at_once, count.filters - filter);
      filters.first_filter = signals.first_filter = static_cast<u32>(filter);
      if (!kept_) run_all(filter_launches_, filters, spectra, filter, some, run.stream);
      for (i64 tile = filter * count.tiles, end = tile + some * count.tiles; tile < end;
           tile += tiles_at_once) {
        if (tile - reported >= for_a_report && run.progress.wanted()) {
          driver_.synchronize(run.stream);
          run.progress.report(reported = tile, count.all());
        }
        run_all(signal_launches_, signals, between, tile, std::min(tiles_at_once, end - tile), run.stream);
      }
    }
    mender_.run(driver_, job, run);
  }

 private:
  [[nodiscard]] i64 columns() const { return tiling_.cuts.back().tile; }
  /// Whether a pass that splits has each of its blocks in a few columns of the last axis.
  [[nodiscard]] bool prunes(std::size_t pass) const {
    const recipe::Network& network = tiling_.network;
    return network.steps.back().stride == 1 && columns() > 1 && pass + 1 < network.passes.size() &&
           network.stride_of(network.passes[pass]) >= columns();
  }

  [[nodiscard]] PassLaunch launch_of(std::size_t pass, int action, math::Role input) const {
    const math::Convolution& job = recipe_.job;
    const auto end = [&](bool used, math::Role role) {
      return pass == 0 && used ? gpu::End{1, static_cast<int>(math::operand_of(job, role).type), 0}
                               : gpu::End{};
    };
    Role role{.action = action,
              .source = end(action != Action::merge, input),
              .sink = end(action == Action::merge || action == Action::filter, math::Role::result),
              .axis_shifts = shifts_};
    if (pass == 0) {
      role.image.rank = static_cast<int>(shifts_.size());
      role.image.folded = tiling_.folded ? 1 : 0;
      role.image.extends =
          role.source.is_image != 0 && input == math::Role::signal && job.boundary != math::Boundary::zero
              ? 1
              : 0;
      role.image.flushes = job.flushes ? 1 : 0;
    }
    role.image.pruned = action != Action::merge && pass > 0 && prunes(pass - 1) ? 1 : 0;
    return {tiling_.network, tiling_.network.passes[pass], tables_, role};
  }

  /// The tiles of the filters are one for each.
  [[nodiscard]] gpu::Images images_of(const math::Convolution& job, math::Role input) const {
    const bool is_filter = input == math::Role::filter;
    const recipe::Tiling::Count count = tiling_.count(job);
    gpu::Images images{};
    images.batch_axes = job.rank - static_cast<int>(shifts_.size());
    images.filter_tiles = count.filters == 1 ? 0 : static_cast<u32>(is_filter ? 1 : count.tiles);
    images.boundary = job.boundary;
    images.fill = job.fill;
    images.live_columns = static_cast<u32>(columns());
    images.column_mask = images.live_columns - 1;
    for (int index = 0; index < job.rank; ++index) {
      const math::Axis& axis = job.axes[order_[index]];
      const math::Cut& cut = tiling_.cuts[order_[index]];
      const i64 tiles = is_filter && !axis.varies ? 1 : divide_up(axis.length, cut.step);
      images.axes[index] = {axis.signal,
                            static_cast<u32>(tiles),
                            static_cast<u32>(cut.step),
                            static_cast<int>(cut.tile),
                            index < std::ssize(shifts_) ? shifts_[index] : 0,
                            axis.varies ? 1 : 0};
      gpu::Image::Axis& source = images.source.axes[index];
      if (is_filter) {
        source = {0, axis.filter_stride, 0,
                  axis.varies       ? axis.length
                  : axis.filter > 1 ? axis.filter
                                    : cut.tile,
                  0};
      } else if (job.boundary == math::Boundary::zero) {
        source = {axis.start - cut.skip, axis.signal_stride, 0, axis.signal, 0};
      } else {
        source = {axis.start - cut.skip, axis.signal_stride, axis.start - cut.skip, axis.start + axis.length,
                  0};
      }
      images.result.axes[index] = {-cut.skip, axis.result_stride, 0, axis.length, static_cast<int>(cut.skip)};
      if (order_[index] + 1 == job.rank && tiles == 1)
        images.live_columns = static_cast<u32>(std::min(cut.tile, source.end - source.origin));
    }

    const math::Operand& operand = math::operand_of(job, input);
    const auto lift = [&](const math::Operand& of) { return math::lift_of(of.type, tiling_.real_type()); };
    set_factors(images.source, lift(operand),
                operand.conjugated && !tiling_.folded ? -lift(operand) : lift(operand));
    set_factors(images.result, 1 / (tiling_.gain() * lift(job.signal) * lift(job.filter)), 0);
    const auto place = [&](gpu::Image& image, const math::Operand& array) {
      image.data = array.data;
      image.half_offset =
          tiling_.folded ? images.axes[0].cells / 2 * image.axes[0].stride : math::part_bytes(array.type);
    };
    place(images.source, operand);
    place(images.result, job.result);
    return images;
  }

  void run_all(const std::vector<PassLaunch>& launches, gpu::Images& images, std::byte* between, i64 first,
               i64 count, Stream stream) const {
    const Strided lines{between, recipe::point_bytes(tiling_.network.ring), tiling_.network.points, 1};
    images.first_tile = static_cast<u32>(first);
    for (std::size_t pass = 0; pass < launches.size(); ++pass) {
      images.idle_mask = prunes(pass) ? images.column_mask : 0;
      launches[pass].run(driver_, launches[pass].arguments(count, lines, lines), images, stream);
    }
  }

  const Driver& driver_;
  recipe::Convolution recipe_;
  const recipe::Tiling& tiling_;
  Tables tables_;
  MendLaunch mender_;
  /// The job's axes in the order of gpu::Images, and the shifts of those that a tile spans.
  std::vector<int> order_;
  std::vector<int> shifts_;
  std::vector<PassLaunch> filter_launches_;
  std::vector<PassLaunch> signal_launches_;
  std::shared_ptr<std::byte> kept_;
};

}  // namespace

std::unique_ptr<recipe::ConvolutionProgram> tile_program(const Driver& driver,
                                                         const recipe::Convolution& convolution) {
  return std::make_unique<TileProgram>(driver, convolution);
}

}  // namespace papilio::launch
