#include "table/deletions.h"

#include <bit>

#include "api/run.h"
#include "exec/engine.h"
#include "expr/loops.h"
#include "table/levels.h"
#include "table/parts/open_part.h"
#include "table/parts/part_image.h"
#include "table/parts/part_writer.h"

namespace quern::detail {
namespace {

class NumberSink final : public BatchSink {
 public:
  explicit NumberSink(std::function<void(const Batch&)> on_rows) : on_rows_(std::move(on_rows)) {}

  Intake prepare(const Schema& /*schema*/, const Saving& /*saving*/) override {
    return {.needs_order = false};
  }
  void consume(const Task& /*task*/, const Batch& batch) override { on_rows_(batch); }

 private:
  std::function<void(const Batch&)> on_rows_;
};

}  // namespace

Deletions::Deletions(Transaction& transaction, Manifest read, const Dataset& rows)
    : transaction_(transaction), read_(std::move(read)), parts_(read_.parts()) {
  std::mutex mutex;
  NumberSink sink([&](const Batch& batch) {
    const std::scoped_lock lock(mutex);
    for (const std::int64_t number : batch[0].ints()) {
      const auto part = static_cast<std::size_t>(number >> 32);
      const auto row = static_cast<std::uint32_t>(number);
      Bits& bits = bits_[part];
      bits.resize(parts_[part]->rows / 8 + 1);
      bits[row / 8] |= static_cast<std::uint8_t>(1U << row % 8);
    }
  });
  run_job(rows, sink);
  exchange();
  Bytes own;
  for (const auto& [part, bits] : bits_) {
    std::uint64_t count = 0;
    for (const std::uint8_t byte : bits) {
      count += static_cast<std::uint64_t>(std::popcount(byte));
    }
    put(own, part);
    put(own, count);
  }
  for (const Bytes& theirs : transaction.engine().cluster().all_gather(own)) {
    for (WireReader in(theirs); !in.done();) {
      const auto part = in.get<std::size_t>();
      counts_[parts_[part]->file.path] = in.get<std::uint64_t>();
    }
  }
}

// Parts are dealt to the ranks in turn.
void Deletions::exchange() {
  Cluster& cluster = transaction_.engine().cluster();
  std::vector<Bytes> outgoing(cluster.size());
  for (const auto& [part, bits] : std::exchange(bits_, {})) {
    put(outgoing[part % cluster.size()], part);
    put_text(outgoing[part % cluster.size()],
             {reinterpret_cast<const char*>(bits.data()), bits.size()});
  }
  for (const Bytes& incoming : cluster.exchange(std::move(outgoing))) {
    for (WireReader in(incoming); !in.done();) {
      Bits& bits = bits_[in.get<std::size_t>()];
      const std::string_view theirs = in.get_text();
      bits.resize(theirs.size());
      for (std::size_t i = 0; i < bits.size(); ++i) {
        bits[i] |= static_cast<std::uint8_t>(theirs[i]);
      }
    }
  }
}

StoredFile Deletions::write(const Partition& partition, const Part& part, const Bits& bits) const {
  std::atomic<std::uint64_t> bytes_read = 0;
  const Batch before = part.deletions ? PartFile(transaction_.folder(), *part.deletions, part.rows,
                                                 deletions_schema(), bytes_read)
                                            .read_all({true})
                                      : Batch(part.rows, {share(Column(Type::Bool, part.rows))});
  const Batch deleted(
      part.rows,
      {share(tabulate(Type::Bool, part.rows, [&, earlier = before[0].ints()](std::size_t row) {
        return earlier[row] | (bits[row / 8] >> row % 8 & 1);
      }))});
  return transaction_.write(
      partition_folder(read_.definition, partition.key), "deleted",
      part_image({&deleted, 1}, deletions_schema(), {chunk_rows_of(read_.definition)}).bytes);
}

void Deletions::apply() {
  Engine& engine = transaction_.engine();
  std::vector<std::pair<std::size_t, const Partition*>> own;
  for (std::size_t number = 0; const Partition& partition : read_.partitions) {
    for (const Part& part : partition.parts) {
      if (bits_.contains(number) && part.deleted_rows + counts_.at(part.file.path) < part.rows) {
        own.emplace_back(number, &partition);
      }
      ++number;
    }
  }
  std::mutex mutex;
  Bytes written;
  engine.team().for_each(own.size(), [&](std::size_t i, std::size_t) {
    const auto [number, partition] = own[i];
    const StoredFile file = write(*partition, *parts_[number], bits_.at(number));
    const std::scoped_lock lock(mutex);
    put_text(written, parts_[number]->file.path);
    put_file(written, file);
  });
  std::map<std::string, StoredFile> files;
  for (const Bytes& theirs : engine.cluster().all_gather(written)) {
    for (WireReader in(theirs); !in.done();) {
      const std::string path(in.get_text());
      files[path] = get_file(in);
    }
  }
  for (Part* part : transaction_.next().parts()) {
    if (const auto count = counts_.find(part->file.path); count != counts_.end()) {
      part->deleted_rows += count->second;
      part->deletions = files[part->file.path];
    }
  }
  transaction_.next().remove_parts(
      [](const Partition&, const Part& part) { return part.deleted_rows == part.rows; });
}

}  // namespace quern::detail
