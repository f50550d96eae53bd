#include "table/parts/part_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "api/run.h"
#include "checkpoint/checkpoint.h"
#include "columns/utf8.h"
#include "connector/journal.h"
#include "exec/engine.h"
#include "expr/loops.h"
#include "shuffle/sort.h"
#include "table/commits/manifest_text.h"
#include "table/key_text.h"
#include "table/levels.h"
#include "table/parts/drafts.h"
#include "table/parts/part_image.h"

namespace quern::detail {
namespace {

constexpr std::uint64_t most_partitions = 100'000;

// Long texts would make the manifest as large as the table.
Batch shortened(const Batch& bounds, std::size_t columns) {
  constexpr std::size_t longest = 64;
  constexpr std::string_view last_character = "\xF4\x8F\xBF\xBF";
  Batch out(2);
  for (const ColumnPtr& column : std::span(bounds.columns()).first(columns)) {
    std::string bound;
    const auto shorten = [&](std::size_t row) {
      const std::string_view text = column->text(row);
      std::size_t end = std::min(longest, text.size());
      while (end < text.size() && (is_continuation(text[end]) || text[end] == last_character[0])) {
        ++end;
      }
      bound = text.substr(0, end);
      bound += row == 1 && end < text.size() ? last_character : "";
      return std::optional<std::string_view>(bound);
    };
    out.add(column->type() == Type::Text && !column->is_null(0) ? share(tabulate_text(2, shorten))
                                                                : column);
  }
  return out;
}

struct Written {
  /// Its order: the saves before it, its draft's start, and its place in the round.
  std::array<std::uint64_t, 3> place;
  Batch key;
  Batch ends;  // the sort columns of its first and last row
  Part part;
};

void put_written(Bytes& out, const Written& written) {
  put(out, written.place);
  put_batch(out, written.key);
  put_batch(out, written.ends);
  put_file(out, written.part.file);
  put(out, written.part.rows);
  put(out, written.part.longest_run);
  put_batch(out, written.part.bounds);
  put(out, written.part.indexes.size());
  for (const StoredFile& index : written.part.indexes) {
    put_file(out, index);
  }
}

// With no writer or layer.
Written get_written(WireReader& in) {
  Written written{
      in.get<decltype(Written::place)>(),
      in.get_batch(),
      in.get_batch(),
      {get_file(in), "", 0, in.get<std::uint64_t>(), in.get<std::uint64_t>(), in.get_batch()}};
  written.part.indexes.resize(in.get<std::size_t>());
  std::ranges::generate(written.part.indexes, [&in] { return get_file(in); });
  return written;
}

class PartWriter {
 public:
  PartWriter(Transaction& transaction, const NewLayer& layer, const Saving& saving)
      : transaction_(transaction),
        engine_(transaction.engine()),
        definition_(transaction.next().definition),
        layer_(layer),
        saving_(saving),
        schema_(definition_.whole_schema()) {}

  /// Collective.
  void write_all(const std::vector<Draft>& drafts) {
    std::uint64_t new_partitions = 0;
    for (std::size_t i = 0; i < drafts.size(); ++i) {
      if (i == 0 || compare_rows(drafts[i - 1].key, 0, drafts[i].key, 0, levels_) != 0) {
        new_partitions += i != 0 ? 1 : 0;
        if (layer_.on_partition) {
          layer_.on_partition(drafts[i].key);
        }
      }
    }
    partitions_ += engine_.cluster().sum(new_partitions);
    if (partitions_ > most_partitions) {
      throw Error(
          fmt::format("the rows fall into more than the limit of {} partitions", most_partitions),
          "choose a coarser " + setting("partition"));
    }
    engine_.team().for_each(drafts.size(),
                            [&](std::size_t i, std::size_t) { finish(write(drafts[i], i)); });
  }

  /// Writes the files that a checkpoint holds into the table again: a run that ends leaves none
  /// there. Collective.
  void restore() {
    saving_.journal->replay(room_for_files(engine_) / 4, [this](const Journal::Pieces& own) {
      std::vector<std::string_view> files;
      for (const auto& [number, pieces] : own) {
        files.emplace_back(pieces);
      }
      engine_.team().for_each(files.size(), [&](std::size_t i, std::size_t) {
        for (WireReader in(files[i]); !in.done();) {
          restore(in);
        }
      });
    });
  }

