// From the flags to the cells of a table, and from those to an array's shape.
#include "tables.hpp"

#include <algorithm>

#include "terminal.hpp"

namespace papilio::cli {
namespace {

bool is_text(const std::string& path) { return io::format_of(path) == io::Format::text; }

bool is_text_line(const std::string& path, const io::Array& array) {
  const Extents& shape = array.view.shape();
  return is_text(path) && (shape[0] == 1 || shape[1] == 1);
}

void flatten(io::Array& array) {
  const Layout& layout = array.view.layout();
  Extents shape = {layout.shape()[0] * layout.shape()[1]};
  if (layout.rank() > 2) shape.push_back(layout.shape()[2]);
  array.view = {array.view.data(), Layout(layout.type(), shape)};
}

}  // namespace

io::TableOptions table_options(const Common& common, std::size_t input) {
  return {.skip_rows = common.skip_rows.at(common.skip_rows.size() > 1 ? input : 0)};
}

void note_shared_table_flags(const Common& common) {
  if (common.skip_rows.size() == 1 && common.skip_rows[0] > 0 &&
      std::ranges::all_of(common.inputs, is_text)) {
    notify(fmt::format("--skip-rows {0} applies to both inputs; --skip-rows {0},0 is for the first alone",
                       common.skip_rows[0]));
  }
}

void settle_tables(const Common& common, io::Array& a, io::Array& b) {
  const bool a_is_line = is_text_line(common.inputs[0], a);
  const bool b_is_line = is_text_line(common.inputs[1], b);
  if (a_is_line && (b_is_line || b.view.layout().rank() < 2)) flatten(a);
  if (b_is_line && a.view.layout().rank() < 2) flatten(b);
}

void settle_table(const Common& common, io::Array& input, const std::optional<Field>& field) {
  // A list of primes has a row for each, even if that is one.
  if (is_text_line(common.inputs.front(), input) && !(field && field->list_size() > 0)) flatten(input);
}

}  // namespace papilio::cli
