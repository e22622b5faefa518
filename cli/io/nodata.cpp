// Finds the samples that a nodata value marks, and chooses such a value for a result.
#include "io/nodata.hpp"

#include <cmath>
#include <cstring>
#include <limits>

#include "base/bytes.hpp"
#include "io/types.hpp"

namespace papilio::io {
namespace {

/// The value of type T that a nodata tag means, if there is one.
template <class T>
std::optional<T> as_sample(long double nodata) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (nodata != std::trunc(nodata) || nodata < Limits::min() || nodata > Limits::max()) return std::nullopt;
    return static_cast<T>(nodata);
  } else if constexpr (std::is_same_v<T, kernel::Half>) {
    return T(static_cast<double>(nodata));
  } else {
    // The largest float is a common choice, and is often printed with as few as six digits.
    constexpr long double largest = std::numeric_limits<T>::max();
    return static_cast<T>(std::abs(std::abs(nodata) / largest - 1) < 5e-6L ? std::copysign(largest, nodata)
                                                                           : nodata);
  }
}

/// Where the samples of an array are missing. A complex one is missing if its real part is.
template <class T>
struct Gaps {
  const T* values;
  std::int64_t pixels;
  std::int64_t samples;
  /// 2 for complex samples.
  std::int64_t parts;
  std::optional<std::int64_t> alpha;
  std::optional<T> nodata;
  const char* mask;

  /// Calls `visit` with the index in `values` of each.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::int64_t pixel = 0, index = 0; pixel < pixels; ++pixel) {
      const bool is_masked = mask != nullptr && mask[pixel] == 0;
      for (std::int64_t sample = 0; sample < samples; ++sample, index += parts) {
        if ((is_masked || nodata == values[index]) && sample != alpha) visit(index);
      }
    }
  }
};

template <class T>
Pixels integers_as_floats(const std::string& name, const Layout& layout, const Gaps<T>& gaps,
                          const ReadOptions& options) {
  using Float = std::conditional_t<sizeof(T) <= 2, float, double>;
  const Layout wide(type_of<Float>, layout.shape());
  const Pixels floats{wide, allocate_pixels(name, bytes_of(wide), options)};
  auto* const cells = static_cast<Float*>(floats.memory.get());
  std::copy_n(gaps.values, wide.size(), cells);
  gaps.for_each([&](std::int64_t index) { cells[index] = std::numeric_limits<Float>::quiet_NaN(); });
  for (std::int64_t index = 0; sizeof(T) == 8 && index < wide.size(); ++index) {
    if (!std::isnan(cells[index]) && cells[index] != static_cast<long double>(gaps.values[index])) {
      fail(name, "it has nodata cells, so it is read as float64, which cannot hold its value {}",
           gaps.values[index]);
    }
  }
  return floats;
}

/// One byte for each cell, which is 1 where that is NaN; or null if none is.
std::shared_ptr<void> find_nans(const View<const void>& array, const std::string& scratch_folder) {
  std::shared_ptr<void> flags;
  const std::int64_t count = array.layout().size();
  visit_real(array.layout().type(), [&]<class T>(T) {
    if constexpr (!std::is_integral_v<T>) {
      const auto is_nan = [](T value) { return std::isnan(widen(value)); };
      const std::span cells(static_cast<const T*>(array.data()), count);
      if (std::ranges::none_of(cells, is_nan)) return;
      flags = allocate(count, scratch_folder);
      std::ranges::transform(cells, static_cast<bool*>(flags.get()), is_nan);
    }
  });
  return flags;
}

