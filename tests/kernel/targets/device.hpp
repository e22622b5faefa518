// Every probe, launched the way a user would. The including file supplies `queue()` and `finish()`.
#pragma once

#include "papilio/kernel/launch.hpp"
#include "probes/arithmetic.hpp"
#include "probes/atomic.hpp"
#include "probes/field.hpp"
#include "probes/group.hpp"
#include "probes/integers.hpp"
#include "probes/packet.hpp"
#include "target.hpp"

namespace papilio::kernel_test {

k::detail::Queue queue();
void finish();

template <class Job>
void run(const Job& job, k::Extent groups) {
  if constexpr (k::detail::same<Job, PlaceJob>) {
    k::launch(queue(), groups, Probe<Job>{job});
  } else {
    k::launch(queue(), groups.x, Probe<Job>{job});
  }
  finish();
}

PAPILIO_RUN_LANE_JOBS
PAPILIO_RUN(GroupJob<Kind::sub_group>)
PAPILIO_RUN(GroupJob<Kind::fixed_1>)
PAPILIO_RUN(GroupJob<Kind::fixed_8>)
PAPILIO_RUN(GroupJob<Kind::ballot>)
PAPILIO_RUN(GroupJob<Kind::tangle>)
PAPILIO_RUN(GroupJob<Kind::opportunistic>)
PAPILIO_RUN(GroupJob<Kind::small_work_group>)
PAPILIO_RUN(GroupJob<Kind::large_work_group>)
PAPILIO_RUN(GroupJob<Kind::root>)
PAPILIO_RUN(TransformJob<FieldName::babybear, 16, 32>)
PAPILIO_RUN(TransformJob<FieldName::koalabear, 1, 32>)
PAPILIO_RUN(TransformJob<FieldName::goldilocks, 4, 8>)
PAPILIO_RUN(TransformJob<FieldName::word62, 2, 2>)
PAPILIO_RUN(MatrixJob)
PAPILIO_RUN(PlaceJob)
PAPILIO_RUN(SpaceJob)
PAPILIO_RUN(LargeSharedJob)
PAPILIO_RUN(ImpossibleSharedJob)

}  // namespace papilio::kernel_test
