// Reads and writes arrays, in the format that a file's extension names. Failures are papilio::Error.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "io/file.hpp"
#include "io/table.hpp"
#include "papilio/array.hpp"
#include "papilio/convolve.hpp"
#include "papilio/field.hpp"

namespace papilio::io {

enum class Format : std::uint8_t { npy, text, png, tiff };

constexpr bool is_image(Format format) { return format == Format::png || format == Format::tiff; }

/// A name with no extension is text, which covers "-" and pipes such as /dev/fd/63.
Format format_of(const std::string& path);
inline bool is_text(const std::string& path) { return format_of(path) == Format::text; }

/// Tells the user of something that is not an error.
using Notify = std::function<void(const std::string&)>;

/// What an image's samples mean and where they lie: see io/image.hpp.
struct Image;

struct Array {
  View<const void> view;
  /// Keeps the memory or the mapping under `view`.
  std::shared_ptr<const void> owner;
  /// Null unless the file is a PNG or a TIFF.
  std::shared_ptr<const Image> image{};
  /// Where the elements start in the file, if `view` shows the file's own bytes; or else 0.
  std::int64_t offset = 0;
  TableInfo table{};
};

struct ReadOptions {
  TableOptions table{};
  /// Makes text hold integers of any size, which come as their residues.
  std::optional<Field> field{};
  /// Refuses a whole number in text that the floats beside it would round.
  bool exact = false;
  /// Where to keep large text and images, or a .npy array that cannot be mapped. By default, in memory.
  std::string scratch_folder{};
  Notify notify = [](const std::string&) {};
};

/// Text always comes as rows and columns, and then the words of a wide field.
Array read(const std::string& path, const ReadOptions& options = {});

/// The two matrices of a text file that holds "ah aw bh bw", then the values of a, then those of b.
std::pair<Array, Array> read_job(const std::string& path, const ReadOptions& options = {});

/// Makes a result from the array that was computed for it, before that is rounded. Both are dense.
struct LastStep {
  Layout result;
  std::function<void(const View<const void>& computed, const View<void>& result)> run;
};

struct WriteOptions {
  /// An integer type to store in place of the array's own.
  std::optional<Type> type{};
  /// Rounds and saturates the values that `type` cannot hold, which are otherwise an error.
  bool clip = false;
  /// The direction in which `clip` rounds.
  Rounding rounding = Rounding::nearest;
  /// Describes the result, if that stems from an image. Otherwise its axes are pages, rows and columns.
  std::shared_ptr<const Image> image{};
  std::optional<LastStep> last_step{};
  /// Whether the last axis holds the words of a wide field, which text shows as one number.
  bool is_wide = false;
  /// Whether it holds the limbs of a convolution's cell, at most 4, which text shows as one signed number.
  bool has_limbs = false;
  /// Where to keep a large array until it is narrowed or encoded. By default, in memory.
  std::string scratch_folder{};
  Notify notify = [](const std::string&) {};
};

/// An array on its way to a file. Whatever can be refused is refused before the array is computed, and
/// the path is untouched until `commit`.
class Output {
 public:
  explicit Output(const std::string& path);

  [[nodiscard]] Format format() const noexcept { return format_; }
  [[nodiscard]] std::string folder() const { return file_.folder(); }
  [[nodiscard]] bool has_same_target(const Output& other) const { return file_.has_same_target(other.file_); }
  /// Dense memory for the caller to fill. For .npy it is the file itself.
  View<void> prepare(Type type, const Extents& shape, const WriteOptions& options = {});
  /// In place of `prepare`, for other processes to fill: where the elements go in the file `temporary()`. It
  /// is 0, and nothing is done, unless that is a .npy file which stores them as they are.
  std::int64_t reserve(const Layout& layout, const WriteOptions& options);
  [[nodiscard]] const std::string& temporary() const noexcept { return file_.temporary(); }
  /// For cells that the caller has clipped by itself.
  void note_saturated(std::int64_t saturated, const Layout& cells) const;
  /// Does all of `commit` but the renaming, so that of two outputs neither appears unless both are whole.
  void finish();
  void commit();

 private:
  /// Dense memory and its view. `memory` is null where that is the file itself.
  struct Stage {
    View<void> view;
    std::shared_ptr<void> memory;
  };

  Format format_;
  OutputFile file_;
  WriteOptions options_;
  bool is_reserved_ = false;
  /// The values as the caller gives them, where they need the last step.
  std::optional<Stage> unfinished_;
  /// The result, where it is not of the stored type.
  std::optional<Stage> unrounded_;
  std::optional<Stage> stored_;
};

}  // namespace papilio::io
