#include "exec/join/held_side.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "exec/execute.h"
#include "exec/rounds.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

/// Columns of a known length, whose rows many threads fill in.
class Assembly {
 public:
  Assembly(const Schema& schema, const std::vector<bool>& wanted, std::size_t rows)
      : rows_(rows), locks_(schema.size()) {
    for (std::size_t i = 0; i < schema.size(); ++i) {
      columns_.push_back(
          wanted[i] ? std::make_shared<Column>(Storage::uninitialized(schema[i].type, rows))
                    : nullptr);
    }
  }

  void fill(std::size_t first, const Batch& rows) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (columns_[i]) {
        fill(*columns_[i], locks_[i], first, rows[i]);
      }
    }
  }

  Batch batch() const { return Batch(rows_, {columns_.begin(), columns_.end()}); }

 private:
  static void fill(Column& all, std::mutex& mutex, std::size_t first, const Column& part) {
    const std::size_t width = words_per_row(part.type());
    std::copy_n(Storage::words(part), part.size() * width, Storage::words(all) + first * width);
    const std::scoped_lock lock(mutex);
    if (const Buffer& heap = Storage::heap(part); heap.size() != 0) {
      Storage::adopt_texts(all, {Storage::cells(all) + first, part.size()}, heap.data());
    }
    if (part.may_have_nulls()) {
      std::copy_n(Storage::nulls(part), part.size(), Storage::make_nulls(all) + first);
    }
  }

  std::size_t rows_;
  std::vector<std::shared_ptr<Column>> columns_;
  std::vector<std::mutex> locks_;
};

ColumnPtr numbers_of(const HeldSide::Part& part) {
  return share(tabulate(Type::Int64, part.rows, [first = part.first](std::size_t row) {
    return first + static_cast<std::int64_t>(row);
  }));
}

// A few at a time, so that the copies on their way stay in the cache. Collective.
std::vector<HeldSide::Part> parts_of_all_ranks(Cluster& cluster, const BlockStore& store,
                                               std::vector<HeldSide::Part> own) {
  const std::size_t most_bytes = std::max<std::size_t>((2 << 20) / cluster.size(), 64 << 10);
  std::vector<HeldSide::Part> parts;
  for (bool are_more = true; are_more;) {
    Bytes some;
    for (; !own.empty() && some.size() < most_bytes; own.pop_back()) {
      put(some, own.back().first);
      put(some, own.back().rows);
      put_text(some, store.get_packed(own.back().block).view);
    }
    some += own.empty() ? '.' : '+';  // whether more follow
    are_more = false;
    for (const std::string_view theirs : cluster.all_gather(some)) {
      are_more = are_more || theirs.back() == '+';
      for (WireReader in(theirs.substr(0, theirs.size() - 1)); !in.done();) {
        parts.push_back({in.get<std::int64_t>(),
                         in.get<std::size_t>(),
                         {std::make_shared<const Bytes>(in.get_text())}});
      }
    }
  }
  return parts;
}

}  // namespace

HeldSide::HeldSide(Job& job, const Plan& input, std::vector<bool> wanted)
    : job_(job), schema_(input.schema()), wanted_(std::move(wanted)), store_(job.workspace()) {
  Ledger ledger(job.checkpoint, "held rows");
  ledger.restore([this](const SavedBlocks& saved, std::size_t) {
    for (WireReader in(saved.bytes); !in.done();) {
      add({in.get<std::int64_t>(), in.get<std::size_t>(), store_.adopt(saved, in),
           in.get<std::size_t>()});
    }
  });
  ledger.on_save([&, saved = parts_.size()]() mutable {
    put_in_pieces(job, ledger, std::span(parts_).subspan(std::exchange(saved, parts_.size())),
                  [this](const Part& part, Bytes& out) {
                    put(out, part.first);
                    put(out, part.rows);
                    store_.save(part.block, out);
                    put(out, part.bytes);
                  });
  });
  RowNumbers numbers(job.team().threads());
  Collector collector([&](const Task& task, const Batch& batch) {
    const Batch rows = keep_columns(batch, wanted_);
    add({numbers.first_of_next(task, rows.rows()), rows.rows(), store_.put(rows),
         rows.bytes() + rows.rows() * sizeof(Part::first)});
  });
  ledger.once([&] { execute(job, input, collector); });
  rows_ = job.cluster().sum(rows_);
  bytes_ = job.cluster().sum(bytes_);
}

void HeldSide::add(Part part) {
  const std::scoped_lock lock(mutex_);
  rows_ += part.rows;
  bytes_ += part.bytes;
  parts_.push_back(std::move(part));
}

void HeldSide::deal_to(Partitions& partitions, bool with_numbers) {
  const auto most_bytes =
      static_cast<std::size_t>(static_cast<double>(job_.workspace().round_bytes) *
                               job_.cluster().pace().shares()[job_.cluster().rank()]);
  for (std::span<Part> rest = parts_; job_.cluster().sum(rest.size()) != 0;) {
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < rest.size() && bytes <= most_bytes;) {
      bytes += rest[count].block.bytes + rest[count].rows * sizeof(Part::first);
      ++count;
    }
    job_.team().for_each(count, [&](std::size_t i, std::size_t thread) {
      Batch rows = store_.get(std::exchange(rest[i].block, {}));
      rows.add(with_numbers ? numbers_of(rest[i]) : nullptr);
      partitions.add(thread, rows);
    });
    rest = rest.subspan(count);
    partitions.exchange();
  }
  partitions.receive();
}

Batch HeldSide::take_all() {
  std::vector<Part> parts = std::exchange(parts_, {});
  if (job_.cluster().size() > 1) {
    parts = parts_of_all_ranks(job_.cluster(), store_, std::move(parts));
  }
  std::ranges::sort(parts, {}, &Part::first);
  std::vector<std::size_t> places = {0};
  for (const Part& part : parts) {
    places.push_back(places.back() + part.rows);
  }
  Assembly all(schema_, wanted_, places.back());
  // A thread takes many parts at a time, so that threads seldom wait for each other's fresh pages.
  const std::size_t step = parts.size() / (4 * job_.team().threads()) + 1;
  job_.team().for_each((parts.size() + step - 1) / step, [&](std::size_t task, std::size_t) {
    for (std::size_t i = task * step; i < std::min((task + 1) * step, parts.size()); ++i) {
      all.fill(places[i], store_.get(std::exchange(parts[i].block, {})));
    }
  });
  return all.batch();
}

}  // namespace quern::detail
