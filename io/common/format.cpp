#include "common/format.h"

#include <algorithm>

#include "columns/names.h"
#include "format_list.h"

namespace quern::detail {

const Formats& all_formats() {
  static const Formats formats = [] {
    Formats all;
    add_listed_formats(all);
    return all;
  }();
  return formats;
}

const Format* find_format(std::string_view name) {
  const auto found = std::ranges::find_if(all_formats(), [name](const Format& format) {
    return equal_ignoring_case(name, format.name);
  });
  return found != all_formats().end() ? &*found : nullptr;
}

bool has_extension(std::string_view path, const std::vector<std::string_view>& extensions) {
  return std::ranges::any_of(extensions, [path](std::string_view extension) {
    return ends_with_ignoring_case(path, extension);
  });
}

std::pair<std::string, std::string> file_and_part(const std::string& input) {
  for (std::size_t at = input.find(':'); at != std::string::npos; at = input.find(':', at + 1)) {
    if (std::ranges::any_of(all_formats(), [&](const Format& format) {
          return format.has_parts && has_extension(input.substr(0, at), format.input_extensions);
        })) {
      return {input.substr(0, at), input.substr(at + 1)};
    }
  }
  return {input, "/"};
}

void expect_no_leniency(const InputRequest& request) {
  const ReadOptions& options = request.options;
  if (request.inputs.size() == 1 && (!options.rejects.empty() || options.relaxed)) {
    throw Error(setting(options.relaxed ? "relaxed" : "rejects") +
                " does not apply to a table or HDF5");
  }
}

}  // namespace quern::detail
