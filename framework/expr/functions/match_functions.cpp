// `like` and regular expressions. Neither backtracks: at worst, a match takes the length of the
// text times that of the pattern.

#include <fmt/format.h>
#include <re2/re2.h>

#include "expr/functions/characters.h"
#include "expr/functions/functions.h"
#include "expr/functions/lengthening.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

/// The pieces between a pattern's % signs. Each is so many characters long, so taking the leftmost
/// place for one never spoils a match.
class LikePattern {
 public:
  /// Returns false if the pattern ends with its `escape`, which may be empty.
  bool assign(std::string_view pattern, std::string_view escape) {
    pieces_.assign(1, {});
    while (!pattern.empty()) {
      const bool is_escaped = !escape.empty() && pattern.starts_with(escape);
      pattern.remove_prefix(is_escaped ? escape.size() : 0);
      const std::string_view character = first_characters(pattern, 1);
      pattern.remove_prefix(character.size());
      if (character.empty()) {
        return false;
      }
      if (character == "%" && !is_escaped) {
        pieces_.emplace_back();
        continue;
      }
      const bool is_any = character == "_" && !is_escaped;
      Piece& piece = pieces_.back();
      piece.text += is_any ? std::string_view(&any_character, 1) : character;
      piece.characters += 1;
      piece.is_plain = piece.is_plain && !is_any;
    }
    return true;
  }

  bool matches(std::string_view text) const {
    if (!take_start(text, pieces_.front())) {
      return false;
    }
    if (pieces_.size() == 1) {
      return text.empty();
    }
    for (const Piece& piece : std::span(pieces_).subspan(1, pieces_.size() - 2)) {
      if (!take_leftmost(text, piece)) {
        return false;
      }
    }
    return ends_with(text, pieces_.back());
  }

 private:
  static constexpr char any_character = '\xFF';  // which no UTF-8 holds

  struct Piece {
    std::string text;
    std::size_t characters = 0;
    bool is_plain = true;  ///< without _
  };

  static bool take_start(std::string_view& text, const Piece& piece) {
    std::string_view rest = text;
    for (const char c : piece.text) {
      if (rest.empty() || (c != any_character && c != rest[0])) {
        return false;
      }
      rest = c == any_character ? skip_characters(rest, 1) : rest.substr(1);
    }
    text = rest;
    return true;
  }

  static bool take_leftmost(std::string_view& text, const Piece& piece) {
    if (piece.is_plain) {
      const std::size_t at = find_text(text, piece.text);
      text.remove_prefix(at == std::string_view::npos ? 0 : at + piece.text.size());
      return at != std::string_view::npos;
    }
    for (; text.size() >= piece.text.size(); text = skip_characters(text, 1)) {
      if (take_start(text, piece)) {
        return true;
      }
    }
    return false;
  }

  static bool ends_with(std::string_view text, const Piece& piece) {
    if (piece.is_plain) {
      return text.ends_with(piece.text);
    }
    const std::size_t length = count_characters(text);
    text = skip_characters(text, length - std::min(length, piece.characters));
    return take_start(text, piece) && text.empty();
  }

  std::vector<Piece> pieces_;
};

constexpr const char* ends_with_escape = "the pattern ends with its escape character";

ExprPtr define_like(Call& call) {
  call.convert_all({Type::Text, Type::Text, Type::Text}, 1);
  const std::string escape(call.size() == 3 ? call.constant(2, Type::Text).text(0) : "");
  if (count_characters(escape) > 1) {
    call.fail_at(2, "the escape is one character");
  }
  call.keep(2);
  const ColumnPtr constant = call.arguments()[1]->constant;
  if (!constant || constant->is_null(0)) {
    return call.make(Type::Bool, [escape](const Batch& in, Faults& faults) {
      LikePattern pattern;
      return tabulate(Type::Bool, in.rows(), [&](std::size_t row) {
        return pattern.assign(in[1].text(row), escape)
                   ? pattern.matches(in[0].text(row))
                   : add_fault(faults, row, ends_with_escape) != 0;
      });
    });
  }
  LikePattern pattern;
  if (!pattern.assign(constant->text(0), escape)) {
    call.fail_at(1, ends_with_escape);
  }
  call.keep(1);
  return call.make(Type::Bool, [pattern](const Batch& in, Faults&) {
    return tabulate(Type::Bool, in.rows(), [&, &texts = in[0]](std::size_t row) {
      return pattern.matches(texts.text(row));
    });
  });
}

ExprPtr define_ilike(Call& call) {
  call.convert_all({Type::Text, Type::Text, Type::Text}, 1);
  std::vector<ExprPtr> lowered;
  for (const ExprPtr& text : call.arguments()) {
    Call lower = call.as("lower", {text});
    lowered.push_back(define_recase(lower));
  }
  Call like = call.with(std::move(lowered));
  return define_like(like);
}

// The letters of an optional last argument, which must be among `known`.
std::string regexp_flags(Call& call, std::size_t i, std::string_view known) {
  std::string flags(call.size() > i ? call.constant(i, Type::Text).text(0) : "");
  if (flags.find_first_not_of(known) != std::string::npos) {
    call.fail_at(i, "the options are among the letters " + std::string(known));
  }
  return flags;
}

