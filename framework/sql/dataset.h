#pragma once

#include "quern/dataset.h"
#include "sql/binder.h"

namespace quern::detail {

/// What a statement may name besides views. Each is asked once for an input or a table.
struct TableOpeners {
  std::function<Dataset(const InputName&)> input;
  std::function<Dataset(const std::string& name)> table;
  std::vector<std::string> table_names;
};

/// The rows of a query. Collective, as it opens the inputs.
Dataset dataset_of(Engine& engine, const QueryPtr& query, const Views& views,
                   const TableOpeners& openers);

/// Throws if the view could not be selected from. Collective.
void check_view(Engine& engine, const View& view, const Views& views, const TableOpeners& openers);

/// Columns of text.
Dataset text_rows(Engine& engine, const std::vector<std::string>& names,
                  const std::vector<std::vector<std::string>>& rows);

}  // namespace quern::detail
