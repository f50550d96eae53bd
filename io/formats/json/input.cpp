#include "formats/json/input.h"

#include <algorithm>
#include <set>

#include "columns/names.h"
#include "columns/storage.h"
#include "common/column_names.h"
#include "formats/json/rows.h"
#include "formats/json/survey.h"
#include "typing/sample.h"

namespace quern::detail {
namespace {

using Firsts = std::array<std::optional<std::string>, 4>;

const std::optional<std::string>& first_of(const Firsts& firsts, JsonValue::Kind kind) {
  return firsts[static_cast<std::size_t>(kind)];
}

/// Files are matched in any case, as those of CSV are, unless one shows that a key's case matters.
class KeyMatcher {
 public:
  explicit KeyMatcher(const std::vector<SurveyedFile>& files) {
    for (const SurveyedFile& file : files) {
      std::set<std::string> own;
      for (const std::string& key : file.keys.names()) {
        if (!own.insert(lower(key)).second) {
          with_case_.insert(lower(key));
        }
      }
    }
  }

  /// As `match_names`.
  std::vector<std::optional<std::uint32_t>> operator()(
      const std::vector<std::string>& wanted, const std::vector<std::string>& names) const {
    std::vector<std::optional<std::uint32_t>> places = match_names(wanted, names);
    for (std::size_t i = 0; i < places.size(); ++i) {
      if (const auto place = places[i];
          place && names[*place] != wanted[i] && with_case_.contains(lower(wanted[i]))) {
        places[i].reset();
      }
    }
    return places;
  }

 private:
  std::set<std::string> with_case_;
};

// A key that holds only objects and nulls is no column itself.
std::vector<std::string> column_names_of(const std::vector<SurveyedFile>& files,
                                         const KeyMatcher& match) {
  std::vector<std::string> names;
  std::set<std::string> with_values;
  std::set<std::string> parents;
  for (const SurveyedFile& file : files) {
    const auto places = match(file.keys.names(), names);
    for (std::size_t key = 0; key < places.size(); ++key) {
      const std::string& name = file.keys[key];
      const std::size_t column = places[key].value_or(names.size());
      names.resize(std::max(names.size(), column + 1), name);
      if (std::ranges::any_of(std::span(file.firsts[key]).subspan(1),
                              &std::optional<std::string>::has_value)) {
        with_values.insert(names[column]);
      }
      for (std::size_t dot = 0; (dot = name.find('.', dot + 1)) != std::string::npos;) {
        parents.insert(name.substr(0, dot));
      }
    }
  }
  std::erase_if(names, [&](const std::string& name) {
    return parents.contains(name) && !with_values.contains(name);
  });
  return names;
}

class JsonLines final : public RecordFormat {
 public:
  Framing framing() const override { return {}; }
  Schema schema() const override { return columns_.schema(); }
  std::string describe() const override { return "JSON Lines" + columns_.notes(); }
  std::vector<Type> narrower_types() const override { return columns_.narrower_types(); }
  void retype(const Retyping& retyping) override { columns_.retype(retyping); }
  std::uint64_t growth() const override { return growth_; }
  const TypedColumns& columns() const { return columns_; }

  std::unique_ptr<Records> records(const RecordBytes& bytes) const override {
    return json_rows(bytes, files_[bytes.head.file], columns_);
  }

  void survey(Host& host, const RecordInput& input) override {
    const ReadOptions& options = input.options();
    const bool can_start_over = input.can_be_reread();
    std::vector<SurveyedFile> surveyed = survey_files(host, input);
    if (!can_start_over) {
      expect_declared_keys(options, surveyed);
    }
    const KeyMatcher match(surveyed);
    const std::vector<std::string> names = column_names_of(surveyed, match);
    if (names.empty()) {
      throw Error("no line is a JSON object with a key").at(input.files().name());
    }
    columns_ = TypedColumns(names, options, input.files().files());
    const std::vector<std::optional<std::uint32_t>> named = names_of_columns(names);
    for (const SurveyedFile& file : surveyed) {
      const auto keys = match(names, file.keys.names());
      files_.push_back({file.keys, named, options.schema.empty()});
      for (std::optional<std::uint32_t>& source : files_.back().sources) {
        source = source ? keys[*source] : std::nullopt;
      }
    }
    for (const SurveyedFile& file : surveyed) {  // Missing keys take no room in a line.
      const auto values =
          static_cast<std::uint64_t>(std::ranges::count(file.sample, '\n')) * names.size();
      growth_ = std::max(growth_, values * sizeof(std::uint64_t) / (file.sample.size() + 1));
    }
    if (host.rank() == 0) {
      infer_types(surveyed, options);
    }
    columns_.share_spellings(host, can_start_over);
  }

