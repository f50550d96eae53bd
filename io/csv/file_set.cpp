#include "csv/file_set.h"

#include <algorithm>
#include <map>

#include "columns/names.h"
#include "csv/sniff.h"

namespace quern::detail {

FileSet::FileSet(std::vector<InputFile> files, ReadOptions options)
    : files_(std::move(files)), options_(std::move(options)), starts_{0}, entries_(files_.size()) {
  for (const InputFile& file : files_) {
    starts_.push_back(starts_.back() + file.size);
  }
  model_ = static_cast<std::size_t>(std::ranges::max_element(files_, {}, &InputFile::size) -
                                    files_.begin());
}

std::vector<FilePart> FileSet::parts(Split split) const {
  std::vector<FilePart> parts;
  auto file =
      static_cast<std::size_t>(std::ranges::upper_bound(starts_, split.begin) - starts_.begin()) -
      1;
  for (; file < files_.size() && starts_[file] < split.end; ++file) {
    if (files_[file].size != 0) {
      parts.push_back({file, std::max(split.begin, starts_[file]) - starts_[file],
                       std::min(split.end, starts_[file + 1]) - starts_[file]});
    }
  }
  return parts;
}

const Layout& FileSet::layout(std::size_t file, const Text& text) const {
  Entry& entry = entries_[file];
  const std::lock_guard lock(entry.mutex);
  if (!entry.layout) {
    entry.layout = find_layout(file, text);
  }
  return *entry.layout;
}

// Sniffing costs as much as reading a small file, and most files of a folder begin alike.
std::shared_ptr<const Layout> FileSet::find_layout(std::size_t file, const Text& text) const {
  if (file != model_) {
    Entry& model = entries_[model_];
    const std::lock_guard lock(model.mutex);
    if (!model.layout) {
      model.layout = find_layout(model_, FileText(files_[model_]));
    }
  }
  if (const auto& model = entries_[model_].layout;
      model && !model->header.empty() && model->preamble.ends_with('\n') &&
      text.substr(0, model->preamble.size()) == model->preamble) {
    return model;
  }
  return std::make_shared<const Layout>(sniff(text, files_[file].path, options_));
}

std::vector<std::optional<std::uint32_t>> match_names(const std::vector<std::string>& wanted,
                                                      const std::vector<std::string>& names) {
  std::vector<std::optional<std::uint32_t>> matches(wanted.size());
  std::vector<bool> is_taken(names.size());
  for (const bool exact : {true, false}) {
    std::multimap<std::string, std::uint32_t> free;
    for (std::uint32_t i = 0; i < names.size(); ++i) {
      if (!is_taken[i]) {
        free.emplace(exact ? names[i] : lower(names[i]), i);
      }
    }
    for (std::size_t i = 0; i < wanted.size() && !free.empty(); ++i) {
      const std::string name = exact ? wanted[i] : lower(wanted[i]);
      if (const auto found = free.lower_bound(name);
          !matches[i] && found != free.end() && found->first == name) {
        matches[i] = found->second;
        is_taken[found->second] = true;
        free.erase(found);
      }
    }
  }
  return matches;
}

}  // namespace quern::detail
