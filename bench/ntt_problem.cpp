// The transforms and low-degree extensions that are timed.
#include "ntt_problem.hpp"

#include <fmt/core.h>

#include <cmath>
#include <stdexcept>

#include "common.hpp"
#include "elements.hpp"

namespace papilio::bench {
namespace {

using test::Array;
using test::KnownField;

constexpr std::int64_t blowup = 2;
constexpr int samples = 6;

std::string kind_of(const NttProblem& problem) {
  const char* orders = problem.out_order == Order::bitrev ? "NR" : "NN";
  return fmt::format("{}{}{}{}", problem.lde ? "LDE" : orders, problem.negacyclic ? " negacyclic" : "",
                     problem.columns ? " row-major" : "", problem.inverse ? " inverse" : "");
}

Extents shape_of(const NttProblem& problem) {
  const std::int64_t length = std::int64_t{1} << problem.log_length;
  if (problem.lines == 1) return {length};
  return problem.columns ? Extents{length, problem.lines} : Extents{problem.lines, length};
}

Line line_of(const NttProblem& problem, const KnownField& field, const Array& x, std::int64_t index) {
  const std::int64_t length = test::cells_in(field.element_shape(x.shape())) / problem.lines;
  return {.field = &field,
          .cells = &x,
          .length = length,
          .first = problem.columns ? index : index * length,
          .step = problem.columns ? problem.lines : 1,
          .prime = field.prime_of(index, problem.lines)};
}

bool agrees_at_sample(const NttProblem& problem, const KnownField& field, const Array& from,
                      const Array& values, std::uint64_t sample) {
  const auto index = static_cast<std::int64_t>(random_word(sample) % problem.lines);
  const Line in = line_of(problem, field, from, index);
  const Line out = line_of(problem, field, values, index);
  const test::Modulus& m = field.modulus(in.prime);
  const auto k = static_cast<std::int64_t>(random_word(~sample) % out.length);
  std::int64_t reversed = 0;
  for (std::int64_t bit = 1; bit < out.length; bit *= 2) reversed = (2 * reversed) + (k / bit % 2);
  const Uint256 value = out[problem.out_order == Order::natural ? k : reversed];
  const Uint256 point = problem.negacyclic
                            ? m.power(field.negacyclic_root(2 * out.length, in.prime), (2 * k) + 1)
                            : m.power(field.root(out.length, in.prime), k);
  return value ==
         (problem.lde ? in.interpolate(m.multiply(field.shift(in.prime), point)) : in.evaluate(point));
}

/// Sampled values are right; and the n values of a polynomial on any coset sum to n times its first
/// coefficient, which leaves no cell unread. `from` holds coefficients, or the values that were extended.
bool is_right(const NttProblem& problem, const KnownField& field, const Array& from, const Array& values) {
  std::optional<std::vector<Uint256>> expected = canonical_sums(field, from);
  if (!expected) return false;
  if (!problem.lde) {
    std::ranges::fill(*expected, 0);
    for (std::int64_t index = 0; index < problem.lines; ++index) {
      const Line line = line_of(problem, field, from, index);
      expected->at(line.prime) = field.modulus(line.prime).add(expected->at(line.prime), line[0]);
    }
  }
  for (std::size_t prime = 0; prime < expected->size(); ++prime) {
    const std::int64_t factor = problem.lde ? blowup : std::int64_t{1} << problem.log_length;
    expected->at(prime) = field.modulus(prime).multiply(expected->at(prime), factor);
  }
  std::atomic<int> agreeing = 0;
  on_all_cores(samples, [&](std::size_t sample) {
    agreeing += agrees_at_sample(problem, field, from, values, sample) ? 1 : 0;
  });
  return agreeing == samples && canonical_sums(field, values) == expected;
}

}  // namespace

std::string NttProblem::series() const { return field + " " + kind_of(*this); }

std::string NttProblem::name() const {
  return fmt::format("{} 2^{}{} {}", field, log_length, lines > 1 ? " x " + count_name(lines) : "",
                     kind_of(*this));
}

double NttProblem::work() const { return std::ldexp(static_cast<double>(lines * log_length), log_length); }

Layout NttProblem::layout() const {
  const KnownField known = field_called(field, lines);
  return {known.type(), known.array_shape(shape_of(*this))};
}

NttProblem::Plan NttProblem::plan(const Device& device) const {
  const KnownField known = field_called(field, lines);
  const int axis = columns ? 0 : -1;
  if (lde)
    return LdePlan(device, layout(), blowup, {.field = known.field(), .axis = axis, .out_order = out_order});
  return NttPlan(device, layout(),
                 {.field = known.field(),
                  .axis = axis,
                  .negacyclic = negacyclic,
                  .out_order = out_order,
                  .directions = inverse ? Directions::inverse : Directions::forward});
}

std::vector<NttProblem> ntt_widths(int log_cells) {
  std::vector<NttProblem> problems;
  for (const char* field : {"goldilocks", "babybear"}) {
    for (const auto& [width, log_width] : {std::pair{3, 2}, {135, 7}}) {
      for (const bool columns : {false, true}) {
        problems.push_back(
            {.field = field, .log_length = log_cells - log_width, .lines = width, .columns = columns});
      }
    }
  }
  return problems;
}

std::vector<NttProblem> ntt_sweep(int last, std::int64_t least_cells) {
  struct Series {
    const char* field;
    Order order;
    int step;
    /// A wide element takes the memory of four words, and the time of many more.
    int log_shrink = 0;
  };
  std::vector<NttProblem> problems;
  for (const Series& series : {Series{"goldilocks", Order::bitrev, 1},
                               {"goldilocks", Order::natural, 1},
                               {"babybear", Order::bitrev, 2},
                               {"60-bit", Order::bitrev, 2},
                               {"bn254", Order::bitrev, 3, 4}}) {
    for (const bool inverse : {false, true}) {
      for (int bits = 8; bits <= last - series.log_shrink; bits += series.step) {
        problems.push_back(
            {.field = series.field,
             .log_length = bits,
             .lines = std::max<std::int64_t>(1, least_cells >> (bits + (series.log_shrink / 2))),
             .out_order = series.order,
             .inverse = inverse});
      }
    }
  }
  return problems;
}

ReadyNtt::ReadyNtt(const NttProblem& problem, const Device& device, Stream stream)
    : inverse_(problem.inverse),
      plan_(problem.plan(device)),
      in_(device, Type::uint8, {0}),
      workspace_(
          device,
          {std::visit([](const auto& plan) { return static_cast<std::int64_t>(plan.workspace_bytes()); },
                      plan_)}),
      options_{.stream = stream, .workspace = span_of(workspace_)} {
  const KnownField field = field_called(problem.field, problem.lines);
  const Array before = random_elements(field, shape_of(problem), 0);
  in_ = Buffer<void>(device, before.type(), before.shape());
  if (problem.lde || problem.out_order == Order::natural) {
    separate_out_.emplace(device, before.type(),
                          std::visit([](const auto& plan) { return plan.result_layout().shape(); }, plan_));
  }
  copy(before.view(), in_, stream);
  run();
  const Array after = downloaded(out(), stream);
  if (!is_right(problem, field, inverse_ ? after : before, inverse_ ? before : after)) {
    throw std::runtime_error(fmt::format("Papilio is wrong on {}:\n{}", problem.name(), describe()));
  }
}

void ReadyNtt::run() {
  if (const auto* plan = std::get_if<NttPlan>(&plan_)) {
    inverse_ ? plan->inverse(in_, out(), options_) : plan->forward(in_, out(), options_);
  } else {
    std::get<LdePlan>(plan_).run(in_, out(), options_);
  }
}

std::string ReadyNtt::describe() const {
  return std::visit([](const auto& plan) { return plan.describe(); }, plan_);
}

}  // namespace papilio::bench
