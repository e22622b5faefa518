// Runs cyclic products on a CPU, fused from load to store.
//
// The first pass converts and pads an input as it reads it. The innermost one takes a tile of both inputs to
// their spectra, multiplies those, and starts the inverse, all in cache. The last pass crops, and where there
// are planes it takes the same tile of each, and joins them.
#include <algorithm>
#include <cstring>

#include "ntt/cpu/network_sweeps.hpp"
#include "ntt/product/cpu/weights.hpp"
#include "ntt/product/recipe.hpp"

namespace papilio::cpu {
namespace {

using recipe::Polynomials;

/// A product whose spectra take up to this many bytes is one task, if there are enough of them.
constexpr i64 max_task_bytes = 4 << 20;
constexpr i64 max_task_tiles = 8;

/// Point x of a transform is coefficient `start` + x of a polynomial, for x in [begin, end).
struct Window {
  std::byte* data;
  Type type;
  i64 stride;
  i64 start;
  i64 begin;
  i64 end;
};

/// A tile of a pass: `rows` runs of `run` points, `stride` apart. That of the innermost pass is one run.
struct Part {
  i64 first;
  i64 rows;
  i64 run;
  i64 stride;
  i64 block;
  bool is_inner;

  [[nodiscard]] TileEnd at(std::byte* data, i64 row_stride, bool has_words) const {
    return {data, is_inner ? 1 : row_stride, false, has_words};
  }
};

class CyclicPlan final : public ProductPlan {
 public:
  CyclicPlan(const Processor& processor, const recipe::CyclicProduct& product)
      : threads_(processor.threads),
        product_(product),
        length_(product.ntt.network.points),
        point_bytes_(point_bytes_of(product.ntt.network.ring)),
        planes_(product.moduli.empty() ? 1 : std::ssize(product.ntt.network.primes)),
        groups_(product.moduli.empty() ? std::ssize(product.ntt.network.primes) : std::ssize(product.moduli)),
        plane_bytes_(length_ * point_bytes_ + 4 * line_bytes),
        reuses_b_(product.blocks > 1 || product.shape.shares_b()),
        prefetches_(length_ * point_bytes_ > processor.machine.cache_bytes / 2),
        stages_(stage_routines(processor.isa, point_bytes_)),
        routines_(PAPILIO_ROUTINES(processor.isa, product_routines())),
        splits_(processor, product.ntt.network, false, product.ntt.leaves),
        merges_(processor, *product.ntt.inverse, true, product.ntt.leaves) {
    const recipe::Network& network = product.ntt.network;
    for (const Uint256& modulus : product.moduli) crts_.push_back(crt_of(Modular(modulus)));
    for (i64 group = 0; group < groups_ && point_bytes_ <= 8; ++group)
      moduli_.push_back(crts_.empty() ? Modular(network.primes[group].modulus).word()
                                      : crts_[group].weights.modulus);
    moduli_.resize(groups_);

    for (std::size_t pass = 0; pass < network.passes.size(); ++pass) {
      const Part part = part_of(pass, 0);
      if (pass == 0) stage_bytes_ = part.rows * part.run * point_bytes_ + 4 * line_bytes;
      const i64 run = part.is_inner ? 1 : part.run;
      sweep_bytes_ =
          std::max({sweep_bytes_, splits_.scratch_bytes(pass, run), merges_.scratch_bytes(pass, run)});
    }
    scratch_bytes_ = round_up(sweep_bytes_ + std::max<i64>(2, planes_) * stage_bytes_, workspace_alignment);
    spectra_bytes_ = round_up((planes_ + (product.shape.keeps_b ? 0
                                          : reuses_b_           ? planes_
                                                                : 1)) *
                                  plane_bytes_,
                              workspace_alignment);
    const i64 units = groups_ * product.shape.items * product.blocks;
    const bool has_one_pass = network.passes.size() == 1;
    threads_ = threads_.at_most(
        threads_.workers_for({units * (has_one_pass ? 1 : tiles_of(0)),
                              time_of(has_one_pass ? length_ : length_ / tiles_of(0), network.steps.size()) *
                                  3 * static_cast<double>(planes_)}));
    by_units_ = has_one_pass || (spectra_bytes_ <= max_task_bytes &&
                                 (units >= 2 * threads_.count() || threads_.count() == 1));
    scratch_ = reserve(threads_.count() * scratch_bytes_);
    spectra_ = reserve((by_units_ ? threads_.count() : 1) * spectra_bytes_);
  }

