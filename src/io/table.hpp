// What is particular to tables of text: which of their cells to read, and what they say beside their numbers.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace papilio::io {

struct TableOptions {
  /// Lines to drop from the top of the file.
  std::int64_t skip_rows = 0;
};

struct TableInfo {
  /// The header's name for each column that was read, or none if there is no header.
  std::vector<std::string> names;
};

}  // namespace papilio::io
