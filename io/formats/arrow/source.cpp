// An input's first batches are held as they came. If they are all, any rank reads any of their
// rows. Otherwise a scan is a stream: those batches, and then the rest as they come.

#include "formats/arrow/source.h"

#include <algorithm>
#include <atomic>

#include "connector/splits.h"
#include "formats/arrow/batches.h"

namespace quern::detail::arrow {
namespace {

/// Rows of one batch.
struct Stretch {
  RecordBatch batch;
  std::uint64_t rows_before = 0;  // the batch
  Split rows;
};

std::uint64_t rows_in(const RecordBatch& batch) {
  return static_cast<std::uint64_t>((*batch)->length);
}

class ArrowChunk final : public Chunk {
 public:
  ArrowChunk(const ArrowLayout& layout, std::vector<Stretch> stretches, std::size_t bytes)
      : layout_(layout), stretches_(std::move(stretches)), bytes_(bytes) {}

  std::size_t bytes() const override { return bytes_; }
  void read(LazyScan& scan) const override {
    for (const Stretch& each : stretches_) {
      layout_.emit(**each.batch, each.rows_before, each.rows, scan);
    }
  }
  Place locate(std::uint64_t /*position*/) override { return {}; }

 private:
  const ArrowLayout& layout_;
  std::vector<Stretch> stretches_;
  std::size_t bytes_;
};

class ArrowChunks final : public ChunkStream {
 public:
  ArrowChunks(const ArrowLayout& layout, std::function<RecordBatch()> next_batch)
      : layout_(layout), next_batch_(std::move(next_batch)) {}

  std::unique_ptr<Chunk> next(std::size_t bytes) override {
    std::vector<Stretch> stretches;
    std::size_t taken = 0;
    while (taken < bytes && (left_.rows.begin < left_.rows.end || load())) {
      const std::uint64_t rows =
          std::min(left_.rows.end - left_.rows.begin, (bytes - taken) / row_bytes_ + 1);
      stretches.push_back(left_);
      left_.rows.begin = stretches.back().rows.end = left_.rows.begin + rows;
      taken += rows * row_bytes_;
    }
    return stretches.empty() ? nullptr
                             : std::make_unique<ArrowChunk>(layout_, std::move(stretches), taken);
  }

  std::uint64_t position() const override { return 0; }

 private:
  bool load() {
    left_ = {nullptr, left_.rows_before + left_.rows.end, {}};
    left_.batch = has_ended_ ? nullptr : next_batch_();
    has_ended_ = !left_.batch;
    if (!has_ended_) {
      left_.rows.end = rows_in(left_.batch);
      row_bytes_ = layout_.bytes(**left_.batch) / left_.rows.end + 1;
    }
    return !has_ended_;
  }

  const ArrowLayout& layout_;
  std::function<RecordBatch()> next_batch_;
  Stretch left_;
  std::uint64_t row_bytes_ = 1;
  bool has_ended_ = false;
};

class ArrowSource final : public CuttingSource {
 public:
  ArrowSource(Host& host, ArrowArrayStream& stream, bool is_table, const ReadOptions& options)
      : rest_(std::make_shared<Stream>(stream)), layout_(*rest_->schema(), options) {
    constexpr std::uint64_t short_input = 4 << 20;
    const std::uint64_t room = std::min(host.settings().memory / 16, short_input);
    while (rest_ && (is_table || bytes_ <= room)) {
      if (RecordBatch batch = rest_->next()) {
        bytes_ += layout_.bytes(**batch);
        starts_.push_back(starts_.back() + rows_in(batch));
        held_.push_back(std::move(batch));
      } else {
        rest_ = nullptr;
      }
    }
    is_whole_ = !rest_;
    if (host.ranks() > 1) {
      expect_same_rows(host);
    }
  }

  Schema schema() const override { return layout_.schema(); }
  std::uint64_t size() const override { return is_whole_ ? starts_.back() : 0; }
  std::uint64_t bytes_per_position() const override { return bytes_ / (starts_.back() + 1) + 1; }
  std::string describe() const override { return "Arrow data"; }

  SourceTraits traits() const override {
    return {.rows = is_whole_ ? size() : std::uint64_t{1} << 32,
            .can_be_reread = is_whole_,
            .streams = is_whole_ ? 0U : 1U};
  }

  std::unique_ptr<Splits> cut(const ScanRequest& request) override {
    if (is_whole_) {
      return std::make_unique<HeldSplits>(*this, request);
    }
    return std::make_unique<OneStream>(*this, request.is_peek);
  }

 private:
  class HeldSplits final : public RangeSplits {
   public:
    HeldSplits(const ArrowSource& source, const ScanRequest& request)
        : RangeSplits(source, request), owner_(source) {}

   private:
    void read_range(Split range, LazyScan& scan) const override {
      const std::vector<std::uint64_t>& starts = owner_.starts_;
      auto i = static_cast<std::size_t>(std::ranges::upper_bound(starts, range.begin) -
                                        starts.begin() - 1);
      for (; i < owner_.held_.size() && starts[i] < range.end; ++i) {
        owner_.layout_.emit(**owner_.held_[i], starts[i],
                            {std::max(range.begin, starts[i]) - starts[i],
                             std::min(range.end, starts[i + 1]) - starts[i]},
                            scan);
      }
    }

    const ArrowSource& owner_;
  };

  class OneStream final : public StreamSplits {
   public:
    OneStream(ArrowSource& source, bool is_peek)
        : StreamSplits(1), owner_(source), is_peek_(is_peek) {}

    std::unique_ptr<ChunkStream> open(std::uint64_t /*split*/) const override {
      return std::make_unique<ArrowChunks>(owner_.layout_, owner_.batches(is_peek_));
    }

   private:
    ArrowSource& owner_;
    bool is_peek_;
  };

  // Each rank would otherwise add some of its own rows, or none.
  void expect_same_rows(Host& host) const {
    std::atomic<std::uint64_t> sum = 0;
    if (const auto failure = host.try_each(held_.size(), [&](std::size_t i) {
          sum += layout_.checksum(**held_[i], starts_[i]);
        })) {
      std::rethrow_exception(failure->exception);
    }
    Bytes own = layout_.signature();
    put(own, std::array<std::uint64_t, 3>{sum, starts_.back(), is_whole_ ? 1U : 0U});
    if (host.broadcast(own) != own) {
      throw Error("rank " + std::to_string(host.rank()) + " and rank 0 have different Arrow data",
                  "give all ranks the same rows, or have each write its own to a file, and read "
                  "those");
    }
  }

  // A look gets only the batches that are held.
  std::function<RecordBatch()> batches(bool is_peek) {
    if (!rest_) {
      throw Error("an earlier job has used up this Arrow stream",
                  "materialize its rows, and start all jobs from those");
    }
    return [held = is_peek ? held_ : std::exchange(held_, {}), next = std::size_t{0},
            rest = is_peek ? nullptr : std::exchange(rest_, nullptr)]() mutable -> RecordBatch {
      return next < held.size() ? std::move(held[next++]) : rest ? rest->next() : nullptr;
    };
  }

  std::shared_ptr<Stream> rest_;
  ArrowLayout layout_;
  std::vector<RecordBatch> held_;
  std::vector<std::uint64_t> starts_ = {0};  // of those, and their end
  std::uint64_t bytes_ = 0;
  bool is_whole_ = false;
};

}  // namespace

std::shared_ptr<Source> open_source(Host& host, ArrowArrayStream& stream, bool is_table,
                                    const ReadOptions& options) {
  return std::make_shared<ArrowSource>(host, stream, is_table, options);
}

}  // namespace quern::detail::arrow