  [[nodiscard]] i64 spectrum_bytes() const override { return planes_ * plane_bytes_; }
  [[nodiscard]] bool works_in_place() const override { return product_.blocks == 1; }
  void describe(std::ostream& stream) const override { stream << product_; }

  /// A unit is one block of one product. A worker keeps the spectra of its last b, for the next unit.
  void run(const recipe::Products& products, const Run& run) const override {
    const i64 blocks = products.out.data != nullptr ? product_.blocks : 1;
    const i64 units = groups_ * products.items * blocks;
    const auto scratch_of = [&](int worker) { return run.at(scratch_) + worker * scratch_bytes_; };
    const auto spectra_of = [&](int worker) { return run.at(spectra_) + worker * spectra_bytes_; };
    for (int worker = 0; worker < (by_units_ ? threads_.count() : 1); ++worker)
      owner_of(spectra_of(worker)) = -1;
    const auto run_alone = [&](i64 unit, int worker) {
      run_unit(products, unit, blocks, spectra_of(worker), [&](std::size_t pass, const auto& body) {
        for (i64 tile = 0, tiles = tiles_of(pass); tile < tiles; ++tile) body(tile, scratch_of(worker));
      });
    };
    if (by_units_ && units == 1) return run_alone(0, 0);
    const std::vector<recipe::Pass>& passes = product_.ntt.network.passes;
    if (by_units_)
      return threads_.for_each({units, time_of(3 * planes_ * length_, product_.ntt.network.steps.size())},
                               run.progress, run_alone);
    const i64 trips = planes_ * (3 * std::ssize(passes) - 3) + 1;
    for (i64 unit = 0; unit < units; ++unit) {
      const Run own = run.part(unit, units);
      i64 done = 0;
      run_unit(products, unit, blocks, spectra_of(0), [&](std::size_t pass, const auto& body) {
        const i64 tiles = tiles_of(pass);
        const i64 each =
            power_of_two(log2_down(std::clamp<i64>(tiles / (8 * threads_.count()), 1, max_task_tiles)));
        threads_.for_each({tiles / each, time_of(length_ / tiles * each, passes[pass].count)},
                          own.part(done++, trips).progress, [&](i64 task, int worker) {
                            for (i64 tile = task * each; tile < (task + 1) * each; ++tile)
                              body(tile, scratch_of(worker));
                          });
      });
    }
  }

 private:
  [[nodiscard]] i64 own_table_bytes() const override { return splits_.table_bytes() + merges_.table_bytes(); }
  [[nodiscard]] double time_of(i64 points, std::size_t steps) const {
    return sweep_time(points, steps, point_bytes_);
  }

  [[nodiscard]] Crt crt_of(const Modular& ring) const {
    const std::vector<recipe::Prime>& primes = product_.ntt.network.primes;
    std::vector<Uint256> weights(primes.size() + 1, 1);
    Crt crt{{}, static_cast<int>(planes_), {}, recipe::bias_of(product_.shape.wrap)};
    for (std::size_t plane = 0; plane < primes.size(); ++plane) {
      crt.reciprocals[plane] = 1 / static_cast<double>(primes[plane].modulus.words[0]);
      const Uint256 residue = math::residue(ring.word(), primes[plane].modulus.words[0]);
      for (Uint256& weight : weights)
        weight = &weight == &weights[plane] ? weight : ring.multiply(weight, residue);
    }
    weights.back() = ring.negate(weights.back());
    crt.weights = weights_of(ring, weights);
    return crt;
  }

  /// The number of the b whose spectra a worker holds. It lies in the gap after the first plane.
  [[nodiscard]] i64& owner_of(std::byte* spectra) const {
    return *reinterpret_cast<i64*>(spectra + plane_bytes_ - line_bytes);
  }

