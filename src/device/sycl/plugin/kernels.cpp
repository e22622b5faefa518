// Compiles every kernel once for each family of devices, and hands it its arguments.
//
// On the CPU device the arguments lie in memory, or each thread would copy them; and on Intel's GPUs too,
// whose launches take only 2 KiB. NVIDIA's and AMD's get them in the launch. On NVIDIA's, a local accessor
// beside them would again make each thread copy them, so there shared memory is not an argument.
#include "device/sycl/plugin/kernels.hpp"

#include <algorithm>
#include <cstring>
#include <new>
#include <optional>
#include <stdexcept>

#include "device/gpu/kernels.hpp"
#include "papilio/kernel/address.hpp"

namespace papilio::sycl_plugin {
namespace {

namespace layer = kernel::detail;
namespace oneapi = sycl::ext::oneapi::experimental;

/// Bit f is set if the build names family f.
constexpr int built_families = PAPILIO_SYCL_FAMILIES;

/// Whether this pass of the compiler makes a family's code. In the others its kernels are empty.
constexpr bool is_compiling(Family family) {
  using enum layer::SyclPass;
  const layer::SyclPass passes[] = {is_cpu_compiled_ahead ? x86 : spirv, spirv, ptx, gcn};
  return layer::sycl_pass == passes[int(family)];
}

/// A device may lack doubles. The build fails if a kernel that is said not to use them does.
template <class Kernel>
inline constexpr bool uses_doubles = true;
template <>
inline constexpr bool uses_doubles<gpu::Copy> = false;
template <>
inline constexpr bool uses_doubles<gpu::MapCells<float>> = false;
template <class Form>
inline constexpr bool uses_doubles<gpu::Fourier<float, Form>> = false;
template <class Modulus>
inline constexpr bool uses_doubles<gpu::FieldCells<Modulus>> = false;
template <class Word>
inline constexpr bool uses_doubles<gpu::DenseCells<Word>> = false;
template <>
inline constexpr bool uses_doubles<gpu::BitReversal> = false;
template <math::FieldRing Ring, class Form>
inline constexpr bool uses_doubles<gpu::PassKernel<Ring, Form>> =
    std::is_floating_point_v<typename Ring::Value>;

template <Family For, class Kernel>
struct ByValue {
  Kernel kernel;

  template <class Group>
  PAPILIO_KERNEL void operator()([[maybe_unused]] const Group& group) const {
    if constexpr (is_compiling(For)) kernel(group);
  }
};

template <class Kernel, class Group>
[[sycl::device_has()]] void run_without_doubles(const Kernel& kernel, const Group& group) {
  kernel(group);
}

template <Family For, class Kernel>
struct InMemory {
  const void* arguments;

  template <class Group>
  PAPILIO_KERNEL void operator()([[maybe_unused]] const Group& group) const {
    if constexpr (is_compiling(For)) {
      const Kernel& own =
          *kernel::address_cast<kernel::AddressSpace::global>(static_cast<const Kernel*>(arguments));
      if constexpr (uses_doubles<Kernel>) {
        own(group);
      } else {
        run_without_doubles(own, group);
      }
    }
  }
};

/// An entry point whose shared memory is not an argument.
template <class Kernel, int MaxThreads>
struct ScratchEntry {
  Kernel kernel;

  PAPILIO_KERNEL void operator()([[maybe_unused]] sycl::nd_item<1> item) const {
    if constexpr (is_compiling(Family::nvidia))
      kernel(layer::WorkGroup<layer::RunTimeShape>({item, oneapi::get_work_group_scratch_memory()}));
  }
  auto get(oneapi::properties_tag /*tag*/) const { return layer::properties_for<MaxThreads>(); }

  /// In SPIR-V that memory is a hidden argument. If any image of a kernel has one, the runtime takes all its
  /// images to. So the passes for other devices see no sign of it.
  void launch(sycl::queue& queue, sycl::nd_range<1> range, [[maybe_unused]] int shared_bytes) const {
    if constexpr (layer::sycl_pass == layer::SyclPass::host || is_compiling(Family::nvidia)) {
      const oneapi::properties memory{
          oneapi::work_group_scratch_size(std::size_t{16} * layer::shared_units(shared_bytes))};
      oneapi::nd_launch(queue, oneapi::launch_config(range, memory), *this);
    } else {
      oneapi::nd_launch(queue, range, *this);
    }
  }
};

/// A part of a kernel's arguments, which a launch of its own takes to memory in the order of the queue.
struct Piece {
  struct Words {
    std::uint64_t words[248];
  } contents;
  Words* place;

