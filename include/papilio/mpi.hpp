// Plans over an MPI communicator, for arrays that no rank holds whole. They are in the library papilio_mpi.
//
// Making, running and destroying a plan are collective: every rank of the communicator takes part, with the
// same shapes, types and options. If one rank fails, all throw the same Error.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "papilio/convolve.hpp"
#include "papilio/fft.hpp"
#include "papilio/mpi_box.hpp"
#include "papilio/ntt.hpp"

namespace papilio::mpi {

class Plan;

namespace detail {
class Job;
PAPILIO_API MPI_Comm communicator_of(const Plan& plan);
/// Calls `work`, which must not communicate. If it throws on any rank, every rank throws the first such
/// rank's failure. Collective.
PAPILIO_API void together(MPI_Comm communicator, const std::function<void()>& work);
}  // namespace detail

struct Context {
  /// A plan keeps a duplicate, so its messages never meet the caller's.
  MPI_Comm communicator = MPI_COMM_WORLD;
  /// Where this rank computes. Ranks may differ in it.
  Device device{};
  /// About how much a rank works on between two exchanges, or 0 for the default.
  std::size_t chunk_bytes = 0;
};

/// An input: the type and shape of the global array, and the box of it that this rank holds. The boxes
/// together cover the array, and any two are either apart or equal.
struct Input {
  Type type;
  Extents shape;
  Box box;
};

/// Of this rank's part in one run. Only a convolution sets `method`, `primes` and `saturated`. What goes
/// through shared memory does not count as sent.
struct Report : papilio::Report {
  std::uint64_t bytes_sent = 0;
  std::uint64_t messages_sent = 0;
};

/// What all plans have. A copy shares the original's buffers, and the two run one at a time.
///
/// Each constructor takes as `out` the box of the result that this rank wants: by default its share_of, but
/// whole on a last axis of words or limbs. These boxes may overlap, and need not cover the result. A run
/// takes views of just this rank's boxes, with any strides, on the host or a GPU, and has ended when it
/// returns. It ignores the view of an empty box, and the `workspace` of its options.
class PAPILIO_API Plan {
 public:
  /// The type and shape of the global result.
  [[nodiscard]] const Layout& result_layout() const noexcept;
  [[nodiscard]] const Box& result_box() const noexcept;
  /// The buffers that this rank keeps for the plan, on the host and on its GPU.
  [[nodiscard]] std::size_t workspace_bytes() const noexcept;
  /// The passes, for people to read.
  [[nodiscard]] std::string describe() const;

 protected:
  friend MPI_Comm detail::communicator_of(const Plan& plan);
  explicit Plan(std::shared_ptr<detail::Job> job) : job_(std::move(job)) {}
  std::shared_ptr<detail::Job> job_;
};

class PAPILIO_API FftPlan : public Plan {
 public:
  FftPlan(const Context& context, const Input& in, const FftOptions& options = {},
          const std::optional<Box>& out = {});

  /// The same view of the same box twice is in place; any other overlap is refused.
  Report forward(const View<const void>& in, const View<void>& out, const RunOptions& options = {}) const;
  /// It undoes `forward`, and so goes from the result's boxes to the input's. Where the plan has no forward
  /// direction, or its result has another shape than its input, it takes the same boxes as `forward` would.
  Report inverse(const View<const void>& in, const View<void>& out, const RunOptions& options = {}) const;
};

/// In a wide field, shapes and boxes count the last axis of four words.
class PAPILIO_API NttPlan : public Plan {
 public:
  NttPlan(const Context& context, const Input& in, const NttOptions& options = {},
          const std::optional<Box>& out = {});

  /// As FftPlan's.
  Report forward(const View<const void>& in, const View<void>& out, const RunOptions& options = {}) const;
  Report inverse(const View<const void>& in, const View<void>& out, const RunOptions& options = {}) const;
};

/// It takes Coefficients::given, and refuses Coefficients::written.
class PAPILIO_API LdePlan : public Plan {
 public:
  LdePlan(const Context& context, const Input& in, std::int64_t blowup, const LdeOptions& options = {},
          const std::optional<Box>& out = {});

  /// `out` must not overlap `in`.
  Report run(const View<const void>& in, const View<void>& out, const RunOptions& options = {}) const;
};

class PAPILIO_API ConvolutionPlan : public Plan {
 public:
  /// The options' `max_memory` is for each rank.
  ConvolutionPlan(const Context& context, const Input& a, const Input& b,
                  const ConvolutionOptions& options = {}, const std::optional<Box>& out = {});

  /// `out` must not overlap an input.
  Report run(const View<const void>& a, const View<const void>& b, const View<void>& out,
             const RunOptions& options = {}) const;
};

}  // namespace papilio::mpi
