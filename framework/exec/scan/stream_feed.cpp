// Reads streams. A rank has a lane for each thread, and a lane cuts one stream after another into
// chunks. In each round the lanes top up, while the threads read the chunks of the round before.
//
// Chunks are numbered in the order of the input. The frontier is the least number that is still to
// be cut, on any rank. A consumer that needs its rounds in order gets only chunks below it.

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "exec/scan/split_scan.h"

namespace quern::detail {
namespace {

struct Cut {
  std::uint64_t split;
  std::unique_ptr<Chunk> chunk;
  std::exception_ptr failure = nullptr;  // in place of a chunk
};

struct Lane {
  std::unique_ptr<ChunkStream> stream;
  std::uint64_t next_split = 0;
  std::deque<Cut> queue;
  std::size_t bytes = 0;  // in the queue
};

class StreamFeed final : public Feed {
 public:
  StreamFeed(const ScanRun& run, const Splits& streams)
      : run_(run),
        streams_(streams),
        cluster_(run.job.cluster()),
        lanes_(run.job.team().threads()),
        splits_per_stream_(
            std::min(std::uint64_t{1} << 24, (std::uint64_t{1} << 30) / streams.shape().count)),
        lane_bytes_(
            std::max<std::size_t>(run.job.workspace().round_bytes / run.job.most_threads(), 1)),
        chunk_bytes_(run.job.settings().split_size != 0
                         ? std::min<std::uint64_t>(run.job.settings().split_size, lane_bytes_)
                         : std::max<std::size_t>(lane_bytes_ / 16, 64 << 10)) {
    for (std::size_t stream = run.start().next; stream < streams.shape().count; ++stream) {
      if (streams.owner(stream, cluster_.size()) == cluster_.rank()) {
        own_streams_.push_back(stream);
      }
    }
    openable_ = own_streams_.size();
  }

  bool is_over() const override { return frontier_ == nowhere; }

  ScanRound read_round() override {
    frontier_ = cluster_.min(own_frontier());
    const std::vector<BadRow> rejected =
        read_cuts(take_cuts(std::min(run_.request.are_rounds_held ? frontier_ : nowhere, failed_)));
    failed_ = cluster_.min(own_failed_);
    if (run_.rejects() != nullptr) {
      run_.log(run_.gather(rejected, failed_));
    }
    return failed_ < frontier_ ? ScanRound{failed_, own_failed_ == failed_ ? failure_ : nullptr}
                               : ScanRound();
  }

  std::optional<double> end_round() override {
    if (run_.job.checkpoint != nullptr) {
      save_between_streams(*run_.job.checkpoint, frontier_);
    }
    const std::uint64_t done = cluster_.sum(done_);
    return run_.source.size() != 0 ? std::optional(fraction_after(done)) : std::nullopt;
  }

 private:
  double fraction_after(std::uint64_t bytes) const {
    return std::min(
        saved_fraction_ + static_cast<double>(bytes) / static_cast<double>(run_.source.size() + 1),
        1.0);
  }

  // A stream cannot be entered in the middle. So once a save is due, the lanes open only the
  // streams before the last that is open, and the save waits until all those are read.
  void save_between_streams(Checkpoint& checkpoint, std::uint64_t frontier) {
    opened_ = std::min<std::size_t>(opened_, openable_);
    if (frontier == nowhere) {
      checkpoint.save({1, streams_.shape().count, 0, 1});
    } else if (pause_at_ == nowhere && checkpoint.is_due()) {
      pause_at_ = cluster_.max(opened_ == 0 ? run_.start().next : own_streams_[opened_ - 1] + 1);
      openable_ = static_cast<std::size_t>(std::ranges::lower_bound(own_streams_, pause_at_) -
                                           own_streams_.begin());
    } else if (pause_at_ <= frontier / splits_per_stream_ && failed_ == nowhere) {
      checkpoint.save(
          {1, std::exchange(pause_at_, nowhere), 0, fraction_after(cluster_.sum(done_))});
      openable_ = own_streams_.size();
    }
  }

  std::uint64_t own_frontier() const {
    std::uint64_t least =
        opened_ < own_streams_.size() ? own_streams_[opened_] * splits_per_stream_ : nowhere;
    for (const Lane& lane : lanes_) {
      least = lane.stream ? std::min(least, lane.next_split) : least;
    }
    return least;
  }

