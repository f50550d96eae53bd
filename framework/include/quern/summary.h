#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace quern {

/// One stretch of a job between shuffles. Counts are totals over all ranks.
struct Phase {
  std::string name;
  double seconds = 0;
  std::uint64_t rows = 0;  ///< that the phase took in
  std::uint64_t bytes_read = 0;
  std::uint64_t bytes_sent = 0;  ///< to other ranks
  std::uint64_t bytes_spilled = 0;
  std::uint64_t peak_memory = 0;  ///< of the largest rank, by the end of the phase
  double imbalance = 1;           ///< the busiest rank's working time over the mean
  std::uint64_t messages = 0;     ///< to single ranks, and calls in which all ranks take part
};

/// What a job did. It is the same on all ranks.
struct Summary {
  std::uint64_t rows_read = 0;
  std::uint64_t bytes_read = 0;
  std::uint64_t rows_written = 0;
  double seconds = 0;
  /// How each input was read, such as "3 files, comma-separated".
  std::vector<std::string> inputs;
  /// Rows that were left out, by reason.
  std::map<std::string, std::uint64_t> left_out;
  /// The reason of those that went to a file of rejects.
  static constexpr const char* set_aside = "bad rows set aside";
  std::vector<Phase> phases;
  /// The instruction set of rank 0's kernels, such as "AVX2".
  std::string kernels;
  /// Values that could not be read and were replaced, by column.
  std::map<std::string, std::uint64_t> replaced;
  /// Rows for which an as-of join found no match.
  std::uint64_t rows_unmatched = 0;
  /// What the job's own functions and scripts have counted, by name.
  std::map<std::string, std::int64_t> counters;
  /// Of an import into a table: the version that it has made.
  std::uint64_t table_version = 0;
};

}  // namespace quern
