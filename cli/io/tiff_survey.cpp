// Walks the main list of directories and their SubIFDs, and arranges the pages as the first one describes.
#include "io/tiff_survey.hpp"

#include <algorithm>
#include <set>

#include "io/tiff_tags.hpp"
#include "io/xml.hpp"

namespace papilio::io {
namespace {

/// MetaMorph's UIC2, which has a value for each plane that follows on from the first page.
constexpr std::uint32_t metamorph_planes_tag = 33629;

/// libtiff takes a page whose link to the next is cut off for the last page.
void check_last_link(const Tiff& tiff, std::string_view file) {
  const bool is_big = TIFFIsBigTIFF(tiff.get()) != 0;
  const std::string_view directory = file.substr(TIFFCurrentDirOffset(tiff.get()));
  std::string count(directory.substr(0, is_big ? 8 : 2));
  if (file.starts_with("II")) std::ranges::reverse(count);
  std::size_t tags = 0;
  for (const char byte : count) tags = (tags << 8) | static_cast<unsigned char>(byte);
  if (directory.size() < (is_big ? 16 + (20 * tags) : 6 + (12 * tags))) {
    fail(tiff.name(), "the file is cut short within its list of pages");
  }
}

class Surveyor {
 public:
  Surveyor(const Tiff& tiff, std::string_view file) : tiff_(tiff), file_(file) {}

  Survey run() && {
    const std::uint64_t first = TIFFCurrentDirOffset(tiff_.get());
    std::vector<Parent> parents;
    for (std::int64_t number = 0;; ++number) {
      seen_.insert(TIFFCurrentDirOffset(tiff_.get()));
      if (number == 0) description_ = tiff_.text(TIFFTAG_IMAGEDESCRIPTION);
      const bool is_page = take_directory(number);
      std::vector<std::uint64_t> children = sub_directories();
      if (!children.empty()) parents.push_back({is_page ? survey_.places.size() : 0, std::move(children)});
      if (TIFFLastDirectory(tiff_.get()) != 0) break;
      tiff_.read_next_directory();
    }
    check_last_link(tiff_, file_);
    for (const Parent& parent : parents) take_children(parent);
    if (survey_.places.empty()) {
      // An overview that was saved by itself.
      tiff_.read_directory(first);
      take_page(0);
    }
    arrange();
    return std::move(survey_);
  }

 private:
  /// A directory with SubIFDs.
  struct Parent {
    /// Counted from 1, or 0 if it is a thumbnail.
    std::size_t page;
    std::vector<std::uint64_t> children;
  };

  [[nodiscard]] std::uint32_t subfile_type() const {
    return tiff_.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
  }

  [[nodiscard]] std::vector<std::uint64_t> sub_directories() {
    std::uint16_t count = 0;
    std::uint64_t* offsets = nullptr;
    if (TIFFGetField(tiff_.get(), TIFFTAG_SUBIFD, &count, &offsets) != 1) return {};
    // Directories can share one list, so its bytes count each time.
    needed_bytes_ += count;
    if (needed_bytes_ > static_cast<double>(file_.size()))
      fail(tiff_.name(), "its header promises more SubIFDs than {} bytes can hold", file_.size());
    return {offsets, offsets + count};
  }

  /// Whether the current directory is a page. A mask belongs to the page before it.
  bool take_directory(std::int64_t number) {
    if (subfile_type() == FILETYPE_MASK) take_mask(survey_.places.size());
    if (subfile_type() == 0) take_page(number);
    return subfile_type() == 0;
  }

  /// The SubIFDs of a thumbnail hold its image. Those of a page are its mask and its pyramid, whose levels
  /// may be marked by nothing but their size.
  void take_children(const Parent& parent) {
    std::vector<std::uint64_t> waiting(parent.children.rbegin(), parent.children.rend());
    while (!waiting.empty()) {
      const std::uint64_t offset = waiting.back();
      waiting.pop_back();
      if (offset == 0 || seen_.contains(offset)) continue;
      tiff_.read_directory(offset);
      while (seen_.insert(TIFFCurrentDirOffset(tiff_.get())).second) {
        if (parent.page == 0) {
          take_directory(-1);
        } else if (subfile_type() == FILETYPE_MASK) {
          take_mask(parent.page);
        } else if (subfile_type() == 0 &&
                   tiff_.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH) >= survey_.page.width) {
          fail(tiff_.name(), "page {} has another image at full resolution in a SubIFD; save each as a page",
               parent.page);
        }
        const std::vector<std::uint64_t> children = sub_directories();
        waiting.insert(waiting.end(), children.rbegin(), children.rend());
        if (TIFFLastDirectory(tiff_.get()) != 0) break;
        tiff_.read_next_directory();
      }
    }
  }

  void check_size(const Page& page) {
    needed_bytes_ += min_file_bytes(tiff_, page, file_.size());
    if (needed_bytes_ > static_cast<double>(file_.size())) {
      fail(tiff_.name(),
           "the file is cut short: its header promises {} of {} x {} pixels, which {} bytes cannot hold",
           counted(survey_.places.size(), "page"), page.width, page.height, file_.size());
    }
    tiff_.check_tags();
  }

