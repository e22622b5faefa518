// The choice among several installed versions of NVRTC.
#include "device/cuda/compiler.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

#include "support/compare.hpp"
#include "support/devices.hpp"

namespace papilio::test {
namespace {

/// Versions 13 and 12 lie in one folder, which is searched first.
class TwoCompilers : public testing::Test {
 protected:
  void SetUp() override {
    setenv("PAPILIO_NVRTC", "", 1);
    setenv("PAPILIO_NVRTC_PATH", "/nowhere:" PAPILIO_FAKE_NVRTC, 1);
  }
  void TearDown() override {
    setenv("PAPILIO_NVRTC", file_.c_str(), 1);
    setenv("PAPILIO_NVRTC_PATH", path_.c_str(), 1);
  }

 private:
  std::string file_ = environment("PAPILIO_NVRTC");
  std::string path_ = environment("PAPILIO_NVRTC_PATH");
};

TEST_F(TwoCompilers, GiveWayToTheOneThatFits) {
  EXPECT_EQ(cuda::Compiler(90, 13000).version(), "NVRTC 13.0");
  EXPECT_EQ(cuda::Compiler(90, 12040).version(), "NVRTC 12.0");
  EXPECT_EQ(cuda::Compiler(70, 13000).version(), "NVRTC 12.0");
}

TEST_F(TwoCompilers, SayWhyNoneFits) {
  EXPECT_TRUE(fails(ErrorCode::device, {"sm_61", "need sm_70"}, [] { cuda::Compiler(61, 12040); }));
  EXPECT_TRUE(fails(ErrorCode::device,
                    {"13.0 is too new for a driver of CUDA 12", "12.0 is too old", "sm_999"},
                    [] { cuda::Compiler(999, 12040); }));
}

TEST_F(TwoCompilers, DoNotStandInForOneThatIsNamed) {
  setenv("PAPILIO_NVRTC", PAPILIO_FAKE_NVRTC "/libnvrtc.so.13", 1);
  EXPECT_TRUE(fails(ErrorCode::device, {"too new for a driver"}, [] { cuda::Compiler(90, 12040); }));
}

}  // namespace
}  // namespace papilio::test
