#include "connector/write_queue.h"

#include <algorithm>

namespace quern::detail {

void WriteQueue::add(std::uint64_t offset, Bytes bytes, std::size_t skipped) {
  if (skipped != bytes.size()) {
    const std::scoped_lock lock(mutex_);
    bytes_ += bytes.size() - skipped;
    entries_[offset] = {std::move(bytes), skipped};
  }
}

bool WriteQueue::write_first(std::unique_lock<std::mutex>& lock, std::size_t most_bytes,
                             bool must) {
  if (entries_.empty() || is_writing_ || failure_ || (!turn_.try_take() && !must)) {
    return false;
  }
  auto first = entries_.extract(entries_.begin());
  Entry& entry = first.mapped();
  const std::string_view bytes = std::string_view(entry.bytes).substr(entry.done, most_bytes);
  is_writing_ = true;
  lock.unlock();
  std::exception_ptr failure;
  try {
    write_(first.key(), bytes);
  } catch (...) {
    failure = std::current_exception();
  }
  turn_.give_back();
  first.key() += bytes.size();
  entry.done += bytes.size();
  if (entry.done == entry.bytes.size()) {
    first = {};
  }
  lock.lock();
  entries_.insert(std::move(first));
  bytes_ -= bytes.size();
  failure_ = failure;
  is_writing_ = false;
  return true;
}

void WriteQueue::shorten(std::uint64_t wanted, std::uint64_t most) noexcept {
  std::unique_lock lock(mutex_);
  wanted_ = wanted;
  most_ = most;
  while (bytes_ > wanted_ && write_first(lock, Bytes::npos, bytes_ > most_)) {
  }
}

bool WriteQueue::write_a_little() noexcept {
  constexpr std::size_t bytes_of_a_moment = 64 << 10;
  std::unique_lock lock(mutex_);
  return write_first(lock, bytes_of_a_moment, false);
}

void WriteQueue::rethrow_failure() const {
  const std::scoped_lock lock(mutex_);
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

}  // namespace quern::detail
