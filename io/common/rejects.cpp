#include "common/rejects.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <mutex>
#include <utility>

#include "columns/building.h"
#include "columns/descriptor.h"
#include "connector/host.h"
#include "quern/launch.h"
#include "quern/write.h"

namespace quern::detail {

namespace fs = std::filesystem;

struct RejectedRows {
  fs::path path = {};
  std::vector<std::shared_ptr<Spool>> kept = {};
  std::shared_ptr<Spool> latest = {};
  std::optional<BatchBuilder> builder = {};  ///< until its job commits
  std::uint64_t count = 0;
};

namespace {

fs::path in_full(const std::string& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path), ignored);
}

// Those that an input of this host still has, after one more has been added.
std::vector<std::shared_ptr<RejectedRows>> rejected_rows_of(
    const Host& host, const std::shared_ptr<RejectedRows>& more = nullptr) {
  static std::mutex mutex;
  static std::vector<std::pair<const Host*, std::weak_ptr<RejectedRows>>> all;
  const std::scoped_lock lock(mutex);
  all.emplace_back(&host, more);
  std::erase_if(all, [](const auto& each) { return each.second.expired(); });
  std::vector<std::shared_ptr<RejectedRows>> own;
  for (const auto& [its_host, rows] : all) {
    if (auto alive = its_host == &host ? rows.lock() : nullptr) {
      own.push_back(std::move(alive));
    }
  }
  return own;
}

}  // namespace

std::vector<std::shared_ptr<RejectedRows>> keep_rejected_rows(Host& host) {
  std::vector<std::shared_ptr<RejectedRows>> all = rejected_rows_of(host);
  for (const auto& rows : all) {
    if (rows->latest && !rows->builder) {
      rows->kept.push_back(std::exchange(rows->latest, nullptr));
    }
  }
  return all;
}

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
  const auto fresh = std::make_shared<RejectedRows>(RejectedRows{in_full(path_)});
  const std::vector<std::shared_ptr<RejectedRows>> known = rejected_rows_of(host, fresh);
  rows_ = *std::ranges::find(known, fresh->path, &RejectedRows::path);
}

bool RejectFile::is_at(const std::string& path) const {
  std::error_code ignored;
  return !fs::is_character_file(path, ignored) && in_full(path) == in_full(path_);
}

void RejectFile::start() {
  static const Schema schema = {
      {"file", Type::Text}, {"line", Type::Int64}, {"cause", Type::Text}, {"text", Type::Text}};
  rows_->latest = host_.spool(schema);
  rows_->builder.emplace(
      Building::start(schema, [spool = rows_->latest](const Batch& rows) { spool->add(rows); }));
  rows_->count = 0;
}

void RejectFile::add(const Place& place, std::string_view cause, std::string_view text) {
  ++rows_->count;
  if (most_ && rows_->count > *most_) {
    throw Error(cause, fmt::format("this is bad row {}, and {} allows {}", rows_->count,
                                   setting("max_rejects"), *most_))
        .at(place.text());
  }
  rows_->builder->add({place.file, place.line, spelled(cause, host_.settings().speller), text});
}

void RejectFile::commit() {
  if (!rows_->builder) {
    return;  // Another input has written the file.
  }
  Building::flush(*rows_->builder);
  rows_->builder.reset();
  Context alone = context_alone({.threads = 1, .memory = host_.settings().memory});
  Dataset all = read(alone, rows_->latest);
  for (auto earlier = rows_->kept.rbegin(); earlier != rows_->kept.rend(); ++earlier) {
    all = read(alone, *earlier).union_all(all);
  }
  write(all, path_, {"csv"});
}

}  // namespace quern::detail