  std::vector<Cut> take_cuts(std::uint64_t bound) {
    std::vector<Cut> cuts;
    for (Lane& lane : lanes_) {
      for (; !lane.queue.empty() && lane.queue.front().split < bound; lane.queue.pop_front()) {
        lane.bytes -= lane.queue.front().chunk ? lane.queue.front().chunk->bytes() : 0;
        cuts.push_back(std::move(lane.queue.front()));
      }
    }
    std::ranges::sort(cuts, {}, &Cut::split);
    return cuts;
  }

  void top_up(Lane& lane) {
    constexpr std::size_t most_cuts = 256;
    while (lane.bytes < lane_bytes_ && lane.queue.size() < most_cuts) {
      try {
        if (!lane.stream && !open_next(lane)) {
          return;
        }
        cut_chunk(lane);
      } catch (...) {
        lane.queue.push_back({lane.next_split, nullptr, std::current_exception()});
        lane.stream.reset();
      }
    }
  }

  bool open_next(Lane& lane) {
    const std::size_t index = opened_++;
    if (index < openable_) {
      lane.next_split = own_streams_[index] * splits_per_stream_;
      lane.stream = streams_.open(own_streams_[index]);
    }
    return index < openable_;
  }

  void cut_chunk(Lane& lane) {
    const std::uint64_t before = lane.stream->position();
    std::unique_ptr<Chunk> chunk = lane.stream->next(chunk_bytes_);
    done_ += lane.stream->position() - before;
    if (!chunk) {
      lane.stream.reset();
      return;
    }
    if ((lane.next_split + 1) % splits_per_stream_ == 0) {
      throw Error("a stream has more splits than the limit",
                  "raise " + setting("split_size") + ", or read fewer files at once");
    }
    lane.bytes += chunk->bytes();
    lane.queue.push_back({lane.next_split++, std::move(chunk)});
  }

  std::vector<BadRow> read_cuts(std::vector<Cut> cuts) {
    std::vector<BadRow> rejected;
    std::mutex mutex;
    const auto failure = run_.job.team().try_each(
        lanes_.size() + cuts.size(), [&](std::size_t index, std::size_t thread) {
          if (index < lanes_.size()) {
            top_up(lanes_[index]);
            return;
          }
          Cut& cut = cuts[index - lanes_.size()];
          SplitScan scan(run_, {cut.split, thread});
          const std::exception_ptr exception =
              cut.failure ? cut.failure : read_chunk(*cut.chunk, scan);
          cut.chunk.reset();
          const std::scoped_lock lock(mutex);
          std::ranges::move(scan.rejected(), std::back_inserter(rejected));
          if (exception) {
            std::rethrow_exception(exception);
          }
        });
    if (failure) {
      own_failed_ = cuts.at(failure->task - lanes_.size()).split;
      failure_ = failure->exception;
    }
    return rejected;
  }

  // Finds the places of bad rows while it has the chunk. Returns what failed, if anything did.
  static std::exception_ptr read_chunk(Chunk& chunk, SplitScan& scan) {
    std::exception_ptr failure;
    try {
      chunk.read(scan);
      scan.finish(chunk.bytes());
    } catch (const InputError& error) {
      failure = error.fault.retyping
                    ? std::current_exception()
                    : std::make_exception_ptr(Error(error.fault.cause, error.fault.hint)
                                                  .at(chunk.locate(error.position).text()));
    } catch (...) {
      failure = std::current_exception();
    }
    for (BadRow& row : scan.rejected()) {
      row.place = chunk.locate(row.position);
    }
    return failure;
  }

  const ScanRun& run_;
  const Splits& streams_;
  Cluster& cluster_;
  std::vector<Lane> lanes_;
  std::uint64_t splits_per_stream_;
  std::size_t lane_bytes_;
  std::size_t chunk_bytes_;
  std::vector<std::size_t> own_streams_;
  std::atomic<std::size_t> opened_ = 0;
  std::size_t openable_ = 0;
  std::uint64_t frontier_ = 0;
  std::uint64_t pause_at_ = nowhere;  // a stream
  double saved_fraction_ = run_.start().fraction;
  std::atomic<std::uint64_t> done_ = 0;
  std::uint64_t failed_ = nowhere;  // the first split known to have failed, on any rank
  std::uint64_t own_failed_ = nowhere;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Feed> stream_feed(const ScanRun& run, const Splits& splits) {
  return std::make_unique<StreamFeed>(run, splits);
}

}  // namespace quern::detail
