// A fixture with a folder of its own for files.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "io/io.hpp"

namespace papilio::io {

class Folder : public testing::Test {
 protected:
  void SetUp() override { ASSERT_NE(::mkdtemp(folder_.data()), nullptr); }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + "/" + name; }

  std::string put(const std::string& name, std::string_view bytes) {
    std::ofstream(path(name), std::ios::binary) << bytes;
    return path(name);
  }

  [[nodiscard]] std::string get(const std::string& name) const {
    std::ifstream file(path(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  [[nodiscard]] std::ptrdiff_t file_count() const {
    return std::distance(std::filesystem::directory_iterator(folder_), {});
  }

  template <class T>
  std::string write(const std::string& name, const std::vector<T>& values, const Extents& shape,
                    const WriteOptions& options = {}) {
    Output output(path(name));
    std::ranges::copy(values, static_cast<T*>(output.prepare(type_of<T>, shape, options).data()));
    output.commit();
    return path(name);
  }

 private:
  std::string folder_ = testing::TempDir() + "papilio-XXXXXX";
};

/// In the order of memory. Throws unless the array is of type T.
template <class T>
std::vector<T> values_of(const Array& array) {
  const View<const T> view(static_cast<const T*>(array.view.data()), array.view.layout());
  return {view.data(), view.data() + view.layout().size()};
}

inline testing::AssertionResult fails_with(const std::function<void()>& action, std::string_view cause) {
  try {
    action();
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(cause) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "wanted <" << cause << "> in <" << error.what() << ">";
  }
  return testing::AssertionFailure() << "no error; wanted <" << cause << ">";
}

}  // namespace papilio::io
