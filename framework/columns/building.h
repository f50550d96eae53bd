#pragma once

#include "quern/builder.h"

namespace quern::detail {

/// The engine's side of a BatchBuilder.
struct Building {
  /// `on_full` gets the rows, checked against `schema`, whenever there are enough for a batch.
  static BatchBuilder start(const Schema& schema, std::function<void(const Batch&)> on_full) {
    return {schema, std::move(on_full)};
  }

  /// That `on_full` has not had yet.
  static std::size_t rows(const BatchBuilder& builder) { return builder.rows_; }
  static void flush(BatchBuilder& builder) { builder.flush(); }
  static const auto& counters(const BatchBuilder& builder) { return builder.counters_; }
};

/// Throws if the sum does not fit.
void add_to_counter(std::int64_t& total, std::int64_t amount, std::string_view name);

}  // namespace quern::detail
