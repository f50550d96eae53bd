#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace quern {

/// The one exception that quern throws. `what()` is "place: cause", then the hint on its own line.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    Failure,       ///< bad input, a full disk, an exception in the caller's code
    Usage,         ///< a mistake that shows without opening an input
    OutputClosed,  ///< whoever reads standard output has gone, as `head` does
  };

  /// `hint` is the way out, if there is one.
  explicit Error(std::string_view cause, std::string_view hint = {}, Kind kind = Kind::Failure);

  /// One of Kind::Usage.
  static Error usage(std::string_view cause, std::string_view hint = {});

  /// The same error, preceded by a place such as "prices.csv:12".
  [[nodiscard]] Error at(std::string_view place) const;

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// `text` with control characters and invalid UTF-8 escaped, so that a terminal only shows it.
std::string printable(std::string_view text);

/// `text` for a message: printable, in double quotes, and shortened if it is long.
std::string in_quotes(std::string_view text);

/// `did you mean "x"?` for the candidate that `name` is a likely slip for, else empty.
std::string suggest(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace quern
