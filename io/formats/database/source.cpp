#include "formats/database/source.h"

#include <algorithm>
#include <map>
#include <utility>

#include "columns/storage.h"
#include "common/lenient_input.h"
#include "connector/host.h"
#include "formats/database/column_types.h"
#include "formats/database/database.h"
#include "formats/database/read_cell.h"
#include "kernels/parse_value.h"

namespace quern::detail {
namespace {

std::vector<InputFile> files_of(const SqlAddress& address) {
  return address.client == SqlAddress::Client::Sqlite ? std::vector(1, InputFile{address.database})
                                                      : std::vector<InputFile>();
}

// What --type or --schema asks of a column, if anything.
std::optional<StoredType> type_asked(const Schema& schema, std::size_t column,
                                     const ReadOptions& options) {
  std::string name = schema[column].name;
  std::optional<StoredType> type;
  for (const ColumnSpec& spec : options.schema) {
    const std::string& source = spec.source.empty() ? spec.name : spec.source;
    if (spec.formula.empty() &&
        spec.position.value_or(find_field(schema, source).value_or(schema.size())) == column) {
      name = spec.name;
      type = spec.type;
    }
  }
  for (const auto& [given, its_type] : options.types) {
    if (given == name || find_field(schema, given) == column) {
      return its_type;
    }
  }
  return !type && options.types.contains("*") ? options.types.at("*") : type;
}

// The stage above converts a column to the type that is asked for. It must get text where the
// column's own type would already refuse a value.
bool must_come_as_text(const SqlType& own, std::optional<StoredType> asked, SqlFlavour flavour) {
  const Type type = own.stored.type;
  if (flavour == SqlFlavour::Sqlite && asked && asked->type == Type::Float64) {
    return own.is_decimal || type == Type::Null || type == Type::Int64;
  }
  return asked && (own.is_decimal ? asked->type == Type::Text || asked->type == Type::Float64
                                  : asked->type == Type::Text &&
                                        (flavour == SqlFlavour::Sqlite || type != Type::Float64));
}

class SqlInput final : public LenientInput {
 public:
  SqlInput(Host& host, const SqlAddress& address, const ReadOptions& options)
      : LenientInput(host, options, files_of(address)), address_(address) {
    Bytes bytes;
    if (host.rank() == 0) {
      for (const Field& field : address.placed([this] { return find_columns(); })) {
        put_text(bytes, field.name);
        put(bytes, field.type);
        put(bytes, field.bits);
      }
    }
    bytes = host.broadcast(std::move(bytes));
    for (WireReader in(bytes); !in.done();) {
      schema_.push_back(
          {std::string(in.get_text()), in.get<Type>(), false, in.get<std::uint8_t>()});
    }
  }

  const SqlAddress& address() const { return address_; }
  /// On rank 0: the type that a column has in the database, if it is read as text instead.
  std::optional<Type> type_under_text(std::size_t column) const { return under_text_[column]; }

  /// Starts the query on rank 0. `columns` become those of its result, by their place in the
  /// schema.
  std::unique_ptr<SqlStatement> start(const Database& database,
                                      std::vector<std::size_t>& columns) const {
    std::vector<SqlColumn> wanted(columns.size());
    std::ranges::transform(columns, wanted.begin(), [this](std::size_t i) { return columns_[i]; });
    const bool is_table = options().sql.empty();
    for (std::size_t i = 0; is_table && i < columns.size(); ++i) {
      columns[i] = i;
    }
    return is_table ? database.start(database.select(table_, wanted), wanted)
                    : database.start(options().sql, columns_);
  }

  Schema schema() const override { return schema_; }
  std::uint64_t size() const override { return 0; }
  std::string describe() const override { return address_.shown; }

  bool reads(const std::string& path) const override {
    return names_database(path) ? address_.is_same_table(SqlAddress(path))
                                : LenientInput::reads(path);
  }

  SourceTraits traits() const override {
    SourceTraits traits = LenientInput::traits();
    traits.can_be_reread = true;
    traits.streams = 1;
    return traits;
  }
  std::unique_ptr<Splits> cut(const ScanRequest& request) override;

  void retype(const Retyping& retyping) override {
    schema_[retyping.column] = {schema_[retyping.column].name, retyping.type};
  }

