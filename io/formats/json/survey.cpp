#include "formats/json/survey.h"

#include <algorithm>
#include <bit>

#include "common/foreign.h"
#include "files/sharing.h"
#include "framing/blocks.h"

namespace quern::detail {
namespace {

void expect_few_keys(const JsonKeys& keys, const std::string& path) {
  if (keys.size() > 65'536) {
    throw Error("the lines have more than the limit of 65,536 keys").at(printable(path));
  }
}

// For a file whose first line is bad.
void refuse_other_kinds(const RecordBytes& block, std::string_view line) {
  std::optional<Fault> foreign = foreign_input(block.head.path, block.bytes.substr(0, 512));
  const std::size_t first = line.find_first_not_of(" \t");
  if (!foreign && (line[first] == '[' || line.substr(first) == "{")) {
    foreign = {0, "the file is one JSON document, or arrays, and not an object a line",
               line[first] == '[' ? "convert it, as jq -c '.[]' FILE does"
                                  : "convert it, as jq -c . FILE does"};
  }
  if (foreign) {
    throw Error(foreign->cause, foreign->hint).at(printable(block.head.path));
  }
}

/// Of consecutive lines of one file.
class StretchSurvey {
 public:
  /// `sampled` is how many bytes of the file's start to sample.
  StretchSurvey(std::uint64_t file_start, std::uint64_t sampled)
      : file_start_(file_start), sampled_(sampled) {}

  void add(const RecordBytes& block) {
    const JsonKeys known = found_.keys;
    LineParser lines(block.bytes, known);
    const std::uint64_t start = block.position - file_start_;
    for (bool is_first = start == block.head.bytes; lines.next(); is_first = false) {
      if (!lines.problem().empty()) {
        if (is_first) {
          refuse_other_kinds(block, lines.line());
        }
        continue;
      }
      for (const JsonValue& value : lines.values()) {
        const auto kind = static_cast<std::size_t>(value.kind);
        if (value.key >= known.size() || !found_.firsts[value.key][kind]) {
          const std::uint32_t key = found_.keys.add(lines.name_of(value.key));
          found_.firsts.resize(found_.keys.size());
          std::optional<std::string>& first = found_.firsts[key][kind];
          first = first ? std::move(first) : std::string(lines.text_of(value).substr(0, 100));
        }
      }
      const std::uint64_t offset =
          start + static_cast<std::size_t>(lines.line().data() - block.bytes.data());
      if (is_sampled(offset)) {
        found_.sample.append(lines.line()) += '\n';
      } else if (std::bit_ceil(offset) >= start + block.bytes.size()) {
        lines.skip_alike();  // The sample takes no more of this block.
      }
    }
    expect_few_keys(found_.keys, block.head.path);
  }

  Bytes save() const {
    Bytes bytes;
    put_text(bytes, found_.sample);
    for (std::size_t key = 0; key < found_.keys.size(); ++key) {
      put_text(bytes, found_.keys[key]);
      for (const std::optional<std::string>& first : found_.firsts[key]) {
        put(bytes, first.has_value());
        put_text(bytes, first.value_or(""));
      }
    }
    return bytes;
  }

  static void merge(std::string_view saved, SurveyedFile& file) {
    WireReader in(saved);
    file.sample += in.get_text();
    while (!in.done()) {
      const std::uint32_t key = file.keys.add(in.get_text());
      file.firsts.resize(file.keys.size());
      for (std::optional<std::string>& first : file.firsts[key]) {
        const bool has_one = in.get<bool>();
        const std::string_view text = in.get_text();
        first = has_one && !first ? std::string(text) : first;
      }
    }
  }

 private:
  bool is_sampled(std::uint64_t offset) const {
    return offset < sampled_ || offset - std::bit_floor(offset) < sampled_ / 32;
  }

  std::uint64_t file_start_;
  std::uint64_t sampled_;
  SurveyedFile found_;
};

// A stream is one stretch.
std::vector<FilePart> stretches_of(const InputFiles& files) {
  const std::uint64_t step = std::max<std::uint64_t>(4 << 20, files.size() / 4096);
  const bool are_streams = files.need_streams();
  std::vector<FilePart> stretches;
  for (std::size_t file = 0; file < files.files().size(); ++file) {
    const std::uint64_t size = are_streams ? 1 : files.files()[file].size;
    for (std::uint64_t begin = 0; begin < size; begin += step) {
      stretches.push_back({file, begin, std::min(begin + step, size)});
    }
  }
  return stretches;
}

}  // namespace

std::vector<SurveyedFile> survey_files(Host& host, const RecordInput& input) {
  const InputFiles& files = input.files();
  const std::size_t count = files.files().size();
  const std::size_t sampled = std::min<std::size_t>(count, 32);
  const bool are_streams = files.need_streams();
  const RecordBlocks blocks(input);
  const auto survey = [&](const FilePart& part) {
    StretchSurvey stretch(are_streams ? 0 : files.start_of(part.file),
                          part.file * sampled % count < sampled ? (256 << 10) / sampled : 0);
    const auto add = [&stretch](const RecordBytes& block) { stretch.add(block); };
    try {
      are_streams ? blocks.peek(part.file, add) : blocks.read(part, add);
    } catch (const InputError& error) {
      throw Error(error.fault.cause, error.fault.hint).at(printable(files.files()[part.file].path));
    }
    return stretch.save();
  };
  const std::vector<FilePart> stretches = stretches_of(files);
  const auto is_pipe = [&](std::size_t i) { return !files.files()[stretches[i].file].is_regular; };
  const std::vector<Bytes> saved = share_results(host, stretches.size(), [&](std::size_t i) {
    return is_pipe(i) ? "" : survey(stretches[i]);
  });
  std::vector<SurveyedFile> surveyed(count);
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    SurveyedFile& file = surveyed[stretches[i].file];
    StretchSurvey::merge(
        is_pipe(i) ? host.broadcast(host.rank() == 0 ? survey(stretches[i]) : "") : saved[i], file);
    expect_few_keys(file.keys, files.files()[stretches[i].file].path);
  }
  return surveyed;
}

}  // namespace quern::detail