template <class T>
void mark_integers(const std::string& name, std::span<T> cells, const bool* is_missing, Image& image,
                   const WriteOptions& options) {
  using Limits = std::numeric_limits<T>;
  const auto uses_of = [&](T value) {
    std::int64_t uses = 0;
    for (std::size_t index = 0; index < cells.size(); ++index)
      uses += cells[index] == value && (is_missing == nullptr || !is_missing[index]) ? 1 : 0;
    return uses;
  };
  const std::optional<T> own = as_sample<T>(*image.nodata);
  const bool had_value = !std::isnan(*image.nodata);
  image.nodata.reset();
  if (is_missing == nullptr) {
    if (own && uses_of(*own) == 0) image.nodata = *own;
    if (!image.nodata) image.dropped.emplace_back(had_value ? "nodata value" : "mask");
    return;
  }

  const T far_end = Limits::is_signed ? Limits::min() : Limits::max();
  const std::array<T, 3> choices = {own.value_or(far_end), far_end, Limits::is_signed ? Limits::max() : T{0}};
  const auto unused = std::ranges::find_if(choices, [&](T value) { return uses_of(value) == 0; });
  const T nodata = unused != choices.end() ? *unused : choices[0];
  if (unused == choices.end()) {
    if (!options.clip) {
      fail(name,
           "{} would be taken for nodata, which is {}; --clip moves such cells by 1, and a wider --dtype "
           "keeps them",
           counted(uses_of(nodata), "cell"), nodata);
    }
    options.notify(
        fmt::format("{}: moved {} by 1, since {} is nodata", name, counted(uses_of(nodata), "cell"), nodata));
    std::ranges::replace(cells, nodata, static_cast<T>(nodata == Limits::max() ? nodata - 1 : nodata + 1));
  } else if (nodata != own) {
    options.notify(fmt::format("{}: its nodata value is {}", name, nodata));
  }
  for (std::size_t index = 0; index < cells.size(); ++index) {
    if (is_missing[index]) cells[index] = nodata;
  }
  image.nodata = nodata;
}

}  // namespace

SampleBytes sample_bytes(Type type, long double value) {
  SampleBytes bytes{};
  visit_real(real_part_of(type), [&]<class T>(T) {
    if (const std::optional<T> sample = as_sample<T>(value)) std::memcpy(bytes.data(), &*sample, sizeof(T));
  });
  return bytes;
}

std::string nodata_text(long double nodata) {
  return std::isnan(nodata) ? "nan" : fmt::format("{:.0f}", nodata);
}

Pixels nodata_as_nan(const std::string& name, const Pixels& pixels, const Image& image, const char* mask,
                     const ReadOptions& options) {
  const Layout& layout = pixels.layout;
  const std::int64_t samples = image.extent_of("S", layout.shape());
  Pixels result = pixels;
  visit_real(real_part_of(layout.type()), [&]<class T>(T) {
    auto* const values = static_cast<T*>(pixels.memory.get());
    const Gaps<T> gaps{.values = values,
                       .pixels = layout.size() / samples,
                       .samples = samples,
                       .parts = kind_of(layout.type()) == 'c' ? 2 : 1,
                       .alpha = image.alpha_sample(layout.shape()),
                       .nodata = as_sample<T>(*image.nodata),
                       .mask = mask};
    if constexpr (std::is_integral_v<T>) {
      bool has_gaps = false;
      gaps.for_each([&](std::int64_t /*index*/) { has_gaps = true; });
      if (has_gaps) result = integers_as_floats(name, layout, gaps, options);
    } else {
      gaps.for_each([&](std::int64_t index) { values[index] = T(std::numeric_limits<float>::quiet_NaN()); });
    }
  });
  return result;
}

void mark_nodata(const std::string& name, const View<void>* unrounded, const View<void>& stored, Image& image,
                 const WriteOptions& options) {
  if (!is_integer(stored.layout().type())) {
    image.nodata = std::numeric_limits<long double>::quiet_NaN();
    return;
  }
  const std::shared_ptr<void> flags =
      unrounded != nullptr ? find_nans(*unrounded, options.scratch_folder) : nullptr;
  visit_integer(stored.layout().type(), [&]<class T>(T) {
    mark_integers(name, std::span(static_cast<T*>(stored.data()), stored.layout().size()),
                  static_cast<const bool*>(flags.get()), image, options);
  });
}

}  // namespace papilio::io
