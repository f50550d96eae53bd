#include "formats/bloomberg/reply.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "columns/names.h"
#include "kernels/parse_value.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

constexpr std::string_view field_count = "field count";
constexpr std::string_view usual_dates = "MM/dd/yyyy";

std::string_view bare(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return line.substr(0, line.find_last_not_of(" \t") + 1);
}

/// Turns the lines of a reply into those of delimited text.
class Unwrapper {
 public:
  explicit Unwrapper(const ReadOptions& options)
      : delimiter_(options.delimiter.value_or('|')),
        knows_dates_(options.date_formats != std::vector{std::string(usual_dates)}),
        longest_(options.max_row_size) {}

  /// What is to be passed on. The caller empties it.
  std::string& out() { return out_; }

  /// Before a failure is passed on, so that the reader counts the right line.
  void catch_up() {
    out_.append(lines_ - 1 - written_, '\n');
    written_ = lines_ - 1;
  }

  void start_line() { ++lines_; }

  void take(std::string_view raw) {
    raw.remove_prefix(lines_ == 1 && raw.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    const std::string_view line = bare(raw);
    if (line.empty() || line[0] == '#') {
      return;
    }
    switch (part_) {
      case Part::Before: expect_start(line); break;
      case Part::Settings: take_setting(line); break;
      case Part::Fields: take_field(line); break;
      case Part::Data: take_data(raw, line); break;
      case Part::After: take_trailer(line); break;
    }
  }

  void finish() const {
    if (part_ != Part::After) {
      throw Error(part_ == Part::Before
                      ? "the file has no START-OF-FILE, so it is no Bloomberg reply"
                      : "the reply ends with no END-OF-DATA, so it is cut off");
    }
  }

 private:
  enum class Part : std::uint8_t { Before, Settings, Fields, Data, After };

  void expect_start(std::string_view line) {
    if (line != "START-OF-FILE") {
      throw Error("a Bloomberg reply begins with START-OF-FILE, not " + in_quotes(line));
    }
    part_ = Part::Settings;
  }

  void take_setting(std::string_view line) {
    const std::size_t equals = line.find('=');
    if (line == "START-OF-FIELDS" || line == "START-OF-DATA") {
      part_ = line == "START-OF-DATA" ? Part::Data : Part::Fields;
      return;
    }
    if (equals == std::string_view::npos) {
      throw Error("expected KEY=VALUE, START-OF-FIELDS or START-OF-DATA, not " + in_quotes(line));
    }
    const std::string key = lower(bare(line.substr(0, equals)));
    const std::string value = lower(bare(line.substr(equals + 1)));
    is_history_ = is_history_ || (key == "programname" && value == "gethistory");
    has_column_header_ = has_column_header_ || (key == "columnheader" && value == "yes");
    if (key == "delimiter" && value.size() == 1 && value[0] != delimiter_) {
      throw Error("the reply has another delimiter", "add " + data_setting("delimiter", value));
    }
    const bool is_usual = value.starts_with("mmddyyyy") ||
                          (value.starts_with("yyyy") && value.find("mm") < value.find("dd"));
    if (key == "dateformat" && !knows_dates_ && !is_usual) {
      throw Error(
          "the reply's dates are not spelt " + std::string(usual_dates) + " but " +
              in_quotes(value),
          "add " + setting("date_format") + ", as in " + setting("date_format", "dd/MM/yyyy"));
    }
  }

  void take_field(std::string_view line) {
    if (line == "END-OF-FIELDS") {
      part_ = Part::Settings;
      return;
    }
    if (line.starts_with("START-OF-") || line.find(delimiter_) != std::string_view::npos) {
      throw Error("expected a field's name or END-OF-FIELDS, not " + in_quotes(line));
    }
    (names_ += line) += delimiter_;
    ++fields_;
    if (names_.size() > longest_) {
      throw Error("the fields' names are longer than a row may be",
                  setting("max_row_size") + " raises that");
    }
  }

  void take_data(std::string_view raw, std::string_view line) {
    const bool starts_block = line.starts_with("START SECURITY");
    if (written_ == 0) {
      write_header(is_history_ = is_history_ || starts_block);
    }
    if (line == "END-OF-DATA") {
      expect_no_block();
      part_ = Part::After;
    } else if (line.starts_with("START-OF-") || line == "END-OF-FILE") {
      throw Error("the data has no END-OF-DATA before " + in_quotes(line));
    } else if (starts_block && is_history_) {
      expect_no_block();
      block_ = {std::string(part(line, 1)), std::string(part(line, 2))};
    } else if (line.starts_with("END SECURITY") && block_) {
      if (const std::optional<std::int64_t> code = parse_integer(part(line, 3));
          code.value_or(0) != 0) {
        write_row(block_->security, std::string(3, delimiter_) + block_->field);
      }
      block_.reset();
    } else if (is_history_) {
      take_point(raw, line);
    } else if (!std::exchange(has_column_header_, false) || parse_integer(part(line, 1))) {
      take_row(raw, line);
    }
  }

  void take_trailer(std::string_view line) const {
    if (line != "END-OF-FILE" &&
        (line.find('=') == std::string_view::npos ||
         line.substr(0, line.find('=')).find(delimiter_) != std::string_view::npos)) {
      throw Error(in_quotes(line) + " follows END-OF-DATA", "each reply must be a file of its own");
    }
  }

  void write_header(bool is_history) {
    out_ += is_history ? fmt::format("security{0}date{0}value{0}field\n", delimiter_)
                       : fmt::format("security{0}return_code{0}{1}{0}{2}\n", delimiter_,
                                     field_count, names_);
    written_ = 1;
  }

  void expect_no_block() const {
    if (block_) {
      throw Error(fmt::format("the block of {} has no END SECURITY", in_quotes(block_->security)));
    }
  }

  std::string_view part(std::string_view line, std::size_t index) const {
    for (; index != 0; --index) {
      line.remove_prefix(std::min(line.find(delimiter_), line.size() - 1) + 1);
      if (line.empty()) {
        break;
      }
    }
    return bare(line.substr(0, line.find(delimiter_)));
  }

  void take_point(std::string_view raw, std::string_view line) {
    if (!block_ || part(line, 0) != block_->security) {
      throw Error(in_quotes(line) +
                  " is not within START SECURITY and END SECURITY of its security");
    }
    write_row(raw, line.back() == delimiter_ ? block_->field : delimiter_ + block_->field);
  }

  // A security that is not known may come with no values. The reader sees to other wrong lengths.
  void take_row(std::string_view raw, std::string_view line) {
    const auto delimiters = std::ranges::count(line, delimiter_);
    const std::optional<std::int64_t> count = parse_integer(part(line, 2));
    if (delimiters == 3 + fields_ && count != fields_) {
      throw Error(fmt::format("the row has {} values, but gives their number as {}", fields_,
                              in_quotes(part(line, 2))));
    }
    const bool has_no_values = delimiters == 3 && count == 0 && part(line, 1) != "0";
    write_row(raw, std::string(has_no_values ? static_cast<std::size_t>(fields_) : 0, delimiter_));
  }

  void write_row(std::string_view raw, std::string_view more) {
    catch_up();
    ((out_ += raw) += more) += '\n';
    ++written_;
  }

  struct Block {
    std::string security;
    std::string field;
  };

  char delimiter_;
  bool knows_dates_;
  std::uint64_t longest_;
  Part part_ = Part::Before;
  bool is_history_ = false;
  bool has_column_header_ = false;
  std::string names_;
  std::int64_t fields_ = 0;
  std::optional<Block> block_;
  std::uint64_t lines_ = 0;
  std::uint64_t written_ = 0;
  std::string out_;
};

class ReplyStream final : public ByteStream {
 public:
  ReplyStream(StreamPtr reply, const ReadOptions& options)
      : reply_(std::move(reply)), unwrapper_(options), longest_(options.max_row_size) {}

