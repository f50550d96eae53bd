#include "formats/database/servers/sqlite_times.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "columns/calendar.h"
#include "columns/rows.h"
#include "expr/loops.h"
#include "formats/database/column_types.h"
#include "kernels/format_value.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

// In a column of text, 1:30 and 2024.1.2 may be a ratio and a version.
bool has_iso_shape(std::string_view text) {
  return (text.size() >= 10 && text[4] == '-' && text[7] == '-') ||
         (text.size() >= 8 && text[2] == ':' && text[5] == ':');
}

void append_formatted(std::string& out, Type type, std::int64_t value) {
  std::array<char, format_room> room{};
  out.append(room.data(), formatter_for(type)(room.data(), std::bit_cast<std::uint64_t>(value)));
}

// A copy of the texts of `column`, which `change` may alter row by row.
template <class Change>
ColumnPtr changed_texts(const Column& column, Change change) {
  std::string text;
  return share(tabulate_text(column.size(), [&](std::size_t row) {
    if (column.is_null(row)) {
      return std::optional<std::string_view>();
    }
    text = column.text(row);
    change(text, row);
    return std::optional<std::string_view>(text);
  }));
}

}  // namespace

/// A column that holds times, and the one spelling that counts as usual for each of them.
class SqliteTimes::TimeColumn {
 public:
  TimeColumn(const SqlColumn& column, std::size_t place, Type given)
      : name_(column.name),
        place_(place),
        is_declared_(is_temporal(type_of_column(column, SqlFlavour::Sqlite).stored.type)),
        is_typed_(is_temporal(given)) {
    const std::optional<Moment> example = parse_moment(column.example);
    if (example) {
      note_zone(*example, column.example);
    }
    const Type type = example ? example->type : given;
    has_dates_ = type == Type::Date && (given == Type::Date || !is_typed_);
    const bool has_t =
        example ? column.example.find('T') != std::string::npos : given == Type::Instant;
    separator_ = has_t ? 'T' : ' ';
    if (type == Type::Instant || given == Type::Instant) {
      zone_ = type != Type::Instant || !example || column.example.ends_with('Z') ? "Z" : "+00:00";
    }
  }

  std::size_t place() const { return place_; }
  /// Whether the new values are times, and not texts that must stay as they are.
  bool is_typed() const { return is_typed_; }

  /// Gives `text` its usual spelling. Returns false, and leaves it, if it is no time.
  bool make_usual(std::string& text) {
    if (!is_declared_ && !has_iso_shape(text)) {
      return false;
    }
    if (const std::optional<Moment> moment = parse_moment(text)) {
      note_zone(*moment, text);
      spell(*moment, text);
      return true;
    }
    const std::optional<std::int64_t> nanos = parse_time(text);
    if (nanos) {
      text.clear();
      append_formatted(text, Type::Time, *nanos);
    }
    return nanos.has_value();
  }

  /// The same for a value that the table has. Returns whether it changed.
  bool make_stored_usual(const SqlCell& cell, std::string& text) {
    const auto* stored = std::get_if<std::string_view>(&cell);
    if (!make_usual(text) && is_declared_ && !is_null_word(text)) {
      throw Error(fmt::format("the table's key has {} in the column {}, so quern cannot tell "
                              "which time that is",
                              in_quotes(text), in_quotes(name_)),
                  "update the column to ISO text, as datetime(x, 'unixepoch') makes of seconds");
    }
    return stored != nullptr && *stored != text;
  }

 private:
  // SQLite takes a time with no zone to be in UTC. Beside local times, that would be a guess.
  void note_zone(const Moment& moment, const std::string& text) {
    if (moment.type != Type::Instant && zoneless_.empty()) {
      zoneless_ = text;
    } else if (moment.offset != 0 && local_.empty()) {
      local_ = text;
    }
    if (!zoneless_.empty() && !local_.empty()) {
      throw Error(fmt::format("the column {} would have {}, which names no zone, beside {}",
                              in_quotes(name_), in_quotes(zoneless_), in_quotes(local_)),
                  "give all its times an offset");
    }
  }

