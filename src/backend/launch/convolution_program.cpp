// Runs convolution on a GPU: by direct sums, or by tiles that go through one fused launch or several passes.
#include <algorithm>
#include <array>

#include "backend/launch/passes.hpp"

namespace papilio::launch {
namespace {

using gpu::Action;
using Method = recipe::Convolution::Method;

/// The start of a workspace holds one flag.
constexpr i64 flag_bytes = recipe::workspace_alignment;
/// Terms for each multiprocessor in one launch of direct sums: some tens of milliseconds.
constexpr double terms_for_a_report = 1e8;

i64 cells_of(const math::Convolution& job) { return job.result.extent[0] * job.result.extent[1]; }

class SumProgram final : public recipe::ConvolutionProgram {
 public:
  SumProgram(const Driver& driver, const recipe::Convolution& convolution)
      : driver_(driver),
        integers_(convolution.method == Method::integer_sums),
        kernel_{integers_ ? gpu::Kind::integer_sums : gpu::Kind::float_sums} {
    driver.load(std::array{&kernel_});
    const double processors = driver.machine().processors;
    double cells = terms_for_a_report * processors;
    for (const recipe::Axis& axis : convolution.axes)
      cells /= static_cast<double>(std::min(axis.signal, axis.filter));
    cells_at_once_ = static_cast<i64>(std::max(cells, processors * gpu::cell_threads));
  }

  [[nodiscard]] i64 workspace_bytes() const override { return integers_ ? flag_bytes : 0; }
  [[nodiscard]] i64 table_bytes() const override { return 0; }

  void run(const math::Convolution& job, const recipe::Run& run) const override {
    gpu::u32 overflowed = 0;
    auto* const flag = reinterpret_cast<gpu::u32*>(run.workspace);
    if (integers_) driver_.clear(flag, 1, run.stream);
    for (i64 begin = 0; begin < cells_of(job); begin += cells_at_once_) {
      if (begin > 0 && run.progress.wanted()) {
        driver_.synchronize(run.stream);
        run.progress.report(begin, cells_of(job));
      }
      const gpu::CellRange cells{job, begin, std::min(begin + cells_at_once_, cells_of(job))};
      const gpu::IntegerSums integer_sums{cells, flag};
      const gpu::FloatSums float_sums{cells, nullptr};
      driver_.launch(kernel_, driver_.blocks_for(cells.end - begin),
                     integers_ ? static_cast<const void*>(&integer_sums) : &float_sums, run.stream);
    }
    if (integers_) driver_.transfer(flag, &overflowed, sizeof(overflowed), run.stream);
    if (overflowed != 0) recipe::fail_overflow(job.result.type);
  }

 private:
  const Driver& driver_;
  bool integers_;
  Kernel kernel_;
  i64 cells_at_once_;
};

class TileProgram final : public recipe::ConvolutionProgram {
 public:
  TileProgram(const Driver& driver, const recipe::Convolution& convolution)
      : driver_(driver),
        recipe_(convolution),
        tile_bytes_(convolution.network.points * recipe::point_bytes(convolution.network.ring)),
        tables_(driver, convolution.network) {
    const std::vector<recipe::Pass>& passes = convolution.network.passes;
    const auto add = [&](std::vector<PassLaunch>& launches, std::size_t index, int action, Type source_type) {
      const auto end = [&](bool used, Type type) {
        return index == 0 && used ? gpu::End{1, static_cast<int>(type), 0} : gpu::End{};
      };
      launches.emplace_back(
          convolution.network, passes[index], tables_,
          Role{.action = action,
               .source = end(action != Action::merge, source_type),
               .sink = end(action == Action::merge || action == Action::filter, convolution.result_type),
               .column_bits = log2_down(convolution.axes[1].tile)});
    };
    for (std::size_t index = 0; index < passes.size(); ++index) {
      const bool last = index + 1 == passes.size();
      add(filter_launches_, index, last ? Action::spectrum : Action::split, convolution.filter_type);
      add(signal_launches_, index, last ? Action::filter : Action::split, convolution.signal_type);
    }
    for (std::size_t index = passes.size() - 1; index-- > 0;) add(signal_launches_, index, Action::merge, {});

    std::vector<Kernel*> kernels{&mend_};
    for (auto* launches : {&filter_launches_, &signal_launches_}) {
      for (PassLaunch& launch : *launches) kernels.push_back(&launch.kernel);
    }
    driver.load(kernels);
  }

