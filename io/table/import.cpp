#include "table/import.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "api/recipe.h"
#include "exec/engine.h"
#include "expr/loops.h"
#include "plan/build.h"
#include "quern/table.h"
#include "table/commits/manifest_text.h"
#include "table/commits/versions.h"
#include "table/definition.h"
#include "table/deletions.h"
#include "table/key_text.h"
#include "table/levels.h"
#include "table/parts/part_writer.h"
#include "table/source.h"

namespace quern::detail {
namespace {

// A condition that is always true, but has a fault in each row that lacks a part of its key or, if
// `partition_keys` are given, a partition.
ExprPtr has_place(const TableDefinition& definition,
                  const std::vector<ExprPtr>& partition_keys = {}) {
  const std::vector<std::size_t> key =
      definition.is_unique ? definition.order : std::vector<std::size_t>();
  std::vector<ExprPtr> columns(key.size());
  std::ranges::transform(key, columns.begin(), [&](std::size_t column) {
    return column_expr(definition.schema, column);
  });
  columns.insert(columns.end(), partition_keys.begin(), partition_keys.end());
  const auto kernel = [names = names_of(definition.schema, key)](const Batch& in, Faults& faults) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      for (std::size_t row = 0; in[i].may_have_nulls() && row < in.rows(); ++row) {
        if (in[i].is_null(row)) {
          add_fault(faults, row,
                    fmt::format("column {}: a key needs a value", in_quotes(names[i])));
        }
      }
    }
    return tabulate(Type::Bool, in.rows(), [](std::size_t) { return 1; });
  };
  return call_expr(fmt::format("has a key of {}", key.size()), Type::Bool, "the row has a place",
                   std::move(columns), kernel, depends_on_all);
}

Plan checked_rows(Plan input, const TableDefinition& definition) {
  Plan rows = as_table_rows(std::move(input), definition.schema);
  return definition.is_unique ? counted_filter(std::move(rows), has_place(definition), "no key")
                              : rows;
}

TableDefinition definition_after(Engine& engine, const Manifest& base, const Schema& input,
                                 const ImportOptions& options) {
  return base.version == 0 ? define_table(engine, input, options.table)
                           : with_types_from(engine, base.definition, input);
}

// Throws unless the options fit the table and the columns.
TableDefinition checked_definition(Engine& engine, const Manifest& base, const Schema& input,
                                   const std::string& folder, const ImportOptions& options) {
  TableDefinition definition = definition_after(engine, base, input, options);
  if (base.version != 0) {
    expect_options(engine, definition, options.table);
  }
  if (options.mode == ImportMode::Upsert && !definition.is_unique) {
    throw Error(setting("mode", "upsert") + " needs a table with a " + setting("key"))
        .at(printable(folder));
  }
  return definition;
}

class Import {
 public:
  Import(Transaction& transaction, const ImportOptions& options)
      : transaction_(transaction),
        engine_(transaction.engine()),
        options_(options),
        base_(transaction.base()),
        next_(transaction.next()) {}

  Summary run(Dataset rows) {
    const TableDefinition definition =
        checked_definition(engine_, base_, rows.schema(), transaction_.folder().path(), options_);
    std::optional<Summary> of_reading;
    if (std::ranges::any_of(definition.levels, &Level::awaits_cuts)) {
      rows = cut_levels(rows, definition, of_reading);
    }
    Summary summary = write(rows);
    if (of_reading) {
      of_reading->phases.insert(of_reading->phases.end(), summary.phases.begin(),
                                summary.phases.end());
      summary = *of_reading;
    }
    if (options_.mode == ImportMode::Replace) {
      const Manifest added = new_parts();
      next_.remove_parts([&](const Partition& partition, const Part& part) {
        return !is_new(part) && part.writer == options_.writer &&
               added.find(partition.key) != nullptr;
      });
    }
    if (definition.is_unique) {
      keep_keys_unique();
    }
    return summary;
  }

 private:
  bool is_new(const Part& part) const { return part.layer > base_.version; }

  Manifest new_parts() const {
    Manifest added = next_;
    added.remove_parts([this](const Partition&, const Part& part) { return !is_new(part); });
    return added;
  }

  // The input's types may widen while it is read, and a new table's follow them.
  TableDefinition definition_for(const Schema& input) const {
    TableDefinition definition = definition_after(engine_, base_, input, options_);
    for (const auto& [place, level] : balanced_) {
      definition.levels[place] = level;
    }
    return definition;
  }

  // Returns the rows, which are kept if they cannot be read again.
  Dataset cut_levels(Dataset rows, const TableDefinition& definition,
                     std::optional<Summary>& of_reading) {
    const auto as_in_table = [this](Engine&, Plan input) {
      const Schema schema = definition_for(input.schema()).schema;
      return as_table_rows(std::move(input), schema);
    };
    if (!can_run_again(rows)) {
      // Bad rows show now, while they have a place in the input.
      const Materialized kept = materialize(then(rows, [&](Engine&, Plan input) {
        return counted_filter(as_in_table(engine_, std::move(input)),
                              has_place(definition, partition_keys(engine_, definition)),
                              "no place");
      }));
      rows = kept.rows;
      of_reading = kept.summary;
    }
    for (std::size_t place = 0; place < definition.levels.size(); ++place) {
      if (Level level = definition.levels[place]; level.awaits_cuts) {
        balance(level, then(rows, as_in_table));
        balanced_.emplace_back(place, std::move(level));
      }
    }
    return rows;
  }

