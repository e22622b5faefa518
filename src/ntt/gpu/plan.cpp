// Runs number-theoretic transforms and extensions on a GPU: one launch for each pass, or for two.
#include "ntt/gpu/launches.hpp"
#include "ntt/gpu/ring_runs.hpp"

namespace papilio::launch {
namespace {

class NetworkPlan final : public Plan<recipe::Lines> {
 public:
  NetworkPlan(const Driver& driver, const recipe::Ntt& ntt)
      : driver_(driver),
        ntt_(ntt),
        point_bytes_(point_bytes_of(ntt.network.ring)),
        tables_(driver, ntt.network, ntt.columns) {
    if (ntt.inverse)
      add_passes(*ntt.inverse, inverse_tables_.emplace(driver, *ntt.inverse, ntt.columns), true);
    inverse_passes_ = launches_.size();
    add_passes(ntt.network, tables_, ntt.merges);
    std::vector<Kernel*> kernels;
    launches_.list_kernels(kernels);
    driver.load(kernels);
    copy_ = reserve(ntt.copy_bytes());
    if (ntt.inverse && !ntt.fuses) coefficients_ = reserve(ntt.batch * ntt.inverse->points * point_bytes_);
    counters_ = reserve(launches_.counter_bytes(ntt.batch));
  }

  void describe(std::ostream& stream) const override { stream << ntt_; }
  [[nodiscard]] i64 own_table_bytes() const override {
    return tables_.bytes() + (inverse_tables_ ? inverse_tables_->bytes() : 0) + launches_.bytes();
  }

  void run(const recipe::Lines& lines, const Run& run) const override {
    const i64 items = lines.items.extent;
    const i64 length = ntt_.network.points / ntt_.copies;
    const Strided in{lines.in,
                     ntt_.input_bytes(),
                     lines.items.from_stride,
                     lines.points.from_stride,
                     lines.groups.from_stride,
                     length};
    const Strided out{lines.out, point_bytes_, lines.items.to_stride, lines.points.to_stride,
                      lines.groups.to_stride};
    const auto dense = [&](Region region, i64 points) {
      const bool by_rows = ntt_.columns > 1;
      return Strided{run.at(region),      point_bytes_,   by_rows ? 1 : points,
                     by_rows ? items : 1, items * points, points};
    };
    const Strided between = ntt_.uses_copy ? dense(copy_, ntt_.network.points) : out;
    // The block that reads a tile of coefficients writes all its cosets, so they may lie where the first
    // one's do.
    Strided coefficients = ntt_.fuses ? between : dense(coefficients_, length);
    coefficients.period = length;
    const auto arguments = [&](std::size_t pass) {
      return launches_[pass].arguments(items,
                                       pass == 0                 ? in
                                       : pass <= inverse_passes_ ? coefficients
                                                                 : between,
                                       pass + 1 == launches_.size() ? out
                                       : pass < inverse_passes_     ? coefficients
                                                                    : between);
    };
    launches_.run(driver_, arguments, lines.groups.extent, run.at(counters_), run.stream);
  }

 private:
  void add_passes(const recipe::Network& network, const Tables& tables, bool merges) {
    const std::vector<recipe::Pass>& passes = network.passes;
    const bool is_main = &tables == &tables_;
    const Type native = recipe::word_of(point_bytes_);
    for (std::size_t done = 0; done < passes.size(); ++done) {
      const std::size_t index = merges ? passes.size() - 1 - done : done;
      const bool first = launches_.size() == 0;
      const bool last = is_main && done + 1 == passes.size();
      const int in_registers = ntt_.fuses && index == 0 ? 1 : 0;
      // A chain's outer pass is marked, whichever of the two runs first.
      const recipe::Pass& outer = passes[merges || done == 0 ? index : index - 1];
      const bool is_chained = done > 0 && outer.chained;
      launches_.add(network, passes[index], tables,
                    {.action = merges ? gpu::Action::merge : gpu::Action::split,
                     .source = {.type = static_cast<int>(first ? ntt_.input_type : native),
                                .reversed = first && ntt_.reverses_input ? 1 : 0,
                                .in_registers = is_main ? in_registers : 0},
                     .sink = {.reversed = last && ntt_.reverses_output ? 1 : 0,
                              .in_registers = is_main ? 0 : in_registers},
                     .admits = first,
                     .canonical = last,
                     .grouped = ntt_.grouped,
                     .columns = ntt_.columns},
                    is_chained                     ? Launches::Link::chained
                    : is_main && in_registers != 0 ? Launches::Link::fused
                                                   : Launches::Link::apart,
                    network.steps[outer.first].blocks);
    }
  }

  const Driver& driver_;
  recipe::Ntt ntt_;
  i64 point_bytes_;
  Tables tables_;
  std::optional<Tables> inverse_tables_;
  Launches launches_;
  std::size_t inverse_passes_ = 0;
  /// The dense copy of all lines, that of an extension's coefficients, and the counters of a chain.
  Region copy_;
  Region coefficients_;
  Region counters_;
};

class ByRings final : public Plan<recipe::Lines> {
 public:
  ByRings(const Driver& driver, std::vector<RingRun> runs) : runs_(std::move(runs)) {
    for (const RingRun& run : runs_) plans_.push_back(adopt(std::make_unique<NetworkPlan>(driver, run.ntt)));
  }

  void run(const recipe::Lines& lines, const Run& run) const override {
    for (std::size_t index = 0; index < runs_.size(); ++index) {
      const auto& [first, ntt] = runs_[index];
      recipe::Lines own = lines;
      own.in = static_cast<const std::byte*>(lines.in) + first * lines.groups.from_stride * ntt.input_bytes();
      own.out = static_cast<std::byte*>(lines.out) +
                first * lines.groups.to_stride * point_bytes_of(ntt.network.ring);
      own.groups.extent = std::ssize(ntt.network.primes);
      plans_[index]->run(own, run);
    }
  }

 private:
  std::vector<RingRun> runs_;
  std::vector<const NetworkPlan*> plans_;
};

}  // namespace

std::unique_ptr<Plan<recipe::Lines>> make_plan(const Driver& driver, const recipe::Ntt& ntt) {
  std::vector<RingRun> runs = ring_runs(ntt, driver.machine());
  if (runs.size() > 1) return std::make_unique<ByRings>(driver, std::move(runs));
  return std::make_unique<NetworkPlan>(driver, ntt);
}

}  // namespace papilio::launch
