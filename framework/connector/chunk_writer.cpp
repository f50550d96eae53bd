#include "connector/chunk_writer.h"

#include <algorithm>
#include <utility>

namespace quern::detail {
namespace {

// Each stripe of a file has one writer. On NFS, two clients that write one page can lose bytes.
constexpr std::uint64_t stripe_bytes = 4 << 20;

}  // namespace

void ChunkWriter::start(const Bytes& header, bool writes_anywhere, Write write) {
  write_ = std::move(write);
  is_striped_ = writes_anywhere && host_.ranks() > 1;
  is_due_ = false;
  failure_ = nullptr;
  end_ = host_.sum(host_.rank() == 0 ? header.size() : 0);
  ready_.clear();
  if (host_.rank() == 0 && !header.empty()) {
    ready_.emplace(0, header);
  }
}

void ChunkWriter::write_if_due() noexcept {
  if (is_due_.exchange(false)) {
    try {
      write_ready();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
}

void ChunkWriter::write_due() {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  is_due_ = false;
  write_ready();
}

void ChunkWriter::write_ready() {
  for (const auto& [offset, bytes] : std::exchange(ready_, {})) {
    write_(offset, bytes);
  }
}

std::map<std::uint64_t, std::uint64_t> ChunkWriter::place(
    const std::map<std::uint64_t, Bytes>& chunks) {
  Bytes own;
  for (const auto& [number, bytes] : chunks) {
    put(own, number);
    put(own, std::uint64_t{bytes.size()});
  }
  std::map<std::uint64_t, std::uint64_t> places;
  for (const Bytes& theirs : host_.all_gather(own)) {
    for (WireReader in(theirs); !in.done();) {
      const auto number = in.get<std::uint64_t>();
      places[number] = in.get<std::uint64_t>();
    }
  }
  for (auto& [number, size_then_offset] : places) {
    end_ += std::exchange(size_then_offset, end_);
  }
  return places;
}

// If rank 0 is the only writer, it takes a stretch at a time, and not all ranks' rounds at once.
std::map<std::uint64_t, std::uint64_t> ChunkWriter::send(std::map<std::uint64_t, Bytes>&& chunks) {
  write_due();
  const std::uint64_t start = end_;
  auto offsets = place(chunks);
  const std::uint64_t stretch =
      is_striped_ || host_.ranks() == 1
          ? end_ - start
          : 2 * std::max<std::uint64_t>(host_.round_bytes(), stripe_bytes);
  for (std::uint64_t done = start; done < end_;) {
    if (done != start) {
      write_ready();
    }
    done += stretch;
    std::vector<Bytes> outgoing(host_.ranks());
    while (!chunks.empty() && offsets.at(chunks.begin()->first) < done) {
      auto chunk = chunks.extract(chunks.begin());
      route(offsets.at(chunk.key()), std::move(chunk.mapped()), outgoing);
    }
    for (const Bytes& incoming : host_.exchange(std::move(outgoing))) {
      for (WireReader in(incoming); !in.done();) {
        const auto offset = in.get<std::uint64_t>();
        ready_.emplace(offset, in.get_text());
      }
    }
  }
  is_due_ = true;
  return offsets;
}

void ChunkWriter::route(std::uint64_t offset, Bytes bytes, std::vector<Bytes>& outgoing) {
  if (!is_striped_ && host_.rank() == 0) {
    ready_.emplace(offset, std::move(bytes));
    return;
  }
  for (std::string_view rest = bytes; !rest.empty();) {
    const std::string_view part =
        is_striped_ ? rest.substr(0, stripe_bytes - offset % stripe_bytes) : rest;
    Bytes& out = outgoing[is_striped_ ? offset / stripe_bytes % host_.ranks() : 0];
    put(out, offset);
    put_text(out, part);
    offset += part.size();
    rest.remove_prefix(part.size());
  }
}

}  // namespace quern::detail