  std::size_t read(char* out, std::size_t count) override {
    std::string& ready = unwrapper_.out();
    if (given_ == ready.size()) {
      ready.clear();
      given_ = 0;
      while (ready.size() < step && !is_over_) {
        take_line();
      }
    }
    if (ready.empty() && failure_) {
      throw Error(*failure_);
    }
    count = ready.copy(out, count, given_);
    given_ += count;
    return count;
  }

  std::uint64_t position() const override { return reply_->position(); }

 private:
  static constexpr std::size_t step = 16 << 10;

  void take_line() {
    unwrapper_.start_line();
    try {
      if (const std::optional<std::string_view> line = next_line()) {
        unwrapper_.take(*line);
      } else {
        is_over_ = true;
        unwrapper_.finish();
      }
    } catch (const Error& error) {
      unwrapper_.catch_up();
      failure_ = error;
      is_over_ = true;
    }
  }

  std::optional<std::string_view> next_line() {
    for (std::size_t end = begin_;; ++end) {
      while (end + 1 >= held_.size() && has_more_) {
        end -= begin_;
        read_more();
      }
      if (end - begin_ > longest_) {
        throw Error(fmt::format("the row is longer than the limit of {} bytes", longest_),
                    setting("max_row_size") + " raises it");
      }
      if (end == held_.size() || held_[end] == '\n' || held_[end] == '\r') {
        const std::size_t begin = std::exchange(
            begin_, std::min(end + (held_.compare(end, 2, "\r\n") == 0 ? 2 : 1), held_.size()));
        return begin == held_.size()
                   ? std::nullopt
                   : std::optional(std::string_view(held_).substr(begin, end - begin));
      }
    }
  }

  void read_more() {
    held_.erase(0, std::exchange(begin_, 0));
    const std::size_t size = held_.size();
    held_.resize(size + step);
    held_.resize(size + reply_->read(held_.data() + size, step));
    has_more_ = held_.size() != size;
  }

  StreamPtr reply_;
  Unwrapper unwrapper_;
  std::uint64_t longest_;
  std::string held_;
  std::size_t begin_ = 0;  // of the next line in `held_`
  bool has_more_ = true;
  std::size_t given_ = 0;
  bool is_over_ = false;
  std::optional<Error> failure_;
};

}  // namespace

StreamPtr unwrap_reply(StreamPtr reply, const ReadOptions& options) {
  return std::make_unique<ReplyStream>(std::move(reply), options);
}

std::vector<std::string> reply_columns(std::vector<std::string> names) {
  std::erase(names, field_count);
  if (names == std::vector<std::string>{"security", "date", "value", "field"}) {
    std::rotate(names.begin() + 1, names.end() - 1, names.end());
  }
  return names;
}

ReadOptions for_replies(ReadOptions options) {
  options.nulls.insert(options.nulls.end(), {"N.A.", "N.D.", "N.S.", "FLD UNKNOWN"});
  if (options.date_formats.empty()) {
    options.date_formats.emplace_back(usual_dates);
  }
  return options;
}

}  // namespace quern::detail
