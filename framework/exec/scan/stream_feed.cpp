// Reads streams. A rank has a lane for each thread, and a lane cuts one stream after another into
// chunks. In each turn the lanes top up, while the threads read the chunks of the turn before.
//
// Chunks are numbered in the order of the input. The frontier is the least number that is still to
// be cut, on any rank. A consumer that needs its rounds in order gets only chunks below it, and a
// round is one turn. For the others the largest streams come first, a rank that runs out takes some
// of another's, and a round is a stretch of time.

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>
#include <mutex>
#include <numeric>

#include "cluster/backlog.h"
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
  std::vector<Cut> queue;
  std::size_t bytes = 0;             // in the queue
  std::vector<std::uint64_t> ended;  // streams that no save has as such
};

// A piece of the ledger has the number of a stream, and takes the place of earlier ones. It is
// empty if all of the stream has been read, and else has the next split and what the stream has
// saved.
std::map<std::uint64_t, SavedPiece> saved_streams(const Ledger& ledger) {
  std::map<std::uint64_t, SavedPiece> latest;
  for (const SavedPiece& piece : ledger.pieces()) {
    latest[piece.number] = piece;
  }
  return latest;
}

std::size_t choose_chunk_bytes(const ScanRun& run, std::size_t lane_bytes) {
  constexpr std::size_t long_chunk = 4 << 20;
  const std::uint64_t asked = run.job.settings().split_size;
  if (run.request.split_size != 0) {
    return run.request.split_size;
  }
  if (run.request.wants_long_splits) {
    return asked != 0 ? asked : long_chunk;
  }
  return asked != 0 ? std::min<std::uint64_t>(asked, lane_bytes)
                    : std::clamp<std::size_t>(lane_bytes / 16, 64 << 10, 512 << 10);
}

class StreamFeed final : public Feed {
 public:
  StreamFeed(const ScanRun& run, const Splits& streams, Ledger& ledger)
      : run_(run),
        streams_(streams),
        ledger_(ledger),
        cluster_(run.job.cluster()),
        is_in_order_(run.request.are_rounds_held || streams.shape().is_pinned),
        lanes_(run.job.team().threads()),
        splits_per_stream_(
            std::min(std::uint64_t{1} << 24, (std::uint64_t{1} << 30) / streams.shape().count)),
        lane_bytes_(std::clamp<std::size_t>(
            run.job.workspace().round_bytes / run.job.most_threads(), 1, 8 << 20)),
        chunk_bytes_(choose_chunk_bytes(run, lane_bytes_)),
        saved_(saved_streams(ledger)),
        backlog_(cluster_, own_streams(), is_in_order_ ? 0 : nowhere) {
    if (run.request.wants_long_splits) {
      lane_bytes_ =
          chunk_bytes_ * std::max<std::size_t>(lanes_.size() / streams.shape().count, 1) * 2;
    } else if (run.job.most_threads() == 1 && !run.request.are_rounds_held && cluster_.size() > 1) {
      // A lone thread loses nothing at a turn, and others wait for its last one of each round.
      lane_bytes_ = std::min<std::size_t>(lane_bytes_, 1 << 20);
    }
    if (WireReader in(ledger.mark()); !in.done() && in.get<std::uint64_t>() != 0) {
      saved_bytes_ = in.get<std::uint64_t>();
    }
  }

  bool is_over() const override { return frontier_ == nowhere; }

  ScanRound read_round() override {
    frontier_ = cluster_.min(own_frontier());
    const bool is_held = run_.request.are_rounds_held;
    const double end = cluster_.working_seconds() + seconds_;
    std::vector<BadRow> rejected;
    do {
      const std::uint64_t failed = std::min(failed_, own_failed_);
      give_up_from(failed);
      if (!is_draining_ && wants_streams()) {
        backlog_.refill();
      }
      read_cuts(take_cuts(std::min(is_held ? frontier_ : nowhere, failed)), rejected);
      cluster_.poll();
    } while (!is_held && !is_draining_ && cluster_.size() > 1 && has_work() &&
             cluster_.working_seconds() < end);
    seconds_ = std::min(2 * seconds_, most_seconds);
    failed_ = cluster_.min(own_failed_);
    if (run_.rejects() != nullptr) {
      run_.log(run_.gather(rejected, failed_));
    }
    return failed_ < frontier_ ? ScanRound{failed_, own_failed_ == failed_ ? failure_ : nullptr}
                               : ScanRound();
  }

  // A stream can save only where it is. So once a save is due, the lanes wait for a round, in which
  // the threads read what has been cut.
  std::optional<double> end_round() override {
    const std::uint64_t done = saved_bytes_ + cluster_.sum(done_);
    const double fraction =
        std::min(static_cast<double>(done) / static_cast<double>(run_.source.size() + 1), 1.0);
    if (Checkpoint* checkpoint = run_.job.checkpoint;
        checkpoint != nullptr && !is_over() && failed_ == nowhere) {
      if (is_draining_) {
        checkpoint->note_scan(fraction);
        save(done);
        checkpoint->save();
      }
      is_draining_ = !is_draining_ && checkpoint->is_due();
    } else {
      is_draining_ = false;
    }
    return run_.source.size() != 0 ? std::optional(fraction) : std::nullopt;
  }

 private:
  static constexpr double most_seconds = 0.5;

