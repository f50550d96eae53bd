// A slice's whole series are computed where they are. One that is cut goes, piece by piece, to the
// rank that has its start, and is computed once it has ended. The rows keep their order.

#include <algorithm>
#include <deque>
#include <utility>

#include "exec/series/series.h"

namespace quern::detail {
namespace {

/// One series, in blocks that spill.
class StoredTape final : public Tape {
 public:
  explicit StoredTape(BlockStore& store) : store_(store) {}

  void append(const Batch& rows) {
    blocks_.push_back(store_.put(rows));
    firsts_.push_back(starts_[1] += rows.rows());
  }

  std::span<const std::uint64_t> starts() const override { return starts_; }

  Batch read(std::uint64_t begin, std::uint64_t end) const override {
    std::vector<Piece> pieces;
    auto index =
        static_cast<std::size_t>(std::ranges::upper_bound(firsts_, begin) - firsts_.begin()) - 1;
    for (; begin < end; begin = firsts_[++index]) {
      pieces.push_back(
          {load(index), begin - firsts_[index], std::min(end, firsts_[index + 1]) - begin});
    }
    return concat(pieces);
  }

 private:
  // A frame's start, its end and the current row may each lie between two blocks.
  static constexpr std::size_t most_loaded = 6;

  Batch load(std::size_t index) const {
    const auto found = std::ranges::find(loaded_, index, &std::pair<std::size_t, Batch>::first);
    const Batch rows = found != loaded_.end() ? found->second : store_.get(blocks_[index]);
    if (found != loaded_.end() || loaded_.size() == most_loaded) {
      loaded_.erase(found != loaded_.end() ? found : loaded_.begin());
    }
    return loaded_.emplace_back(index, rows).second;
  }

  BlockStore& store_;
  std::vector<Block> blocks_;
  std::vector<std::uint64_t> firsts_ = {0};
  std::array<std::uint64_t, 2> starts_ = {0, 0};
  mutable std::deque<std::pair<std::size_t, Batch>> loaded_;  // the latest last
};

/// All ranks know its sizes, and its owner has its rows.
struct CutSeries {
  std::size_t owner = 0;
  std::vector<std::uint64_t> sizes;
  std::vector<Block> pieces;
  std::vector<Faults> faults;

  void compute(const SeriesWork& work, BlockStore& store) {
    const SeriesFunction& function = work.column->function;
    StoredTape tape(store);
    for (std::size_t i = 0; work.is_on_tape && i < pieces.size(); ++i) {
      tape.append(evaluate(function.arguments, store.get(pieces[i]), faults[i]));
    }
    const auto on_tape = work.is_on_tape ? function.on_tape(tape) : nullptr;
    const auto in_turn = work.is_on_tape ? nullptr : function.make();
    for (std::uint64_t i = 0, first = 0; i < pieces.size(); first += sizes[i++]) {
      const Batch rows = store.get(pieces[i]);
      const bool is_last = i + 1 == pieces.size();
      pieces[i] = store.put(with_column(
          rows, work.column->index,
          on_tape ? on_tape->run(first, first + sizes[i], faults[i])
                  : in_turn->run({evaluate(function.arguments, rows, faults[i]), {}, is_last},
                                 faults[i])));
    }
  }
};

class SeriesGatherer {
 public:
  SeriesGatherer(Job& job, Runs& runs, const SortKeys& keys,
                 const std::vector<SeriesWork>& functions)
      : job_(job),
        cluster_(job.cluster()),
        keys_(keys),
        functions_(functions),
        merge_(runs, cluster_, job.team()),
        mark_(job, merge_, keys.size()),
        store_(job.workspace()) {
    merge_.keep_series_whole(keys.size());
  }

