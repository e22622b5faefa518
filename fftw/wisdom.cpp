// Reads, merges and writes the text of wisdom.
#include "wisdom.hpp"

#include <cctype>
#include <optional>
#include <sstream>

namespace papilio::fftw {
namespace {

struct WisdomList {
  std::string heading;
  std::set<std::string> entries;
};

std::optional<WisdomList> read_list(const std::function<int()>& next) {
  int letter = next();
  while (letter > 0 && letter < 128 && std::isspace(letter) != 0) letter = next();
  if (letter != '(') return std::nullopt;
  WisdomList list;
  std::optional<std::string> entry;
  while ((letter = next()) > 0) {
    if (letter == '(') {
      if (entry) break;
      entry.emplace();
    } else if (letter != ')') {
      (entry ? *entry : list.heading) += static_cast<char>(letter);
    } else if (entry) {
      list.entries.insert(*entry);
      entry.reset();
    } else {
      list.heading.erase(list.heading.find_last_not_of(" \t\r\n") + 1);
      return list;
    }
  }
  return std::nullopt;
}

}  // namespace

bool Wisdom::read(const std::function<int()>& next) {
  std::optional<WisdomList> list = read_list(next);
  if (!list) return false;
  std::string maker;
  std::string tag;
  std::istringstream(list->heading) >> maker >> tag;
  if (tag != tag_) return false;
  if (list->entries.empty()) return true;

  const std::scoped_lock lock(mutex_);
  if (list->heading != heading_) entries_.clear();
  heading_ = std::move(list->heading);
  entries_.merge(list->entries);
  return true;
}

std::string Wisdom::text() const {
  const std::scoped_lock lock(mutex_);
  std::string text = "(" + (heading_.empty() ? "papilio " + tag_ : heading_) + "\n";
  for (const std::string& entry : entries_) text += "  (" + entry + ")\n";
  return text + ")\n";
}

void Wisdom::forget() {
  const std::scoped_lock lock(mutex_);
  heading_.clear();
  entries_.clear();
}

}  // namespace papilio::fftw
