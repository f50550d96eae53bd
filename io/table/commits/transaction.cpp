#include "table/commits/transaction.h"

#include <fmt/format.h>

#include <ctime>
#include <set>

#include "exec/engine.h"
#include "files/reach.h"
#include "quern/table.h"
#include "table/commits/manifest_text.h"
#include "table/commits/versions.h"
#include "table/levels.h"

namespace quern::detail {
namespace {

bool differ(const Partition* a, const Partition* b) {
  return a != nullptr && b != nullptr ? partition_text(*a) != partition_text(*b) : a != b;
}

// The keys of the partitions that are not the same in both.
std::vector<Batch> changed_keys(const Manifest& before, const Manifest& after) {
  std::vector<Batch> keys;
  for (const Partition& partition : after.partitions) {
    if (differ(&partition, before.find(partition.key))) {
      keys.push_back(partition.key);
    }
  }
  for (const Partition& partition : before.partitions) {
    if (after.find(partition.key) == nullptr) {
      keys.push_back(partition.key);
    }
  }
  return keys;
}

// Makes `next` the version after `last`. Returns whether files that were retired have expired.
bool succeed(const Manifest& last, Manifest& next, std::chrono::seconds keep) {
  const std::int64_t now = std::time(nullptr);
  std::set<std::string> listed;
  for (const StoredFile& file : next.files()) {
    listed.insert(file.path);
  }
  next.version = last.version + 1;
  next.retired = last.retired;
  for (const StoredFile& file : last.files()) {
    if (!listed.contains(file.path)) {
      next.retired.push_back({file.path, file.bytes, now});
    }
  }
  return std::erase_if(next.retired, [&](const RetiredFile& file) {
           return now - file.since >= keep.count();
         }) != 0;
}

}  // namespace

Transaction::Transaction(Engine& engine, const std::string& path, const Options& options)
    : engine_(engine), folder_(path), options_(options) {}

std::uint64_t Transaction::run(Engine& engine, const std::string& path, const Options& options,
                               const std::function<void(Transaction&)>& work) {
  expect_writable(path);
  Transaction transaction(engine, path, options);
  std::uint64_t version = 0;
  try {
    engine.together([&] {
      transaction.begin();
      work(transaction);
      if (!transaction.written_.empty()) {
        transaction.folder_.sync_names(transaction.written_);
      }
      engine.cluster().barrier();
      version = engine.cluster().max(transaction.claim_ ? transaction.commit() : 0);
    });
  } catch (...) {
    transaction.clean_up(true);
    throw;
  }
  engine.together([&] { transaction.clean_up(false); });
  return version;
}

void Transaction::begin() {
  Cluster& cluster = engine_.cluster();
  base_ = share_newest(cluster, folder_);
  next_ = base_;
  if (!options_.may_create) {
    expect_table(base_, folder_);
  }
  if (cluster.rank() == 0) {
    if (base_.version == 0) {
      folder_.create();
    }
    claim_.emplace(folder_);
  }
  token_ = cluster.broadcast(claim_ ? claim_->token() : "");
}

StoredFile Transaction::write(const std::string& subfolder, std::string_view kind,
                              std::string_view bytes) {
  std::string name;
  {
    const std::scoped_lock lock(mutex_);
    name = fmt::format("{}{}-{}-{}.{}.h5", subfolder, token_, engine_.cluster().rank(),
                       written_.size(), kind);
    written_.push_back(name);
  }
  if (claim_) {
    claim_->renew();
  }
  return folder_.write(name, bytes);
}

Manifest Transaction::merged_with(const Manifest& theirs) const {
  const auto conflict = [&](const std::string& subject) {
    return Error(fmt::format("another writer changed {} meanwhile, so this one has changed nothing",
                             subject),
                 "run it again")
        .at(printable(folder_.path()));
  };
  const std::string definition = definition_text(next_.definition);
  if (definition != definition_text(theirs.definition) ||
      (base_.version != 0 && definition != definition_text(base_.definition))) {
    throw conflict("the table");
  }
  if (depends_on_all_ && !changed_keys(base_, theirs).empty()) {
    throw conflict("rows that may have the same keys");
  }
  Manifest merged = theirs;
  for (const Batch& key : changed_keys(base_, next_)) {
    if (differ(base_.find(key), theirs.find(key))) {
      throw conflict(partition_phrase(next_.definition, key));
    }
    const Partition* ours = next_.find(key);
    merged.at(key).parts = ours != nullptr ? ours->parts : std::vector<Part>();
  }
  merged.remove_parts([](const Partition&, const Part&) { return false; });
  return merged;
}

std::uint64_t Transaction::commit() {
  const std::chrono::seconds keep = options_.keep.value_or(CompactOptions().keep);
  Manifest manifest = next_;
  has_leftovers_ = succeed(base_, manifest, keep);
  if (base_.version != 0 && !has_leftovers_ &&
      definition_text(base_.definition) == definition_text(next_.definition) &&
      changed_keys(base_, next_).empty()) {
    return base_.version;
  }
  while (!claim_->commit(manifest.version, manifest_text(manifest))) {
    const Manifest theirs = read_newest(folder_);
    manifest = merged_with(theirs);
    has_leftovers_ = succeed(theirs, manifest, keep);
  }
  supersede(folder_, manifest.version, token_);
  return manifest.version;
}

// What it cannot remove harms nobody, and the next compaction tries again.
void Transaction::clean_up(bool has_failed) noexcept {
  if (!claim_) {
    return;
  }
  claim_.reset();
  try {
    const bool has_revoked = revoke_dead_claims(
        folder_, options_.keep && !has_failed ? *options_.keep : CompactOptions().keep);
    if (has_revoked || has_failed || has_leftovers_ || options_.keep) {
      remove_leftovers(folder_);
    }
    if (has_failed && base_.version == 0) {
      folder_.remove_if_unused();
    }
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace quern::detail