  void take_page(std::int64_t number) {
    const Page page = open_page(tiff_);
    const Page& first = survey_.page;
    survey_.places.push_back({.directory = TIFFCurrentDirOffset(tiff_.get())});
    pages_.directories.push_back(number);
    check_size(page);
    const std::string description = tiff_.text(TIFFTAG_IMAGEDESCRIPTION);
    if (survey_.places.size() == 1) {
      survey_.page = page;
      survey_.image = read_tags(tiff_, page);
      survey_.contiguous_offset = contiguous_offset(tiff_, page);
      metamorph_planes_ = static_cast<std::int64_t>(tiff_.count(metamorph_planes_tag));
      // OME's description is in the first directory even if that is a thumbnail.
      if (number != 0 && find_elements(description_, "OME").empty()) description_ = description;
    } else if (page != first) {
      fail(tiff_.name(),
           "page {} ({} x {}, {}) differs from page 1 ({} x {}, {}) in size, type, colours or orientation",
           survey_.places.size(), page.width, page.height, name_of(page.type), first.width, first.height,
           name_of(first.type));
    } else {
      compare_tags(tiff_, survey_.places.size(), survey_.image);
    }
    if (description == description_) ++described_pages_;
    if (description != description_ && is_shaped(description)) has_other_shapes_ = true;
  }

  /// Of the page with this number, counted from 1.
  void take_mask(std::size_t number) {
    const Page mask = open_page(tiff_);
    if (number == 0 || survey_.places[number - 1].mask != 0 || mask.height != survey_.page.height ||
        mask.width != survey_.page.width || mask.samples != 1 || mask.bits > 8) {
      fail(tiff_.name(), "a transparency mask of {} x {} pixels does not fit the page before it", mask.width,
           mask.height);
    }
    check_size(mask);
    survey_.places[number - 1].mask = TIFFCurrentDirOffset(tiff_.get());
  }

  /// How many planes lie between the only page's start and its directory, or the end of the file.
  [[nodiscard]] std::int64_t contiguous_planes() const {
    if (!survey_.contiguous_offset || seen_.size() > 1) return 1;
    const std::uint64_t start = *survey_.contiguous_offset;
    const std::uint64_t end = *seen_.begin() > start ? *seen_.begin() : file_.size();
    const Page& page = survey_.page;
    return static_cast<std::int64_t>((end - start) / (page.pixels() * page.samples * size_of(page.type)));
  }

  void arrange() {
    pages_.name = tiff_.name();
    pages_.height = survey_.page.height;
    pages_.width = survey_.page.width;
    pages_.samples = survey_.page.samples;
    pages_.contiguous_planes = contiguous_planes();
    Image& image = survey_.image;
    std::optional<Stack> stack = read_ome(description_, pages_);
    if (stack) {
      image.dialect = Dialect::ome;
    } else {
      stack = read_imagej(description_, pages_);
      if (stack) image.dialect = Dialect::imagej;
    }
    if (!stack) stack = read_shaped(description_, pages_, has_other_shapes_ ? 0 : described_pages_);
    if (!stack && pages_.count() == 1 && metamorph_planes_ > pages_.contiguous_planes) {
      fail(tiff_.name(),
           "this MetaMorph stack promises {} planes, but only {} can be found; save them as pages",
           metamorph_planes_, pages_.contiguous_planes);
    }
    survey_.stack = stack.value_or(
        plain_stack(pages_.count() > 1 ? pages_.count() : std::max<std::int64_t>(metamorph_planes_, 1)));
    if (survey_.stack.planes == pages_.count()) survey_.contiguous_offset.reset();

    // A palette becomes RGB, which OME would count as three channels.
    if (image.dialect == Dialect::ome && survey_.page.photometric == PHOTOMETRIC_PALETTE) {
      image.dialect = Dialect::none;
      image.dropped.emplace_back("OME description");
    }
    if (image.dialect != Dialect::none) image.description = std::move(description_);
    const bool has_samples = pages_.samples > 1 || survey_.page.photometric == PHOTOMETRIC_PALETTE;
    image.axes = survey_.stack.axes + survey_.stack.page_axes + (has_samples ? "S" : "");
  }

  const Tiff& tiff_;
  std::string_view file_;
  Survey survey_;
  StoredPages pages_;
  /// The offsets of the directories that were read.
  std::set<std::uint64_t> seen_;
  double needed_bytes_ = 0;
  std::string description_;
  /// The pages that have that description, and whether another has one that gives a shape.
  std::int64_t described_pages_ = 0;
  bool has_other_shapes_ = false;
  std::int64_t metamorph_planes_ = 0;
};

}  // namespace

Survey survey_tiff(const Tiff& tiff, std::string_view file) { return Surveyor(tiff, file).run(); }

}  // namespace papilio::io
