// `like` and regular expressions. Neither backtracks: at worst, a match takes the length of the
// text times that of the pattern.

#include <fmt/format.h>
#include <re2/re2.h>

#include "expr/functions/characters.h"
#include "expr/functions/functions.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

/// The pieces between a pattern's % signs. Each is so many characters long, so taking the leftmost
/// place for one never spoils a match.
class LikePattern {
 public:
  /// Refers to `pattern`, which must stay.
  void assign(std::string_view pattern) {
    pieces_.clear();
    for (std::size_t end = 0; end != std::string_view::npos; pattern.remove_prefix(end + 1)) {
      end = pattern.find('%');
      const std::string_view piece = pattern.substr(0, end);
      pieces_.push_back({piece, count_characters(piece), piece.find('_') == std::string::npos});
    }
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
  struct Piece {
    std::string_view text;
    std::size_t characters;
    bool is_plain;  ///< without _
  };

  static bool take_start(std::string_view& text, const Piece& piece) {
    std::string_view rest = text;
    for (const char c : piece.text) {
      if (rest.empty() || (c != '_' && c != rest[0])) {
        return false;
      }
      rest = c == '_' ? skip_characters(rest, 1) : rest.substr(1);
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

Column like_each(const Batch& in, Faults& /*faults*/) {
  LikePattern pattern;
  return tabulate(Type::Bool, in.rows(), [&](std::size_t row) {
    pattern.assign(in[1].text(row));
    return pattern.matches(in[0].text(row));
  });
}

ExprPtr define_like(Call& call) {
  call.convert_all({Type::Text, Type::Text});
  const ColumnPtr constant = call.arguments()[1]->constant;
  if (!constant || constant->is_null(0)) {
    return call.make(Type::Bool, like_each);
  }
  LikePattern pattern;
  pattern.assign(constant->text(0));
  call.keep(1);
  return call.make(Type::Bool, [pattern, keeps_text = constant](const Batch& in, Faults&) {
    return tabulate(Type::Bool, in.rows(), [&, &texts = in[0]](std::size_t row) {
      return pattern.matches(texts.text(row));
    });
  });
}

std::shared_ptr<const RE2> compile_regexp(Call& call) {
  auto regexp =
      std::make_shared<const RE2>(std::string(call.constant(1, Type::Text).text(0)), RE2::Quiet);
  if (!regexp->ok()) {
    call.fail_at(1, "the regular expression is not valid: " + printable(regexp->error()));
  }
  return regexp;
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
    return tabulate_text(in.rows(), [&](std::size_t row) -> std::optional<std::string_view> {
      const std::string_view text = in[0].text(row);
      if (!regexp->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, groups.data(),
                         wanted) ||
          groups.back().data() == nullptr) {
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
  functions["regexp_extract"] = define_regexp_extract;
}

}  // namespace quern::detail