  void operator()() const { *place = contents; }
};

/// Lives for as long as it takes to enqueue the kernel that reads it.
class Arguments {
 public:
  template <class Kernel>
  Arguments(Device& device, sycl::queue& queue, const Kernel& kernel)
      : block_(device.borrow(queue, max_bytes), {device}) {
    static_assert(sizeof kernel <= max_bytes);
    if (!block_) throw std::bad_alloc();
    Piece piece{{}, static_cast<Piece::Words*>(block_.get())};
    for (std::size_t at = 0; at < sizeof kernel; at += sizeof piece.contents, ++piece.place) {
      std::memcpy(&piece.contents, reinterpret_cast<const std::byte*>(&kernel) + at,
                  std::min(sizeof piece.contents, sizeof kernel - at));
      queue.single_task(piece);
    }
  }

  [[nodiscard]] const void* data() const { return block_.get(); }

 private:
  static constexpr std::size_t max_bytes = 3 * sizeof(Piece::Words);

  struct GiveBack {
    Device& device;
    void operator()(void* data) const { device.give_back(data); }
  };
  std::unique_ptr<void, GiveBack> block_;
};

template <Family For, class Listed>
using KernelOf = std::conditional_t<For == Family::cpu, Listed, gpu::UnrolledKernel<Listed>>;

template <Family For, class Listed, class Kernel = KernelOf<For, Listed>>
using EntryOf = std::conditional_t<
    For == Family::nvidia, ScratchEntry<Kernel, gpu::resident_threads<Listed>>,
    layer::Entry<std::conditional_t<For == Family::amd, ByValue<For, Kernel>, InMemory<For, Kernel>>,
                 layer::RunTimeShape, gpu::resident_threads<Listed>>>;

template <Family For, class Listed>
void enqueue_as(Device& device, sycl::queue& queue, const Launch& launch) {
  using Kernel = KernelOf<For, Listed>;
  constexpr int max_threads = gpu::resident_threads<Listed>;
  Kernel kernel;
  std::memcpy(&kernel, launch.functor, sizeof(Listed));
#ifdef PAPILIO_WHOLE_BARRIERS
  // The sanitizers run unoptimised kernels, which have no sub-groups.
  if constexpr (requires { kernel.form.shape.phases; }) {
    for (gpu::Phase& phase : kernel.form.shape.phases) phase.crosses_warps = 1;
  }
#endif
  const sycl::nd_range<1> range(launch.blocks * launch.threads, launch.threads);
  std::optional<Arguments> arguments;
  if constexpr (For == Family::nvidia) {
    EntryOf<For, Listed>{kernel}.launch(queue, range, launch.shared_bytes);
  } else if constexpr (For == Family::amd) {
    layer::submit<layer::RunTimeShape, max_threads>(queue, range, launch.shared_bytes,
                                                    ByValue<For, Kernel>{kernel});
  } else {
    layer::submit<layer::RunTimeShape, max_threads>(
        queue, range, launch.shared_bytes,
        InMemory<For, Kernel>{arguments.emplace(device, queue, kernel).data()});
  }
  device.backlog.add(queue);
}

/// Calls `visit(family, the listed kernel's type)`.
template <class Visit>
void with_kernel(Family family, int kind, const Visit& visit) {
  gpu::static_for<4>([&](auto each) {
    if constexpr ((built_families >> each & 1) != 0) {
      gpu::static_for<gpu::Kernels::size>([&](auto place) {
        if (int(family) == each && kind == place)
          visit(std::integral_constant<Family, Family(each.value)>{},
                std::type_identity<gpu::KernelAt<place>>{});
      });
    }
  });
}

}  // namespace

bool is_built(Family family) { return (built_families >> int(family) & 1) != 0; }

void load(const Device& device, int kind) {
  with_kernel(device.family, kind, [&]<class Listed>(auto family, std::type_identity<Listed> /*type*/) {
    if (uses_doubles<Listed> && !device.has_doubles) {
      throw std::invalid_argument(
          "this device has no doubles, so it runs only complex64 FFTs and the work in prime fields");
    }
    (void)sycl::get_kernel_bundle<sycl::bundle_state::executable>(
        device.context(), {device.device}, {sycl::get_kernel_id<EntryOf<family.value, Listed>>()});
  });
}

void enqueue(Device& device, sycl::queue& queue, const Launch& launch) {
  with_kernel(device.family, launch.kind,
              [&]<class Listed>(auto family, std::type_identity<Listed> /*type*/) {
                enqueue_as<family.value, Listed>(device, queue, launch);
              });
}

}  // namespace papilio::sycl_plugin