 private:
  Schema find_columns() {
    const std::unique_ptr<Database> database = Database::open(address_, SqlAccess::Read);
    const SqlFlavour flavour = database->flavour();
    table_ = database->table_at(address_);
    columns_ =
        options().sql.empty() ? database->columns_of(table_) : database->describe(options().sql);
    if (columns_.empty()) {
      throw Error(options().sql.empty() ? "there is no table " + in_quotes(table_.dotted())
                                        : setting("sql") + " must be a query");
    }
    Schema schema;
    for (const SqlColumn& column : columns_) {
      schema.push_back({column.name});
    }
    under_text_.resize(schema.size());
    std::vector<std::size_t> unsure;
    for (std::size_t i = 0; i < schema.size(); ++i) {
      const SqlType type = type_declared(columns_[i].declared, flavour);
      const bool is_loose = flavour == SqlFlavour::Sqlite;
      StoredType stored = is_loose && type.is_decimal ? Type::Null : type.stored;
      if (must_come_as_text(type, type_asked(schema, i, options()), flavour)) {
        under_text_[i] = std::exchange(stored, Type::Text).type;
      }
      if (is_loose && stored.type != Type::Text && !is_number(stored.type)) {
        unsure.push_back(i);
      }
      schema[i] = {columns_[i].name, stored.type, false, stored.bits};
    }
    if (!unsure.empty()) {
      sample(*database, unsure, schema);
    }
    return schema;
  }

  // In SQLite any column may hold anything. Its declared type stands if some value has it.
  void sample(const Database& database, const std::vector<std::size_t>& unsure,
              Schema& schema) const {
    constexpr std::size_t sample_rows = 1000;
    std::vector<std::size_t> places = unsure;
    const std::unique_ptr<SqlStatement> rows = start(database, places);
    std::vector<Type> seen(unsure.size(), Type::Null);
    std::vector<bool> stands(unsure.size());
    for (std::size_t row = 0; row < sample_rows && rows->next(); ++row) {
      for (std::size_t i = 0; i < unsure.size(); ++i) {
        const SqlCell cell = rows->cell(places[i]);
        const Field& field = schema[unsure[i]];
        Column value(field.type);
        append_cell(cell, field, SqlFlavour::Sqlite, value);
        stands[i] = stands[i] || !value.is_null(0);
        seen[i] = widest(seen[i], type_of_cell(cell, field.type != Type::Null));
      }
    }
    for (std::size_t i = 0; i < unsure.size(); ++i) {
      Type& type = schema[unsure[i]].type;
      type = stands[i] || seen[i] == Type::Null ? type : seen[i];
    }
  }

  SqlAddress address_;
  Schema schema_;
  // On rank 0:
  TableName table_;
  std::vector<SqlColumn> columns_;
  std::vector<std::optional<Type>> under_text_;
};

/// A row's position is its number in the result.
class SqlChunk final : public Chunk, private TextRows {
 public:
  SqlChunk(const SqlInput& input, std::uint64_t first_row, SqlFlavour flavour)
      : input_(input),
        schema_(input.schema()),
        flavour_(flavour),
        first_row_(first_row),
        faults_(schema_.size()) {
    for (const Field& field : schema_) {
      columns_.emplace_back(field.type);
    }
  }

  std::size_t size() const override { return rows_; }
  std::size_t bytes() const override { return bytes_; }

  void add(const SqlCell& cell, std::size_t column) {
    const std::optional<Type> own = input_.type_under_text(column);
    const bool is_spelt = own && cell.index() != 0;
    const std::string spelt = is_spelt ? as_text(cell, *own, flavour_) : "";
    if (std::optional<Fault> fault = append_cell(is_spelt ? SqlCell(spelt) : cell, schema_[column],
                                                 flavour_, columns_[column])) {
      if (fault->retyping) {
        fault->retyping->column = column;
      }
      faults_[column].emplace(rows_, std::move(*fault));
    }
    const auto* text = std::get_if<std::string_view>(&cell);
    bytes_ += text != nullptr ? text->size() + 1 : sizeof(double);
    if (!input_.options().rejects.empty()) {
      texts_.resize(rows_ + 1);
      texts_.back() += (column == 0 ? "" : ",") + printable(cell_text(cell));
    }
  }
  void end_row() { ++rows_; }

