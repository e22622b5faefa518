// Devices, layouts, buffers and copies.
#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "conformance/checks.hpp"
#include "conformance/field_checks.hpp"
#include "support/devices.hpp"

namespace papilio::test {
namespace {

using ErrorCode::invalid_type;
using ErrorCode::invalid_value;

TEST(Devices, TheListAgreesWithOpen) {
  const std::vector<DeviceStatus> list = devices();
  for (const char* kind : {"cpu", "cuda", "sycl"}) {
    EXPECT_TRUE(std::ranges::any_of(list, [&](const auto& entry) { return entry.name.starts_with(kind); }))
        << kind;
  }
  for (const DeviceStatus& entry : list) {
    EXPECT_FALSE(entry.description.empty()) << entry.name;
    if (entry.usable) {
      EXPECT_EQ(Device::open(entry.name).name(), entry.name);
    } else {
      EXPECT_TRUE(fails(ErrorCode::device, {entry.name}, [&] { Device::open(entry.name); }));
    }
  }
}

TEST(Devices, TheOneUnderTestIsTheOneAskedFor) {
  EXPECT_TRUE(device().name().starts_with(device_name())) << device().name();
  EXPECT_EQ(device().is_cpu(), device_name() == "cpu");
  EXPECT_EQ(Device().name(), "cpu");
}

TEST(Devices, TheCpuUsesTheInstructionSetAskedFor) {
  const std::string isa = environment("PAPILIO_ISA");
  if (isa.empty()) GTEST_SKIP() << "PAPILIO_ISA is not set";
  const std::vector<DeviceStatus> list = devices();
  const auto cpu = std::ranges::find(list, "cpu", &DeviceStatus::name);
  ASSERT_NE(cpu, list.end());
  EXPECT_TRUE(cpu->description.starts_with(isa)) << cpu->description;
}

TEST(Devices, BadNamesAndOptionsAreRefused) {
  for (const char* name :
       {"", "gpu", "cuda:", "cuda:x", "cuda:-1", "cuda:0:0", "cudas", "sycl:99999999999999999999"}) {
    EXPECT_TRUE(fails(invalid_value, {name, "cpu"}, [&] { Device::open(name); })) << name;
  }
  EXPECT_TRUE(fails(ErrorCode::device, {"cuda"}, [] { Device::open("cuda:999"); }));
  EXPECT_TRUE(fails(ErrorCode::device, {"sycl"}, [] { Device::open("sycl:999"); }));
  EXPECT_TRUE(fails(invalid_value, {"threads", "-2"}, [] { Device::cpu({.threads = -2}); }));
}

TEST(Layouts, KnowTheirTypes) {
  const std::array<const char*, 15> names{"bool",    "int8",    "int16",     "int32",      "int64",
                                          "uint8",   "uint16",  "uint32",    "uint64",     "float16",
                                          "float32", "float64", "complex64", "complex128", "bfloat16"};
  const std::array<std::size_t, 15> sizes{1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 4, 8, 8, 16, 2};
  for (int index = 0; index < 15; ++index) {
    EXPECT_EQ(name_of(static_cast<Type>(index + 1)), names.at(index));
    EXPECT_EQ(size_of(static_cast<Type>(index + 1)), sizes.at(index));
  }
  static_assert(type_of<const std::uint16_t> == Type::uint16 && type_of<long long> == Type::int64);
}

TEST(Layouts, AreRowMajorByDefault) {
  const Layout layout(Type::float32, {2, 3, 4});
  EXPECT_EQ(layout.strides(), (Extents{12, 4, 1}));
  EXPECT_EQ(layout.size(), 24);
  EXPECT_EQ(Layout(Type::float32, {}).size(), 1);
  EXPECT_EQ(Layout(Type::float32, {3, 0}).size(), 0);
  EXPECT_EQ(Layout(Type::uint8, {1LL << 31, 1LL << 31}).size(), 1LL << 62);
}

TEST(Layouts, AreDenseWhenTheirCellsLieInOrder) {
  EXPECT_TRUE(Layout(Type::int8, {2, 3}).is_dense());
  EXPECT_TRUE(Layout(Type::int8, {2, 1, 3}, {3, -99, 1}).is_dense());
  for (const Extents& strides : {Extents{4, 1}, Extents{1, 2}, Extents{-3, 1}, Extents{0, 1}}) {
    EXPECT_FALSE(Layout(Type::int8, {2, 3}, strides).is_dense()) << to_string(strides);
  }
}

TEST(Layouts, RefuseWhatCannotBe) {
  const auto refused = [](std::initializer_list<std::string_view> words, const auto&... arguments) {
    return fails(invalid_value, words, [&] { static_cast<void>(Layout(Type::float64, arguments...)); });
  };
  EXPECT_TRUE(refused({"-3"}, Extents{2, -3}));
  EXPECT_TRUE(refused({"strides"}, Extents{2, 3}, Extents{1}));
  EXPECT_TRUE(refused({"4294967296"}, Extents{1LL << 32, 1LL << 32}));
  EXPECT_TRUE(refused({}, Extents{1LL << 61}));
  EXPECT_TRUE(refused({}, Extents{1LL << 32, 1LL << 32}, Extents{0, 0}));
  EXPECT_TRUE(refused({}, Extents{5}, Extents{1LL << 62}));
  EXPECT_TRUE(refused({}, Extents{2}, Extents{std::numeric_limits<std::int64_t>::min()}));
  EXPECT_TRUE(fails(invalid_type, {"99"}, [] { static_cast<void>(Layout(static_cast<Type>(99), {1})); }));
}

TEST(Layouts, HaveUpTo32Axes) {
  Extents shape(std::vector<std::int64_t>(max_rank, 1));
  EXPECT_EQ(Layout(Type::int8, shape).rank(), 32);
  EXPECT_TRUE(fails(invalid_value, {"32"}, [&] { shape.push_back(1); }));
  EXPECT_TRUE(
      fails(invalid_value, {"32"}, [] { static_cast<void>(Extents(std::vector<std::int64_t>(33, 1))); }));
}

TEST(Views, RefuseALayoutOfAnotherType) {
  float cell = 0;
  EXPECT_TRUE(fails(invalid_type, {"float32", "int32"},
                    [&] { const View<float> view(&cell, Layout(Type::int32, {})); }));
  EXPECT_TRUE(fails(invalid_type, {"float32", "int32"},
                    [] { const Buffer<float> buffer(device(), Type::int32, {}); }));
}

TEST(Buffers, LargerThanMemoryAreRefusedAndTheDeviceGoesOn) {
  if (sanitized) GTEST_SKIP() << "a sanitizer ends the process instead";
  EXPECT_TRUE(fails(ErrorCode::out_of_memory, {}, [] { const Buffer<float> buffer(device(), {1LL << 55}); }));
  EXPECT_TRUE(transforms(Random(1).array(Type::uint64, {16})));
}

TEST(Buffers, KeepTheirMemoryWhenMoved) {
  const Array values = Array::of(Type::int32, {1, 2, 3});
  Buffer<std::int32_t> first(device(), {3});
  copy(values.view(), first);
  Buffer<std::int32_t> second(Device(), {0});
  second = std::move(first);
  EXPECT_EQ(second.device().name(), device().name());
  Array back(Type::int32, {3});
  copy(second, back.view());
  EXPECT_TRUE(identical(back, values));
}

using Copies = testing::TestWithParam<int>;

TEST_P(Copies, KeepEveryBitAcrossStridesAndDevices) {
  const Type type =
      std::array{Type::uint8, Type::float16, Type::float32, Type::uint64, Type::complex128}.at(GetParam());
  Random random(GetParam());
  for (int trial = 0; trial < scaled(40, 12); ++trial) {
    Extents shape;
    for (int axis = 0; axis < trial % 5; ++axis)
      shape.push_back(random.one_in(20) ? 0 : random.length(axis < 2 ? 70 : 5));
    Array values(type, shape);
    for (std::byte& byte : values.bytes()) byte = static_cast<std::byte>(random.word());
    const auto some_layout = [&] {
      return random.one_in(4) ? values.layout() : random.strided(values.layout());
    };
    Guarded from(trial % 3 == 0 ? Device() : device(), values, some_layout(), 1);
    Guarded to(trial % 3 == 1 ? Device() : device(), some_layout(), 3);
    SCOPED_TRACE(to_string(from.layout()) + " to " + to_string(to.layout()));
    copy(from.view(), to.view());
    ASSERT_TRUE(std::ranges::equal(to.read().bytes(), values.bytes()));
    ASSERT_TRUE(std::ranges::equal(from.read().bytes(), values.bytes()));
  }
}
INSTANTIATE_TEST_SUITE_P(, Copies, testing::Range(0, 5));

TEST(Copy, KeepsEveryByteOfALargeArray) {
  Array values(Type::uint8, {(21 << 20) + 3});
  Random random(0);
  for (std::byte& byte : values.bytes()) byte = static_cast<std::byte>(random.word());
  Guarded there(device(), values.layout());
  copy(values.view(), there.view());
  EXPECT_TRUE(identical(there.read(), values));
}

TEST(Copy, SpreadsARepeatedCell) {
  const Array sevens = Array::of(Type::int32, {7, 7, 7});
  Guarded from(device(), sevens, Layout(Type::int32, {3}, {0}));
  Guarded to(device(), sevens.layout());
  copy(from.view(), to.view());
  EXPECT_TRUE(identical(to.read(), sevens));
}

TEST(Copy, RefusesAnotherTypeOrShape) {
  Guarded from(device(), Array(Type::float32, {17, 19}));
  const auto copy_to = [&](const Layout& layout) { copy(from.view(), Guarded(device(), layout).view()); };
  EXPECT_TRUE(fails(invalid_type, {"float32", "int32"}, [&] { copy_to({Type::int32, {17, 19}}); }));
  EXPECT_TRUE(fails(invalid_value, {"17", "19"}, [&] { copy_to({Type::float32, {19, 17}}); }));
  EXPECT_TRUE(fails(invalid_value, {"overlap"}, [&] { copy_to({Type::float32, {17, 19}, {0, 1}}); }));
}

TEST(Copy, OntoItsOwnSourceIsRightOrRefused) {
  Array expected = Array::of(Type::int32, {1, 2, 3, 4, 5});
  Guarded array(device(), expected);
  auto* cells = static_cast<std::int32_t*>(array.view().data());
  try {
    copy(array.view(), View<std::int32_t>(cells + 4, {5}, {-1}, device()));
    expected = Array::of(Type::int32, {5, 4, 3, 2, 1});
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), invalid_value);
  }
  EXPECT_TRUE(identical(array.read(), expected));
}

}  // namespace
}  // namespace papilio::test
