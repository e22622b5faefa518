// A GPU that is known only by its architecture. Plans for it fill the cache of kernels, and cannot run.
#include <array>
#include <set>

#include "device/cuda/backend.hpp"
#include "device/cuda/disk_cache.hpp"

namespace papilio::cuda {
namespace {

/// The data-centre GPU that is most usual for an architecture. Only `shared_kib` is the same on all its GPUs.
struct Model {
  int architecture;
  const char* name;
  int shared_kib;
  int cache_mib;
  int memory_gib;
  int processors;
  bool has_fast_doubles;
};
constexpr std::array models{
    Model{70, "V100", 96, 6, 32, 80, true},       Model{75, "T4", 64, 4, 15, 40, false},
    Model{80, "A100", 163, 40, 80, 108, true},    Model{86, "A10", 99, 6, 22, 72, false},
    Model{89, "L40S", 99, 96, 45, 142, false},    Model{90, "H100", 227, 50, 80, 132, true},
    Model{100, "B200", 227, 126, 180, 148, true}, Model{120, "RTX PRO 6000", 99, 128, 95, 188, false}};

class AbsentGpu final : public launch::Driver {
 public:
  explicit AbsentGpu(const Model& model) : model_(model), compiler_(model.architecture, std::nullopt) {}

  [[nodiscard]] std::string name() const override { return concat("sm_", model_.architecture); }
  [[nodiscard]] std::string description() const override {
    return concat("an absent ", model_.name, ", ", compiler_.version());
  }
  [[nodiscard]] Machine machine() const override {
    return {.kind = Machine::Kind::blocks,
            .has_fast_doubles = model_.has_fast_doubles,
            .has_matrix_products = model_.architecture >= 80,
            .near_bytes = i64{model_.shared_kib} << 10,
            .cache_bytes = i64{model_.cache_mib} << 20,
            .memory_bytes = i64{model_.memory_gib} << 30,
            .block_threads = 1024,
            .processors = model_.processors,
            .blocks_progress = true,
            .largest_prime_radix = largest_prime_radix};
  }

  /// All its memory has one address, which nothing reads or writes.
  [[nodiscard]] void* allocate(i64 /*bytes*/) const override { return nowhere_.data(); }
  void release(void* /*data*/) const noexcept override {}
  void start_transfer(const void* /*from*/, void* to, i64 /*bytes*/, Stream /*stream*/) const override {
    if (to != nowhere_.data()) refuse();
  }
  void synchronize(Stream /*stream*/) const override {}
  void clear(gpu::u32* /*words*/, i64 /*count*/, Stream /*stream*/) const override { refuse(); }
  void launch(const launch::Kernel& /*kernel*/, i64 /*blocks*/, const void* /*functor*/,
              Stream /*stream*/) const override {
    refuse();
  }

  void load(std::span<launch::Kernel* const> kernels) const override {
    std::set<std::string> entries;
    for (const launch::Kernel* kernel : kernels) entries.insert(entry_name(*kernel));
    const DiskCache cache(DiskCache::default_folder());
    for (const auto& [entry, binary] : cache.find_or_compile(compiler_, entries)) {
      if (!cache.read(compiler_.cache_key(entry)))
        fail(ErrorCode::device,
             "the cache of kernels cannot be written; set PAPILIO_CACHE_DIR to a folder that can");
    }
  }

 private:
  [[noreturn]] void refuse() const {
    fail(ErrorCode::cancelled, "device '", name(),
         "' only compiles: the kernels of this call are now in the cache, and nothing has been computed");
  }

  const Model& model_;
  Compiler compiler_;
  alignas(workspace_alignment) mutable std::array<std::byte, 1> nowhere_{};
};

}  // namespace

std::shared_ptr<detail::Backend> open_absent(std::string_view name) {
  std::string known;
  for (const Model& model : models) {
    if (name == concat("sm_", model.architecture)) return std::make_shared<AbsentGpu>(model);
    known += concat(known.empty() ? "sm_" : ", sm_", model.architecture);
  }
  fail(ErrorCode::invalid_value, "architecture '", name, "' is unknown; use one of ", known);
}

}  // namespace papilio::cuda
