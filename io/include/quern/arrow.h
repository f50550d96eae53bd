#pragma once

// Rows in and out through Arrow's C stream interface, which needs no library.

#include <cstdint>
#include <memory>

#include "quern/batch_reader.h"
#include "quern/read.h"

// The interface fixes these layouts, and the macros by which a program has them only once.
// NOLINTBEGIN(readability-identifier-naming,modernize-macro-to-enum)
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};
#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema* out);
  int (*get_next)(ArrowArrayStream*, ArrowArray* out);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};
#endif
// NOLINTEND(readability-identifier-naming,modernize-macro-to-enum)

namespace quern {

/// Takes `stream` over. If it `is_table`, its batches lie in memory anyway: they are held with no
/// copy, and all ranks share the work. Otherwise rank 0 takes it a batch at a time, and like a pipe
/// it serves one job only, unless it is short. Every rank must pass the same rows. Of `options`, it
/// takes those about columns and values. Collective.
Dataset read(Context& context, ArrowArrayStream& stream, bool is_table,
             const ReadOptions& options = {});

/// Fills in `out`, which then owns `rows`. Its errors are in the words of `speller`.
void to_arrow(std::unique_ptr<BatchStream> rows, ArrowArrayStream& out, Speller speller = {});

}  // namespace quern
