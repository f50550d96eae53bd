#include "exec/join/key_bits.h"

#include <algorithm>
#include <atomic>
#include <bit>

#include "expr/loops.h"
#include "shuffle/partitions.h"

namespace quern::detail {

KeyBits::KeyBits(std::uint64_t keys, IntRange range) {
  constexpr std::uint64_t cached_bits = 1 << 21;
  if (range.least <= range.greatest) {
    first_ = static_cast<std::uint64_t>(range.least);
    const std::uint64_t last = static_cast<std::uint64_t>(range.greatest) - first_;
    span_ = last < std::max(cached_bits, 256 * std::min(keys, cached_bits / 8)) ? last + 1 : 0;
  }
  words_.resize(span_ != 0 ? span_ / 64 + 1 : std::bit_ceil(keys / 4 + 1));
}

void KeyBits::set(std::size_t word, std::uint64_t bits) {
  if (const std::atomic_ref own(words_[word]);
      (own.load(std::memory_order_relaxed) & bits) != bits) {
    own.fetch_or(bits, std::memory_order_relaxed);
  }
}

void KeyBits::add(const Batch& key) {
  constexpr std::uint64_t one = 1;
  if (span_ == 0) {
    for (const std::uint64_t hash : hash_rows(key)) {
      set(hash & (words_.size() - 1),
          one << (hash >> 58) | one << (hash >> 52 & 63) | one << (hash >> 46 & 63));
    }
    return;
  }
  const Column& column = key[0];
  for (std::size_t row = 0; row < key.rows(); ++row) {
    if (const std::uint64_t place = Storage::words(column)[row] - first_; !column.is_null(row)) {
      set(place / 64, one << place % 64);
    }
  }
}

// Each rank combines a stretch of all ranks' words, and then all get all stretches.
void KeyBits::share(Cluster& cluster) {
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

Column KeyBits::may_hold(const Batch& key) const {
  if (span_ != 0) {
    return tabulate(Type::Bool, key.rows(),
                    [values = Storage::words(key[0]), words = words_.data(), first = first_,
                     span = span_](std::size_t row) {
                      const std::uint64_t place = std::min(values[row] - first, span);
                      return words[place / 64] >> place % 64 & 1;
                    });
  }
  const std::vector<std::uint64_t> hashes = hash_rows(key);
  return tabulate(
      Type::Bool, key.rows(),
      [each = hashes.data(), words = words_.data(), last = words_.size() - 1](std::size_t row) {
        const std::uint64_t word = words[each[row] & last];
        return word >> (each[row] >> 58) & word >> (each[row] >> 52 & 63) &
               word >> (each[row] >> 46 & 63) & 1;
      });
}

Bytes KeyBits::identity() const {
  Bytes bytes(reinterpret_cast<const char*>(words_.data()), words_.size() * sizeof(words_[0]));
  put(bytes, first_);
  put(bytes, span_);
  return bytes;
}

}  // namespace quern::detail
