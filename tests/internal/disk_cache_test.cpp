// The cache of compiled kernels gives back what it was given, or nothing.
#include "device/cuda/disk_cache.hpp"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <thread>
#include <vector>

namespace papilio::test {
namespace {

namespace fs = std::filesystem;

class DiskCache : public testing::Test {
 protected:
  [[nodiscard]] std::vector<fs::path> files() const { return {fs::directory_iterator(path), {}}; }

  static fs::path new_folder() {
    std::string name = testing::TempDir() + "papilio-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make " + name);
    return name;
  }
  void TearDown() override { fs::remove_all(path.parent_path()); }

  const fs::path path = new_folder() / "cache";
  const cuda::DiskCache cache{path};
  const cuda::Binary binary{"symbol", std::string("\177ELF\n\0\r\n", 8) + std::string(1000, 'x')};
};

TEST_F(DiskCache, KeepsEveryByteUnderItsOwnKey) {
  EXPECT_FALSE(cache.read("key"));
  cache.write("key", binary);
  const auto found = cuda::DiskCache(path).read("key");
  ASSERT_TRUE(found);
  EXPECT_EQ(found->symbol, binary.symbol);
  EXPECT_EQ(found->cubin, binary.cubin);
  EXPECT_FALSE(cache.read("another key"));
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
}

TEST_F(DiskCache, IgnoresADamagedEntryAndReplacesIt) {
  cache.write("key", binary);
  const fs::path file = files().at(0);
  std::fstream(file, std::ios::in | std::ios::out).seekp(500).put('y');
  EXPECT_FALSE(cache.read("key"));
  for (const int size : {700, 10, 0}) {
    cache.write("key", binary);
    ASSERT_TRUE(cache.read("key"));
    fs::resize_file(file, size);
    EXPECT_FALSE(cache.read("key"));
  }
}

TEST_F(DiskCache, IsPrivateToItsUser) {
  // PAPILIO_CACHE_DIR gives a name that ends in a slash.
  cuda::DiskCache(path / "").write("key", binary);
  const fs::path file = files().at(0);
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  for (const fs::perms shared : {fs::perms::group_write, fs::perms::others_write}) {
    fs::permissions(file, shared, fs::perm_options::add);
    EXPECT_FALSE(cache.read("key"));
    cache.write("key", binary);
    EXPECT_TRUE(cache.read("key"));
  }
  // Only root can give a file away.
  if (chown(file.c_str(), geteuid() + 1, -1) == 0) {
    EXPECT_FALSE(cache.read("key"));
  }
}

TEST_F(DiskCache, IgnoresWhatIsNotAnEntry) {
  cache.write("key", binary);
  const fs::path file = files().at(0);
  EXPECT_FALSE(cuda::DiskCache(path, 1000).read("key"));
  fs::rename(file, path / "moved");
  fs::create_symlink("moved", file);
  EXPECT_FALSE(cache.read("key"));
  fs::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  EXPECT_FALSE(cache.read("key"));
  fs::remove(file);
  fs::create_directory(file);
  cache.write("key", binary);
  EXPECT_FALSE(cache.read("key"));
  EXPECT_EQ(files().size(), 2);
}

TEST_F(DiskCache, IsStillReadWhenItCannotBeWritten) {
  cache.write("key", binary);
  fs::permissions(path, fs::perms::owner_read | fs::perms::owner_exec);
  const bool is_protected = access(path.c_str(), W_OK) != 0;  // Nothing stops root.
  cache.write("other", binary);
  EXPECT_TRUE(cache.read("key"));
  EXPECT_EQ(files().size(), is_protected ? 1 : 2);
  fs::permissions(path, fs::perms::owner_all);
}

TEST_F(DiskCache, GivesAWholeEntryWhileOthersWriteIt) {
  cache.write("key", binary);
  std::vector<std::jthread> writers;
  for (const char letter : {'a', 'b', 'c'}) {
    writers.emplace_back([&, letter] {
      for (int round = 0; round < 50; ++round) {
        cache.write("key", {{letter}, std::string(1000 * letter, letter)});
        const auto found = cache.read("key");
        ASSERT_TRUE(found);
        EXPECT_TRUE(found->cubin == std::string(1000 * found->symbol.at(0), found->symbol.at(0)));
      }
    });
  }
  writers.clear();
  EXPECT_EQ(files().size(), 1);
}

TEST_F(DiskCache, StaysWithinItsBoundAndLeavesOtherFiles) {
  const cuda::DiskCache bounded(path, 3500);
  bounded.write("first", binary);
  fs::last_write_time(files().at(0), fs::file_time_type::clock::now() - std::chrono::hours(1));
  std::ofstream(path / "notes.txt") << std::string(5000, 'x');
  for (const char* key : {"second", "third", "fourth"}) bounded.write(key, binary);
  EXPECT_EQ(files().size(), 4);
  EXPECT_FALSE(bounded.read("first"));
  EXPECT_TRUE(bounded.read("fourth"));
  EXPECT_TRUE(fs::exists(path / "notes.txt"));
}

TEST_F(DiskCache, DoesWithoutAFolder) {
  std::ofstream(path) << "a file";
  for (const fs::path& unusable : {path, path / "below", fs::path()}) {
    cuda::DiskCache(unusable).write("key", binary);
    EXPECT_FALSE(cuda::DiskCache(unusable).read("key"));
  }
}

}  // namespace
}  // namespace papilio::test