  std::vector<std::uint64_t> own_streams() const {
    std::vector<std::uint64_t> all(streams_.shape().count);
    std::iota(all.begin(), all.end(), 0);
    std::erase_if(all, [this](std::uint64_t stream) {
      return saved_.contains(stream) && saved_.at(stream).size == 0;
    });
    if (!is_in_order_) {
      std::ranges::stable_sort(all, std::greater(), [this](std::uint64_t stream) {
        return std::bit_width(streams_.stored_bytes(stream));
      });
    }
    std::vector<std::uint64_t> own;
    for (std::size_t i = 0; i < all.size(); ++i) {
      if ((is_in_order_ ? streams_.owner(all[i], cluster_.size()) : i % cluster_.size()) ==
          cluster_.rank()) {
        own.push_back(all[i]);
      }
    }
    return own;
  }

  // Of a stream that still has chunks in a queue, none has been read since the last save.
  void save(std::uint64_t done) {
    for (Lane& lane : lanes_) {
      const std::uint64_t first_queued =
          lane.queue.empty() ? nowhere : lane.queue.front().split / splits_per_stream_;
      std::erase_if(lane.ended, [&](std::uint64_t stream) {
        if (stream < first_queued) {
          ledger_.put({}, stream);
        }
        return stream < first_queued;
      });
      if (lane.stream && lane.queue.empty()) {
        Bytes piece;
        put(piece, lane.next_split);
        ledger_.put(piece + lane.stream->save(), lane.next_split / splits_per_stream_);
      }
    }
    Bytes mark;
    put(mark, std::array<std::uint64_t, 2>{chunk_bytes_, done});
    ledger_.set_mark(std::move(mark));
  }

  bool wants_streams() const {
    return backlog_.size() == 0 &&
           std::ranges::any_of(lanes_, [](const Lane& lane) { return !lane.stream; });
  }

  bool has_work() const {
    return backlog_.size() != 0 || std::ranges::any_of(lanes_, [](const Lane& lane) {
             return lane.stream || !lane.queue.empty();
           });
  }

  std::uint64_t own_frontier() const {
    const std::uint64_t unopened = backlog_.least();
    std::uint64_t least = unopened != nowhere ? unopened * splits_per_stream_ : nowhere;
    for (const Lane& lane : lanes_) {
      least = lane.stream ? std::min(least, lane.next_split) : least;
    }
    return least;
  }

  // Only an earlier failure can still matter.
  void give_up_from(std::uint64_t failed) {
    if (failed == nowhere) {
      return;
    }
    backlog_.drop_from(failed / splits_per_stream_);
    for (Lane& lane : lanes_) {
      lane.bytes = 0;
      std::erase_if(lane.queue, [failed](const Cut& cut) { return cut.split >= failed; });
      for (const Cut& cut : lane.queue) {
        lane.bytes += cut.chunk ? cut.chunk->bytes() : 0;
      }
      if (lane.next_split >= failed) {
        lane.stream.reset();
      }
    }
  }

  // Where the bound is the frontier, a queue ascends.
  std::vector<Cut> take_cuts(std::uint64_t bound) {
    std::vector<Cut> cuts;
    for (Lane& lane : lanes_) {
      auto cut = lane.queue.begin();
      for (; cut != lane.queue.end() && cut->split < bound; ++cut) {
        lane.bytes -= cut->chunk ? cut->chunk->bytes() : 0;
        cuts.push_back(std::move(*cut));
      }
      lane.queue.erase(lane.queue.begin(), cut);
    }
    std::ranges::sort(cuts, {}, &Cut::split);
    return cuts;
  }

  void top_up(Lane& lane) {
    constexpr std::size_t most_cuts = 256;
    while (!is_draining_ && lane.bytes < lane_bytes_ && lane.queue.size() < most_cuts) {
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
    const std::optional<std::uint64_t> stream = backlog_.next();
    if (!stream) {
      return false;
    }
    lane.next_split = *stream * splits_per_stream_;
    lane.stream = streams_.open(*stream);
    if (saved_.contains(*stream)) {
      const Bytes piece = ledger_.read(saved_.at(*stream));
      const auto next = WireReader(piece).get<std::uint64_t>();
      if (piece.size() > sizeof next) {
        lane.stream->restore(std::string_view(piece).substr(sizeof next));
        lane.next_split = next;
      }
      for (; lane.next_split < next; ++lane.next_split) {
        lane.stream->next(chunk_bytes_);
      }
    }
    return true;
  }

  void cut_chunk(Lane& lane) {
    const std::uint64_t before = lane.stream->position();
    std::unique_ptr<Chunk> chunk = lane.stream->next(chunk_bytes_);
    done_ += lane.stream->position() - before;
    if (!chunk) {
      lane.ended.push_back(lane.next_split / splits_per_stream_);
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

  void read_cuts(std::vector<Cut> cuts, std::vector<BadRow>& rejected) {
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
    if (failure) {
      scan.give_up();
    }
    for (BadRow& row : scan.rejected()) {
      row.place = chunk.locate(row.position);
    }
    return failure;
  }

  const ScanRun& run_;
  const Splits& streams_;
  Ledger& ledger_;
  Cluster& cluster_;
  bool is_in_order_;
  std::vector<Lane> lanes_;
  std::uint64_t splits_per_stream_;
  std::size_t lane_bytes_;
  std::size_t chunk_bytes_;
  std::map<std::uint64_t, SavedPiece> saved_;
  Backlog backlog_;
  std::uint64_t frontier_ = 0;
  double seconds_ = most_seconds / 64;  // of the next round
  bool is_draining_ = false;
  std::uint64_t saved_bytes_ = 0;
  std::atomic<std::uint64_t> done_ = 0;
  std::uint64_t failed_ = nowhere;  // the first split known to have failed, on any rank
  std::uint64_t own_failed_ = nowhere;
  std::exception_ptr failure_;
};

}  // namespace

std::unique_ptr<Feed> stream_feed(const ScanRun& run, const Splits& splits, Ledger& ledger) {
  return std::make_unique<StreamFeed>(run, splits, ledger);
}

}  // namespace quern::detail
