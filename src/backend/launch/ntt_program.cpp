// Runs number-theoretic transforms on a GPU: one launch for each pass.
#include "backend/launch/passes.hpp"

namespace papilio::launch {
namespace {

constexpr i64 point_bytes = sizeof(u64);

class NttProgram final : public recipe::NttProgram {
 public:
  NttProgram(const Driver& driver, const recipe::Ntt& ntt)
      : driver_(driver), ntt_(ntt), tables_(driver, ntt.network) {
    const std::vector<recipe::Pass>& passes = ntt.network.passes;
    for (std::size_t index = 0; index < passes.size(); ++index) {
      const bool last = index + 1 == passes.size();
      launches_.emplace_back(ntt.network, passes[ntt.merges ? passes.size() - 1 - index : index], tables_,
                             Role{.action = ntt.merges ? gpu::Action::merge : gpu::Action::split,
                                  .source = {0, static_cast<int>(index == 0 ? ntt.input_type : Type::uint64)},
                                  .canonical = last,
                                  .reverses = last && ntt.reverses});
    }
    // Only the innermost two passes are chained.
    if (passes.size() > 1 && passes[passes.size() - 2].chained) {
      chain_start_ = ntt.merges ? 0 : passes.size() - 2;
      chain_.emplace(launches_[chain_start_], launches_[chain_start_ + 1]);
    }
    std::vector<Kernel*> kernels;
    for (std::size_t index = 0; index < launches_.size(); index += starts_chain(index) ? 2 : 1) {
      kernels.push_back(starts_chain(index) ? &chain_->kernel : &launches_[index].kernel);
    }
    driver.load(kernels);
  }

  [[nodiscard]] i64 workspace_bytes() const override {
    return copy_bytes() + (chain_ ? chain_->counter_bytes(ntt_.batch) : 0);
  }
  [[nodiscard]] i64 table_bytes() const override {
    return tables_.bytes() + std::ssize(launches_) * i64{sizeof(PassLaunch)};
  }

  void run(const recipe::Lines& lines, const recipe::Run& run) const override {
    const Strided in{lines.in, static_cast<i64>(size_of(ntt_.input_type)), lines.items.from_stride,
                     lines.points.from_stride};
    const Strided out{lines.out, point_bytes, lines.items.to_stride, lines.points.to_stride};
    const Strided between =
        copy_bytes() > 0 ? Strided{run.workspace, point_bytes, ntt_.network.points, 1} : out;
    bool backwards = false;
    const auto arguments = [&](std::size_t index) {
      gpu::PassArguments made = launches_[index].arguments(lines.items.extent, index == 0 ? in : between,
                                                           index + 1 == launches_.size() ? out : between);
      if (backwards) made.last_tile = static_cast<gpu::u32>(launches_[index].tiles(lines.items.extent) - 1);
      return made;
    };
    for (std::size_t index = 0; index < launches_.size(); ++index, backwards = !backwards) {
      if (starts_chain(index)) {
        chain_->run(driver_, {arguments(index), arguments(index + 1)}, run.workspace + copy_bytes(),
                    run.stream);
        ++index;
      } else {
        launches_[index].run(driver_, arguments(index), run.stream);
      }
    }
  }

 private:
  /// A last pass that reverses writes to the tiles of other blocks, so it cannot work in place.
  [[nodiscard]] i64 copy_bytes() const {
    return ntt_.reverses && launches_.size() > 1 ? ntt_.batch * ntt_.network.points * point_bytes : 0;
  }
  [[nodiscard]] bool starts_chain(std::size_t index) const { return chain_ && index == chain_start_; }

  const Driver& driver_;
  recipe::Ntt ntt_;
  Tables tables_;
  std::vector<PassLaunch> launches_;
  std::optional<ChainLaunch> chain_;
  std::size_t chain_start_ = 0;
};

}  // namespace

std::unique_ptr<recipe::NttProgram> Driver::prepare(const recipe::Ntt& ntt) const {
  return std::make_unique<NttProgram>(*this, ntt);
}

}  // namespace papilio::launch
