#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "quern/dataset.h"

namespace quern {

/// How to read delimited text. What is not given is found out from the files.
struct ReadOptions {
  std::optional<char> delimiter = {};
  /// Names the columns of files that have no header.
  std::vector<std::string> names = {};
  /// Types by column name. "*" stands for all other columns.
  std::map<std::string, Type> types = {};
  /// Infers dates where every value is midnight as written, as in "2024-05-06 00:00:00+05:30".
  bool midnight_is_date = false;
};

/// The rows of files, folders and globs, in the order given. Expressions on the result may use
/// `file_path()`, `file_name()` and `file_stem()`. Collective: it lists and samples the input.
Dataset read(Context& context, const std::vector<std::string>& inputs,
             const ReadOptions& options = {});

}  // namespace quern
