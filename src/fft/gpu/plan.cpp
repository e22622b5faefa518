// Runs a Fourier transform on a GPU: one launch for each pass, or for two that are chained.
#include <algorithm>
#include <deque>

#include "fft/gpu/pass_launch.hpp"

namespace papilio::launch {
namespace {

/// Where a pass reads or writes.
enum class Place {
  source,
  sink,
  /// Between two passes: the sink, if it can hold the points and is apart from the source, and else the first
  /// buffer.
  between,
  first_buffer,
  second_buffer,
};

class Stages final : public recipe::FftStages {
 public:
  Stages(const Driver& driver, const recipe::Fft& fft)
      : driver_(driver), fft_(fft), point_bytes_(point_bytes_of(fft.ring)) {
    for (recipe::FftStage& stage : fft_.stages) {
      add_stage(stage);
      stage.chirp.reset();
    }
    std::vector<Kernel*> kernels;
    for (std::size_t index = 0; index < launches_.size(); ++index) {
      Launch& launch = launches_[index];
      if (launch.chained) {
        launch.pass.chain_to(launches_[++index].pass);
      } else {
        launch.pass.finish();
      }
      kernels.push_back(&launch.pass.kernel);
    }
    driver.load(kernels);
  }

  /// The workspace holds the work array, the counters of chains, and up to two buffers, in that order.
  [[nodiscard]] i64 workspace_bytes_for(const recipe::FftJob& job) const override {
    i64 buffers = 0;
    for (const Launch& launch : launches_) {
      const Place place = resolve(launch, launch.to, job);
      if (place != Place::sink)
        buffers = std::max(buffers, (place == Place::second_buffer ? 2 : 1) * buffer_bytes(*launch.stage));
    }
    return work_bytes(job) + counter_bytes_ + buffers;
  }
  [[nodiscard]] i64 own_table_bytes() const override {
    i64 bytes = std::ssize(launches_) * i64{sizeof(Launch)};
    for (const FourierTables& tables : tables_) bytes += tables.bytes();
    return bytes;
  }

  void run(const recipe::FftJob& job, const Run& run) const override {
    for (std::size_t index = 0; index < launches_.size(); ++index) {
      const Launch& launch = launches_[index];
      const FourierJob first = job_of(launch, job, run.workspace);
      if (launch.chained) {
        const Launch& next = launches_[++index];
        launch.pass.run_chain(first, next.pass, job_of(next, job, run.workspace),
                              run.workspace + work_bytes(job), run.stream);
      } else {
        launch.pass.run(first, run.stream);
      }
    }
  }

 private:
  struct Launch {
    const recipe::FftStage* stage;
    Place from;
    Place to;
    bool chained;
    FourierPass pass;
  };

  /// Bluestein's algorithm over several passes launches them all twice, for its two transforms.
  void add_stage(const recipe::FftStage& stage) {
    const FourierTables& tables = tables_.emplace_back(driver_, fft_.ring, stage);
    const std::size_t count = stage.passes.size();
    const bool twice = stage.padded > 0 && count > 1;
    const std::size_t total = twice ? 2 * count : count;
    Place from = Place::source;
    for (std::size_t index = 0; index < total; ++index) {
      const Place between = !twice          ? Place::between
                            : index < count ? Place::first_buffer
                                            : Place::second_buffer;
      const Place to = index + 1 == total ? Place::sink : between;
      const bool chained = stage.passes[index % count].chained;
      launches_.push_back(
          {&stage, from, to, chained,
           FourierPass(driver_, fft_, stage, tables, index % count, index == 0, index + 1 == total)});
      if (chained) {
        const i64 bytes = (1 + stage.lines()) * i64{sizeof(gpu::u32)};
        counter_bytes_ = std::max(counter_bytes_, round_up(bytes, workspace_alignment));
      }
      from = to;
    }
  }

  [[nodiscard]] i64 work_bytes(const recipe::FftJob& job) const {
    return job.works_in_input ? 0 : round_up(fft_.work.size() * point_bytes_, workspace_alignment);
  }
  [[nodiscard]] i64 buffer_bytes(const recipe::FftStage& stage) const {
    return round_up(stage.lines() * stage.inner_points() * point_bytes_, workspace_alignment);
  }

  [[nodiscard]] static Place resolve(const Launch& launch, Place place, const recipe::FftJob& job) {
    if (place != Place::between) return place;
    const recipe::FftStage& stage = *launch.stage;
    const bool apart = stage.source != stage.sink && job.in != job.out;
    const bool holds_points = stage.kind == FftKind::real_output
                                  ? hands_on_pairs(stage)
                                  : stage.trig.type == 0 && (stage.kind == FftKind::complex || stage.halved);
    return apart && holds_points ? Place::sink : Place::first_buffer;
  }

  [[nodiscard]] FourierJob job_of(const Launch& launch, const recipe::FftJob& job,
                                  std::byte* workspace) const {
    const auto operand = [&](Place wanted) -> FourierOperand {
      const recipe::FftStage& stage = *launch.stage;
      const Place place = resolve(launch, wanted, job);
      if (place == Place::source || place == Place::sink) {
        const recipe::FftArray array = place == Place::source ? stage.source : stage.sink;
        return {job.data(array, workspace), stage.own_strides(job.strides(array, &fft_.work.strides()))};
      }
      return {workspace + work_bytes(job) + counter_bytes_ +
                  (place == Place::second_buffer ? buffer_bytes(stage) : 0),
              std::nullopt};
    };
    return {operand(launch.from), operand(launch.to)};
  }

  const Driver& driver_;
  recipe::Fft fft_;
  i64 point_bytes_;
  i64 counter_bytes_ = 0;
  std::deque<FourierTables> tables_;
  std::vector<Launch> launches_;
};

}  // namespace

std::unique_ptr<recipe::FftStages> make_plan(const Driver& driver, const recipe::Fft& fft) {
  return std::make_unique<Stages>(driver, fft);
}

}  // namespace papilio::launch
