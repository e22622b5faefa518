// The CPU quota of a process, from files as each version of control groups has them.
#include "device/cpu/cores.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>

namespace papilio::test {
namespace {

std::optional<double> quota_with(const std::string& groups, const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = testing::TempDir() + "papilio-quota-" + std::to_string(getpid());
  const auto write = [&](const std::string& name, const std::string& text) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  };
  write("proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write("sys/fs/cgroup/" + name, text);
  const std::optional<double> quota = cpu::cpu_quota(root);
  std::filesystem::remove_all(root);
  return quota;
}

TEST(CpuQuota, IsThatOfTheContainer) {
  EXPECT_EQ(quota_with("0::/", {{"cpu.max", "250000 100000"}}), 2.5);
  EXPECT_EQ(
      quota_with("5:cpuset:/docker/1f\n3:cpu,cpuacct:/docker/1f",
                 {{"cpu,cpuacct/cpu.cfs_quota_us", "50000"}, {"cpu,cpuacct/cpu.cfs_period_us", "100000"}}),
      0.5);
}

TEST(CpuQuota, IsTheLowestAmongTheAncestors) {
  EXPECT_EQ(quota_with("0::/jobs/7:a/task", {{"jobs/cpu.max", "800000 100000"},
                                             {"jobs/7:a/cpu.max", "200000 100000"},
                                             {"jobs/7:a/task/cpu.max", "max 100000"},
                                             {"jobs/8/cpu.max", "100000 100000"}}),
            2);
}

TEST(CpuQuota, IsAbsentWithoutALimit) {
  EXPECT_EQ(quota_with("0::/user", {{"user/cpu.max", "max 100000"}}), std::nullopt);
  EXPECT_EQ(quota_with("1:cpu:/", {{"cpu/cpu.cfs_quota_us", "-1"}, {"cpu/cpu.cfs_period_us", "100000"}}),
            std::nullopt);
  EXPECT_EQ(quota_with("", {}), std::nullopt);
}

}  // namespace
}  // namespace papilio::test
