// Turns a fuzzer's bytes into arguments of the C interface: most of them right, so that calls get far.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "papilio/layout.hpp"
#include "papilio/papilio.h"

namespace papilio::fuzz {

/// Every pointer that it gives is NULL or holds just what it claims, and lasts as long as this does.
class Arguments {
 public:
  explicit Arguments(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  /// Zero once the bytes have run out.
  int byte() { return next_ < bytes_.size() ? bytes_[next_++] : 0; }
  bool rarely() { return byte() >= 248; }

  /// Small, or else near a power of two of any size and sign.
  std::int64_t number() {
    const int first = byte();
    if (first < 128) return first % 9;
    if (first < 176) return first - 120;
    if (first < 208) return std::int64_t{1} << (first % 11);
    if (first < 224) return byte();
    if (first < 232) return 223 - first;
    const std::uint64_t near = (std::uint64_t{1} << (byte() % 64)) + (first % 4) - 2;
    return static_cast<std::int64_t>(first < 252 ? near : 0 - near);
  }

  /// From 0 to `last`, but rarely anything.
  std::int32_t choice(int last) {
    const int first = byte();
    return static_cast<std::int32_t>(first < 252 ? first % (last + 1) : number());
  }
  /// Half of the time the default.
  std::int32_t option(int last) { return byte() < 128 ? 0 : choice(last); }

  template <class T>
  T* room(std::size_t count) {
    const auto block = std::make_shared<std::vector<T>>(count);
    kept_.push_back(block);
    return block->data();
  }

  const std::int64_t* numbers(std::int32_t count) {
    const std::size_t size = std::clamp(count, 0, 40);
    auto* const list = room<std::int64_t>(size);
    std::generate_n(list, size, [&] { return number(); });
    return list;
  }

  papilio_uint256 wide_number() {
    papilio_uint256 wide{{static_cast<std::uint64_t>(number())}};
    for (int word = choice(4) - 1; word > 0 && word < 4; --word) wide.words[word] = number();
    return wide;
  }

  const char* text() {
    const int size = byte() % 90;
    char* const letters = room<char>(size + 1);
    std::generate_n(letters, size, [&] { return static_cast<char>(byte()); });
    return letters;
  }

  /// The struct as an older or a newer header would have it, or NULL.
  template <class Options>
  const Options* sized(Options options) {
    options.size = rarely() ? number() : sizeof options;
    const std::size_t words = std::clamp<std::size_t>(options.size, 8, 1024) / 8;
    auto* const given = room<std::uint64_t>(words);
    std::copy_n(reinterpret_cast<const char*>(&options), std::min(8 * words, sizeof options),
                reinterpret_cast<char*>(given));
    return rarely() ? nullptr : reinterpret_cast<const Options*>(given);
  }

  papilio_layout layout(std::int32_t rank) {
    return {1 + choice(PAPILIO_BFLOAT16 - 1) % 1000, rank, rarely() ? nullptr : numbers(rank),
            byte() < 192 ? nullptr : numbers(rank)};
  }

  /// Its data is NULL unless the array is small and its layout is right.
  papilio_view view(const papilio_layout& layout) {
    papilio_view view{nullptr, layout, nullptr};
    if (layout.rank < 0 || layout.rank > 32 || (layout.shape == nullptr && layout.rank > 0) ||
        layout.type < PAPILIO_BOOL || layout.type > PAPILIO_BFLOAT16)
      return view;
    double cells = 1;
    double before = 0;
    double after = 0;
    for (int axis = layout.rank; axis-- > 0;) {
      const auto extent = static_cast<double>(layout.shape[axis]);
      const double reach =
          (extent - 1) * (layout.strides ? static_cast<double>(layout.strides[axis]) : cells);
      (reach < 0 ? before : after) += std::abs(reach);
      cells *= extent;
    }
    if (!(cells > 0 && cells <= max_cells && before + after <= 4 * max_cells)) return view;
    const std::size_t size = size_of(static_cast<Type>(layout.type));
    const std::size_t bytes = static_cast<std::size_t>(before + after + 1) * size;
    auto* const data = room<std::uint8_t>(bytes);
    const std::size_t period = 1 + byte();
    for (std::size_t index = 0; index < bytes; ++index)
      data[index] = bytes_[(next_ + index % period) % bytes_.size()];
    view.data = data + static_cast<std::size_t>(before) * size;
    return view;
  }

  /// The layout, sometimes with other strides.
  papilio_view output(const papilio_layout* planned) {
    if (planned == nullptr) return view(layout(1));
    papilio_layout given = *planned;
    if (byte() >= 224) given.strides = numbers(given.rank);
    return view(given);
  }

  /// Its callback may cancel the run.
  const papilio_run_options* run_options(std::size_t workspace_bytes) {
    papilio_run_options options{};
    if (byte() >= 128 && workspace_bytes < 1 << 20) {
      options.workspace_bytes = rarely() ? workspace_bytes / 2 : workspace_bytes;
      options.workspace = room<std::uint8_t>(options.workspace_bytes);
    }
    if (rarely()) options.progress = [](void* /*context*/, double done) { return done < 0.5 ? 1 : 0; };
    return sized(options);
  }

 private:
  /// It keeps a run of direct sums short.
  static constexpr double max_cells = 2048;

  std::span<const std::uint8_t> bytes_;
  std::size_t next_ = 0;
  std::vector<std::shared_ptr<void>> kept_;
};

}  // namespace papilio::fuzz