 private:
  // They may come after what the survey has seen of a pipe.
  static void expect_declared_keys(const ReadOptions& options, std::vector<SurveyedFile>& files) {
    for (SurveyedFile& file : files) {
      for (const ColumnSpec& spec : options.schema) {
        const std::string& key = spec.source.empty() ? spec.name : spec.source;
        if (spec.formula.empty() && !match_names({key}, file.keys.names())[0]) {
          file.keys.add(key);
          file.firsts.emplace_back();
        }
      }
    }
  }

  std::vector<std::optional<std::uint32_t>> names_of_columns(
      const std::vector<std::string>& names) const {
    JsonKeys exact;
    std::ranges::for_each(names, [&exact](const std::string& name) { exact.add(name); });
    std::vector<std::optional<std::uint32_t>> named;
    for (const ColumnFormat& column : columns_.formats()) {
      named.push_back(column.position && *column.position < names.size()
                          ? static_cast<std::uint32_t>(*column.position)
                          : exact.find(column.source));
      named.back() = named.back() ? named.back() : match_names({column.source}, names)[0];
    }
    return named;
  }

  static void sample_file(const SurveyedFile& file, const JsonFile& own, TypeSample& sample) {
    std::multimap<std::uint32_t, std::size_t> columns;  // by key
    for (std::size_t column = 0; column < own.sources.size(); ++column) {
      if (const std::optional<std::uint32_t> key = own.sources[column]) {
        columns.emplace(*key, column);
      }
    }
    std::set<std::pair<std::uint32_t, JsonValue::Kind>> seen;
    const auto add = [&](std::uint32_t key, JsonValue::Kind kind, std::string_view text) {
      for (auto [each, end] = columns.equal_range(key); each != end; ++each) {
        sample.add(each->second, usual_spelling(kind, text));
      }
      seen.emplace(key, kind);
    };
    const std::string padded = file.sample + std::string(record_padding, '\0');
    for (LineParser lines({padded.data(), file.sample.size()}, file.keys); lines.next();) {
      for (const JsonValue& value : lines.values()) {
        add(value.key, value.kind, value.kind == JsonValue::Kind::Null ? "" : lines.text_of(value));
      }
    }
    for (std::uint32_t key = 0; key < file.keys.size(); ++key) {
      for (const auto kind :
           {JsonValue::Kind::Word, JsonValue::Kind::String, JsonValue::Kind::Array}) {
        if (const auto& first = first_of(file.firsts[key], kind);
            first && !seen.contains({key, kind})) {
          add(key, kind, *first);
        }
      }
    }
  }

  bool holds(const std::vector<SurveyedFile>& surveyed, std::size_t column,
             JsonValue::Kind kind) const {
    for (std::size_t file = 0; file < surveyed.size(); ++file) {
      if (const auto key = files_[file].sources[column];
          key && first_of(surveyed[file].firsts[*key], kind)) {
        return true;
      }
    }
    return false;
  }

  void infer_types(const std::vector<SurveyedFile>& surveyed, const ReadOptions& options) {
    std::vector<ColumnFormat>& formats = columns_.formats();
    for (std::size_t column = 0; column < formats.size(); ++column) {
      if (holds(surveyed, column, JsonValue::Kind::Word)) {
        formats[column].decimal = '.';
      }
    }
    TypeSample sample(formats, options);
    for (std::size_t file = 0; file < surveyed.size(); ++file) {
      sample.start_file(file, ',');
      sample_file(surveyed[file], files_[file], sample);
    }
    sample.conclude();
    for (std::size_t column = 0; column < formats.size(); ++column) {
      const auto has = [&](JsonValue::Kind kind) { return holds(surveyed, column, kind); };
      // Strings that look like numbers stay text, and an array is no bad value.
      Spelling& spelling = formats[column].spelling;
      const bool holds_times =
          is_temporal(spelling.is_meant ? spelling.likely_type : spelling.type);
      if (!formats[column].declared && formats[column].meaning == ColumnFormat::Meaning::Any &&
          (has(JsonValue::Kind::Array) ||
           (has(JsonValue::Kind::String) && !has(JsonValue::Kind::Word) && !holds_times))) {
        spelling = {.type = Type::Text};
      }
    }
  }

  TypedColumns columns_;
  std::vector<JsonFile> files_;
  std::uint64_t growth_ = 1;
};

}  // namespace

OpenedInput open_json_lines(const InputRequest& request) {
  auto format = std::make_unique<JsonLines>();
  const TypedColumns& columns = format->columns();
  const std::shared_ptr<Source> source = record_source(
      request.host, std::move(format), request.files, request.options, request.stream);
  return {.source = source, .specs = [source, &columns] { return columns.specs(); }};
}

}  // namespace quern::detail