  void run(Consumer& consumer, const OnSeries& on_slice) {
    while (merge_.next_round()) {
      slices_.assign(merge_.slices(), {});
      job_.team().for_each(slices_.size(), [&](std::size_t i, std::size_t) {
        slices_[i] = take_series(merge_, i, keys_);
      });
      sort_out();
      send_pieces();
      job_.team().for_each(ended_.size(), [&](std::size_t i, std::size_t) {
        for (const SeriesWork& work : functions_) {
          ended_[i]->compute(work, store_);
        }
      });
      ended_.clear();
      if (!push_ready(consumer, on_slice)) {
        return;
      }
      mark_.end_round();
    }
  }

 private:
  struct Shape {
    std::uint64_t rows = 0;
    std::uint64_t first_end = 0;   // of its first series
    std::uint64_t last_begin = 0;  // of its last
    std::uint64_t goes_on = 0;
  };

  /// A split of the output: a piece of a cut series, or else a stretch of a slice.
  struct Ready {
    std::size_t rank;
    std::uint64_t rows;
    std::shared_ptr<CutSeries> series;
    std::size_t index;  // of the piece or the slice
    std::uint64_t begin = 0;
  };

  struct Transfer {
    std::shared_ptr<CutSeries> series;
    std::size_t piece;
    std::size_t from;
    Batch rows;  // on that rank
  };

  void sort_out() {
    Bytes own;
    for (const SeriesSlice& slice : slices_) {
      const std::uint64_t rows = slice.rows.rows();
      put(own, rows == 0 ? Shape()
                         : Shape{rows, slice.starts.size() > 1 ? slice.starts[1] : rows,
                                 slice.starts.back(), slice.goes_on ? 1U : 0U});
    }
    const std::vector<Bytes> by_rank = cluster_.all_gather(own);
    for (std::size_t rank = 0; rank < by_rank.size(); ++rank) {
      WireReader in(by_rank[rank]);
      std::uint64_t rows = 0;
      for (std::size_t index = 0; !in.done(); ++index) {
        if (const auto shape = in.get<Shape>(); shape.rows != 0) {
          sort_out(rank, index, shape);
          rows += shape.rows;
        }
      }
      round_rows_ = std::max(round_rows_, rows);
    }
  }

  void sort_out(std::size_t rank, std::size_t index, const Shape& shape) {
    const std::uint64_t begin = open_ ? shape.first_end : 0;
    if (open_) {
      add_piece(rank, index, 0, begin);
      if (begin < shape.rows || shape.goes_on == 0) {
        end_series();
      }
    }
    const std::uint64_t end = shape.goes_on != 0 && !open_ ? shape.last_begin : shape.rows;
    if (begin < end) {
      ready_.push_back({rank, end - begin, nullptr, index, begin});
    }
    if (end < shape.rows) {
      open_ = std::make_shared<CutSeries>();
      open_->owner = rank;
      add_piece(rank, index, end, shape.rows);
    }
  }

  void add_piece(std::size_t rank, std::size_t index, std::uint64_t begin, std::uint64_t end) {
    transfers_.push_back(
        {open_, open_->sizes.size(), rank,
         rank == cluster_.rank() ? slice(slices_[index].rows, begin, end - begin) : Batch()});
    open_->sizes.push_back(end - begin);
    if (open_->owner == cluster_.rank()) {
      open_->pieces.emplace_back();
      open_->faults.emplace_back();
    }
  }

  void end_series() {
    for (std::size_t piece = 0; piece < open_->sizes.size(); ++piece) {
      ready_.push_back({open_->owner, open_->sizes[piece], open_, piece});
    }
    if (open_->owner == cluster_.rank()) {
      ended_.push_back(open_);
    }
    open_.reset();
  }

