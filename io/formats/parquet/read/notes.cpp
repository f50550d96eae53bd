#include "formats/parquet/read/notes.h"

#include <absl/strings/escaping.h>
#include <simdjson.h>

#include "columns/long_text.h"
#include "columns/rows.h"
#include "common/typed_values.h"

namespace quern::detail::parquet {
namespace {

using Notes = std::map<std::string, ColumnNote>;

/// Follows offsets through a FlatBuffer. A place is an offset in it, and 0 is none.
class FlatBuffer {
 public:
  explicit FlatBuffer(std::string_view bytes) : bytes_(bytes) {}

  template <class T>
  T at(std::size_t place) const {
    return bits_at<T>(span(place, sizeof(T)).data());
  }
  std::size_t follow(std::size_t place) const { return place + at<std::uint32_t>(place); }

  /// Of a table's member.
  std::size_t member(std::size_t table, std::size_t number) const {
    const std::size_t index = table - static_cast<std::size_t>(at<std::int32_t>(table));
    const std::size_t slot = 4 + 2 * number;
    const std::size_t offset =
        slot < at<std::uint16_t>(index) ? at<std::uint16_t>(index + slot) : 0;
    return offset == 0 ? 0 : table + offset;
  }

  std::string text(std::size_t member) const {
    constexpr std::uint32_t longest = 1 << 10;
    return member == 0 ? ""
                       : std::string(span(follow(member) + 4,
                                          std::min(at<std::uint32_t>(follow(member)), longest)));
  }

 private:
  std::string_view span(std::size_t place, std::size_t count) const {
    if (place > bytes_.size() || count > bytes_.size() - place) {
      throw damaged("its Arrow schema cannot be read");
    }
    return bytes_.substr(place, count);
  }

  std::string_view bytes_;
};

// A message of Arrow's, whose header is the schema. The numbers are those of members in Schema.fbs.
void add_arrow_notes(const std::string& base64, Notes& notes) {
  constexpr std::uint8_t timestamp = 10;
  constexpr std::uint8_t duration = 18;
  constexpr std::array units = {"seconds", "milliseconds", "microseconds", "nanoseconds"};
  std::string message;
  if (!absl::Base64Unescape(base64, &message) || message.size() < 8) {
    throw damaged("its Arrow schema cannot be read");
  }
  const FlatBuffer in(
      std::string_view(message).substr(message.starts_with("\xFF\xFF\xFF\xFF") ? 8 : 4));
  const std::size_t schema = in.follow(in.member(in.follow(0), 2));
  const std::size_t list = in.member(schema, 1);
  for (std::size_t i = 0; list != 0 && i < in.at<std::uint32_t>(in.follow(list)); ++i) {
    const std::size_t field = in.follow(in.follow(list) + 4 + 4 * i);
    const std::size_t kind = in.member(field, 2);
    const std::uint8_t type = kind != 0 ? in.at<std::uint8_t>(kind) : 0;
    if (type == timestamp) {
      notes[in.text(in.member(field, 0))].zone =
          in.text(in.member(in.follow(in.member(field, 3)), 1));
    } else if (type == duration) {
      const std::size_t unit = in.member(in.follow(in.member(field, 3)), 0);
      notes[in.text(in.member(field, 0))].unit =
          units[unit != 0 ? in.at<std::uint16_t>(unit) % units.size() : 1];
    }
  }
}

void add_pandas_notes(const std::string& json, Notes& notes) {
  simdjson::dom::parser parser;
  simdjson::dom::array columns;
  if (parser.parse(json)["columns"].get(columns) != simdjson::SUCCESS) {
    return;
  }
  for (const simdjson::dom::element column : columns) {
    std::string_view name;
    std::string_view zone;
    if (column["field_name"].get(name) == simdjson::SUCCESS &&
        column["metadata"]["timezone"].get(zone) == simdjson::SUCCESS) {
      notes.try_emplace(std::string(name), ColumnNote{std::string(zone), {}, {}});
    }
  }
}

}  // namespace

std::map<std::string, ColumnNote> notes_of(const FileMetadata& file) {
  Notes notes;
  for (const auto& [key, value] : file.notes.value_or(std::vector<KeyValue>())) {
    if (value && key == "ARROW:schema") {
      add_arrow_notes(*value, notes);
    } else if (value && key == "pandas") {
      add_pandas_notes(*value, notes);
    } else if (value && key.starts_with(offsets_key)) {
      notes[key.substr(offsets_key.size())].offsets = parse_offsets(*value);
    }
  }
  return notes;
}

Column offsets_in(const ColumnNote& note, const Column& instants) {
  if (note.offsets.empty()) {
    return zone_offsets(note.zone, instants);
  }
  Column seconds(Type::Int64, instants.size());
  std::ranges::transform(instants.ints(), seconds.ints().begin(), [&](std::int64_t instant) {
    return std::prev(note.offsets.upper_bound(instant))->second;
  });
  add_nulls(seconds, instants);
  return seconds;
}

}  // namespace quern::detail::parquet
