#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "api/run.h"
#include "plan/build.h"

namespace quern::detail {
namespace {

// Each stripe of a file has one writer. On NFS, two clients that write one page can lose bytes.
constexpr std::uint64_t stripe_bytes = 4 << 20;

/// Threads encode their splits. At the end of a round the ranks work out where each chunk goes and
/// send it to its writer. The first thread to come by in the next round does the writing.
class Writer final : public BatchSink {
 public:
  Writer(Engine& engine, Sink& sink) : engine_(engine), cluster_(engine.cluster()), sink_(sink) {}

  std::string_view kind() const override { return typeid(sink_).name(); }

  Intake prepare(const Schema& schema, const Saving& /*saving*/) override {
    schema_ = std::make_shared<const Schema>(schema);
    lanes_.assign(engine_.team().threads(), {});
    ready_.clear();
    has_backlog_ = false;
    failure_ = nullptr;
    Bytes header = sink_.prepare(schema);
    if (!header.empty()) {
      sink_.seal(header);
    }
    end_ = cluster_.max(header.size());
    if (cluster_.rank() == 0 && !header.empty()) {
      ready_.emplace(0, header);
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

  void end_split(const Task& task) override {
    seal_chunk(lanes_[task.thread], task.split);
    if (has_backlog_.exchange(false)) {
      try {
        write_ready();
      } catch (...) {
        failure_ = std::current_exception();
      }
    }
  }

  bool end_round() override {
    if (has_backlog_.exchange(false)) {
      write_ready();
    }
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    std::map<std::uint64_t, Bytes> chunks;
    for (Lane& lane : lanes_) {
      chunks.merge(lane.sealed);
    }
    send_to_writers(std::move(chunks));
    has_backlog_ = true;
    return true;
  }

  bool holds_rounds() const override { return true; }

  void flush() override {
    write_ready();
    sink_.flush();
  }
  void commit() override { sink_.commit(); }
  void abort() noexcept override { sink_.abort(); }

 private:
  struct Lane {
    Bytes chunk;
    std::size_t last_size = 0;
    std::map<std::uint64_t, Bytes> sealed;  // by split
  };

  void write_ready() {
    for (const auto& [offset, bytes] : std::exchange(ready_, {})) {
      sink_.write(offset, bytes);
    }
  }

  void seal_chunk(Lane& lane, std::uint64_t split) const {
    if (!lane.chunk.empty()) {
      lane.last_size = lane.chunk.size();
      sink_.seal(lane.chunk);
      Bytes& sealed = lane.sealed[split];
      sealed = sealed.empty() ? std::move(lane.chunk) : std::move(sealed) + lane.chunk;
      lane.chunk = {};
    }
  }

  // Where in the output the round's splits start.
  std::map<std::uint64_t, std::uint64_t> place(const std::map<std::uint64_t, Bytes>& chunks) {
    Bytes own;
    for (const auto& [split, bytes] : chunks) {
      put(own, split);
      put(own, std::uint64_t{bytes.size()});
    }
    std::map<std::uint64_t, std::uint64_t> places;
    for (const Bytes& theirs : cluster_.all_gather(own)) {
      for (WireReader in(theirs); !in.done();) {
        const auto split = in.get<std::uint64_t>();
        places[split] = in.get<std::uint64_t>();
      }
    }
    for (auto& [split, size_then_offset] : places) {
      end_ += std::exchange(size_then_offset, end_);
    }
    return places;
  }

  // If rank 0 is the only writer, it takes a stretch at a time, and not all ranks' rounds at once.
  void send_to_writers(std::map<std::uint64_t, Bytes>&& chunks) {
    const std::uint64_t start = end_;
    const auto offsets = place(chunks);
    const bool is_striped = sink_.writes_anywhere() && cluster_.size() > 1;
    const std::uint64_t stretch =
        is_striped || cluster_.size() == 1
            ? end_ - start
            : 2 * std::max<std::uint64_t>(engine_.workspace().round_bytes, stripe_bytes);
    for (std::uint64_t done = start; done < end_;) {
      if (done != start) {
        write_ready();
      }
      done += stretch;
      std::vector<Bytes> outgoing(cluster_.size());
      while (!chunks.empty() && offsets.at(chunks.begin()->first) < done) {
        auto chunk = chunks.extract(chunks.begin());
        route(offsets.at(chunk.key()), std::move(chunk.mapped()), is_striped, outgoing);
      }
      for (const Bytes& incoming : cluster_.exchange(std::move(outgoing))) {
        for (WireReader in(incoming); !in.done();) {
          const auto offset = in.get<std::uint64_t>();
          ready_.emplace(offset, in.get_text());
        }
      }
    }
  }

  void route(std::uint64_t offset, Bytes bytes, bool is_striped, std::vector<Bytes>& outgoing) {
    if (!is_striped && cluster_.rank() == 0) {
      ready_.emplace(offset, std::move(bytes));
      return;
    }
    for (std::string_view rest = bytes; !rest.empty();) {
      const std::string_view part =
          is_striped ? rest.substr(0, stripe_bytes - offset % stripe_bytes) : rest;
      Bytes& out = outgoing[is_striped ? offset / stripe_bytes % cluster_.size() : 0];
      put(out, offset);
      put_text(out, part);
      offset += part.size();
      rest.remove_prefix(part.size());
    }
  }

  Engine& engine_;
  Cluster& cluster_;
  Sink& sink_;
  std::shared_ptr<const Schema> schema_;
  std::vector<Lane> lanes_;
  std::uint64_t end_ = 0;
  std::map<std::uint64_t, Bytes> ready_;  // by offset
  std::atomic<bool> has_backlog_ = false;
  std::exception_ptr failure_;
};

}  // namespace

Summary run_job(const Dataset& rows, Sink& sink, Purpose purpose) {
  Writer writer(rows.recipe()->engine(), sink);
  return run_job(visible(rows), writer, purpose);
}

}  // namespace quern::detail
