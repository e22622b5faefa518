// Runs number-theoretic transforms on a GPU: one launch for each pass.
#include "network/gpu/pass_launch.hpp"
#include "ntt/recipe.hpp"

namespace papilio::launch {
namespace {

class NetworkPlan final : public Plan<recipe::Lines> {
 public:
  NetworkPlan(const Driver& driver, const recipe::Ntt& ntt)
      : driver_(driver),
        ntt_(ntt),
        point_bytes_(point_bytes_of(ntt.network.ring)),
        tables_(driver, ntt.network, ntt.columns) {
    const std::vector<recipe::Pass>& passes = ntt.network.passes;
    const Type native = recipe::word_of(point_bytes_);
    for (std::size_t index = 0; index < passes.size(); ++index) {
      const bool first = index == 0;
      const bool last = index + 1 == passes.size();
      launches_.emplace_back(ntt.network, passes[ntt.merges ? passes.size() - 1 - index : index], tables_,
                             Role{.action = ntt.merges ? gpu::Action::merge : gpu::Action::split,
                                  .source = {0, static_cast<int>(first ? ntt.input_type : native),
                                             first && ntt.reverses_input ? 1 : 0},
                                  .sink = {0, 0, last && ntt.reverses_output ? 1 : 0},
                                  .admits = first,
                                  .canonical = last,
                                  .grouped = ntt.grouped,
                                  .columns = ntt.columns});
    }
    // Only the innermost two passes are chained.
    if (passes.size() > 1 && passes[passes.size() - 2].chained) {
      chain_start_ = ntt.merges ? 0 : passes.size() - 2;
      chain_.emplace(launches_[chain_start_], launches_[chain_start_ + 1],
                     ntt.network.steps[passes[passes.size() - 2].first].blocks);
    }
    std::vector<Kernel*> kernels;
    for (std::size_t index = 0; index < launches_.size(); index += starts_chain(index) ? 2 : 1) {
      kernels.push_back(starts_chain(index) ? &chain_->kernel : &launches_[index].kernel);
    }
    driver.load(kernels);
    copy_ = reserve(ntt.copy_bytes());
    if (chain_) counters_ = reserve(chain_->counter_bytes(ntt.batch));
  }

  void describe(std::ostream& stream) const override { stream << ntt_; }
  [[nodiscard]] i64 own_table_bytes() const override {
    return tables_.bytes() + std::ssize(launches_) * i64{sizeof(PassLaunch)};
  }

  void run(const recipe::Lines& lines, const Run& run) const override {
    const i64 items = lines.items.extent;
    const i64 groups = lines.groups.extent;
    const i64 points = ntt_.network.points;
    const Strided in{lines.in,
                     ntt_.input_bytes(),
                     lines.items.from_stride,
                     lines.points.from_stride,
                     lines.groups.from_stride,
                     points / ntt_.copies};
    const Strided out{lines.out, point_bytes_, lines.items.to_stride, lines.points.to_stride,
                      lines.groups.to_stride};
    const bool by_rows = ntt_.columns > 1;
    const Strided copy{run.at(copy_), point_bytes_, by_rows ? 1 : points, by_rows ? items : 1,
                       items * points};
    const Strided& between = ntt_.uses_copy ? copy : out;
    // Launches take their tiles in alternating order, so that each starts on those that are still in L2.
    bool backwards = false;
    const auto arguments = [&](std::size_t index) {
      gpu::PassArguments made = launches_[index].arguments(items, index == 0 ? in : between,
                                                           index + 1 == launches_.size() ? out : between);
      if (backwards) made.last_tile = static_cast<gpu::u32>(groups * made.group_tiles - 1);
      return made;
    };
    for (std::size_t index = 0; index < launches_.size(); ++index, backwards = !backwards) {
      if (starts_chain(index)) {
        chain_->run(driver_, {arguments(index), arguments(index + 1)}, groups, run.at(counters_), run.stream);
        ++index;
      } else {
        launches_[index].run(driver_, arguments(index), run.stream, groups);
      }
    }
  }

 private:
  [[nodiscard]] bool starts_chain(std::size_t index) const { return chain_ && index == chain_start_; }

  const Driver& driver_;
  recipe::Ntt ntt_;
  i64 point_bytes_;
  Tables tables_;
  std::vector<PassLaunch> launches_;
  std::optional<ChainLaunch> chain_;
  std::size_t chain_start_ = 0;
  /// The dense copy of all lines, and the counters of the chain.
  Region copy_;
  Region counters_;
};

}  // namespace

std::unique_ptr<Plan<recipe::Lines>> make_plan(const Driver& driver, const recipe::Ntt& ntt) {
  return std::make_unique<NetworkPlan>(driver, ntt);
}

}  // namespace papilio::launch
