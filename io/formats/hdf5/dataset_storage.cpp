#include "formats/hdf5/dataset_storage.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "columns/descriptor.h"
#include "formats/hdf5/outside_files.h"

namespace quern::detail {
namespace {

constexpr std::string_view reading_layout = "read a dataset's layout";

std::optional<Error> find_missing_filter(hid_t creation) {
  const auto filters = static_cast<unsigned>(checked(H5Pget_nfilters(creation), reading_layout));
  for (unsigned i = 0; i < filters; ++i) {
    std::array<char, 256> name{};
    const H5Z_filter_t filter = checked(H5Pget_filter2(creation, i, nullptr, nullptr, nullptr,
                                                       name.size() - 1, name.data(), nullptr),
                                        reading_layout);
    if (H5Zfilter_avail(filter) <= 0) {
      return Error(
          fmt::format("it needs the HDF5 filter {}{}, which is not installed", filter,
                      name[0] != '\0' ? ", " + in_quotes(name.data()) : ""),
          "name the folder of its plugin in HDF5_PLUGIN_PATH, or write the file with gzip");
    }
  }
  return std::nullopt;
}

// The library opens a source once more to learn that it has it already. That must not fail,
// whatever other threads open meanwhile.
void keep_spare_descriptors() {
  constexpr rlim_t spare = 256;
  const Descriptor next(open("/", O_PATH | O_CLOEXEC));
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlim_t needed = (next.is_open() ? static_cast<rlim_t>(next.get()) : limit.rlim_cur) + spare;
  if (needed > limit.rlim_cur) {
    limit.rlim_cur = needed;
    if (setrlimit(RLIMIT_NOFILE, &limit) != 0) {
      throw Error("too many files are open", "raise the limit that ulimit -Hn shows");
    }
  }
}

// In the names of a virtual dataset's sources, %b is the number of a block, and %% is %.
std::string name_for_block(std::string_view pattern, hsize_t block) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool is_escape = pattern[i] == '%' && i + 1 < pattern.size();
    i += is_escape ? 1 : 0;
    name += is_escape && pattern[i] == 'b' ? std::to_string(block) : std::string(1, pattern[i]);
  }
  return name;
}

}  // namespace

DatasetStorage::DatasetStorage(hid_t dataset, LinkedFiles& files, std::size_t depth)
    : dataset_(dataset),
      depth_(depth),
      creation_(H5Dget_create_plist(dataset), reading_layout),
      layout_(H5Pget_layout(creation_.get())),
      holder_(files.add_holder(dataset)),
      extent_(extent_of(dataset)),
      chunk_(extent_.size()),
      missing_filter_(find_missing_filter(creation_.get())) {
  constexpr std::size_t deepest = 8;
  if (layout_ == H5D_CHUNKED) {
    checked(H5Pget_chunk(creation_.get(), static_cast<int>(chunk_.size()), chunk_.data()),
            reading_layout);
  } else if (layout_ == H5D_VIRTUAL) {
    if (extent_.size() != 1 || depth == deepest) {
      throw Error(fmt::format(
          "a virtual dataset within another must have one dimension, and lie under {} deep",
          deepest));
    }
    std::size_t mappings = 0;
    checked(H5Pget_virtual_count(creation_.get(), &mappings), reading_layout);
    for (std::size_t mapping = 0; mapping < mappings; ++mapping) {
      add_mapping(mapping, files);
    }
  } else if (H5Pget_external_count(creation_.get()) > 0) {
    add_external_files(dataset, files);
  } else {
    is_allocated_ = H5Dget_storage_size(dataset) != 0;
  }
}

void DatasetStorage::add_mapping(std::size_t mapping, LinkedFiles& files) {
  const auto text = [&](ssize_t (*get)(hid_t, std::size_t, char*, std::size_t)) {
    return fetch_text(
        [&](char* out, std::size_t size) { return get(creation_.get(), mapping, out, size); });
  };
  const auto name = [file = text(H5Pget_virtual_filename),
                     dataset = text(H5Pget_virtual_dsetname)](hsize_t block) {
    return SourceName{name_for_block(file, block), name_for_block(dataset, block)};
  };
  const Handle rows(H5Pget_virtual_vspace(creation_.get(), mapping), reading_layout);
  if (H5Sget_select_type(rows.get()) == H5S_SEL_NONE) {
    return;
  }
  const Handle values(H5Pget_virtual_srcspace(creation_.get(), mapping), reading_layout);
  const std::vector<Stripe> stripes = stripes_of(rows.get());
  const Stripe& first = stripes.front();
  if (!first.is_endless()) {
    add_source(name(0), values.get(), select_in(rows.get(), extent_).places, files);
    for (const Stripe& stripe : stripes) {
      mapped_.push_back({stripe, stripe.count * stripe.block});
    }
  } else if (name(0).file == name(1).file && name(0).dataset == name(1).dataset) {
    mapped_.push_back({first, add_source(name(0), values.get(), std::nullopt, files)});
  } else {
    hsize_t places = 0;
    do {
      places += add_source(name(places / first.block), values.get(), first.block, files);
    } while (first.place(places) < extent_[0]);
    mapped_.push_back({first, places});
  }
}

