// What a dataspace selects, as plain numbers. The functions need the library's lock.
#pragma once

#include <vector>

#include "formats/hdf5/library.h"

namespace quern::detail {

/// Along one dimension, `count` blocks that start `stride` apart. Either `count` or `block` may be
/// H5S_UNLIMITED.
struct Stripe {
  hsize_t start = 0;
  hsize_t stride = 1;
  hsize_t count = 1;
  hsize_t block = 0;

  bool is_endless() const { return count == H5S_UNLIMITED || block == H5S_UNLIMITED; }
  /// How many of its places lie before `end`.
  hsize_t places_before(hsize_t end) const;
  /// The place of that number, counted from 0.
  hsize_t place(hsize_t number) const { return start + number / block * stride + number % block; }
};

/// For each dimension, the places from `begin` up to `end`.
struct Box {
  std::vector<hsize_t> begin;
  std::vector<hsize_t> end;
};

std::vector<hsize_t> extent_of(hid_t dataset);

/// Of a selection in one dimension.
std::vector<Stripe> stripes_of(hid_t selection);

/// A selection's share of a dataset.
struct SelectedShare {
  Box box;
  hsize_t places = 0;
};

/// An endless selection is cut off at `extent`. The box of any other may reach beyond it.
SelectedShare select_in(hid_t selection, const std::vector<hsize_t>& extent);

}  // namespace quern::detail
