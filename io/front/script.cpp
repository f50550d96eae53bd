#include "front/script.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <charconv>
#include <cstdio>
#include <set>
#include <utility>

#include "columns/names.h"
#include "columns/utf8.h"
#include "files/child_process.h"

namespace quern::detail {
namespace {

/// Cuts bytes that come in any pieces into lines.
class LineCutter {
 public:
  template <class Use>
  void add(std::string_view bytes, Use use) {
    for (std::size_t end = 0; (end = bytes.find('\n')) != std::string_view::npos;
         bytes.remove_prefix(end + 1)) {
      use(rest_.empty() ? bytes.substr(0, end) : std::string_view(rest_ += bytes.substr(0, end)));
      rest_.clear();
    }
    rest_ += bytes;
  }

  /// The last may lack its line end.
  template <class Use>
  void finish(Use use) {
    if (!rest_.empty()) {
      use(std::exchange(rest_, {}));
    }
  }

  std::size_t held() const { return rest_.size(); }

 private:
  std::string rest_;
};

/// What a process writes to standard error. Its last lines are held, as they tell why it failed.
class ScriptMessages {
 public:
  explicit ScriptMessages(const Conduit::Output& output) : output_(output) {}

  void add(std::string_view bytes) {
    lines_.add(bytes, [this](std::string_view line) { take(line); });
    if (lines_.held() > most_held) {
      finish();
    }
  }

  void finish() {
    lines_.finish([this](std::string_view line) { take(line); });
  }

  void print() { print_first(held_.size()); }

  /// A line each, for an Error.
  std::string last_words() {
    std::string words;
    lines_.add(std::exchange(held_, {}),
               [&](std::string_view line) { words += "\n  " + printable(line); });
    return words;
  }

 private:
  static constexpr std::size_t most_held = 4 << 10;

  void take(std::string_view line) {
    if (!line.starts_with("reporter:status:") && !count(line)) {
      (held_ += line) += '\n';
    }
    if (held_.size() > 2 * most_held) {
      print_first(held_.rfind('\n', held_.size() - most_held) + 1);
    }
  }

  bool count(std::string_view line) const {
    constexpr std::string_view start = "reporter:counter:";
    const std::size_t first = line.find(',');
    const std::size_t last = line.rfind(',');
    if (!line.starts_with(start) || first == last) {
      return false;
    }
    std::string_view number = trim_spaces(line.substr(last + 1, line.find('\r') - last - 1));
    number.remove_prefix(number.starts_with('+') ? 1 : 0);
    std::int64_t amount = 0;
    const auto [end, failure] = std::from_chars(number.begin(), number.end(), amount);
    if (failure != std::errc() || end != number.end()) {
      return false;
    }
    output_.count(fmt::format("{}.{}", trim_spaces(line.substr(start.size(), first - start.size())),
                              trim_spaces(line.substr(first + 1, last - first - 1))),
                  amount);
    return true;
  }

  void print_first(std::size_t bytes) {
    std::fwrite(held_.data(), 1, bytes, stderr);
    held_.erase(0, bytes);
  }

  const Conduit::Output& output_;
  LineCutter lines_;
  std::string held_;
};

class ScriptConduit final : public Conduit {
 public:
  ScriptConduit(const StreamScript& script, Output output)
      : script_(script), output_(std::move(output)), messages_(output_) {}

  void write(const Batch& rows) override {
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      if (!process_ || (!script_.takes_keys && rows[1].text(row) != file_)) {
        close();
        start(script_.takes_keys ? "" : rows[1].text(row));
      }
      input_ += rows[0].text(row);
      input_ += script_.takes_keys ? rows[1].text(row) : "";
      input_ += '\n';
      if (input_.size() >= block_bytes) {
        feed();
      }
    }
  }

  void close() override {
    if (!process_) {
      return;
    }
    feed();
    const std::string failure = std::exchange(process_, nullptr)->finish();
    messages_.finish();
    if (!failure.empty()) {
      throw Error(fmt::format("{} {}{}{}", script_.name(), failure,
                              file_.empty() ? "" : " on lines of " + printable(file_),
                              messages_.last_words()));
    }
    messages_.print();
    lines_.finish([this](std::string_view line) { take(line); });
    pass_on();
  }

 private:
  static constexpr std::size_t block_bytes = 128 << 10;
  static constexpr std::size_t longest_line = 256 << 20;

  void start(std::string_view file) {
    file_ = file;
    std::vector<std::string> variables;
    if (!file_.empty()) {
      variables = {"mapreduce_map_input_file=" + file_, "map_input_file=" + file_};
    }
    process_ = std::make_unique<ChildProcess>(
        script_.command, std::move(variables), [this](std::string_view bytes) { receive(bytes); },
        [this](std::string_view bytes) { messages_.add(bytes); }, output_.check);
  }

  void feed() {
    process_->write(input_);
    input_.clear();
  }

  void receive(std::string_view bytes) {
    lines_.add(bytes, [this](std::string_view line) { take(line); });
    if (lines_.held() > longest_line) {
      throw Error(script_.name() + " wrote a line that is longer than the limit of 256 MiB");
    }
  }

  void take(std::string_view line) {
    if (script_.gives == StreamScript::Rows::CheckedLines && !is_utf8(line)) {
      throw Error(script_.name() + " wrote a line that is not UTF-8: " + in_quotes(line));
    }
    const std::size_t key_end = script_.gives == StreamScript::Rows::Keyed
                                    ? std::min(line.find('\t'), line.size())
                                    : line.size();
    firsts_.append_text(line.substr(0, key_end));
    if (script_.gives == StreamScript::Rows::Keyed) {
      rests_.append_text(line.substr(key_end));
    }
    if (firsts_.size() == batch_rows || firsts_.bytes() + rests_.bytes() >= 2 * block_bytes) {
      pass_on();
    }
  }

  void pass_on() {
    Batch rows(firsts_.size());
    rows.add(std::exchange(firsts_, Column(Type::Text)));
    if (script_.gives == StreamScript::Rows::Keyed) {
      rows.add(std::exchange(rests_, Column(Type::Text)));
    }
    output_.rows(rows);
  }

  const StreamScript& script_;
  Output output_;
  ScriptMessages messages_;
  std::string file_;
  std::string input_;
  LineCutter lines_;
  Column firsts_{Type::Text};
  Column rests_{Type::Text};
  std::unique_ptr<ChildProcess> process_;
};

}  // namespace

std::string StreamScript::name() const {
  return fmt::format("the {} {}", role, in_quotes(command));
}

// A path with spaces is taken whole between quotes, and any path also as its words.
std::string StreamScript::fingerprint() const {
  std::set<std::string> words;
  for (const char* gaps : {" \t\n'\"|&;<>()=`", "'", "\""}) {
    for (std::size_t begin = 0, end = 0; begin < command.size(); begin = end + 1) {
      end = std::min(command.find_first_of(gaps, begin), command.size());
      words.insert(command.substr(begin, end - begin));
    }
  }
  std::string lines;
  for (const std::string& word : words) {
    if (struct stat status = {}; stat(word.c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
      lines += fmt::format("{} of the {} has {} bytes, and the time {}.{:09}\n", printable(word),
                           role, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    }
  }
  return lines;
}

Schema StreamScript::schema() const {
  return gives == Rows::Keyed ? Schema{{"key", Type::Text}, {"rest", Type::Text}}
                              : Schema{{"line", Type::Text}};
}

std::unique_ptr<Conduit> run_script(const StreamScript& script, Conduit::Output output) {
  return std::make_unique<ScriptConduit>(script, std::move(output));
}

}  // namespace quern::detail