  void read(LazyScan& scan) const override {
    scan_ = &scan;
    scan.emit_lazily(*this);
  }
  Place locate(std::uint64_t position) override { return {input_.address().shown, position}; }

 private:
  std::uint64_t position(std::size_t row) const override { return first_row_ + row; }
  std::string_view text(std::size_t row) const override {
    return texts_.empty() ? std::string_view() : texts_[row];
  }

  ColumnPtr convert(std::size_t column, RowSpan rows, Faults& faults) const override {
    Column values = take(columns_[column], rows);
    for (std::uint32_t i = 0; !faults_[column].empty() && i < rows.size(); ++i) {
      if (const auto fault = faults_[column].find(rows[i]); fault != faults_[column].end()) {
        faults.push_back(fault->second);
        faults.back().row = i;
      }
    }
    input_.relax(schema_[column].name, values, faults, *scan_);
    return share(std::move(values));
  }

  const SqlInput& input_;
  Schema schema_;
  SqlFlavour flavour_;
  std::uint64_t first_row_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
  std::vector<Column> columns_;
  std::vector<std::map<std::size_t, Fault>> faults_;  // by column and row
  std::vector<std::string> texts_;                    // of the rows, if they may be set aside
  mutable LazyScan* scan_ = nullptr;
};

class SqlStream final : public ChunkStream {
 public:
  SqlStream(const SqlInput& input, const std::vector<bool>& needed)
      : input_(input), database_(Database::open(input.address(), SqlAccess::Read)) {
    for (std::size_t column = 0; column < needed.size(); ++column) {
      if (needed[column] || !input.options().rejects.empty()) {
        columns_.push_back(column);
      }
    }
    rows_ = input.start(*database_, places_ = columns_);
  }

  std::unique_ptr<Chunk> next(std::size_t bytes) override {
    auto chunk = std::make_unique<SqlChunk>(
        input_, next_row_, database_ ? database_->flavour() : SqlFlavour::Standard);
    input_.address().placed([&] {
      while (rows_ && chunk->bytes() < bytes && chunk->size() < batch_rows) {
        fetch_row(*chunk);
      }
    });
    next_row_ += chunk->size();
    return chunk->size() != 0 ? std::move(chunk) : nullptr;
  }

  std::uint64_t position() const override { return 0; }

 private:
  void fetch_row(SqlChunk& chunk) {
    if (!rows_->next()) {
      rows_.reset();
      database_.reset();
      return;
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      chunk.add(rows_->cell(places_[i]), columns_[i]);
    }
    chunk.end_row();
  }

  const SqlInput& input_;
  std::unique_ptr<Database> database_;
  std::unique_ptr<SqlStatement> rows_;  // until they end
  std::vector<std::size_t> columns_;    // to fetch
  std::vector<std::size_t> places_;     // of those in the result
  std::uint64_t next_row_ = 1;
};

/// One stream, which rank 0 reads.
class SqlSplits final : public StreamSplits {
 public:
  SqlSplits(const SqlInput& input, std::vector<bool> columns)
      : StreamSplits(1), input_(input), columns_(std::move(columns)) {}

  std::unique_ptr<ChunkStream> open(std::uint64_t /*stream*/) const override {
    return input_.address().placed([&] { return std::make_unique<SqlStream>(input_, columns_); });
  }
  void finish() override { input_.expect_files_unchanged(); }

 private:
  const SqlInput& input_;
  std::vector<bool> columns_;
};

std::unique_ptr<Splits> SqlInput::cut(const ScanRequest& request) {
  return std::make_unique<SqlSplits>(*this, request.columns);
}

}  // namespace

std::shared_ptr<Source> database_source(Host& host, const std::string& url,
                                        const ReadOptions& options) {
  const SqlAddress address(url);
  if (address.table.name.empty() == options.sql.empty()) {
    throw Error::usage("a database as input needs either ?table=NAME or " + setting("sql", "QUERY"))
        .at(address.shown);
  }
  return std::make_shared<SqlInput>(host, address, options);
}

}  // namespace quern::detail
