// The fields' transforms across the members of a group.
#include "field_checks.hpp"

namespace papilio::kernel_test {
namespace {

TEST(GroupTransform, Of512Points) { check_transforms<FieldName::babybear, 16, 32>(); }
TEST(GroupTransform, OfOnePointInEachThread) { check_transforms<FieldName::koalabear, 1, 32>(); }
TEST(GroupTransform, InEightThreads) { check_transforms<FieldName::goldilocks, 4, 8>(); }
TEST(GroupTransform, InTwoThreads) { check_transforms<FieldName::word62, 2, 2>(); }

}  // namespace
}  // namespace papilio::kernel_test
