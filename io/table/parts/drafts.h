#pragma once

#include <memory>
#include <vector>

#include "connector/consumer.h"
#include "table/definition.h"

namespace quern::detail {

/// The rows of one file.
struct Draft {
  /// Of its partition.
  Batch key;
  /// Orders it among the drafts of other ranks and rounds.
  std::uint64_t start = 0;
  std::vector<Batch> pieces = {};
  std::uint64_t rows = 0;
};

/// Cuts the rows of a table's whole schema into files.
class Drafter {
 public:
  virtual ~Drafter() = default;

  /// As `Consumer::consume`.
  virtual void add(const Task& task, const Batch& batch) = 0;
  /// This rank's next files, in order. It may keep rows for later ones, unless it must give `all`.
  /// Collective.
  virtual std::vector<Draft> end_round(bool all) = 0;
};

/// For rows that come as `intake` says, in which it sets the size of a round.
std::unique_ptr<Drafter> make_drafter(Engine& engine, const TableDefinition& definition,
                                      Intake& intake);

/// How many rows a file should have.
std::uint64_t rows_per_file(Engine& engine, const TableDefinition& definition);

/// The memory for the rows of a file on each thread.
std::uint64_t room_for_files(Engine& engine);

}  // namespace quern::detail
