// From the flags to the cells of a table, and from those to an array's shape.
#include "tables.hpp"

#include <algorithm>

#include "terminal.hpp"

namespace papilio::cli {
namespace {

using io::is_text;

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

std::string name_of_input(const std::string& path) { return path == "-" ? "standard input" : path; }

/// Whether one --columns serves two tables.
bool shares_columns(const Common& common) {
  return common.columns.size() == 1 && std::ranges::count_if(common.inputs, is_text) == 2;
}

constexpr const char* decimal_advice =
    "for one column with decimal commas, start the file with the line sep=;";

/// Up to two such rows are a small matrix, as they are for a transform.
void check_decimal_commas(const Common& common, const std::string& path, const io::Array& array) {
  if (!array.table.may_have_decimal_commas || common.has_axes) return;
  if (array.view.shape()[0] <= 2) {
    return notify(
        fmt::format("{}: read as two columns of integers; {}", name_of_input(path), decimal_advice));
  }
  io::fail(name_of_input(path),
           "every row may be two integers or one number; for two columns pass --columns 1- or --axes, and {}",
           decimal_advice);
}

void check_shared_columns(const Common& common, const io::Array& a, const io::Array& b) {
  const std::string a_name = name_of_input(common.inputs[0]);
  const std::string b_name = name_of_input(common.inputs[1]);
  const std::string both = a_name + " and " + b_name;
  const std::vector<io::ColumnRange>& ranges = common.columns.front();
  const auto picks_whole = [](const io::ColumnRange& range) {
    return range.first == 1 && range.last == io::ColumnRange::open_end;
  };
  if (ranges.size() == 1 && picks_whole(ranges.front())) return;

  if (!a.table.is_picked && !b.table.is_picked) {
    const bool is_only_column = ranges.size() == 1 && ranges.front().last == 1 && a.view.shape()[1] == 1;
    if (!is_only_column) io::fail(both, "neither has the columns that --columns asks for");
  } else if (a.table.is_picked && b.table.is_picked) {
    if (a.view.shape()[1] == 1 || (!a.table.names.empty() && !b.table.names.empty())) return;
    io::fail(both,
             "--columns could be meant for either; give it twice, for each in turn, with 1- for all columns");
  } else if (!is_text_line(common.inputs[a.table.is_picked ? 1 : 0], a.table.is_picked ? b : a)) {
    notify(
        fmt::format("{} has no header, so --columns leaves it whole", a.table.is_picked ? b_name : a_name));
  }
}

/// A table of measurements is seldom meant as a matrix: one of its columns is often the time.
void check_is_matrix(const Common& common, const io::Array& input, const std::optional<Field>& field) {
  const std::string& path = common.inputs.front();
  if (!is_text(path) || common.has_axes || input.view.shape()[1] == 1) return;
  const char* const each_column = field ? "--axis 0" : "--axes 0";
  const char* const as_matrix = field ? "--axis 1 for each row" : "--axes 0,1 for a 2-D transform";
  if (input.table.is_picked) {
    if (input.view.shape()[0] == 1) return;
    return notify(fmt::format("{}: the transform goes {}; {} takes each column by itself",
                              name_of_input(path), field ? "along the rows" : "along both axes",
                              each_column));
  }
  const std::vector<std::string>& names =
      input.table.names.empty() ? input.table.comment_names : input.table.names;
  const bool is_named = !names.empty();
  // With a list of primes, each row is one transform.
  const bool is_pairs =
      input.view.shape()[1] == 2 && input.view.shape()[0] > 2 && !(field && field->list_size() > 0);
  if (!is_named && !is_pairs) return;
  io::fail(
      name_of_input(path),
      "a table with {} is ambiguous; pass --columns to pick the signal, {} to transform each column, or {}{}",
      is_named ? "the columns " + io::excerpts(names) : "two columns", each_column, as_matrix,
      input.table.may_have_decimal_commas ? std::string("; ") + decimal_advice : "");
}

}  // namespace

io::TableOptions table_options(const Common& common, std::size_t input) {
  const auto own = [&](const auto& values) { return values.at(values.size() > 1 ? input : 0); };
  io::TableOptions options{.shares_columns = shares_columns(common)};
  if (!common.skip_rows.empty()) options.skip_rows = own(common.skip_rows);
  if (!common.columns.empty()) options.columns = own(common.columns);
  return options;
}

void note_shared_table_flags(const Common& common) {
  if (common.skip_rows.size() == 1 && common.skip_rows[0] > 0 &&
      std::ranges::all_of(common.inputs, is_text)) {
    notify(fmt::format("--skip-rows {0} applies to both inputs; --skip-rows {0},0 is for the first alone",
                       common.skip_rows[0]));
  }
}

void settle_tables(const Common& common, io::Array& a, io::Array& b) {
  if (shares_columns(common)) check_shared_columns(common, a, b);
  check_decimal_commas(common, common.inputs[0], a);
  check_decimal_commas(common, common.inputs[1], b);
  const bool a_is_line = is_text_line(common.inputs[0], a);
  const bool b_is_line = is_text_line(common.inputs[1], b);
  if (a_is_line && (b_is_line || b.view.layout().rank() < 2)) flatten(a);
  if (b_is_line && a.view.layout().rank() < 2) flatten(b);
}

void settle_factor(const Common& common, std::size_t input, io::Array& a, const io::Array& factor) {
  if (shares_columns(common)) check_shared_columns(common, a, factor);
  check_decimal_commas(common, common.inputs[0], a);
  check_decimal_commas(common, common.inputs[input], factor);
  if (common.inputs.size() == 2 && is_text_line(common.inputs[0], a)) flatten(a);
}

void settle_table(const Common& common, io::Array& input, const std::optional<Field>& field) {
  check_is_matrix(common, input, field);
  check_decimal_commas(common, common.inputs.front(), input);
  // A list of primes has a row for each, even if that is one.
  if (is_text_line(common.inputs.front(), input) && !(field && field->list_size() > 0)) flatten(input);
}

}  // namespace papilio::cli
