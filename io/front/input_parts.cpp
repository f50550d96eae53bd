#include "front/input_parts.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "columns/descriptor.h"
#include "files/agreement.h"
#include "files/decode.h"

namespace quern::detail {
namespace {

const Format* first_format(const std::function<bool(const Format&)>& fits) {
  const auto found = std::ranges::find_if(all_formats(), fits);
  return found != all_formats().end() ? &*found : nullptr;
}

const Format* format_by_options(const ReadOptions& options) {
  const Format* claimant = first_format([&](const Format& format) {
    return format.claims_options && format.claims_options(options);
  });
  return claimant != nullptr ? claimant : find_format(options.input_format);
}

// A failure to read shows again later.
const Format* format_of(const InputFile& file) {
  std::string start(file.is_seekable() ? std::min<std::uint64_t>(file.size, 8) : 0, '\0');
  if (!start.empty() && !Descriptor(open(file.path.c_str(), O_RDONLY | O_CLOEXEC))
                             .read_at(0, start.data(), start.size())) {
    start.clear();
  }
  const Format* found = first_format(
      [&](const Format& format) { return format.claims_start && format.claims_start(start); });
  found = found != nullptr ? found : first_format([&](const Format& format) {
    return has_extension(uncompressed_name(file.path), format.input_extensions);
  });
  return found != nullptr ? found : find_format("csv");
}

// For each input, the format that claims its name, or a null pointer. Collective.
std::vector<const Format*> claimants_of(Host& host, const std::vector<std::string>& inputs) {
  Bytes names;
  for (std::size_t i = 0; host.rank() == 0 && i < inputs.size(); ++i) {
    const Format* claimant = first_format(
        [&](const Format& format) { return format.claims_name && format.claims_name(inputs[i]); });
    put_text(names, claimant != nullptr ? claimant->name : "");
  }
  names = host.broadcast(std::move(names));
  std::vector<const Format*> claimants;
  for (WireReader in(names); !in.done();) {
    claimants.push_back(find_format(in.get_text()));
  }
  return claimants;
}

// A folder with two kinds most often holds the same rows twice, or notes beside them.
Error two_kinds(const std::string& input, const InputFile& one, const Format& its,
                const InputFile& other, const Format& others) {
  return Error(
      fmt::format("{} names files of two kinds: {} is {}, but {} is {}", printable(input),
                  printable(one.path), its.name, printable(other.path), others.name),
      "name one kind with a glob, such as \"prices/*.csv\", or each as an input of its own");
}

// Of the inputs from `begin` up to `end`, which all name files.
void add_files(Host& host, const std::vector<std::string>& inputs, std::size_t begin,
               std::size_t end, const ReadOptions& options, std::vector<InputPart>& parts) {
  std::vector<std::string> paths;
  for (std::size_t i = begin; i < end; ++i) {
    paths.push_back(file_and_part(inputs[i]).first);
  }
  std::vector<InputFile> files = share_listing(host, paths);
  const Format* given = format_by_options(options);
  const std::vector<std::uint64_t> numbers = host.share_out(files.size(), [&](std::size_t i) {
    return (given != nullptr ? given : format_of(files[i])) - all_formats().data();
  });
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Format& format = all_formats()[numbers[i]];
    files[i].input += begin;
    if (i == 0 || parts.back().format != &format) {
      if (i != 0 && parts.back().files.back().input == files[i].input) {
        throw two_kinds(inputs[files[i].input], parts.back().files.back(), *parts.back().format,
                        files[i], format);
      }
      parts.push_back({&format, inputs[files[i].input]});
    }
    if (options.on_file) {
      options.on_file(files[i].path, file_stem(files[i].path));
    }
    parts.back().files.push_back(std::move(files[i]));
  }
}

}  // namespace

std::vector<InputPart> parts_of(Host& host, const std::vector<std::string>& inputs,
                                const ReadOptions& options) {
  if (inputs.empty()) {
    throw Error::usage("there is no input");
  }
  const std::vector<const Format*> claimants = claimants_of(host, inputs);
  if (!options.sql.empty() && std::ranges::count(claimants, find_format("database")) == 0) {
    throw Error::usage(setting("sql") + " needs a database as the input, such as sqlite:FILE");
  }
  std::vector<InputPart> parts;
  for (std::size_t begin = 0, end = 1; begin < inputs.size(); begin = end++) {
    if (claimants[begin] != nullptr) {
      parts.push_back({claimants[begin], inputs[begin]});
      continue;
    }
    while (end < inputs.size() && claimants[end] == nullptr) {
      ++end;
    }
    add_files(host, inputs, begin, end, options, parts);
  }
  const auto is_empty_text = [](const InputPart& part) {
    return (part.format->name == "csv" || part.format->name == "jsonl") &&
           std::ranges::all_of(
               part.files, [](const InputFile& file) { return file.is_regular && file.size == 0; });
  };
  if (!std::ranges::all_of(parts, is_empty_text)) {
    std::erase_if(parts, is_empty_text);
  }
  return parts;
}

InputPart stream_part(const ReadOptions& options) {
  const Format* given = format_by_options(options);
  return {given != nullptr ? given : find_format("csv"), "stream", {{"stream", 0, false}}};
}

}  // namespace quern::detail
