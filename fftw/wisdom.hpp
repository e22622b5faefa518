// Keeps the wisdom that a program imports, so that its exports do not empty its files. No plan reads it.
#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string>

namespace papilio::fftw {

/// The text of wisdom is a list in brackets: a heading, whose second word tells the precision, and then
/// entries in brackets of their own. Any thread may call the methods.
class Wisdom {
 public:
  /// `tag` is that second word.
  explicit Wisdom(std::string tag) : tag_(std::move(tag)) {}

  /// Reads no further than the list's last bracket. `next` gives a letter, or EOF. Text that is not wisdom of
  /// this precision gives false, and changes nothing.
  bool read(const std::function<int()>& next);
  [[nodiscard]] std::string text() const;
  void forget();

 private:
  std::string tag_;
  mutable std::mutex mutex_;
  /// The heading names the build of FFTW for which the entries hold. It is empty if there are none.
  std::string heading_;
  std::set<std::string> entries_;
};

}  // namespace papilio::fftw