  void spell(const Moment& moment, std::string& text) const {
    const std::int64_t more_days = floor_div(moment.nanos, nanos_per_day);
    const std::int64_t nanos = moment.nanos - more_days * nanos_per_day;
    text.clear();
    append_formatted(text, Type::Date, moment.days + more_days);
    if (nanos != 0 || !has_dates_) {
      text += separator_;
      append_formatted(text, Type::Time, nanos);
      text += zone_;
    }
  }

  std::string name_;
  std::size_t place_;  // in the new rows
  bool is_declared_;
  bool is_typed_;
  bool has_dates_ = false;
  char separator_ = ' ';
  std::string zone_;
  std::string zoneless_;  // the first such value
  std::string local_;     // likewise
};

/// A unique key with times in it. A temporary table leads from the usual spelling of the table's
/// keys to the stored one, where those differ.
class SqliteTimes::TimeKey {
 public:
  /// `times` has an entry for each part, which is null unless that holds times.
  TimeKey(const Database& database, const TableName& table, const SqlKey& key,
          std::vector<std::size_t> places, std::vector<TimeColumn*> times, const TableName& scratch)
      : places_(std::move(places)), times_(std::move(times)) {
    SqlKey usual;
    Database::Names stored;
    Database::Names stored_in_scratch;
    for (std::size_t i = 0; i < times_.size(); ++i) {
      usual.parts.push_back({fmt::format("usual_{}", i)});
      if (times_[i] != nullptr) {
        stored.push_back(key.parts[i].column);
        stored_in_scratch.push_back(fmt::format("stored_{}", i));
      }
    }
    Database::Names all = usual.columns();
    all.insert(all.end(), stored_in_scratch.begin(), stored_in_scratch.end());
    database.client().execute(
        fmt::format("create table {} ({})", database.quoted(scratch), database.quoted(all)));
    in_table_.emplace(database, table, key, stored);
    if (copy_unusual(database, table, key, database.insert(scratch, all, 1))) {
      database.client().execute(fmt::format(
          "create index {} on {} ({})", database.quoted(TableName{"temp", scratch.name + "_key"}),
          database.quoted(scratch.name), database.quoted(usual.columns())));
      in_scratch_.emplace(database, scratch, usual, stored_in_scratch);
    }
  }

  void respell(std::vector<ColumnPtr>& columns, std::size_t rows) {
    const std::vector<Database::Names> stored = stored_spellings(columns, rows);
    for (std::size_t i = 0, next = 0; i < times_.size() && !stored.empty(); ++i) {
      if (times_[i] != nullptr) {
        columns[places_[i]] =
            changed_texts(*columns[places_[i]], [&](std::string& text, std::size_t row) {
              text = stored[row].empty() ? text : stored[row][next];
            });
        ++next;
      }
    }
  }

 private:
  // Returns whether there were any.
  bool copy_unusual(const Database& database, const TableName& table, const SqlKey& key,
                    const std::string& insert) const {
    const std::size_t width = times_.size();
    const auto keys = database.start(
        fmt::format("select {} from {}", database.quoted(key.columns()), database.quoted(table)),
        std::vector<SqlColumn>(width));
    const auto inserts = database.client().prepare(insert);
    std::vector<SqlCell> cells;
    std::vector<std::string> usual(width);
    bool has_any = false;
    while (keys->next()) {
      cells.resize(width);
      bool is_unusual = false;
      for (std::size_t i = 0; i < width; ++i) {
        cells[i] = keys->cell(i);
        if (times_[i] != nullptr) {
          const SqlCell cell = cells[i];
          const auto* text = std::get_if<std::string_view>(&cell);
          usual[i] = text != nullptr ? *text : std::string_view(cell_text(cell));
          is_unusual = times_[i]->make_stored_usual(cell, usual[i]) || is_unusual;
          cells[i] = text != nullptr ? SqlCell(usual[i]) : cell;
          cells.push_back(cell);
        }
      }
      if (is_unusual) {
        inserts->run(cells);
        has_any = true;
      }
    }
    return has_any;
  }