  // In waves, so that an owner hears from one rank at a time for each series.
  void send_pieces() {
    std::vector<std::vector<const Transfer*>> waves;
    std::vector<const Transfer*> local;
    const Transfer* last = nullptr;
    for (std::size_t wave = 0; const Transfer& transfer : transfers_) {
      if (transfer.from != transfer.series->owner) {
        wave = last == nullptr || last->series != transfer.series
                   ? 0
                   : wave + (last->from != transfer.from ? 1 : 0);
        waves.resize(std::max(waves.size(), wave + 1));
        waves[wave].push_back(last = &transfer);
      } else if (transfer.from == cluster_.rank()) {
        local.push_back(&transfer);
      }
    }
    job_.team().for_each(local.size(), [&](std::size_t i, std::size_t) {
      local[i]->series->pieces[local[i]->piece] = store_.put(local[i]->rows);
    });
    std::ranges::for_each(waves, [this](const auto& wave) { exchange(wave); });
    transfers_.clear();
  }

  void exchange(const std::vector<const Transfer*>& wave) {
    std::vector<Bytes> outgoing(cluster_.size());
    for (const Transfer* transfer : wave) {
      if (transfer->from == cluster_.rank()) {
        put_batch(outgoing[transfer->series->owner], transfer->rows);
      }
    }
    const std::vector<Bytes> incoming = cluster_.exchange(std::move(outgoing));
    std::vector<WireReader> readers(incoming.begin(), incoming.end());
    for (const Transfer* transfer : wave) {
      if (transfer->series->owner == cluster_.rank()) {
        transfer->series->pieces[transfer->piece] = store_.put(readers[transfer->from].get_batch());
      }
    }
  }

  SeriesSlice results_of(const Ready& ready) {
    SeriesSlice own;
    if (ready.series) {
      own.rows = store_.get(std::exchange(ready.series->pieces[ready.index], {}));
      own.faults = std::move(ready.series->faults[ready.index]);
      return own;
    }
    const SeriesSlice whole = std::exchange(slices_[ready.index], {});
    own.rows = slice(whole.rows, ready.begin, ready.rows);
    for (const std::uint32_t start : whole.starts) {
      if (start - ready.begin < ready.rows) {
        own.starts.push_back(static_cast<std::uint32_t>(start - ready.begin));
      }
    }
    compute_whole(own, functions_);
    return own;
  }

  // In rounds that give no rank much more than a round of the merge does.
  bool push_ready(Consumer& consumer, const OnSeries& on_slice) {
    const std::vector<Ready> ready = std::exchange(ready_, {});
    for (std::size_t next = 0; next < ready.size();) {
      std::vector<std::size_t> own;
      for (std::vector<std::uint64_t> rows(cluster_.size());
           next < ready.size() && rows[ready[next].rank] <= round_rows_ + round_rows_ / 4; ++next) {
        rows[ready[next].rank] += ready[next].rows;
        if (ready[next].rank == cluster_.rank()) {
          own.push_back(next);
        }
      }
      if (!run_round(
              job_, consumer, own.size(), [&](std::size_t i) { return mark_.splits + own[i]; },
              [&](std::size_t i, const Task& task) {
                on_slice(task, results_of(ready[own[i]]));
              })) {
        return false;
      }
    }
    mark_.splits += ready.size();
    return true;
  }

  Job& job_;
  Cluster& cluster_;
  const SortKeys& keys_;
  const std::vector<SeriesWork>& functions_;
  Merge merge_;
  MergeMark mark_;  // A series that is open starts over.
  BlockStore store_;
  std::vector<SeriesSlice> slices_;
  std::shared_ptr<CutSeries> open_;
  std::vector<Transfer> transfers_;
  std::vector<std::shared_ptr<CutSeries>> ended_;  // of this rank
  std::vector<Ready> ready_;
  std::uint64_t round_rows_ = 0;
};

}  // namespace

void run_gathered(Job& job, Runs& runs, const SortKeys& keys,
                  const std::vector<SeriesWork>& functions, Consumer& consumer,
                  const OnSeries& on_slice) {
  SeriesGatherer(job, runs, keys, functions).run(consumer, on_slice);
}

}  // namespace quern::detail
