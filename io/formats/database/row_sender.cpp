#include "formats/database/row_sender.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "expr/loops.h"
#include "kernels/format_value.h"

namespace quern::detail {
namespace {

// For a value's type and length, or its share of the statement's text.
constexpr std::size_t bytes_per_value = 16;

SqlCell cell_of(const Column& column, std::size_t row) {
  if (column.is_null(row)) {
    return {};
  }
  switch (column.type()) {
    case Type::Text: return column.text(row);
    case Type::Float64: return values_of<double>(column)[row];
    default: return values_of<std::int64_t>(column)[row];
  }
}

std::size_t bytes_of(std::span<const SqlCell> cells) {
  std::size_t bytes = cells.size() * bytes_per_value;
  for (const SqlCell& cell : cells) {
    const auto* text = std::get_if<std::string_view>(&cell);
    bytes += text != nullptr ? text->size() : 0;
  }
  return bytes;
}

Column spelt(const Column& column, Type as) {
  std::array<char, format_room> room{};
  return tabulate_text(column.size(), [&, format = formatter_for(as)](std::size_t row) {
    return column.is_null(row)
               ? std::nullopt
               : std::optional(std::string_view(room.data(),
                                                format(room.data(), Storage::words(column)[row])));
  });
}

}  // namespace

// Each statement is for a power of two of rows, so that a few serve for all.
void RowSender::send(const Batch& batch, const Reader& read) {
  const std::size_t width = batch.columns().size();
  cells_.clear();
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    for (const ColumnPtr& column : batch.columns()) {
      cells_.push_back(cell_of(*column, row));
    }
  }
  for (std::span<const SqlCell> rest = cells_; !rest.empty();) {
    std::size_t rows = std::bit_floor(
        std::clamp<std::size_t>(std::min(rest.size(), limits_.values) / width, 1, most_rows_));
    for (; bytes_of(rest.first(rows * width)) > limits_.bytes; rows /= 2) {
      if (rows == 1) {
        throw Error(
            fmt::format("a row of {} bytes is more than the {} that the database takes at once",
                        bytes_of(rest.first(width)), limits_.bytes),
            client_.flavour() == SqlFlavour::Mysql ? "raise the server's max_allowed_packet" : "");
      }
    }
    std::unique_ptr<SqlStatement>& statement = statements_[rows];
    if (!statement) {
      statement = client_.prepare(sql_for_(rows));
    }
    try {
      statement->run(rest.first(rows * width));
    } catch (const Error& error) {  // The server counts rows within the statement.
      throw sent_ ? error.at(fmt::format("in the {} rows after the first {}", rows, *sent_))
                  : error;
    }
    if (read) {
      read(*statement, (cells_.size() - rest.size()) / width);
    }
    if (sent_) {
      *sent_ += rows;
    }
    rest = rest.subspan(rows * width);
  }
}

Batch as_sql_values(const Batch& batch, SqlFlavour flavour) {
  Batch out(batch.rows());
  for (const Field& field : batch.schema()) {
    const ColumnPtr& column = batch.columns()[out.columns().size()];
    if (field.type == Type::Instant && flavour == SqlFlavour::Mysql) {
      out.add(spelt(*column, Type::Timestamp));
    } else if (is_temporal(field.type) ||
               (field.type == Type::Bool &&
                (flavour == SqlFlavour::Postgres || flavour == SqlFlavour::Standard))) {
      out.add(spelt(*column, field.type));
    } else if (field.type == Type::Float64 && field.bits == 32 && flavour == SqlFlavour::Sqlite) {
      out.add(as_float32_prints(*column));
    } else {
      out.add(column);
    }
  }
  return out;
}

}  // namespace quern::detail