  /// Of all ranks, in order. Collective.
  std::vector<Written> gather() const {
    std::vector<Written> all;
    for (const Bytes& theirs : engine_.cluster().all_gather(written_)) {
      for (WireReader in(theirs); !in.done();) {
        all.push_back(get_written(in));
        all.back().part.writer = layer_.writer;
        all.back().part.layer = transaction_.base().version + 1;
      }
    }
    std::ranges::sort(all, {}, &Written::place);
    return all;
  }

 private:
  void restore(WireReader& in) {
    Written written = get_written(in);
    if (layer_.on_partition) {
      layer_.on_partition(written.key);
    }
    const std::string folder = partition_folder(definition_, written.key);
    written.part.file = transaction_.write(folder, "rows", in.get_text());
    for (StoredFile& index : written.part.indexes) {
      index = transaction_.write(folder, "index", in.get_text());
    }
    const std::scoped_lock lock(mutex_);
    put_written(written_, written);
  }

  // Also checks a unique key.
  std::uint64_t longest_run(const std::vector<Batch>& pieces) const {
    const SortKeys all = leading_keys(definition_.order.size());
    const SortKeys first = leading_keys(1);
    std::uint64_t longest = 0;
    std::uint64_t run = 0;
    Batch before;
    for (const Batch& piece : std::span(pieces).first(all.empty() ? 0 : pieces.size())) {
      const Batch keys = pick_columns(piece, definition_.order);
      const auto goes_on = [&](const SortKeys& columns) {
        return before.rows() != 0 && compare_rows(before, before.rows() - 1, keys, 0, columns) == 0;
      };
      if (definition_.is_unique && (goes_on(all) || key_starts(keys, all).size() != keys.rows())) {
        std::size_t row = 0;
        while (!goes_on(all) && compare_rows(keys, row, keys, row + 1, all) != 0) {
          ++row;
        }
        throw repeated_key(definition_, keys, row);
      }
      RowList starts = key_starts(keys, first);
      starts.push_back(static_cast<std::uint32_t>(keys.rows()));
      for (std::size_t i = 1; i < starts.size(); ++i) {
        run = (i == 1 && goes_on(first) ? run : 0) + starts[i] - starts[i - 1];
        longest = std::max(longest, run);
      }
      before = keys;
    }
    return longest;
  }

  Written write(const Draft& draft, std::size_t number) const {
    const std::uint64_t run = longest_run(draft.pieces);
    const Schema stored(schema_.begin(),
                        schema_.begin() + static_cast<std::ptrdiff_t>(definition_.row_column()));
    const PartImage image =
        part_image(draft.pieces, stored, {chunk_rows_of(definition_), definition_.is_by_rows});
    const Batch& last = draft.pieces.back();
    Written written{
        {saving_.checkpoint != nullptr ? saving_.checkpoint->state().saves : 0, draft.start,
         number},
        draft.key,
        pick_columns(
            concat(std::array{slice(draft.pieces[0], 0, 1), slice(last, last.rows() - 1, 1)}),
            definition_.order),
        {transaction_.write(partition_folder(definition_, draft.key), "rows", image.bytes), "", 0,
         draft.rows, run, shortened(image.bounds, definition_.schema.size())}};
    const Batch rows = definition_.indexes.empty() ? Batch() : concat(draft.pieces);
    for (const TableIndex& index : definition_.indexes) {
      written.part.indexes.push_back(write_index(transaction_, draft.key, rows, index));
    }
    return written;
  }

  void finish(const Written& written) {
    if (saving_.journal != nullptr) {
      Bytes bytes;
      put_written(bytes, written);
      put_text(bytes, transaction_.folder().read(written.part.file.path).value());
      for (const StoredFile& index : written.part.indexes) {
        put_text(bytes, transaction_.folder().read(index.path).value());
      }
      saving_.journal->put(bytes, files_saved_++ * engine_.ranks() + engine_.rank());
    }
    const std::scoped_lock lock(mutex_);
    put_written(written_, written);
  }