  [[nodiscard]] Part part_of(std::size_t index, i64 tile) const {
    const recipe::Network& network = product_.ntt.network;
    const recipe::Pass& pass = network.passes[index];
    const i64 stride = network.steps[pass.first + pass.count - 1].stride;
    const i64 span = length_ >> log2_down(network.steps[pass.first].blocks);
    if (stride == 1) return {tile * span, 1, span, span, tile, true};
    const i64 run = std::min(stride, pass.width);
    const i64 block = tile * run >> log2_down(stride);
    return {block * span + (tile * run & (stride - 1)), span >> log2_down(stride), run, stride, block, false};
  }
  [[nodiscard]] i64 tiles_of(std::size_t pass) const {
    const Part part = part_of(pass, 0);
    return length_ >> log2_down(part.rows * part.run);
  }

  [[nodiscard]] i64 bytes_in(const Window& window) const {
    return point_bytes_ > 8 ? point_bytes_ : bytes_of(window.type);
  }
  [[nodiscard]] std::byte* address_of(const Window& window, i64 point) const {
    return window.data + (window.start + point) * window.stride * bytes_in(window);
  }
  /// Whether a sweep can read or write all of a window where it lies.
  [[nodiscard]] bool is_direct(const Window& window) const {
    return crts_.empty() && window.stride == 1 && window.begin == 0 && window.end == length_ &&
           bytes_in(window) == point_bytes_;
  }

  [[nodiscard]] TileEnd read(const Window& window, const Part& part, i64 group, std::byte* stage) const {
    if (is_direct(window) && !math::is_signed(window.type))
      return part.at(address_of(window, part.first), part.stride, true);
    for (i64 row = 0; row < part.rows; ++row) {
      const i64 first = part.first + row * part.stride;
      const i64 begin = std::clamp<i64>(window.begin - first, 0, part.run);
      const i64 end = std::clamp<i64>(window.end - first, begin, part.run);
      std::byte* const to = stage + row * part.run * point_bytes_;
      if (begin > 0) std::memset(to, 0, begin * point_bytes_);
      if (end < part.run) std::memset(to + end * point_bytes_, 0, (part.run - end) * point_bytes_);
      if (begin == end) continue;
      stages_.gather(
          {address_of(window, first + begin), 0, {1, 0}, {end - begin, window.stride}, {1, 1}, false},
          window.type, moduli_[group], {to + begin * point_bytes_, 0, 1});
      if (!crts_.empty()) routines_.reduce(reinterpret_cast<u64*>(to) + begin, end - begin, moduli_[group]);
    }
    return part.at(stage, part.run, true);
  }

  /// Writes the words of a tile, whose planes lie `apart` bytes from each other.
  void write(const Window& window, const Part& part, i64 group, std::byte* words, i64 apart) const {
    for (i64 row = 0; row < part.rows; ++row) {
      const i64 first = part.first + row * part.stride;
      const i64 begin = std::max<i64>(window.begin - first, 0);
      const i64 count = std::min(window.end - first, part.run) - begin;
      if (count <= 0) continue;
      std::byte* const from = words + (row * part.run + begin) * point_bytes_;
      std::byte* const to = address_of(window, first + begin);
      if (crts_.empty()) {
        stages_.scatter({to, 0, {1, 0}, {count, window.stride}, {1, 1}, false}, {from, 0, 1});
      } else {
        routines_.join(crts_[group], reinterpret_cast<const u64*>(from), apart / 8,
                       {to, bytes_in(window) == 4, window.stride, count});
      }
    }
  }

  [[nodiscard]] Prefetch memory_of(const Window& window, const Part& part) const {
    const i64 rows =
        std::min(part.rows, (window.end - part.first + part.stride - 1) >> log2_down(part.stride));
    if (!prefetches_ || window.stride != 1 || rows <= 0) return {};
    const i64 bytes = part.run * bytes_in(window);
    return {reinterpret_cast<const char*>(address_of(window, part.first)), bytes, bytes,
            part.stride * bytes_in(window), rows - 1};
  }

