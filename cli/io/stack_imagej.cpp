// ImageJ's description: lines of key=value, the first of which is ImageJ=VERSION.
#include <array>
#include <cctype>
#include <cstdlib>
#include <utility>

#include "io/stack.hpp"

namespace papilio::io {
namespace {

constexpr std::array<std::pair<char, std::string_view>, 3> axis_keys = {
    {{'C', "channels"}, {'Z', "slices"}, {'T', "frames"}}};

std::optional<std::string_view> value_of(std::string_view description, std::string_view key) {
  const std::size_t start = description.find(fmt::format("\n{}=", key));
  if (start == std::string_view::npos) return std::nullopt;
  const std::string_view rest = description.substr(start + key.size() + 2);
  return rest.substr(0, rest.find('\n'));
}

/// Gives a key this value, or with none removes it. The description ends with a line break.
void set_value(std::string& description, std::string_view key, const std::optional<std::string>& value) {
  const std::string line = value ? fmt::format("{}={}\n", key, *value) : "";
  const std::size_t start = description.find(fmt::format("\n{}=", key));
  if (start == std::string::npos) {
    description += line;
  } else {
    description.replace(start + 1, description.find('\n', start + 1) - start, line);
  }
}

double number_of(std::string_view description, std::string_view key) {
  return std::strtod(std::string(value_of(description, key).value_or("0")).c_str(), nullptr);
}

}  // namespace

std::optional<Stack> read_imagej(std::string_view description, const StoredPages& pages) {
  if (!description.starts_with("ImageJ=") && !description.starts_with("SCIFIO=")) return std::nullopt;
  const auto count_of = [&](std::string_view key) {
    const std::string_view text = value_of(description, key).value_or("1");
    const std::optional<std::int64_t> count = parse_count(text);
    if (!count) fail(pages.name, "its ImageJ description is damaged: {} is {}", key, excerpt(text));
    return std::max<std::int64_t>(*count, 1);
  };
  // The innermost axis comes first.
  std::string order(value_of(description, "order").value_or("czt"));
  for (char& letter : order) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  if (!std::ranges::is_permutation(order, std::string_view("CZT"))) {
    fail(pages.name, "its ImageJ description is damaged: order is {}", excerpt(order));
  }
  const auto stack_with = [&](std::int64_t channels) {
    Stack stack;
    for (const char letter : std::string(order.rbegin(), order.rend())) {
      stack.add_axis(letter, letter == 'C' ? channels : count_of(letter == 'Z' ? "slices" : "frames"));
    }
    return stack;
  };
  const auto fits = [&](const Stack& stack) {
    return stack.planes == pages.count() || (pages.count() == 1 && stack.planes <= pages.contiguous_planes);
  };

  Stack stack = stack_with(count_of("channels"));
  if (stack.planes == 1) stack = plain_stack(count_of("images"));
  if (fits(stack)) return stack;
  // Bio-Formats counts the samples of a pixel as channels.
  if (count_of("channels") == pages.samples && pages.samples > 1 && fits(stack_with(1))) return stack_with(1);
  // Files that were joined keep the description of the first.
  if (stack.planes < pages.count() && std::ranges::all_of(stack.axes, is_spatial))
    return plain_stack(pages.count());
  fail(pages.name, "its ImageJ description promises {}, but the file holds {}",
       counted(stack.planes, "image"), std::max(pages.count(), pages.contiguous_planes));
}

void update_imagej(Image& image, const Layout& result, const Change& change) {
  std::string& description = image.description;
  if (!description.ends_with('\n')) description += '\n';
  set_value(description, "images", std::to_string(image.extent_of("TZCQ", result.shape())));
  for (const auto& [letter, key] : axis_keys) {
    const std::int64_t extent = image.extent_of({&letter, 1}, result.shape());
    set_value(description, key, extent > 1 ? std::optional(std::to_string(extent)) : std::nullopt);
  }

  // An origin is the index of the pixel whose coordinate is 0.
  for (const auto& [letters, key] : {std::pair("X", "xorigin"), {"Y", "yorigin"}, {"ZQ", "zorigin"}}) {
    const std::size_t axis = image.axes.find_first_of(letters);
    if (axis == std::string::npos || (*change.shift)[axis] == 0) continue;
    set_value(description, key,
              fmt::to_string(number_of(description, key) - static_cast<double>((*change.shift)[axis])));
  }

  const bool keeps_type = result.type() == image.sample_type;
  if ((!keeps_type || !change.keeps_levels) &&
      (value_of(description, "min") || value_of(description, "max"))) {
    image.dropped.emplace_back("display range");
    for (const std::string_view key : {"min", "max"}) set_value(description, key, std::nullopt);
  }
  // Function 0 is c0 + c1 * value. No other commutes with a sum.
  const bool is_linear = value_of(description, "cf") == "0";
  if (value_of(description, "cf") &&
      !(is_linear && (change.keeps_levels || number_of(description, "c0") == 0))) {
    image.dropped.emplace_back("calibration of values");
    for (const std::string_view key : {"cf", "c0", "c1", "c2", "c3", "c4", "vunit"})
      set_value(description, key, std::nullopt);
  }
}

}  // namespace papilio::io