std::shared_ptr<const RE2> compile_regexp(Call& call, std::string_view flags = {}) {
  RE2::Options options(RE2::Quiet);
  options.set_case_sensitive(flags.find('i') == std::string_view::npos);
  options.set_dot_nl(flags.find('s') != std::string_view::npos);
  auto regexp =
      std::make_shared<const RE2>(std::string(call.constant(1, Type::Text).text(0)), options);
  if (!regexp->ok()) {
    call.fail_at(1, "the regular expression is not valid: " + printable(regexp->error()));
  }
  return regexp;
}

ExprPtr define_regexp_matches(Call& call) {
  call.convert_all({Type::Text, Type::Text, Type::Text}, 1);
  const auto regexp = compile_regexp(call, regexp_flags(call, 2, "cis"));
  call.keep(1);
  return call.make(Type::Bool, [regexp](const Batch& in, Faults&) {
    return tabulate(Type::Bool, in.rows(), [&](std::size_t row) {
      const std::string_view text = in[0].text(row);
      return RE2::PartialMatch({text.data(), text.size()}, *regexp);
    });
  });
}

// An empty match that touches the one before does not count.
MaybeText replace_matches(std::string_view text, const RE2& regexp, const std::string& with,
                          bool is_global, std::string& out) {
  std::array<re2::StringPiece, 10> groups;
  const int count = 1 + RE2::MaxSubmatch(with);
  out.clear();
  std::size_t copied = 0;
  for (std::size_t from = 0;
       from <= text.size() && regexp.Match({text.data(), text.size()}, from, text.size(),
                                           RE2::UNANCHORED, groups.data(), count);) {
    const auto begin = static_cast<std::size_t>(groups[0].data() - text.data());
    if (!groups[0].empty() || begin != copied || from == 0) {
      out += text.substr(copied, begin - copied);
      regexp.Rewrite(&out, with, groups.data(), count);
      copied = begin + groups[0].size();
    }
    if (out.size() > copied + max_growth) {
      return std::nullopt;
    }
    const std::size_t step =
        std::max<std::size_t>(first_characters(text.substr(begin), 1).size(), 1);
    from = !is_global ? text.size() + 1 : groups[0].empty() ? begin + step : copied;
  }
  return out.append(text.substr(copied));
}

ExprPtr define_regexp_replace(Call& call) {
  call.convert_all({Type::Text, Type::Text, Type::Text, Type::Text}, 1);
  const std::string flags = regexp_flags(call, 3, "cgis");
  const auto regexp = compile_regexp(call, flags);
  const std::string with(call.constant(2, Type::Text).text(0));
  if (std::string why; !regexp->CheckRewriteString(with, &why)) {
    call.fail_at(2, "the replacement is not valid: " + printable(why));
  }
  if (regexp->pattern().find("\\C") != std::string::npos) {
    call.fail_at(1, "\\C could cut a character in two");
  }
  call.keep(1);
  const bool is_global = flags.find('g') != std::string::npos;
  return lengthening(call, [=](const Batch& in, std::size_t row, std::string& buffer) {
    return replace_matches(in[0].text(row), *regexp, with, is_global, buffer);
  });
}

int chosen_group(Call& call, int groups) {
  if (call.size() < 3) {
    return std::min(groups, 1);
  }
  const std::int64_t group = call.constant(2, Type::Int64).ints()[0];
  if (group < 0 || group > groups) {
    call.fail_at(2, fmt::format("the regular expression has no group {}", group),
                 fmt::format("it has {}, and 0 is the whole match", groups));
  }
  return static_cast<int>(group);
}

ExprPtr define_regexp_extract(Call& call) {
  call.convert_all({Type::Text, Type::Text, Type::Int64}, 1);
  const auto regexp = compile_regexp(call);
  const int wanted = chosen_group(call, regexp->NumberOfCapturingGroups()) + 1;
  const bool matches_bytes = regexp->pattern().find("\\C") != std::string::npos;
  const std::string cause = in_quotes(call.written()) + " cuts a character in two";
  call.keep(1);
  return call.make(Type::Text, [=](const Batch& in, Faults& faults) {
    std::vector<re2::StringPiece> groups(static_cast<std::size_t>(wanted));
    bool is_found = false;
    return tabulate_text(in.rows(), [&](std::size_t row) -> std::optional<std::string_view> {
      // Many rows have the text of the one before, as with a file's path.
      if (const std::string_view text = in[0].text(row); row == 0 || text != in[0].text(row - 1)) {
        is_found = regexp->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED,
                                 groups.data(), wanted);
      }
      if (!is_found || groups.back().data() == nullptr) {
        return std::nullopt;
      }
      const std::string_view found(groups.back().data(), groups.back().size());
      if (matches_bytes && !is_utf8(found)) {
        add_fault(faults, row, cause);
      }
      return found;
    });
  });
}

}  // namespace

void add_match_functions(Functions& functions) {
  functions["like"] = define_like;
  functions["ilike"] = define_ilike;
  functions["regexp_matches"] = define_regexp_matches;
  functions["regexp_replace"] = define_regexp_replace;
  functions["regexp_extract"] = define_regexp_extract;
}

}  // namespace quern::detail
