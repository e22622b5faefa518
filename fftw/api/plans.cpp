// The functions that take a plan: they run, copy, destroy and describe it.
#include <cstdio>
#include <cstring>

#include "failure.hpp"
#include "plan.hpp"
#include "start.hpp"

namespace {

using papilio::fftw::Family;
using papilio::fftw::or_stop;
using papilio::fftw::Plan;
using papilio::fftw::start_of;

const Plan& plan_of(Handle handle) {
  const auto* const plan = reinterpret_cast<const Plan*>(handle);
  if (plan == nullptr) papilio::fftw::stop_for_null_plan();
  if (!plan->is_ours()) papilio::fftw::stop("the plan comes from another library, such as FFTW's for MPI");
  return *plan;
}

void execute_on(Handle handle, Family family, const papilio::fftw::Arrays& arrays) {
  or_stop([&] { plan_of(handle).run(family, arrays); });
}

}  // namespace

void API(execute)(Handle plan) {
  or_stop([&] { plan_of(plan).run(); });
}

void API(execute_dft)(Handle plan, Complex* in, Complex* out) {
  execute_on(plan, Family::dft, {start_of(in), start_of(out)});
}

void API(execute_dft_r2c)(Handle plan, Real* in, Complex* out) {
  execute_on(plan, Family::r2c, {start_of(in), start_of(out)});
}

void API(execute_dft_c2r)(Handle plan, Complex* in, Real* out) {
  execute_on(plan, Family::c2r, {start_of(in), start_of(out)});
}

void API(execute_r2r)(Handle plan, Real* in, Real* out) {
  execute_on(plan, Family::r2r, {start_of(in), start_of(out)});
}

void API(execute_split_dft)(Handle plan, Real* ri, Real* ii, Real* ro, Real* io) {
  execute_on(plan, Family::dft, {start_of(ri, ii), start_of(ro, io)});
}

void API(execute_split_dft_r2c)(Handle plan, Real* in, Real* ro, Real* io) {
  execute_on(plan, Family::r2c, {start_of(in), start_of(ro, io)});
}

void API(execute_split_dft_c2r)(Handle plan, Real* ri, Real* ii, Real* out) {
  execute_on(plan, Family::c2r, {start_of(ri, ii), start_of(out)});
}

Handle API(copy_plan)(Handle plan) {
  if (plan != nullptr) ++plan_of(plan).owners();
  return plan;
}

void API(destroy_plan)(Handle plan) {
  if (plan != nullptr && --plan_of(plan).owners() == 0) delete &plan_of(plan);
}

void API(print_plan)(Handle plan) { API(fprint_plan)(plan, stdout); }

void API(fprint_plan)(Handle plan, FILE* file) {
  or_stop([&] { std::fputs(plan_of(plan).describe().c_str(), file); });
}

char* API(sprint_plan)(Handle plan) {
  return papilio::fftw::or_zero([&] { return strdup(plan_of(plan).describe().c_str()); });
}

void API(flops)(Handle plan, double* additions, double* multiplications, double* fused) {
  // The nominal count is that of radix 2, whose butterfly has 6 additions and 4 multiplications.
  const double operations = API(estimate_cost)(plan);
  *additions = operations * 6 / 10;
  *multiplications = operations * 4 / 10;
  *fused = 0;
}

double API(cost)(Handle plan) { return API(estimate_cost)(plan); }

double API(estimate_cost)(Handle plan) { return plan_of(plan).problem().nominal_flops(); }
