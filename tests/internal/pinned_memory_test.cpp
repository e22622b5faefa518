// The pinned blocks that a GPU keeps, and transfers through them, with the host's memory standing in for
// both.
#include "device/gpu/pinned_memory.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "runtime/access.hpp"

namespace papilio::test {
namespace {

using launch::PinnedBlocks;

PinnedBlocks::Block take(PinnedBlocks& blocks, i64 mebibytes) {
  return blocks.take(mebibytes << 20, [] { return std::make_shared<std::byte[]>(1); });
}

TEST(PinnedBlocks, AreGivenAgainOnlyWhenIdleAndOfAboutTheSize) {
  PinnedBlocks blocks;
  const std::byte* const first = take(blocks, 8).get();
  EXPECT_NE(take(blocks, 9).get(), first);
  EXPECT_NE(take(blocks, 1).get(), first);
  const PinnedBlocks::Block held = take(blocks, 7);
  EXPECT_EQ(held.get(), first);
  EXPECT_NE(take(blocks, 8).get(), first);
}

TEST(PinnedBlocks, AreKeptUpToALimit) {
  PinnedBlocks blocks;
  const std::weak_ptr<std::byte[]> old = take(blocks, 40);
  EXPECT_FALSE(old.expired());
  const PinnedBlocks::Block held = take(blocks, 100);
  EXPECT_TRUE(old.expired());
  const std::weak_ptr<std::byte[]> beyond = take(blocks, 100);
  EXPECT_TRUE(beyond.expired());
}

TEST(TransferInPieces, EndsWithAPartOfOne) {
  std::vector<int> from((5 << 20) + 3);
  std::iota(from.begin(), from.end(), 1);
  for (const bool to_device : {false, true}) {
    std::vector<int> to(from.size());
    launch::transfer_in_pieces(detail::Access::backend(Device()), from.data(), to.data(),
                               (std::ssize(from) - 1) * i64{sizeof(int)}, to_device);
    EXPECT_EQ(std::exchange(to.back(), from.back()), 0);
    EXPECT_TRUE(to == from);
  }
}

}  // namespace
}  // namespace papilio::test
