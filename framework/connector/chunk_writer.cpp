#include "connector/chunk_writer.h"

#include <algorithm>
#include <random>
#include <utility>

namespace quern::detail {
namespace {

// Each page of a file has one writer, which has its first byte. On NFS, two clients that write one
// page can lose bytes. No machine has larger pages than this.
constexpr std::uint64_t page_bytes = 64 << 10;

// The first page is always rank 0's, which so knows whether the output is empty.
std::uint64_t bytes_to_next_page(std::uint64_t offset) {
  return offset == 0 ? page_bytes : (0 - offset) % page_bytes;
}

std::uint64_t less(std::uint64_t bytes, std::uint64_t by) { return bytes - std::min(bytes, by); }

}  // namespace

void ChunkWriter::start(const Bytes& header, bool writes_anywhere, WriteQueue::Write write) {
  writes_anywhere_ = writes_anywhere;
  is_shared_ = writes_anywhere && host_.ranks() > 1;
  const bool is_first = host_.rank() == 0;
  Bytes own;
  put(own, header.size());
  put(own, is_first && is_shared_ ? std::random_device()() : 0U);
  const Bytes told = host_.broadcast(std::move(own));
  WireReader in(told);
  end_ = in.get<std::size_t>();
  queue_.emplace(std::move(write), is_shared_ ? WriteTurn(in.get<unsigned>()) : WriteTurn());
  if (is_first) {
    queue_->add(0, header);
  }
  last_writer_ = 0;
  last_sent_ = 0;
  lead_ = {};
  unplaced_.clear();
  unplaced_bytes_ = 0;
}

void ChunkWriter::add(std::uint64_t number, Bytes bytes) {
  std::unique_lock lock(mutex_);
  unplaced_bytes_ += bytes.size();
  if (!unplaced_.emplace(number, std::move(bytes)).second) {
    throw Error("a split of the output has come twice");
  }
  // What has gone to a stream cannot be taken back if the round fails.
  if (writes_anywhere_) {
    extend_lead();
  }
  const std::uint64_t unplaced_bytes = unplaced_bytes_;
  lock.unlock();
  write_surplus(unplaced_bytes);
}

void ChunkWriter::extend_lead() {
  while (auto next = unplaced_.extract(lead_.first + lead_.chunks)) {
    Bytes& bytes = next.mapped();
    const std::uint64_t kept = std::min<std::uint64_t>(
        is_shared_ ? less(bytes_to_next_page(end_), lead_.bytes) : 0, bytes.size());
    const std::uint64_t offset = end_ + lead_.bytes + kept;
    lead_.start.append(bytes, 0, kept);
    lead_.last = bytes.empty() ? lead_.last : next.key();
    ++lead_.chunks;
    lead_.bytes += bytes.size();
    unplaced_bytes_ -= bytes.size();
    queue_->add(offset, std::move(bytes), kept);
  }
}

// The last round, the reserve, and what may pile up while it is not the rank's turn.
std::uint64_t ChunkWriter::most_held() const { return last_sent_ + host_.round_bytes() * 3 / 4; }

// The last round is gone halfway through this one, so that new chunks get the memory of the old.
// The reserve is for the waits at its end.
void ChunkWriter::write_surplus(std::uint64_t unplaced_bytes) {
  const std::uint64_t reserve = host_.round_bytes() / 4;
  queue_->shorten(reserve + less(last_sent_, 2 * unplaced_bytes),
                  less(most_held(), unplaced_bytes));
}

void ChunkWriter::write_if_free() noexcept { queue_->shorten(0, ~std::uint64_t{0}); }

void ChunkWriter::write_if_alone() noexcept {
  if (!is_shared_) {
    write_if_free();
  }
}

void ChunkWriter::write_all() {
  queue_->shorten(0, 0);
  queue_->rethrow_failure();
}

// A rank tells of consecutive chunks as one.
std::map<std::uint64_t, ChunkWriter::Placed> ChunkWriter::place(
    const std::map<std::uint64_t, std::uint64_t>& sizes) {
  struct Stretch {
    std::uint64_t first;
    std::uint64_t last;
    std::uint64_t bytes;
    std::size_t rank;
  };
  std::vector<Stretch> all;
  for (const auto& [number, bytes] : sizes) {
    if (all.empty() || all.back().last + 1 != number) {
      all.push_back({number, number, 0, host_.rank()});
    }
    all.back().last = number;
    all.back().bytes += bytes;
  }
  Bytes own;
  for (const Stretch& stretch : std::exchange(all, {})) {
    put(own, stretch);
  }
  for (const Bytes& theirs : host_.all_gather(own)) {
    for (WireReader in(theirs); !in.done();) {
      all.push_back(in.get<Stretch>());
    }
  }
  if (!std::ranges::is_sorted(all, {}, &Stretch::first)) {
    std::ranges::stable_sort(all, {}, &Stretch::first);
  }
  if (!all.empty() && all.front().first < lead_.first && lead_.bytes != 0) {
    throw Error("the splits of a later round have come before those of an earlier one");
  }
  lead_ = {.first = all.empty() ? lead_.first : all.back().last + 1};
  const auto pass = [this](std::size_t rank, std::uint64_t bytes) {
    last_writer_ = is_shared_ && bytes > bytes_to_next_page(end_) ? rank : last_writer_;
    end_ += bytes;
  };
  std::map<std::uint64_t, Placed> places;
  for (const auto& [first, last, bytes, rank] : all) {
    if (rank != host_.rank()) {
      pass(rank, bytes);
      continue;
    }
    for (std::uint64_t number = first; number <= last; ++number) {
      places[number] = {end_, last_writer_};
      pass(rank, sizes.at(number));
    }
  }
  return places;
}

// If rank 0 is the only writer, it takes a stretch at a time, and not all ranks' rounds at once.
std::map<std::uint64_t, std::uint64_t> ChunkWriter::send(std::map<std::uint64_t, Bytes>&& chunks) {
  std::erase_if(unplaced_, [](const auto& chunk) { return chunk.second.empty(); });
  chunks.merge(unplaced_);
  unplaced_bytes_ = 0;
  std::map<std::uint64_t, std::uint64_t> sizes;
  std::uint64_t own_bytes = 0;
  for (const auto& [number, bytes] : chunks) {
    own_bytes += sizes[number] = bytes.size();
  }
  if (lead_.bytes != 0) {
    sizes[lead_.last] = lead_.bytes;
    chunks[lead_.last] = std::move(lead_.start);
  }
  const std::uint64_t room = less(most_held(), own_bytes);
  queue_->shorten(room, room);
  queue_->rethrow_failure();
  last_sent_ = own_bytes;
  const std::uint64_t start = end_;
  const std::map<std::uint64_t, Placed> places = place(sizes);
  const std::uint64_t stretch = is_shared_ || host_.ranks() == 1
                                    ? end_ - start
                                    : 2 * std::max<std::uint64_t>(host_.round_bytes(), 4 << 20);
  std::map<std::uint64_t, std::uint64_t> offsets;
  for (const auto& [number, placed] : places) {
    offsets[number] = placed.offset;
  }
  for (std::uint64_t done = start; done < end_;) {
    if (!writes_anywhere_) {
      write_all();
    }
    done += stretch;
    std::vector<Bytes> outgoing(host_.ranks());
    while (!chunks.empty() && offsets.at(chunks.begin()->first) < done) {
      auto chunk = chunks.extract(chunks.begin());
      route(places.at(chunk.key()), std::move(chunk.mapped()), outgoing);
    }
    for (const Bytes& incoming : host_.exchange(std::move(outgoing))) {
      for (WireReader in(incoming); !in.done();) {
        const auto offset = in.get<std::uint64_t>();
        queue_->add(offset, Bytes(in.get_text()));
      }
    }
  }
  return offsets;
}

void ChunkWriter::route(Placed place, Bytes bytes, std::vector<Bytes>& outgoing) {
  const std::size_t sent =
      place.first_writer == host_.rank()
          ? 0
          : std::min(is_shared_ ? bytes_to_next_page(place.offset) : bytes.size(), bytes.size());
  if (sent != 0) {
    put(outgoing[place.first_writer], place.offset);
    put_text(outgoing[place.first_writer], std::string_view(bytes).substr(0, sent));
  }
  queue_->add(place.offset + sent, std::move(bytes), sent);
}

}  // namespace quern::detail
