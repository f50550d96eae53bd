#include "common/rejects.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "columns/building.h"
#include "columns/descriptor.h"
#include "connector/host.h"
#include "quern/launch.h"
#include "quern/write.h"

namespace quern::detail {

namespace fs = std::filesystem;

RejectFile::RejectFile(Host& host, const ReadOptions& options, const std::vector<InputFile>& inputs)
    : host_(host), path_(options.rejects), most_(options.max_rejects) {
  if (host.rank() != 0) {
    return;
  }
  if (is_among(path_, inputs) || fs::is_directory(path_)) {
    throw Error(printable(path_) + " is an input or a folder, so it cannot take the rejected rows");
  }
  const fs::path existing = fs::exists(path_) ? fs::path(path_) : fs::absolute(path_).parent_path();
  if (access(existing.c_str(), W_OK) != 0) {
    throw system_error("cannot write " + printable(path_));
  }
}

bool RejectFile::is_at(const std::string& path) const {
  std::error_code ignored;
  return !fs::is_character_file(path, ignored) &&
         fs::weakly_canonical(fs::absolute(path), ignored) ==
             fs::weakly_canonical(fs::absolute(path_), ignored);
}

void RejectFile::start() {
  rows_ = host_.spool(schema_);
  builder_.emplace(Building::start(schema_, [this](const Batch& rows) { rows_->add(rows); }));
  count_ = 0;
}

void RejectFile::add(const Place& place, std::string_view cause, std::string_view text) {
  if (most_ && ++count_ > *most_) {
    throw Error(cause, fmt::format("this is bad row {}, and {} allows {}", count_,
                                   setting("max_rejects"), *most_))
        .at(place.text());
  }
  builder_->add({place.file, place.line, spelled(cause, host_.settings().speller), text});
}

void RejectFile::commit() {
  Building::flush(*builder_);
  Context alone = context_alone({.threads = 1, .memory = host_.settings().memory});
  write(read(alone, std::exchange(rows_, nullptr)), path_, {"csv"});
}

}  // namespace quern::detail
