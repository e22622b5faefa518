// Finds the memory of a run, and runs the steps.
#include "runner.hpp"

namespace papilio::fftw {
namespace {

/// Up to this size, scratch lies on the stack and an FftPlan finds its own workspace.
constexpr std::size_t max_small_bytes = 16 << 10;

Bases bases_of(const Arrays& arrays, std::byte* scratch) {
  return {arrays.in.real, arrays.in.imaginary, arrays.out.real, arrays.out.imaginary,
          reinterpret_cast<Address>(scratch)};
}

}  // namespace

Runner::Runner(Recipe recipe, const Arrays& usual) : recipe_(std::move(recipe)), usual_(usual) {
  if (std::max(recipe_.scratch_bytes, recipe_.workspace_bytes) > max_small_bytes) memory_ = new_memory();
  if (recipe_.pieces.size() != 1 || recipe_.pieces[0].steps.size() != 1) return;
  if (const auto* const transform = std::get_if<Transform>(&recipe_.pieces[0].steps.front())) {
    const Bases bases = bases_of(usual, nullptr);
    views_.emplace(Views{*transform, transform->in_view(bases), transform->out_view(bases)});
    is_immediate_ = !memory_;
  }
}

Buffer<std::uint8_t> Runner::new_memory() const {
  return {Device(), {static_cast<i64>(recipe_.scratch_bytes + recipe_.workspace_bytes)}};
}

void Runner::run(const Arrays& arrays) const {
  if (!memory_) {
    alignas(64) std::array<std::byte, max_small_bytes> scratch;
    return run_in(arrays, scratch.data(), no_options_);
  }
  const auto run_with = [&](Buffer<std::uint8_t>& memory) {
    auto* const scratch = reinterpret_cast<std::byte*>(memory.data());
    run_in(arrays, scratch, {.workspace = {scratch + recipe_.scratch_bytes, recipe_.workspace_bytes}});
  };
  if (is_taken_.test_and_set(std::memory_order_acquire)) {
    Buffer<std::uint8_t> own = new_memory();
    run_with(own);
  } else {
    // A run that throws ends the program, so the flag needs no guard.
    run_with(*memory_);
    is_taken_.clear(std::memory_order_release);
  }
}

void Runner::run_in(const Arrays& arrays, std::byte* scratch, const RunOptions& options) const {
  if (views_ && arrays == usual_) return views_->transform.run(views_->in, views_->out, options);
  Bases bases = bases_of(arrays, scratch);
  for (const Pieces& pieces : recipe_.pieces) {
    for (i64 piece = 0; piece < pieces.count; ++piece) {
      for (const auto& step : pieces.steps) {
        if (const auto* const transform = std::get_if<Transform>(&step)) {
          transform->run(transform->in_view(bases), transform->out_view(bases), options);
        } else {
          std::get<Move>(step).run(bases);
        }
      }
      bases = {bases[0] + pieces.in_step, bases[1] + pieces.in_step, bases[2] + pieces.out_step,
               bases[3] + pieces.out_step, bases[4]};
    }
  }
}

std::string Runner::describe() const {
  std::string text;
  for (const Pieces& pieces : recipe_.pieces) {
    if (pieces.count > 1) {
      text += "For each of " + std::to_string(pieces.count) + " pieces of the batch:\n";
    } else if (!text.empty()) {
      text += "For the rest of the batch:\n";
    }
    for (const auto& step : pieces.steps) {
      const auto* const transform = std::get_if<Transform>(&step);
      text += transform != nullptr ? transform->plan.describe() : std::get<Move>(step).describe();
      if (!text.ends_with('\n')) text += '\n';
    }
  }
  return text.empty() ? "Nothing to do\n" : text;
}

}  // namespace papilio::fftw