// Returns how many values it gives, which must be `places` if that is set.
hsize_t DatasetStorage::add_source(const SourceName& name, hid_t selection,
                                   std::optional<hsize_t> places, LinkedFiles& files) {
  try {
    const std::optional<std::string> path = find_source_file(dataset_, holder_, name.file);
    if (!path) {
      throw Error("the file is missing");
    }
    keep_spare_descriptors();
    const hid_t file = source_files_.emplace_back(files.open(*path)).get();
    const Handle source(H5Dopen2(file, name.dataset.c_str(), H5P_DEFAULT), "open it");
    DatasetStorage storage(source.get(), files, depth_ + 1);
    const SelectedShare selected = select_in(selection, storage.extent_);
    if (!std::ranges::equal(selected.box.end, storage.extent_, std::less_equal()) ||
        selected.places != places.value_or(selected.places)) {
      throw Error("it is not of the size that it had");
    }
    if (selected.places != 0 && !storage.is_written(selected.box) &&
        !fills_with_nan(source.get())) {
      throw Error("some of its values were never written");
    }
    missing_filter_ = missing_filter_ ? missing_filter_ : storage.missing_filter_;
    std::ranges::move(storage.source_files_, std::back_inserter(source_files_));
    return selected.places;
  } catch (const Error& error) {
    throw error.at(fmt::format("its source {}:{}", name.file, name.dataset));
  }
}

// Some releases of the library fail where others give 0. A damaged index fails the read as well.
bool DatasetStorage::has_chunk(const hsize_t* corner) const {
  hsize_t bytes = 0;
  return H5Dget_chunk_storage_size(dataset_, corner, &bytes) >= 0 && bytes != 0;
}

bool DatasetStorage::is_written(const Box& box) const {
  if (layout_ == H5D_VIRTUAL) {
    constexpr hsize_t step = 1 << 20;
    for (hsize_t first = box.begin[0]; first < box.end[0]; first += step) {
      if (const RowFlags rows = unwritten(first, std::min(step, box.end[0] - first));
          rows.next() != rows.size()) {
        return false;
      }
    }
    return true;
  }
  if (layout_ != H5D_CHUNKED) {
    return is_allocated_;
  }
  std::vector<hsize_t> first(chunk_.size());
  std::ranges::transform(box.begin, chunk_, first.begin(),
                         [](hsize_t place, hsize_t length) { return place - place % length; });
  for (std::vector<hsize_t> corner = first; has_chunk(corner.data());) {
    std::size_t dimension = 0;
    while ((corner[dimension] += chunk_[dimension]) >= box.end[dimension]) {
      corner[dimension] = first[dimension];
      if (++dimension == corner.size()) {
        return true;
      }
    }
  }
  return false;
}

RowFlags DatasetStorage::unwritten(hsize_t first, std::size_t count) const {
  const hsize_t end = first + count;
  RowFlags rows(count, layout_ == H5D_VIRTUAL || !is_allocated_);
  const auto set = [&](hsize_t from, hsize_t length, bool value) {
    const hsize_t begin = std::max(from, first);
    rows.set(begin - first, std::min(from + length, end) - begin, value);
  };
  if (layout_ == H5D_CHUNKED) {
    for (hsize_t corner = first - first % chunk_[0]; corner < end; corner += chunk_[0]) {
      if (!has_chunk(&corner)) {
        set(corner, chunk_[0], true);
      }
    }
  }
  for (const auto& [stripe, places] : mapped_) {
    const hsize_t last = std::min(places, stripe.places_before(end));
    for (hsize_t number = stripe.places_before(first); number < last;) {
      const hsize_t length = std::min(stripe.block - number % stripe.block, last - number);
      set(stripe.place(number), length, false);
      number += length;
    }
  }
  return rows;
}

bool fills_with_nan(hid_t dataset) {
  double fill = 0;
  return H5Tget_class(Handle(H5Dget_type(dataset), reading_layout).get()) == H5T_FLOAT &&
         H5Pget_fill_value(Handle(H5Dget_create_plist(dataset), reading_layout).get(),
                           H5T_NATIVE_DOUBLE, &fill) >= 0 &&
         std::isnan(fill);
}

}  // namespace quern::detail
