#pragma once

// Looks at data for the page, each by a child. A result has `columns`, `rows` of texts and
// `is_cut_short`. These throw the child's Error.

#include "web/workspace.h"

namespace quern::web {

/// The first rows of an import's input, as it would read them on `day`.
Json preview(const Workspace& workspace, const SavedImport& import, const std::string& day);

/// Throws if its columns, key or partitions do not fit that input, or its table. Returns the error
/// of its first rows, if they have one. It changes nothing.
std::optional<Error> try_import(const Workspace& workspace, const SavedImport& import,
                                const std::string& day);

/// `tables` are folders, by their names in the SQL.
Json run_sql(const Workspace& workspace, const std::string& text,
             const std::map<std::string, fs::path>& tables, Confinement reach);

Json rejected_rows(const Workspace& workspace, const fs::path& file);

}  // namespace quern::web