  // For each row, the times of its key as the table has them, or none. Empty if no row needs any.
  std::vector<Database::Names> stored_spellings(const std::vector<ColumnPtr>& columns,
                                                std::size_t rows) {
    Batch usual(rows);
    bool may_differ = in_scratch_.has_value();
    for (std::size_t i = 0; i < times_.size(); ++i) {
      const ColumnPtr& given = columns[places_[i]];
      usual.add(times_[i] == nullptr || times_[i]->is_typed()
                    ? given
                    : changed_texts(*given, [&](std::string& text, std::size_t row) {
                        times_[i]->make_usual(text);
                        may_differ = may_differ || text != given->text(row);
                      }));
    }
    if (!may_differ) {
      return {};
    }
    std::vector<Database::Names> stored(rows);
    for (std::optional<KeyLookup>* lookup : {&in_table_, &in_scratch_}) {
      for (KeyLookup::Match& match :
           *lookup ? (*lookup)->find(usual) : std::vector<KeyLookup::Match>()) {
        if (!stored[match.row].empty()) {
          throw Error(printable(fmt::format("the table has one key twice, as {} and as {}",
                                            fmt::join(stored[match.row], ", "),
                                            fmt::join(match.values, ", "))),
                      "delete one of the rows");
        }
        stored[match.row] = std::move(match.values);
      }
    }
    return stored;
  }

  std::vector<std::size_t> places_;  // of the parts in the new rows
  std::vector<TimeColumn*> times_;
  std::optional<KeyLookup> in_table_;
  std::optional<KeyLookup> in_scratch_;  // if it has rows
};

SqliteTimes::SqliteTimes(const Database& database, const TableName& table,
                         const std::vector<SqlColumn>& columns, const Schema& schema) {
  for (const SqlColumn& column : columns) {
    const auto field = std::ranges::find(schema, column.name, &Field::name);
    if (field != schema.end() && !column.example.empty() &&
        (is_temporal(field->type) ||
         (field->type == Type::Text && has_iso_shape(column.example)))) {
      columns_.emplace_back(column, static_cast<std::size_t>(field - schema.begin()), field->type);
    }
  }
  for (const SqlKey& key : columns_.empty() ? std::vector<SqlKey>() : database.unique_keys(table)) {
    std::vector<std::size_t> places;
    std::vector<TimeColumn*> times;
    for (const SqlKey::Part& part : key.parts) {
      places.push_back(static_cast<std::size_t>(
          std::ranges::find(schema, part.column, &Field::name) - schema.begin()));
      const auto time = std::ranges::find(columns_, places.back(), &TimeColumn::place);
      times.push_back(time != columns_.end() ? &*time : nullptr);
    }
    if (std::ranges::count(places, schema.size()) == 0 &&
        std::ranges::any_of(times, [](const TimeColumn* time) { return time != nullptr; })) {
      keys_.emplace_back(database, table, key, std::move(places), std::move(times),
                         TableName{"temp", fmt::format("quern_spellings_{}", keys_.size())});
    }
  }
}

SqliteTimes::~SqliteTimes() = default;

Batch SqliteTimes::respelt(const Batch& rows) {
  std::vector<ColumnPtr> columns = rows.columns();
  for (TimeColumn& time : columns_) {
    if (time.is_typed()) {
      columns[time.place()] =
          changed_texts(rows[time.place()],
                        [&](std::string& text, std::size_t /*row*/) { time.make_usual(text); });
    }
  }
  for (TimeKey& key : keys_) {
    key.respell(columns, rows.rows());
  }
  return Batch(rows.rows(), std::move(columns));
}

}  // namespace quern::detail
