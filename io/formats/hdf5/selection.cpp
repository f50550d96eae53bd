#include "formats/hdf5/selection.h"

#include <algorithm>

namespace quern::detail {
namespace {

constexpr std::string_view reading_selection = "read a selection";

// A stripe for each dimension, or none unless the selection is their product.
std::vector<Stripe> regular_stripes(hid_t selection) {
  if (H5Sget_select_type(selection) != H5S_SEL_HYPERSLABS ||
      checked(H5Sis_regular_hyperslab(selection), reading_selection) == 0) {
    return {};
  }
  const auto dimensions =
      static_cast<std::size_t>(checked(H5Sget_simple_extent_ndims(selection), reading_selection));
  std::vector<hsize_t> start(dimensions);
  std::vector<hsize_t> stride(dimensions);
  std::vector<hsize_t> count(dimensions);
  std::vector<hsize_t> block(dimensions);
  checked(
      H5Sget_regular_hyperslab(selection, start.data(), stride.data(), count.data(), block.data()),
      reading_selection);
  std::vector<Stripe> stripes(dimensions);
  for (std::size_t i = 0; i < dimensions; ++i) {
    stripes[i] = {start[i], stride[i], count[i], block[i]};
  }
  return stripes;
}

}  // namespace

hsize_t Stripe::places_before(hsize_t end) const {
  const hsize_t span = end - std::min(start, end);
  if (count == 1) {
    return std::min(span, block);
  }
  return span / stride >= count ? count * block
                                : span / stride * block + std::min(span % stride, block);
}

std::vector<hsize_t> extent_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset), reading_selection);
  std::vector<hsize_t> extent(H5S_MAX_RANK);
  extent.resize(static_cast<std::size_t>(
      checked(H5Sget_simple_extent_dims(space.get(), extent.data(), nullptr), reading_selection)));
  return extent;
}

std::vector<Stripe> stripes_of(hid_t selection) {
  std::vector<Stripe> stripes = regular_stripes(selection);
  if (!stripes.empty()) {
    return stripes;
  }
  if (H5Sget_select_type(selection) != H5S_SEL_HYPERSLABS) {
    return {{.block = static_cast<hsize_t>(
                 checked(H5Sget_select_npoints(selection), reading_selection))}};
  }
  const auto blocks =
      static_cast<hsize_t>(checked(H5Sget_select_hyper_nblocks(selection), reading_selection));
  std::vector<hsize_t> corners(2 * blocks);
  checked(H5Sget_select_hyper_blocklist(selection, 0, blocks, corners.data()), reading_selection);
  for (std::size_t i = 0; i < corners.size(); i += 2) {
    stripes.push_back({.start = corners[i], .block = corners[i + 1] - corners[i] + 1});
  }
  return stripes;
}

SelectedShare select_in(hid_t selection, const std::vector<hsize_t>& extent) {
  SelectedShare selected{{std::vector<hsize_t>(extent.size()), extent}, 1};
  if (H5Sget_select_type(selection) == H5S_SEL_ALL) {
    for (const hsize_t length : extent) {
      selected.places *= length;
    }
    return selected;
  }
  if (H5Sget_simple_extent_ndims(selection) != std::ssize(extent)) {
    throw Error("it has another number of dimensions than it had");
  }
  const std::vector<Stripe> stripes = regular_stripes(selection);
  for (std::size_t i = 0; i < stripes.size(); ++i) {
    const Stripe& stripe = stripes[i];
    const hsize_t places = stripe.places_before(stripe.is_endless() ? extent[i] : H5S_UNLIMITED);
    selected.box.begin[i] = places == 0 ? 0 : stripe.start;
    selected.box.end[i] = places == 0 ? 0 : stripe.place(places - 1) + 1;
    selected.places *= places;
  }
  if (stripes.empty()) {
    checked(H5Sget_select_bounds(selection, selected.box.begin.data(), selected.box.end.data()),
            reading_selection);
    std::ranges::for_each(selected.box.end, [](hsize_t& last) { ++last; });
    selected.places =
        static_cast<hsize_t>(checked(H5Sget_select_npoints(selection), reading_selection));
  }
  return selected;
}

}  // namespace quern::detail
