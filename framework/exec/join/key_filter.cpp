// A Bloom filter of the right side's keys goes to the left side's scan, which then converts nothing
// but the key of most rows that match nothing. A short list of keys lets a table skip chunks, too.

#include <algorithm>
#include <atomic>
#include <bit>

#include "exec/join/join.h"
#include "expr/loops.h"
#include "optimizer/rules.h"
#include "plan/estimates.h"
#include "shuffle/partitions.h"
#include "shuffle/quantiles.h"
#include "shuffle/sort.h"

namespace quern::detail {
namespace {

constexpr std::uint64_t most_filtering_rows = 1 << 21;
constexpr std::uint64_t most_listed_rows = 4096;

/// A key sets three bits of one word.
class KeyBits {
 public:
  explicit KeyBits(std::uint64_t keys) : words_(std::bit_ceil(keys / 4 + 1)) {}

  /// For many threads.
  void add(const Batch& key) {
    for (const std::uint64_t hash : hash_rows(key)) {
      std::atomic_ref(words_[place_of(hash)]).fetch_or(bits_of(hash), std::memory_order_relaxed);
    }
  }

  /// Each rank combines a stretch of all ranks' words, and then all get all stretches. Collective.
  void share(Cluster& cluster) {
    const std::size_t each = words_.size() / cluster.size() + 1;
    std::vector<Bytes> outgoing(cluster.size());
    for (std::size_t i = 0; i < words_.size(); ++i) {
      put(outgoing[i / each], words_[i]);
    }
    Bytes own;
    for (const Bytes& theirs : cluster.exchange(std::move(outgoing))) {
      own.resize(theirs.size());
      std::ranges::transform(own, theirs, own.begin(),
                             [](char a, char b) { return static_cast<char>(a | b); });
    }
    words_.clear();
    for (const Bytes& stretch : cluster.all_gather(own)) {
      for (WireReader in(stretch); !in.done();) {
        words_.push_back(in.get<std::uint64_t>());
      }
    }
  }

  Column may_hold(const Batch& key) const {
    const std::vector<std::uint64_t> hashes = hash_rows(key);
    return tabulate(
        Type::Bool, key.rows(),
        [each = hashes.data(), words = words_.data(), last = words_.size() - 1](std::size_t row) {
          const std::uint64_t word = words[each[row] & last];
          return word >> (each[row] >> 58) & word >> (each[row] >> 52 & 63) &
                 word >> (each[row] >> 46 & 63) & 1;
        });
  }

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(words_[0])};
  }

 private:
  std::size_t place_of(std::uint64_t hash) const { return hash & (words_.size() - 1); }

  static std::uint64_t bits_of(std::uint64_t hash) {
    constexpr std::uint64_t one = 1;
    return one << (hash >> 58) | one << (hash >> 52 & 63) | one << (hash >> 46 & 63);
  }

  std::vector<std::uint64_t> words_;
};

// Sorted, and with no nulls. Collective.
ColumnPtr list_keys(const JoinRun& run, std::size_t column) {
  BatchBuffer own;
  for (const Block& block : run.right_blocks) {
    own.append(pick_columns(run.store.get(block), {column}));
  }
  const Batch all = gather_rows(run.job.cluster(), own.view());
  if (all.rows() == 0) {
    return share(Column(run.rule.right.types[column]));
  }
  const Batch keys = sorted(all, {{0}});
  RowList firsts = key_starts(keys, leading_keys(1));
  std::erase_if(firsts, [&](std::uint32_t row) { return keys[0].is_null(row); });
  return share(take(keys[0], firsts));
}

// Collective.
ExprPtr among_keys(const JoinRun& run, const ExprPtr& key, std::size_t column, std::uint64_t rows) {
  const auto bits = std::make_shared<KeyBits>(rows);
  run.job.team().for_each(run.right_blocks.size(), [&](std::size_t i, std::size_t) {
    bits->add(pick_columns(run.store.get(run.right_blocks[i]), {column}));
  });
  if (run.job.cluster().size() > 1) {
    bits->share(run.job.cluster());
  }
  const ExprPtr test = call_expr(bits->bytes(), Type::Bool, key->text + " may have a match", {key},
                                 [bits](const Batch& in, Faults&) { return bits->may_hold(in); });
  return rows <= most_listed_rows && key->type != Type::Float64
             ? shaped(test, Expr::Shape::In, list_keys(run, column))
             : test;
}

}  // namespace

void filter_by_keys(JoinRun& run, std::uint64_t right_rows) {
  const Join& step = run.rule.step;
  for (std::size_t i = 0; i < step.left_keys.size() && !step.keeps_left(); ++i) {
    const ExprPtr key = column_expr(run.left_input.schema(), step.left_keys[i]);
    if (!step.matches_null[i] && right_rows <= most_filtering_rows &&
        2 * static_cast<double>(right_rows) < possible_values(run.left_input, key)) {
      run.left_input =
          filtered_early(run.left_input, among_keys(run, key, step.right_keys[i], right_rows))
              .value_or(run.left_input);
    }
  }
}

}  // namespace quern::detail