  /// `loop(pass, body)` must call `body(tile, scratch)` for each tile of the pass.
  template <class Loop>
  void run_unit(const recipe::Products& products, i64 unit, i64 blocks, std::byte* own,
                const Loop& loop) const {
    const recipe::ProductShape& shape = product_.shape;
    const i64 line = blocks > 1 ? unit / blocks : unit;
    const i64 group = groups_ > 1 ? line / products.items : 0;
    const i64 item = line - group * products.items;
    const i64 start = (unit - line * blocks) * product_.step;
    const auto window = [&](const Polynomials& array, i64 first, i64 begin, i64 end) {
      Window made{array.data, array.type, array.stride, first, begin, std::min(end, length_)};
      if (array.data != nullptr)
        made.data += (group * array.group_stride + item * array.item_stride) * bytes_in(made);
      return made;
    };
    const i64 a_first = start + product_.offset;
    const Window a = window(products.a, a_first, std::max<i64>(0, -a_first), shape.lengths[0] - a_first);
    const Window b = window(products.b, 0, 0, shape.lengths[1]);
    const Window out =
        window(products.out, start - product_.skip, product_.skip, product_.skip + product_.count - start);
    const auto plane = [&](std::byte* data) {
      return Window{data, recipe::word_of(point_bytes_), 1, 0, 0, length_};
    };

    const Polynomials& kept = products.spectra;
    const bool multiplies = out.data != nullptr;
    const bool squares = blocks == 1 && is_square(products, shape);
    const i64 owner = products.b.item_stride == 0 ? group * products.items : line;
    const bool transforms_b = kept.data != nullptr
                                  ? !multiplies
                                  : !squares && (!reuses_b_ || std::exchange(owner_of(own), owner) != owner);
    std::byte* const b_planes =
        kept.data != nullptr
            ? kept.data + (group * kept.group_stride + item * kept.item_stride) * spectrum_bytes()
            : own + planes_ * plane_bytes_;
    const std::size_t inner = product_.ntt.network.passes.size() - 1;

    const auto sweep = [&](const NetworkSweeps& sweeps, i64 prime, std::size_t pass, const Part& part,
                           const TileEnd& from, const TileEnd& to, std::byte* scratch, Prefetch ahead,
                           const Prefetch* then = nullptr) {
      ahead.then = then;
      const i64 bytes = prefetches_ ? prefetched_bytes(ahead) : 0;
      sweeps.sweep(crts_.empty() ? group : prime, pass)
          .run({from, to, part.is_inner ? 1 : part.run, part.block, scratch, bytes > 0 ? &ahead : nullptr,
                bytes});
    };
    const auto tile_in = [&](std::byte* data, const Part& part) {
      return part.at(data + part.first * point_bytes_, part.stride, false);
    };
    const auto outer_splits = [&](i64 prime, const Window& input, std::byte* data) {
      for (std::size_t pass = 0; pass < inner; ++pass) {
        loop(pass, [&](i64 tile, std::byte* scratch) {
          const Part part = part_of(pass, tile);
          const Prefetch next = memory_of(pass == 0 ? input : plane(data), part_of(pass, tile + 1));
          sweep(splits_, prime, pass, part,
                pass == 0 ? read(input, part, group, scratch + sweep_bytes_) : tile_in(data, part),
                tile_in(data, part), scratch, pass == 0 ? memory_of(plane(data), part) : Prefetch{}, &next);
        });
      }
    };

    std::array<TileEnd, 2> staged{};
    for (i64 prime = 0; prime < planes_; ++prime) {
      std::byte* const a_plane = own + prime * plane_bytes_;
      std::byte* const b_plane =
          squares ? a_plane : b_planes + (kept.data != nullptr || reuses_b_ ? prime : 0) * plane_bytes_;
      if (transforms_b) outer_splits(prime, b, b_plane);
      if (multiplies) outer_splits(prime, a, a_plane);
      loop(inner, [&](i64 tile, std::byte* scratch) {
        const Part part = part_of(inner, tile);
        const Part next = part_of(inner, tile + 1);
        const auto split = [&](const Window& input, int index, std::byte* data, const Prefetch& ahead) {
          // With one pass, all planes read the same stage.
          if (inner == 0 && prime == 0)
            staged[index] = read(input, part, group, scratch + sweep_bytes_ + index * stage_bytes_);
          TileEnd spectrum = tile_in(data, part);
          spectrum.has_transposed_leaves = true;
          sweep(splits_, prime, inner, part, inner == 0 ? staged[index] : tile_in(data, part), spectrum,
                scratch, ahead);
          return spectrum;
        };
        if (transforms_b) split(b, 1, b_plane, {});
        if (!multiplies) return;
        const TileEnd spectrum = split(a, 0, a_plane, memory_of(plane(a_plane), next));
        const Twiddles& twiddles = splits_.twiddles(crts_.empty() ? group : prime);
        twiddles.routines().multiply_spectra(twiddles.constants(), spectrum.data, tile_in(b_plane, part).data,
                                             part.run);
        const TileEnd to = inner > 0 ? tile_in(a_plane, part)
                                     : part.at(is_direct(out) ? address_of(out, 0) : a_plane, 1, true);
        sweep(merges_, prime, inner, part, spectrum, to, scratch,
              squares ? Prefetch{} : memory_of(plane(b_plane), next));
      });
      for (std::size_t pass = inner; multiplies && pass-- > 1;) {
        loop(pass, [&](i64 tile, std::byte* scratch) {
          const Part part = part_of(pass, tile);
          sweep(merges_, prime, pass, part, tile_in(a_plane, part), tile_in(a_plane, part), scratch,
                memory_of(plane(a_plane), part_of(pass, tile + 1)));
        });
      }
    }
    if (!multiplies || (inner == 0 && is_direct(out))) return;
    if (inner == 0) return write(out, part_of(0, 0), group, own, plane_bytes_);
    loop(0, [&](i64 tile, std::byte* scratch) {
      const Part part = part_of(0, tile);
      std::byte* const stage = scratch + sweep_bytes_;
      const Prefetch written = memory_of(out, part);
      for (i64 prime = 0; prime < planes_; ++prime) {
        const bool is_last = prime + 1 == planes_;
        const TileEnd to = is_direct(out) ? part.at(address_of(out, part.first), part.stride, true)
                                          : part.at(stage + prime * stage_bytes_, part.run, true);
        const Prefetch next = is_last ? memory_of(plane(own), part_of(0, tile + 1))
                                      : memory_of(plane(own + (prime + 1) * plane_bytes_), part);
        sweep(merges_, prime, 0, part, tile_in(own + prime * plane_bytes_, part), to, scratch,
              is_last ? written : Prefetch{}, &next);
      }
      if (!is_direct(out)) write(out, part, group, stage, stage_bytes_);
    });
  }

