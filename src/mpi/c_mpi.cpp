// The C interface. A rank's own arguments are checked `together`, so that a wrong one stops all ranks.
#include <algorithm>
#include <cstring>
#include <variant>

#include "c/bridge.hpp"
#include "papilio/mpi.h"
#include "papilio/mpi.hpp"

namespace c = papilio::c;
namespace mpi = papilio::mpi;

struct papilio_mpi_plan : c::Pinned {
  std::variant<std::monostate, mpi::FftPlan, mpi::NttPlan, mpi::LdePlan, mpi::ConvolutionPlan> plan;
  const mpi::Plan* common = nullptr;
  papilio_layout result_layout{};
  papilio_mpi_box result_box{};
  std::string description;
};

namespace {

using mpi::detail::together;

mpi::Box to_box(const papilio_mpi_box& box, const std::string& name) {
  if (box.rank < 0 || std::cmp_greater(box.rank, papilio::max_rank) ||
      (box.rank > 0 && (box.begin == nullptr || box.shape == nullptr))) {
    c::refuse("the box of " + name + " has rank " + std::to_string(box.rank) +
              "; give the array's rank with a begin and a shape, or 0 for an empty box");
  }
  const auto rank = static_cast<std::size_t>(box.rank);
  return {papilio::Extents(std::span(box.begin, rank)), papilio::Extents(std::span(box.shape, rank))};
}

papilio::Layout global_layout(const papilio_mpi_input* input, const std::string& name) {
  papilio_layout layout = c::required(input, name).layout;
  layout.strides = nullptr;
  return c::to_layout(&layout, name);
}

mpi::Input to_input(const papilio_mpi_input* input, const std::string& name) {
  const papilio::Layout layout = global_layout(input, name);
  return {layout.type(), layout.shape(), to_box(input->box, name)};
}

/// Makes a Plan. `read` gives those arguments of its constructor that lie between the context and the box.
template <class Plan, class Read>
papilio_status create(MPI_Comm communicator, const papilio_mpi_options* given, papilio_mpi_plan** handle,
                      const Read& read) {
  return c::guard([&] {
    if (handle != nullptr) *handle = nullptr;
    std::unique_ptr<papilio_mpi_plan> made;
    std::optional<decltype(read())> arguments;
    mpi::Context context{communicator};
    std::optional<mpi::Box> out;
    together(communicator, [&] {
      c::required(handle, "plan");
      const papilio_mpi_options options = c::read_options(given);
      context = {communicator, c::to_device(options.device), options.chunk_bytes};
      if (options.out != nullptr) out = to_box(*options.out, "out");
      arguments = read();
      made = std::make_unique<papilio_mpi_plan>();
    });
    const mpi::Plan& plan = std::apply(
        [&](const auto&... each) -> Plan& { return made->plan.emplace<Plan>(context, each..., out); },
        *arguments);
    together(communicator, [&] { made->description = plan.describe(); });
    made->common = &plan;
    made->result_layout = c::borrow(plan.result_layout());
    made->result_box = {made->result_layout.rank, plan.result_box().begin.begin(),
                        plan.result_box().shape.begin()};
    *handle = made.release();
  });
}

enum class Call { forward, inverse, convolve };

papilio_status run(Call call, const papilio_mpi_plan* handle, std::array<const papilio_view*, 3> given,
                   const papilio_run_options* given_options, papilio_mpi_report* report) {
  return c::guard([&] {
    const auto& plan = c::required(handle, "plan").plan;
    const auto* const convolution = std::get_if<mpi::ConvolutionPlan>(&plan);
    const auto* const lde = std::get_if<mpi::LdePlan>(&plan);
    std::vector<papilio::View<void>> views;
    papilio::RunOptions options;
    together(mpi::detail::communicator_of(*handle->common), [&] {
      if ((call == Call::convolve) != (convolution != nullptr) || (call == Call::inverse && lde != nullptr)) {
        c::refuse(std::string("this plan does not take this call; use papilio_mpi_plan_") +
                  (convolution != nullptr ? "convolve" : "forward"));
      }
      if (report != nullptr) c::checked_size(report, "report");
      options = c::to_run_options(given_options);
      for (const char* const name : {call == Call::convolve ? "a" : "in", "b", "out"}) {
        const papilio_view* const view = given.at(views.size());
        views.push_back(view != nullptr
                            ? c::to_view(view, name)
                            : papilio::View<void>(nullptr, papilio::Layout(papilio::Type::uint8, {0})));
      }
    });
    const auto transform = [&](const auto& either) {
      return call == Call::inverse ? either.inverse(views[0], views[2], options)
                                   : either.forward(views[0], views[2], options);
    };
    const mpi::Report done = convolution != nullptr ? convolution->run(views[0], views[1], views[2], options)
                             : lde != nullptr       ? lde->run(views[0], views[2], options)
                             : std::holds_alternative<mpi::FftPlan>(plan)
                                 ? transform(std::get<mpi::FftPlan>(plan))
                                 : transform(std::get<mpi::NttPlan>(plan));
    if (report == nullptr) return;
    const papilio_mpi_report whole{.size = report->size,
                                   .workspace_bytes = done.workspace_bytes,
                                   .method = static_cast<papilio_convolution_method>(done.method),
                                   .primes = static_cast<size_t>(done.primes),
                                   .bytes_sent = done.bytes_sent,
                                   .messages_sent = done.messages_sent,
                                   .saturated = static_cast<size_t>(done.saturated)};
    std::memcpy(report, &whole, std::min(whole.size, sizeof whole));
  });
}

}  // namespace