  Summary write(const Dataset& rows) {
    Manifest before;
    const auto start = [&] {
      next_ = base_;
      next_.definition = definition_for(rows.recipe()->plan().schema());
      if (next_.definition.schema != base_.definition.schema) {
        next_ = parse_manifest(manifest_text(next_));  // which gives its nulls their new types
      }
      before = next_;
    };
    const auto refuse_own_rows = [&](const Batch& key) {
      const Partition* partition = before.find(key);
      if (options_.mode == ImportMode::Safe && partition != nullptr &&
          std::ranges::count(partition->parts, options_.writer, &Part::writer) != 0) {
        throw Error(
            fmt::format("{} already holds rows of the writer {}",
                        partition_phrase(before.definition, key), in_quotes(options_.writer)),
            "say what to do with " + setting("mode", "append") + ", replace or upsert")
            .at(printable(transaction_.folder().path()));
      }
    };
    const auto arrange = [this](Engine&, const Plan& input) {
      const TableDefinition definition = definition_for(input.schema());
      return with_partition_keys(engine_, checked_rows(input, definition), definition);
    };
    return write_layer(transaction_, then(rows, arrange),
                       {options_.writer, false, refuse_own_rows, start});
  }

  // Those of our parts whose keys may be among theirs.
  Manifest overlapping(const Manifest& ours, const Manifest& theirs) const {
    const auto keys_of = [&](const Manifest& manifest) {
      const Bounds all = manifest.part_bounds();
      return Bounds{pick_columns(all.least, next_.definition.order),
                    pick_columns(all.greatest, next_.definition.order)};
    };
    const Bounds a = keys_of(ours);
    const Bounds b = keys_of(theirs);
    Manifest kept = ours;
    std::size_t number = 0;
    kept.remove_parts([&, others = all_rows(b.least.rows())](const Partition&, const Part&) {
      const std::size_t own = number++;
      return std::ranges::none_of(others,
                                  [&](std::uint32_t other) { return overlap(a, own, b, other); });
    });
    return kept;
  }

  void keep_keys_unique() {
    const TableDefinition& definition = next_.definition;
    std::vector<std::string> names = names_of(definition.schema, definition.order);
    std::ranges::transform(names, names.begin(), quote_name);
    const std::string keys = fmt::to_string(fmt::join(names, ", "));
    const auto rows_of = [&](const Manifest& manifest) {
      return table_rows(engine_, transaction_.folder(), manifest, true);
    };
    const bool is_local = order_decides_partition(engine_, definition);
    const Manifest added = new_parts();
    Manifest old = next_;
    old.remove_parts([&](const Partition& partition, const Part& part) {
      return is_new(part) || (is_local && added.find(partition.key) == nullptr);
    });
    if (!is_local) {
      transaction_.depend_on_all();
      const Batch twice = collect(rows_of(added)
                                      .group_by(keys)
                                      .aggregate("count(*) as \"#row\"")
                                      .where("\"#row\" > 1")
                                      .limit(1));
      if (twice.rows() != 0) {
        throw repeated_key(definition, twice, 0);
      }
    }
    old = overlapping(old, added);
    if (old.partitions.empty()) {
      return;
    }
    const Dataset matches = rows_of(old)
                                .select(keys + ", \"#row\"")
                                .join(rows_of(overlapping(added, old)).select(keys), keys);
    if (options_.mode == ImportMode::Upsert) {
      Deletions(transaction_, old, matches.select("\"#row\"")).apply();
    } else if (const Batch first = collect(matches.limit(1)); first.rows() != 0) {
      throw Error("the table already has a row with the key " + key_text(definition, first, 0),
                  "to replace such rows, use " + setting("mode", "upsert"))
          .at(printable(transaction_.folder().path()));
    }
  }

  Transaction& transaction_;
  Engine& engine_;
  const ImportOptions& options_;
  const Manifest& base_;
  Manifest& next_;
  std::vector<std::pair<std::size_t, Level>> balanced_;
};

}  // namespace

Summary import_table(const Dataset& rows, const std::string& folder, const ImportOptions& options) {
  Summary summary;
  const std::uint64_t version = Transaction::run(
      rows.recipe()->engine(), folder, {.may_create = true},
      [&](Transaction& transaction) { summary = Import(transaction, options).run(rows); });
  summary.table_version = version;
  return summary;
}

Dataset as_imported(const Dataset& rows, const std::string& folder, const ImportOptions& options) {
  Engine& engine = rows.recipe()->engine();
  Manifest base;
  engine.together([&] { base = share_newest(engine.cluster(), TableFolder(folder)); });
  return then(rows, [base, folder, options](Engine& own, Plan input) {
    const TableDefinition definition =
        checked_definition(own, base, input.schema(), folder, options);
    return checked_rows(std::move(input), definition);
  });
}

}  // namespace quern::detail