  [[nodiscard]] i64 workspace_bytes() const override {
    return flag_bytes + tile_bytes_ * (1 + (is_fused() ? 0 : recipe_.tiles_at_once));
  }
  [[nodiscard]] i64 table_bytes() const override {
    return tables_.bytes() +
           (std::ssize(filter_launches_) + std::ssize(signal_launches_)) * i64{sizeof(PassLaunch)};
  }

  void run(const math::Convolution& job, const recipe::Run& run) const override {
    const recipe::Axis& rows = recipe_.axes[0];
    const recipe::Axis& columns = recipe_.axes[1];
    auto* const spoilt = reinterpret_cast<gpu::u32*>(run.workspace);
    std::byte* const spectrum = run.workspace + flag_bytes;
    const auto run_all = [&](const std::vector<PassLaunch>& launches, const math::Grid& source,
                             std::array<i64, 2> origin, std::byte* between, i64 first, i64 count) {
      const gpu::Tiles tiles{static_cast<gpu::u32>(first),
                             static_cast<gpu::u32>(columns.tiles),
                             log2_down(columns.tile),
                             {static_cast<int>(rows.tile), static_cast<int>(columns.tile)},
                             {static_cast<gpu::u32>(rows.step), static_cast<gpu::u32>(columns.step)}};
      const Strided lines{between, recipe::point_bytes(recipe_.network.ring), recipe_.network.points, 1};
      for (const PassLaunch& launch : launches) {
        gpu::PassArguments arguments = launch.arguments(count, lines, lines);
        launch.add_images(arguments, tiles, {source, origin, {0, 0}},
                          {job.result, {-rows.skip, -columns.skip}, {rows.skip, columns.skip}});
        arguments.spectrum = spectrum;
        arguments.scale64 = 1 / static_cast<double>(recipe_.network.points);
        arguments.scale32 = static_cast<float>(arguments.scale64);
        arguments.spoilt = spoilt;
        launch.run(driver_, arguments, run.stream);
      }
    };
    run_all(filter_launches_, job.filter, {0, 0}, spectrum, 0, 1);
    const i64 at_once = is_fused() ? recipe_.tiles() : recipe_.tiles_at_once;
    for (i64 first = 0; first < recipe_.tiles(); first += at_once) {
      run_all(signal_launches_, job.signal, {rows.origin, columns.origin}, spectrum + tile_bytes_, first,
              std::min(at_once, recipe_.tiles() - first));
    }
    const gpu::FloatSums mend{{job, 0, cells_of(job)}, spoilt};
    driver_.launch(mend_, driver_.blocks_for(cells_of(job)), &mend, run.stream);
  }

 private:
  [[nodiscard]] bool is_fused() const { return signal_launches_.size() == 1; }

  const Driver& driver_;
  recipe::Convolution recipe_;
  i64 tile_bytes_;
  Tables tables_;
  std::vector<PassLaunch> filter_launches_;
  std::vector<PassLaunch> signal_launches_;
  Kernel mend_{gpu::Kind::float_sums};
};

}  // namespace

std::unique_ptr<recipe::ConvolutionProgram> Driver::prepare(const recipe::Convolution& convolution) const {
  if (convolution.method == Method::tiles) return std::make_unique<TileProgram>(*this, convolution);
  return std::make_unique<SumProgram>(*this, convolution);
}

}  // namespace papilio::launch
