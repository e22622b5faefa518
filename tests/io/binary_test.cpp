// The binary formats on damaged files, and the promises that every output keeps.
#include <cmath>
#include <complex>
#include <limits>
#include <numeric>

#include "folder.hpp"
#include "io/image.hpp"

namespace papilio::io {
namespace {

namespace fs = std::filesystem;
using Binary = Folder;
using Outputs = Folder;
using Bytes = std::vector<std::uint8_t>;

std::string npy(const std::string& dictionary, const std::string& elements) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(dictionary.size()) + '\0' + dictionary +
         elements;
}

std::vector<std::uint16_t> ramp(std::size_t count) {
  std::vector<std::uint16_t> values(count);
  std::iota(values.begin(), values.end(), std::uint16_t{250});
  return values;
}

/// Grey or RGB, with alpha if the count is even.
WriteOptions with_channels(std::int64_t channels) {
  Image image{.axes = "YXS", .photometric = channels > 2 ? Photometric::rgb : Photometric::min_is_black};
  if (channels % 2 == 0) image.extra_samples = {ExtraSample::unassociated_alpha};
  return {.image = std::make_shared<Image>(image)};
}

TEST_F(Binary, NpyHeadersOfOtherWritersAreReadAtAnyAlignment) {
  for (const std::string padding : {"\n", " \n"}) {
    const Array array = read(
        put("a.npy", npy(R"({"shape":(2L,1L),"fortran_order":False,"descr":u"<u2"})" + padding, "\1\2\3\4")));
    EXPECT_EQ(array.view.shape(), Extents({2, 1}));
    EXPECT_EQ(values_of<std::uint16_t>(array), std::vector<std::uint16_t>({0x201, 0x403}));
  }
}

TEST_F(Binary, ComplexPartsAreSwappedEachOnItsOwn) {
  const std::string elements("\x3F\x80\0\0\x40\0\0\0", 8);
  const Array array = read(put("a.npy", npy("{'descr':'>c8','fortran_order':False,'shape':()}", elements)));
  EXPECT_EQ(values_of<std::complex<float>>(array).at(0), std::complex<float>(1, 2));
}

TEST_F(Binary, BadNpyHeadersAreRefused) {
  const auto with_shape = [&](const std::string& shape) {
    return [=, this] {
      read(put("a.npy", npy("{'descr':'<f8','fortran_order':True,'shape':" + shape + "}", "")));
    };
  };
  EXPECT_TRUE(fails_with(with_shape("(1000000, 1000000)"), "promises 8000000000000 bytes"));
  EXPECT_TRUE(fails_with(with_shape("(4294967296, 4294967296)"), "no file could hold"));
  EXPECT_TRUE(fails_with(with_shape("(4294967296, 4294967296, 0)"), "no file could hold"));
  EXPECT_TRUE(fails_with(with_shape("(-1,)"), "damaged"));
  EXPECT_TRUE(fails_with(with_shape("(1 2)"), "damaged"));
  EXPECT_TRUE(fails_with(with_shape("(0)"), "damaged"));
  EXPECT_TRUE(fails_with(with_shape("(0,) 'shape':(0,)"), "damaged"));
  EXPECT_TRUE(fails_with(with_shape("(0,)}\n\1\2"), "damaged"));
  EXPECT_TRUE(fails_with([&] { read(put("a.npy", "\x93NUMPY\1\1")); }, "unknown .npy version 1.1"));
  std::string deep = "(";
  for (std::size_t axis = 0; axis <= max_rank; ++axis) deep += "1,";
  EXPECT_TRUE(fails_with(with_shape(deep + ")"), "more than 32 axes"));
  EXPECT_TRUE(fails_with([&] { read(put("a.npy", npy("{'shape':()}", ""))); }, "lacks"));
}

TEST_F(Binary, ImagesReadBackWithTheirChannels) {
  for (const std::string name : {"a.npy", "a.PNG", "a.tiff"}) {
    for (const std::int64_t channels : {2, 3, 4}) {
      const std::vector<std::uint16_t> values = ramp(static_cast<std::size_t>(channels) * 15);
      const Array array = read(write(name, values, {3, 5, channels}, with_channels(channels)));
      EXPECT_EQ(array.view.shape(), Extents({3, 5, channels}));
      EXPECT_EQ(values_of<std::uint16_t>(array), values);
      EXPECT_EQ(array.image && array.image->has_samples_axis(), name != "a.npy");
    }
  }
}

TEST_F(Binary, LargeImagesPassThroughScratchFilesThatLeaveNoTrace) {
  const std::vector<std::uint16_t> values = ramp(600'000);
  const std::vector<float> floats(values.begin(), values.end());
  for (const std::string name : {"a.png", "a.tif"}) {
    write(name, floats, {600, 1000}, {.type = Type::uint16, .scratch_folder = path("")});
    EXPECT_EQ(values_of<std::uint16_t>(read(path(name), {.scratch_folder = path("")})), values);
    EXPECT_TRUE(fails_with([&] { read(path(name), {.scratch_folder = path("absent")}); },
                           "a scratch file in " + path("absent") + ": cannot write"));
  }
  EXPECT_EQ(file_count(), 2);
}

TEST_F(Binary, AFileCutAnywhereIsRefused) {
  for (const std::string name : {"a.npy", "a.png", "a.tif"}) {
    write(name, ramp(24), name == "a.tif" ? Extents{2, 3, 4} : Extents{6, 4});
    const std::string whole = get(name);
    for (std::size_t size = 0; size < whole.size(); ++size) {
      EXPECT_TRUE(fails_with([&] { read(put(name, whole.substr(0, size))); }, path(name))) << size;
    }
  }
}

TEST_F(Binary, ADamagedByteGivesAnArrayOrAnErrorAboutTheFile) {
  for (const std::string name : {"a.npy", "a.png", "a.tif"}) {
    write(name, ramp(36), {3, 4, 3}, with_channels(3));
    const std::string whole = get(name);
    for (std::size_t index = 0; index < whole.size(); ++index) {
      for (const char byte : {'\0', '\2', '9', '\xFF'}) {
        std::string damaged = whole;
        damaged[index] = byte;
        try {
          EXPECT_LE(read(put(name, damaged)).view.layout().size(), 8 * std::ssize(whole));
        } catch (const Error& error) {
          EXPECT_TRUE(std::string(error.what()).starts_with(path(name))) << error.what();
        }
      }
    }
  }
}

TEST_F(Outputs, ClipRoundsToEvenAndSaturates) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const std::vector<double> values = {-infinity, -0.4, 0.5, 1.5, 254.5, 255.5, 1e300};
  EXPECT_EQ(values_of<std::uint8_t>(read(write("a.npy", values, {7}, {.type = Type::uint8, .clip = true}))),
            Bytes({0, 0, 0, 2, 254, 255, 255}));

  write("a.txt", std::vector{-0x1p64, -0x1p63, 0x1p63}, {3}, {.type = Type::int64, .clip = true});
  EXPECT_EQ(get("a.txt"), "-9223372036854775808\n-9223372036854775808\n9223372036854775807\n");
  write("a.txt", std::vector<std::int64_t>{-1, 9007199254740993}, {2}, {.type = Type::uint64, .clip = true});
  EXPECT_EQ(get("a.txt"), "0\n9007199254740993\n");
}

TEST_F(Outputs, AValueThatDoesNotFitIsRefusedAndTheOldFileSurvives) {
  put("a.png", "old");
  const auto store = [&](double value, bool clip) {
    return [=, this] {
      write("a.png", std::vector<double>{0, 1, value, 3}, {2, 2}, {.type = Type::uint8, .clip = clip});
    };
  };
  EXPECT_TRUE(
      fails_with(store(256, false), "cell (1, 0) is 256, which uint8 (0 to 255) cannot hold; --clip"));
  EXPECT_TRUE(fails_with(store(-1, false), "--clip"));
  EXPECT_TRUE(fails_with(store(0.5, false), "--clip"));
  EXPECT_TRUE(fails_with(store(std::nan(""), true), "cell (1, 0) is nan"));
  EXPECT_EQ(get("a.png"), "old");
  EXPECT_EQ(file_count(), 1);
}

TEST_F(Outputs, AShapeThatTheFormatLacksIsRefusedBeforeTheWork) {
  const auto prepare = [&](const std::string& name, const Extents& shape) {
    return [=, this] { Output(path(name)).prepare(Type::uint8, shape); };
  };
  EXPECT_TRUE(fails_with(prepare("a.txt", {2, 2, 2}), "text holds only rows and columns"));
  EXPECT_TRUE(fails_with(prepare("a.png", {2, 2, 2}), "PNG holds one image"));
  EXPECT_TRUE(fails_with(prepare("a.tif", {2, 2, 2, 2}), "TIFF holds only pages"));
  EXPECT_TRUE(fails_with(prepare("a.tif", {0, 2}), "cannot be empty"));
  EXPECT_TRUE(fails_with(prepare("a.jpg", {2, 2}), "unknown extension \".jpg\"; use .npy"));
  EXPECT_EQ(file_count(), 0);
}

TEST_F(Outputs, ReplacingAFileKeepsItsLinkAndPermissions) {
  constexpr fs::perms permissions = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(put("real.txt", "old"), permissions);
  fs::create_symlink("real.txt", path("link.txt"));
  write("link.txt", Bytes{7}, {1});
  EXPECT_TRUE(fs::is_symlink(path("link.txt")));
  EXPECT_EQ(get("real.txt"), "7\n");
  EXPECT_EQ(fs::status(path("real.txt")).permissions(), permissions);
  EXPECT_EQ(file_count(), 2);
}

}  // namespace
}  // namespace papilio::io