papilio_status papilio_mpi_share_of(const papilio_layout* layout, int rank, int ranks, int64_t* begin,
                                    int64_t* shape) {
  return c::guard([&] {
    const mpi::Box box = mpi::share_of(c::to_layout(layout, "layout").shape(), rank, ranks);
    std::ranges::copy(box.begin, &c::required(begin, "begin"));
    std::ranges::copy(box.shape, &c::required(shape, "shape"));
  });
}

papilio_status papilio_mpi_fft_plan_create(MPI_Comm communicator, const papilio_mpi_input* in,
                                           const papilio_fft_options* options,
                                           const papilio_mpi_options* mpi_options, papilio_mpi_plan** plan) {
  return create<mpi::FftPlan>(communicator, mpi_options, plan,
                              [&] { return std::tuple(to_input(in, "in"), c::to_options(options)); });
}

papilio_status papilio_mpi_ntt_plan_create(MPI_Comm communicator, const papilio_mpi_input* in,
                                           const papilio_ntt_options* options,
                                           const papilio_mpi_options* mpi_options, papilio_mpi_plan** plan) {
  return create<mpi::NttPlan>(communicator, mpi_options, plan, [&] {
    return std::tuple(to_input(in, "in"), c::to_options(options, global_layout(in, "in")));
  });
}

papilio_status papilio_mpi_lde_plan_create(MPI_Comm communicator, const papilio_mpi_input* in, int64_t blowup,
                                           const papilio_lde_options* options,
                                           const papilio_mpi_options* mpi_options, papilio_mpi_plan** plan) {
  return create<mpi::LdePlan>(communicator, mpi_options, plan, [&] {
    return std::tuple(to_input(in, "in"), blowup, c::to_options(options, global_layout(in, "in")));
  });
}

papilio_status papilio_mpi_convolution_plan_create(MPI_Comm communicator, const papilio_mpi_input* a,
                                                   const papilio_mpi_input* b,
                                                   const papilio_convolution_options* options,
                                                   const papilio_mpi_options* mpi_options,
                                                   papilio_mpi_plan** plan) {
  return create<mpi::ConvolutionPlan>(communicator, mpi_options, plan, [&] {
    return std::tuple(to_input(a, "a"), to_input(b, "b"), c::to_options(options));
  });
}

void papilio_mpi_plan_destroy(papilio_mpi_plan* plan) { delete plan; }

const papilio_layout* papilio_mpi_plan_result_layout(const papilio_mpi_plan* plan) {
  return plan != nullptr ? &plan->result_layout : nullptr;
}

const papilio_mpi_box* papilio_mpi_plan_result_box(const papilio_mpi_plan* plan) {
  return plan != nullptr ? &plan->result_box : nullptr;
}

size_t papilio_mpi_plan_workspace_bytes(const papilio_mpi_plan* plan) {
  return plan != nullptr ? plan->common->workspace_bytes() : 0;
}

const char* papilio_mpi_plan_describe(const papilio_mpi_plan* plan) {
  return plan != nullptr ? plan->description.c_str() : "";
}

papilio_status papilio_mpi_plan_forward(const papilio_mpi_plan* plan, const papilio_view* in,
                                        const papilio_view* out, const papilio_run_options* options,
                                        papilio_mpi_report* report) {
  return run(Call::forward, plan, {in, nullptr, out}, options, report);
}

papilio_status papilio_mpi_plan_inverse(const papilio_mpi_plan* plan, const papilio_view* in,
                                        const papilio_view* out, const papilio_run_options* options,
                                        papilio_mpi_report* report) {
  return run(Call::inverse, plan, {in, nullptr, out}, options, report);
}

papilio_status papilio_mpi_plan_convolve(const papilio_mpi_plan* plan, const papilio_view* a,
                                         const papilio_view* b, const papilio_view* out,
                                         const papilio_run_options* options, papilio_mpi_report* report) {
  return run(Call::convolve, plan, {a, b, out}, options, report);
}
