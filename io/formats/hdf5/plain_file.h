// HDF5 files that need no decoding: a dataset for each column, or one compound dataset.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "files/destination.h"
#include "files/listing.h"
#include "quern/sink.h"
#include "quern/source.h"

namespace quern::detail {

/// The group that has a dataset of booleans for each column with nulls that are not NaN.
constexpr std::string_view nulls_group = "_nulls";

/// `destination` must be a file, and outlive the sink. `name` is for messages.
std::unique_ptr<Sink> hdf5_sink(Destination& destination, std::string name, bool is_rank_0);

struct Hdf5Input {
  InputFile file;
  std::string object = "/";
};

/// The rows of one input after another, whose columns are matched by name. Collective.
std::shared_ptr<Source> hdf5_source(Host& host, std::vector<Hdf5Input> inputs);

}  // namespace quern::detail
