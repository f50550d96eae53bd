#pragma once

// MapReduce with scripts in any language, as Hadoop Streaming runs them.

#include <string>
#include <vector>

#include "quern/read.h"

namespace quern {

/// Each command is run by `sh -c`, many times, and turns lines into lines. A line's key is what
/// stands before its first tab, or all of it.
struct StreamOptions {
  /// Reads a stretch of one file, which the variable `mapreduce_map_input_file` names.
  std::string mapper;
  /// Reads what a mapper has written, sorted by key, and writes what the reducers get in its place.
  std::string combiner = {};
  /// Reads the lines of a range of keys, sorted by the key's bytes, with ties in the input's order.
  std::string reducer = {};
  /// How many ranges there are at most. Default: by the number of lines.
  std::size_t reducers = 0;
  /// Lets the result have lines that are not UTF-8. It must then only be written, as "lines".
  bool allows_any_bytes = false;
};

/// One column, `line`: the reducers' lines in the order of the keys, or with no reducer the
/// mappers' in the order of the input. `reading` is as for `read`, with plain lines as the format.
/// A script that fails ends the job. Its "reporter:counter:GROUP,NAME,N" on standard error adds to
/// `Summary::counters`. Collective.
Dataset stream(Context& context, const std::vector<std::string>& inputs,
               const StreamOptions& options, ReadOptions reading = {});

}  // namespace quern
