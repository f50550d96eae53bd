#pragma once

#include <string>

#include "quern/dataset.h"

namespace quern {

struct WriteOptions {
  /// "csv", "tsv", "jsonl", "pretty", "excel" or "hdf5". Default: by the path's extension; on
  /// standard output "pretty" for a terminal, unless a launcher started the process, and otherwise
  /// "csv".
  std::string format = {};
};

/// Runs the plan into the file at `path`, which appears whole or not at all and is never one of the
/// plan's inputs. "-" is standard output. A path that ends in ".gz" or ".zst" is compressed.
/// Collective: it returns on all ranks or throws one Error on all.
Summary write(const Dataset& dataset, const std::string& path, const WriteOptions& options = {});

/// Throws the usage Error that `write` would, if the path and options name no format.
void check_output(const std::string& path, const WriteOptions& options);

}  // namespace quern
