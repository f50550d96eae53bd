#include "common/rejects.h"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <utility>

#include "columns/building.h"
#include "connector/engine.h"
#include "quern/write.h"
#include "shuffle/block_store.h"

namespace quern::detail {

namespace fs = std::filesystem;

/// A Source whose positions are its blocks.
class RejectFile::Rows final : public Source {
 public:
  explicit Rows(Workspace& workspace)
      : store_(workspace), builder_(Building::start(schema_, [this](const Batch& rows) {
          blocks_.push_back(store_.put(rows));
        })) {}

  BatchBuilder& builder() { return builder_; }

  Schema schema() const override { return schema_; }
  std::uint64_t size() const override { return blocks_.size(); }
  std::uint64_t bytes_per_position() const override { return 256 * batch_rows; }

  void read(Split split, Scan& scan) const override {
    for (std::uint64_t block = split.begin; block < split.end; ++block) {
      scan.emit(store_.get(blocks_[block]));
    }
  }

 private:
  Schema schema_ = {
      {"file", Type::Text}, {"line", Type::Int64}, {"cause", Type::Text}, {"text", Type::Text}};
  BlockStore store_;
  std::vector<Block> blocks_;
  BatchBuilder builder_;
};

RejectFile::RejectFile(Engine& engine, const ReadOptions& options,
                       const std::vector<InputFile>& inputs)
    : engine_(engine), path_(options.rejects), most_(options.max_rejects) {
  if (engine.cluster().rank() != 0) {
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
  rows_ = std::make_shared<Rows>(engine_.workspace());
  count_ = 0;
}

void RejectFile::add(const Place& place, std::string_view cause, std::string_view text) {
  if (most_ && ++count_ > *most_) {
    throw Error(cause, fmt::format("this is bad row {}, and {} allows {}", count_,
                                   setting("max_rejects"), *most_))
        .at(place.text());
  }
  rows_->builder().add({place.file, place.line, spelled(cause, engine_.settings().speller), text});
}

void RejectFile::commit() {
  Building::flush(rows_->builder());
  Context alone(std::make_shared<Cluster>(), {.threads = 1, .memory = engine_.settings().memory});
  write(read(alone, std::exchange(rows_, nullptr)), path_, {"csv"});
}

}  // namespace quern::detail
