#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace quern {

/// An option that a message names, perhaps with a value. Each front end spells it its own way.
struct Setting {
  enum class Form : char {
    Word,          ///< the value, if there is one, is a plain word or a placeholder
    Data,          ///< the value comes from an input, and is shortened as by `in_quotes`
    SingleQuoted,  ///< the value is a phrase, for these quotes where there is a choice
    DoubleQuoted,
    Switch,     ///< the value is "true" or "false"
    Operation,  ///< no option, but a function of the library, such as "delete_rows"
  };

  std::string name;  ///< such as "date_format"
  std::string value = {};
  Form form = Form::Word;
  /// The input whose option it is, such as "right". Empty for the first input, and for the job.
  std::string input = {};

  bool operator==(const Setting&) const = default;
};

/// A Setting as a piece of a message. Text with such pieces is called marked. A mark begins with a
/// control byte, so text that has been through `printable` or `in_quotes` holds none.
std::string mark(const Setting& named);

/// Short for `mark({name, value, form})`.
std::string setting(std::string_view name, std::string_view value = {},
                    Setting::Form form = Setting::Form::Word);
/// The marks of the other forms.
std::string data_setting(std::string_view name, std::string_view value);
std::string switch_setting(std::string_view name, bool is_on);
std::string operation(std::string_view name);

/// A front end's words for a Setting. An empty one spells for C++: `date_format = "dd/MM/yyyy"`.
using Speller = std::function<std::string(const Setting&)>;

/// `marked` with words in place of its marks.
std::string spelled(std::string_view marked, const Speller& speller = {});

/// The one exception that quern throws. `what()` is "place: cause", then the hint on its own line,
/// with settings spelled for C++.
class Error : public std::runtime_error {
 public:
  enum class Kind {
    Failure,       ///< bad input, a full disk, an exception in the caller's code
    Usage,         ///< a mistake that shows without opening an input
    OutputClosed,  ///< whoever reads standard output has gone, as `head` does
  };

  /// `hint` is the way out, if there is one. Both texts may be marked.
  explicit Error(std::string_view cause, std::string_view hint = {}, Kind kind = Kind::Failure);

  /// One of Kind::Usage.
  static Error usage(std::string_view cause, std::string_view hint = {});

  /// The same error, preceded by a place such as "prices.csv:12".
  [[nodiscard]] Error at(std::string_view place) const;

  /// The same error, preceded by the option that it is about.
  [[nodiscard]] Error at(const Setting& place) const;

  /// The same error, in which the settings called one of `options` are those of `input`, unless
  /// they have an input already.
  [[nodiscard]] Error for_input(std::string_view input,
                                std::span<const std::string_view> options) const;

  Kind kind() const { return kind_; }

  /// The message with its marks, to spell, to send, or to build another Error from.
  const std::string& marked() const { return marked_; }

  /// Those that the message names, in order.
  std::vector<Setting> settings() const;

 private:
  std::string marked_;
  Kind kind_;
};

/// The lines that tell a user of an error, in the words of `speller`.
std::string report_of(const Error& error, const Speller& speller = {});

/// Rethrows the Error that is being handled, as `Error::for_input` makes it.
[[noreturn]] void rethrow_for_input(std::string_view input,
                                    std::span<const std::string_view> options);

/// An Error's marked message. Of any other exception, `what()` with nothing that counts as a mark.
std::string marked_message(const std::exception& exception);

/// `text` with control characters and invalid UTF-8 escaped, so that a terminal only shows it.
std::string printable(std::string_view text);

/// `text` for a message: printable, in double quotes, and shortened if it is long.
std::string in_quotes(std::string_view text);

/// `did you mean "x"?` for the candidate that `name` is a likely slip for, else empty.
std::string suggest(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace quern
