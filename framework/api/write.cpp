#include <utility>

#include "api/run.h"
#include "connector/chunk_writer.h"
#include "connector/journal.h"
#include "plan/build.h"

namespace quern::detail {
namespace {

/// Threads encode their splits, each into a chunk.
class Writer final : public BatchSink {
 public:
  Writer(Engine& engine, Sink& sink) : engine_(engine), sink_(sink), chunks_(engine) {}

  std::string_view kind() const override { return typeid(sink_).name(); }

  std::string journal_kind() const override { return sink_.encoding(); }
  bool may_commit_twice() const override { return !sink_.encoding().empty(); }

  Intake prepare(const Schema& schema, const Saving& saving) override {
    schema_ = std::make_shared<const Schema>(schema);
    lanes_.assign(engine_.team().threads(), {});
    Bytes header = sink_.prepare(schema);
    if (!header.empty()) {
      sink_.seal(header);
    }
    chunks_.start(
        header, sink_.writes_anywhere(),
        [this](std::uint64_t offset, std::string_view bytes) { sink_.write(offset, bytes); });
    journal_ = saving.journal;
    if (journal_ != nullptr) {
      journal_->replay(engine_.round_bytes(),
                       [this](Journal::Pieces own) { chunks_.send(std::move(own)); });
    }
    return {};
  }

  void consume(const Task& task, const Batch& batch) override {
    Lane& lane = lanes_[task.thread];
    if (lane.chunk.empty()) {
      lane.chunk.reserve(lane.last_size + lane.last_size / 4);
    }
    sink_.encode(Batch(batch.rows(), batch.columns(), schema_), lane.chunk);
  }

  void catch_up() noexcept override { chunks_.write_if_alone(); }
  bool fill_wait() noexcept override { return chunks_.fill_wait(); }

  void end_split(const Task& task) override {
    Lane& lane = lanes_[task.thread];
    if (!lane.chunk.empty()) {
      lane.last_size = lane.chunk.size();
      sink_.seal(lane.chunk);
      if (journal_ != nullptr) {
        journal_->put(lane.chunk, task.split);
      }
    }
    chunks_.add(task.split, std::exchange(lane.chunk, {}));
  }

  bool end_round() override {
    chunks_.send();
    return true;
  }

  bool holds_rounds() const override { return true; }
  bool joins_splits() const override { return true; }

  void flush() override {
    chunks_.write_all();
    sink_.flush();
  }
  void commit() override { sink_.commit(); }
  void abort() noexcept override { sink_.abort(); }

 private:
  struct Lane {
    Bytes chunk;
    std::size_t last_size = 0;
  };

  Engine& engine_;
  Sink& sink_;
  std::shared_ptr<const Schema> schema_;
  std::vector<Lane> lanes_;
  ChunkWriter chunks_;
  Journal* journal_ = nullptr;
};

}  // namespace

Summary run_job(const Dataset& rows, Sink& sink, Purpose purpose) {
  Writer writer(rows.recipe()->engine(), sink);
  return run_job(visible(rows), writer, purpose);
}

}  // namespace quern::detail
