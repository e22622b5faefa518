// The subroutines for Fortran 77, called as a Fortran compiler calls them.
#include <gtest/gtest.h>

#include "fftw/cases.hpp"

extern "C" void FORTRAN_API(plan_dft_r2c_2d_)(Handle*, const int*, const int*, Real*, Complex*, const int*);
extern "C" void FORTRAN_API(plan_many_r2r__)(Handle*, const int*, const int*, const int*, Real*, const int*,
                                             const int*, const int*, Real*, const int*, const int*,
                                             const int*, const Kind*, const int*);
extern "C" void FORTRAN_API(plan_guru_r2r_)(Handle*, const int*, const int*, const int*, const int*,
                                            const int*, const int*, const int*, const int*, Real*, Real*,
                                            const Kind*, const int*);
extern "C" void FORTRAN_API(execute_)(const Handle*);
extern "C" void FORTRAN_API(destroy_plan_)(const Handle*);

namespace papilio::test {
namespace {

class Fortran : public testing::Test {
 protected:
  std::string fault_of(FftwFamily family, const std::vector<fftw_iodim64>& dims,
                       const std::vector<Kind>& c_kinds = {}) {
    FORTRAN_API(execute_)(&plan);
    FORTRAN_API(destroy_plan_)(&plan);
    return block.fault({.family = family, .dims = dims, .ro = 100, .io = 101, .kinds = c_kinds});
  }

  Block block{200};
  Handle plan = nullptr;
  const int zero = 0;
  const int one = 1;
  const int rank = 2;
  const std::array<int, 2> n{6, 3};
  const std::array<Kind, 2> kinds{FFTW_R2HC, FFTW_DHT};
};

TEST_F(Fortran, HalvesTheFirstAxis) {
  FORTRAN_API(plan_dft_r2c_2d_)(&plan, n.data(), &n[1], block.real(0), block.complex(100), &zero);
  EXPECT_EQ(fault_of(FftwFamily::r2c, {{3, 6, 8}, {6, 1, 2}}), "");
}

TEST_F(Fortran, ReversesLengthsEmbeddingsAndKinds) {
  const std::array wide{8, 3};
  FORTRAN_API(plan_many_r2r__)(&plan, &rank, n.data(), &one, block.real(0), wide.data(), &one, &zero,
                               block.real(100), n.data(), &one, &zero, kinds.data(), &zero);
  EXPECT_EQ(fault_of(FftwFamily::r2r, {{3, 8, 6}, {6, 1, 1}}, {FFTW_DHT, FFTW_R2HC}), "");
}

TEST_F(Fortran, GuruReversesOnlyTheKinds) {
  const std::array strides{1, 6};
  FORTRAN_API(plan_guru_r2r_)(&plan, &rank, n.data(), strides.data(), strides.data(), &zero, &zero, &zero,
                              &zero, block.real(0), block.real(100), kinds.data(), &zero);
  EXPECT_EQ(fault_of(FftwFamily::r2r, {{6, 1, 1}, {3, 6, 6}}, {FFTW_DHT, FFTW_R2HC}), "");
}

}  // namespace
}  // namespace papilio::test