  Transaction& transaction_;
  Engine& engine_;
  const TableDefinition& definition_;
  const NewLayer& layer_;
  Saving saving_;
  Schema schema_;
  SortKeys levels_ = leading_keys(definition_.levels.size());
  std::mutex mutex_;
  std::uint64_t partitions_ = 1;  // at least
  std::atomic<std::uint64_t> files_saved_ = 0;
  Bytes written_;
};

// The names of a transaction's files hold its token, so the table shows whether a run committed.
void expect_target(Checkpoint& checkpoint, Transaction& transaction, const NewLayer& layer) {
  const std::string& receipt = checkpoint.state().receipt;
  bool has_receipt = false;
  std::uint64_t last = 0;
  for (const Partition& partition : transaction.base().partitions) {
    for (const Part& part : partition.parts) {
      last = std::max(last, part.writer == layer.writer ? part.layer : 0);
      has_receipt =
          has_receipt || (!receipt.empty() && part.file.path.find(receipt) != std::string::npos);
    }
  }
  checkpoint.expect_target(fmt::format("the writer last added rows in version {} of the table\n{}",
                                       last, definition_text(transaction.next().definition)),
                           has_receipt, transaction.token());
}

/// The files become part of the table only when the transaction commits.
class LayerSink final : public BatchSink {
 public:
  LayerSink(Transaction& transaction, const NewLayer& layer)
      : transaction_(transaction), layer_(layer) {}

  std::string journal_kind() const override { return "a table"; }

  Intake prepare(const Schema& /*schema*/, const Saving& saving) override {
    if (layer_.on_start) {
      layer_.on_start();
    }
    if (saving.checkpoint != nullptr) {
      expect_target(*saving.checkpoint, transaction_, layer_);
    }
    const TableDefinition& definition = transaction_.next().definition;
    Intake intake{.columns = std::vector<bool>(definition.width(), true)};
    intake.columns[definition.import_column()] = layer_.keeps_imports;
    intake.columns[definition.row_column()] = false;
    if (SortKeys keys = file_order(); !keys.empty()) {
      intake.sorted_by = std::move(keys);
    }
    drafter_ = make_drafter(transaction_.engine(), definition, intake);
    writer_ = std::make_unique<PartWriter>(transaction_, layer_, saving);
    if (saving.journal != nullptr) {
      writer_->restore();
      saving.journal->on_save([this] { writer_->write_all(drafter_->end_round(true)); });
    }
    return intake;
  }

  void consume(const Task& task, const Batch& batch) override { drafter_->add(task, batch); }
  bool end_round() override {
    writer_->write_all(drafter_->end_round(false));
    return true;
  }
  bool holds_rounds() const override { return true; }
  bool joins_splits() const override { return true; }
  bool takes_long_batches() const override { return true; }

  void flush() override {
    writer_->write_all(drafter_->end_round(true));
    const TableDefinition& definition = transaction_.next().definition;
    const std::vector<Written> files = writer_->gather();
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (i != 0 && definition.is_unique &&
          compare_rows(files[i - 1].ends, 1, files[i].ends, 0,
                       leading_keys(definition.order.size())) == 0) {
        throw repeated_key(definition, files[i].ends, 0);
      }
      transaction_.next().at(files[i].key).parts.push_back(files[i].part);
    }
  }

 private:
  SortKeys file_order() const {
    const TableDefinition& definition = transaction_.next().definition;
    SortKeys keys = definition.row_order();
    keys.resize(keys.size() - (layer_.keeps_imports ? 0 : 1));
    for (std::size_t level = definition.levels.size(); level-- > 0;) {
      keys.insert(keys.begin(), {definition.level_column(level)});
    }
    return keys;
  }

  Transaction& transaction_;
  const NewLayer& layer_;
  std::unique_ptr<Drafter> drafter_;
  std::unique_ptr<PartWriter> writer_;
};

}  // namespace

Summary write_layer(Transaction& transaction, const Dataset& rows, const NewLayer& layer) {
  LayerSink sink(transaction, layer);
  return run_job(rows, sink);
}

StoredFile write_index(Transaction& transaction, const Batch& key, const Batch& rows,
                       const TableIndex& index) {
  constexpr std::size_t chunk_rows = 4096;
  const TableDefinition& definition = transaction.next().definition;
  std::vector<ColumnPtr> columns = rows.columns();
  columns.resize(definition.width());
  columns[definition.row_column()] =
      share(tabulate(Type::Int64, rows.rows(), [](std::size_t row) { return row; }));
  SortKeys keys;
  for (const std::size_t column : index.on) {
    keys.push_back({column});
  }
  const Batch entries = sorted(
      keep_columns(Batch(rows.rows(), std::move(columns)), definition.columns_of(index)), keys);
  return transaction.write(
      partition_folder(definition, key), "index",
      part_image({&entries, 1}, definition.whole_schema(), {chunk_rows}).bytes);
}

}  // namespace quern::detail
