// Makes a plan's runners, and chooses the one for new arrays.
#include "plan.hpp"

#include "threads.hpp"

namespace papilio::fftw {

Plan::Plan(const Request& request, const Arrays& arrays, int threads)
    : device_(device_with(threads)),
      problem_(request),
      router_(problem_, threads),
      arrays_(arrays),
      route_(router_.route(arrays)),
      runner_(make_recipe(device_, problem_, route_), arrays) {}

void Plan::run_on_new(const Arrays& arrays) const {
  const Route route = router_.route(arrays);
  (route == route_ ? runner_ : runner_for(route, arrays)).run(arrays);
}

const Runner& Plan::runner_for(const Route& route, const Arrays& arrays) const {
  const std::scoped_lock lock(others_mutex_);
  if (const auto found = others_.find(route); found != others_.end()) return found->second;
  return others_.try_emplace(route, make_recipe(device_, problem_, route), arrays).first->second;
}

}  // namespace papilio::fftw