  Threads threads_;
  recipe::CyclicProduct product_;
  i64 length_;
  i64 point_bytes_;
  /// The primes of one product, and the groups.
  i64 planes_;
  i64 groups_;
  /// A gap after each plane keeps them in different sets of the cache.
  i64 plane_bytes_;
  bool reuses_b_;
  bool prefetches_;
  const StageRoutines& stages_;
  const ProductRoutines& routines_;
  NetworkSweeps splits_;
  NetworkSweeps merges_;
  /// For each group: its modulus, and where there are planes what joins them.
  std::vector<math::WordModulus> moduli_;
  std::vector<Crt> crts_;
  /// Whether each worker takes whole units, and so has planes of its own.
  bool by_units_;
  /// Each worker has a sweep's scratch, and stages for the two inputs or for the result's planes.
  i64 sweep_bytes_ = 0;
  i64 stage_bytes_ = 0;
  i64 scratch_bytes_;
  /// The planes of a, and those of b.
  i64 spectra_bytes_;
  Region scratch_;
  Region spectra_;
};

}  // namespace

std::unique_ptr<ProductPlan> make_plan(const Processor& processor, const recipe::CyclicProduct& product) {
  return std::make_unique<CyclicPlan>(processor, product);
}

}  // namespace papilio::cpu
