#include "connector/chunk_writer.h"

#include <algorithm>
#include <utility>

namespace quern::detail {
namespace {

// Each page of a file has one writer, which has its first byte. On NFS, two clients that write one
// page can lose bytes. No machine has larger pages than this.
constexpr std::uint64_t page_bytes = 64 << 10;

std::uint64_t bytes_to_next_page(std::uint64_t offset) { return (0 - offset) % page_bytes; }

}  // namespace

void ChunkWriter::start(const Bytes& header, bool writes_anywhere, Write write) {
  write_ = std::move(write);
  is_shared_ = writes_anywhere && host_.ranks() > 1;
  failure_ = nullptr;
  end_ = host_.sum(host_.rank() == 0 ? header.size() : 0);
  last_writer_ = 0;
  ready_.clear();
  if (host_.rank() == 0 && !header.empty()) {
    ready_[0] = {header, 0};
  }
}

void ChunkWriter::write_first() {
  const auto first = ready_.extract(ready_.begin());
  const auto& [bytes, begin] = first.mapped();
  write_(first.key(), std::string_view(bytes).substr(begin));
}

// A turn goes on past the small parts that other ranks have sent.
void ChunkWriter::take_turn(std::size_t chunks) noexcept {
  std::unique_lock lock(mutex_);
  due_ += chunks;
  if (std::exchange(is_writing_, true)) {
    return;
  }
  while (due_ != 0 && !ready_.empty() && !failure_) {
    due_ -= ready_.begin()->second.first.size() >= page_bytes ? 1U : 0U;
    lock.unlock();
    try {
      write_first();
    } catch (...) {
      failure_ = std::current_exception();
    }
    lock.lock();
  }
  due_ = 0;
  is_writing_ = false;
}

void ChunkWriter::write_due() {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  while (!ready_.empty()) {
    write_first();
  }
}

// A rank tells of consecutive chunks as one.
std::map<std::uint64_t, ChunkWriter::Placed> ChunkWriter::place(
    const std::map<std::uint64_t, Bytes>& chunks) {
  struct Stretch {
    std::uint64_t first;
    std::uint64_t last;
    std::uint64_t bytes;
    std::size_t rank;
  };
  std::vector<Stretch> all;
  for (const auto& [number, bytes] : chunks) {
    if (all.empty() || all.back().last + 1 != number) {
      all.push_back({number, number, 0, host_.rank()});
    }
    all.back().last = number;
    all.back().bytes += bytes.size();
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
      pass(rank, chunks.at(number).size());
    }
  }
  return places;
}

// If rank 0 is the only writer, it takes a stretch at a time, and not all ranks' rounds at once.
std::map<std::uint64_t, std::uint64_t> ChunkWriter::send(std::map<std::uint64_t, Bytes>&& chunks) {
  write_due();
  const std::uint64_t start = end_;
  const std::map<std::uint64_t, Placed> places = place(chunks);
  const std::uint64_t stretch = is_shared_ || host_.ranks() == 1
                                    ? end_ - start
                                    : 2 * std::max<std::uint64_t>(host_.round_bytes(), 4 << 20);
  std::map<std::uint64_t, std::uint64_t> offsets;
  for (const auto& [number, placed] : places) {
    offsets[number] = placed.offset;
  }
  for (std::uint64_t done = start; done < end_;) {
    write_due();
    done += stretch;
    std::vector<Bytes> outgoing(host_.ranks());
    while (!chunks.empty() && offsets.at(chunks.begin()->first) < done) {
      auto chunk = chunks.extract(chunks.begin());
      route(places.at(chunk.key()), std::move(chunk.mapped()), outgoing);
    }
    for (const Bytes& incoming : host_.exchange(std::move(outgoing))) {
      for (WireReader in(incoming); !in.done();) {
        const auto offset = in.get<std::uint64_t>();
        ready_[offset] = {Bytes(in.get_text()), 0};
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
  if (sent != bytes.size()) {
    ready_[place.offset + sent] = {std::move(bytes), sent};
  }
}

}  // namespace quern::detail
