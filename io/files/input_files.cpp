#include "files/input_files.h"

#include <algorithm>

#include "files/decode.h"
#include "quern/error.h"

namespace quern::detail {

InputFiles::InputFiles(std::vector<InputFile> files, std::string encoding, std::istream* stream)
    : files_(std::move(files)),
      encoding_(std::move(encoding)),
      stream_(stream),
      starts_{0},
      replays_(files_.size()) {
  for (const InputFile& file : files_) {
    starts_.push_back(starts_.back() + file.size);
  }
}

std::string InputFiles::name() const {
  return files_.size() == 1 ? printable(files_[0].path) : std::to_string(files_.size()) + " files";
}

bool InputFiles::need_streams() const {
  return !names_utf8(encoding_) || std::ranges::any_of(files_, [](const InputFile& file) {
    return !file.is_seekable() || is_compressed(file.path);
  });
}

bool InputFiles::can_be_reread() const {
  for (std::size_t file = 0; file < files_.size(); ++file) {
    if (!files_[file].is_regular && !(replays_[file] && replays_[file]->is_whole())) {
      return false;
    }
  }
  return true;
}

std::vector<FilePart> InputFiles::parts(Split split) const {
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

StreamPtr InputFiles::open_decoded(std::size_t file, bool only_peeks) const {
  const InputFile& input = files_[file];
  std::shared_ptr<Replay>& replay = replays_[file];
  if (!input.is_regular && !replay) {
    replay =
        stream_ != nullptr ? std::make_shared<Replay>(open_stream(*stream_)) : Replay::of(input);
  }
  try {
    return decode(replay ? replay->open(only_peeks) : open_stream(input), input.path, encoding_);
  } catch (const Error& error) {
    throw error.at(printable(input.path));
  }
}

}  // namespace quern::detail
