// papilio match-template, and the factors of papilio convolve-separable.
#include "filters.hpp"

#include "image_axes.hpp"
#include "io/image.hpp"
#include "steps.hpp"
#include "tables.hpp"
#include "terminal.hpp"

namespace papilio::cli {

std::vector<io::Array> read_factors(const Common& common, io::Array& a) {
  std::vector<io::Array> factors;
  for (std::size_t input = 1; input < common.inputs.size(); ++input) {
    io::Array& factor = factors.emplace_back(io::read(common.inputs[input], read_options(common, input)));
    settle_factor(common, input, a, factor);
    const Layout& layout = factor.view.layout();
    const auto longest = std::ranges::max_element(layout.shape()) - layout.shape().begin();
    if (layout.rank() == 0 || layout.size() == 0 || layout.shape()[longest] != layout.size())
      io::fail(describe(common.inputs[input], factor), "a factor is one row or one column of numbers");
    factor.view = {factor.view.data(), {layout.type(), {layout.size()}, {layout.strides()[longest]}}};
  }
  return factors;
}

io::Array kernel_of(const std::string& subject, const io::Array& a, std::span<const io::Array> factors,
                    bool has_values, Extents& axes) {
  const auto rank =
      static_cast<std::int64_t>(a.image ? spatial_axes(*a.image).size() : a.view.layout().rank());
  const std::int64_t count = std::ssize(factors);
  if (axes.empty() && (a.image ? count <= rank : count == rank)) {
    for (std::int64_t axis = rank - count; axis < rank; ++axis) axes.push_back(axis);
  }
  if (std::ssize(axes) != count ||
      std::ranges::any_of(axes, [&](std::int64_t axis) { return axis < -rank || axis >= rank; })) {
    io::fail(subject, "--axes must name one of its {} {}axes for each of {}", rank, a.image ? "spatial " : "",
             io::counted(factors.size(), "factor"));
  }
  // The outer product of the factors, or of just their first weights, which has the same type.
  Extents shape(std::vector<std::int64_t>(rank, 1));
  auto product = std::make_shared<Buffer<void>>(Device(), Type::boolean, shape);
  *static_cast<bool*>(product->data()) = true;
  for (std::int64_t index = 0; index < count; ++index) {
    const View<const void>& factor = factors[index].view;
    shape[(axes[index] + rank) % rank] = factor.layout().size();
    const View<const void> taken =
        has_values ? factor : View<const void>(factor.data(), {factor.layout().type(), {1}});
    *product = convolve<void>(*product, taken, {.axes = {axes[index]}});
  }
  const Layout layout =
      has_values ? product->layout()
                 : Layout(product->layout().type(), shape, Extents(std::vector<std::int64_t>(rank, 0)));
  return {{product->data(), layout}, product};
}

void run(const MatchCommand& command) {
  const Common& common = command.common;
  Stats stats;
  io::Output output(common.output);
  const Device device = open_device(common);
  stats.finish("open");

  note_shared_table_flags(common);
  io::Array image = io::read(common.inputs[0], read_options(common, 0));
  io::Array pattern = io::read(common.inputs[1], read_options(common, 1));
  settle_tables(common, image, pattern);
  const std::string subject = fmt::format("cannot match {} in {}", describe(common.inputs[1], pattern),
                                          describe(common.inputs[0], image));
  stats.finish("read");

  const Layout layout =
      about(subject, [&] { return match_template_layout(image.view.layout(), pattern.view.layout()); });
  // A pixel's samples are matched together, so the scores have no such axis.
  const bool has_samples = std::ranges::any_of(std::array{&image, &pattern}, [](const io::Array* input) {
    return input->image && input->image->has_samples_axis();
  });
  const std::size_t rank = layout.rank() - (has_samples ? 1 : 0);
  if (has_samples && layout.shape()[rank] > 1) io::fail(subject, "their pixels must have the same channels");
  const Extents shape(std::vector(layout.shape().begin(), layout.shape().begin() + rank));
  const View<void> scores(
      output.prepare(layout.type(), shape, write_options(common, std::nullopt, false)).data(), layout);
  about(subject, [&] {
    Progress progress;
    match_template(device, image.view, pattern.view, scores, progress.options());
  });
  stats.finish("run");

  output.commit();
  stats.finish("write");
  if (common.stats) stats.print(device, "template matching\n", 0);
}

}  // namespace papilio::cli
