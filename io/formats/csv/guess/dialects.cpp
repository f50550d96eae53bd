#include "formats/csv/guess/dialects.h"

#include <algorithm>
#include <array>

#include "quern/error.h"

namespace quern::detail {
namespace {

using Spaces = Dialect::Spaces;

struct Named {
  std::string_view name;
  Dialect dialect;
};

constexpr auto dialects = std::to_array<Named>({
    {"auto",
     {.spaces = Spaces::DroppedOutsideQuotes, .skips_filler = true, .unwraps_formulas = true}},
    {"default", {}},
    {"trim", {.spaces = Spaces::Dropped}},
    {"rfc4180", {.empty_line_is_row = true}},
    {"excel", {.empty_line_is_row = true, .text_may_follow_quote = true}},
    {"tdf", {.delimiter = '\t', .spaces = Spaces::DroppedOutsideQuotes}},
    {"mysql",
     {.delimiter = '\t', .quote = std::nullopt, .escape = '\\', .empty_line_is_row = true}},
    {"bpipe",
     {.delimiter = '|',
      .quote = std::nullopt,
      .spaces = Spaces::Dropped,
      .has_nulls_in_text = true,
      .ends_with_delimiter = true}},
});

void check_characters(const Dialect& dialect, bool has_delimiter) {
  std::string used;
  for (const std::optional<char> c :
       {has_delimiter ? std::optional(dialect.delimiter) : std::nullopt, dialect.quote,
        dialect.escape, dialect.comment}) {
    if (!c) {
      continue;
    }
    const std::string shown = in_quotes({&*c, 1});
    if (*c == '\n' || *c == '\r' || *c == '\0' || (*c & 0x80) != 0 ||
        (*c == ' ' && *c != dialect.delimiter)) {
      throw Error::usage(shown + " cannot separate, quote, escape or start a comment");
    }
    if (used.find(*c) != std::string::npos) {
      throw Error::usage(shown + " can be only one of " + setting("delimiter") + ", " +
                         setting("quote_char") + ", " + setting("escape_char") + " and " +
                         setting("comment"));
    }
    used += *c;
  }
}

}  // namespace

Dialect dialect_of(const ReadOptions& options) {
  const auto* const named = std::ranges::find(dialects, options.dialect, &Named::name);
  if (named == dialects.end()) {
    std::string names;
    for (const Named& each : dialects) {
      names.append(names.empty() ? "" : ", ").append(each.name);
    }
    throw Error::usage("there is no dialect " + in_quotes(options.dialect),
                       "the dialects are " + names);
  }
  Dialect dialect = named->dialect;
  const auto overrule = [](std::optional<char>& own, std::optional<char> given) {
    own = given == '\0' ? std::nullopt : (given ? given : own);
  };
  dialect.delimiter = options.delimiter.value_or(dialect.delimiter);
  overrule(dialect.quote, options.quote);
  overrule(dialect.escape, options.escape);
  overrule(dialect.comment, options.comment);
  // A quote that escapes itself is the usual doubling.
  dialect.escape = dialect.escape == dialect.quote ? std::nullopt : dialect.escape;
  check_characters(dialect, options.delimiter || !is_guessed(options));
  return dialect;
}

}  // namespace quern::detail
