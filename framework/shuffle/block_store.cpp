#include "shuffle/block_store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "shuffle/block_bytes.h"

namespace quern::detail {

constexpr std::size_t column_overhead = 160;

Error BlockStore::failure(std::string_view action) const {
  return system_error(
      fmt::format("cannot {} a scratch file in {}", action, printable(workspace_.scratch)),
      action == "create" ? "give a folder that exists and can be written with " + setting("scratch")
                         : "give a folder with more room with " + setting("scratch") +
                               ", or raise " + setting("memory"));
}

void BlockStore::open_file() {
  const std::scoped_lock lock(opening_);
  if (file_.is_open()) {
    return;
  }
  file_ = Descriptor(open(workspace_.scratch.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (file_.is_open()) {
    return;
  }
  std::string path = workspace_.scratch + "/quern-XXXXXX";  // NFS and Lustre lack O_TMPFILE.
  file_ = Descriptor(mkostemp(path.data(), O_CLOEXEC));
  if (!file_.is_open()) {
    throw failure("create");
  }
  unlink(path.c_str());
}

Block BlockStore::put(const Batch& batch) {
  const std::size_t bytes = batch.bytes() + batch.columns().size() * column_overhead;
  Bytes wire;
  wire.reserve(bytes);
  put_block(wire, batch);
  return keep(wire, bytes);
}

Block BlockStore::keep(std::string_view wire, std::size_t bytes) {
  const std::size_t held = wire.size() + column_overhead;
  if (workspace_.resident.fetch_add(held) + held <= workspace_.resident_limit) {
    const auto release = [held, &resident = workspace_.resident](const Bytes* stored) {
      resident -= held;
      delete stored;
    };
    return {{new Bytes(wire), release}, 0, wire.size(), bytes};  // A copy has no spare room.
  }
  workspace_.resident -= held;
  open_file();
  const std::uint64_t offset = end_.fetch_add(wire.size());
  if (!file_.write_at(offset, wire)) {
    throw failure("write");
  }
  workspace_.spilled += wire.size();
  return {nullptr, offset, wire.size(), bytes};
}

void BlockStore::save(const Block& block, Bytes& out) const {
  detail::put(out, block.bytes);
  if (block.resident) {
    put_text(out, *block.resident);
    return;
  }
  detail::put(out, block.stored_bytes);
  out.resize(out.size() + block.stored_bytes);
  if (!file_.read_at(block.offset, &out[out.size() - block.stored_bytes], block.stored_bytes)) {
    throw failure("read");
  }
}

Block BlockStore::adopt(WireReader& in) {
  const auto bytes = in.get<std::size_t>();
  return keep(in.get_text(), bytes);
}

Batch BlockStore::get(const Block& block) const {
  if (block.resident) {
    return get_block(*block.resident);
  }
  Buffer wire(block.stored_bytes);
  if (!file_.read_at(block.offset, wire.data(), wire.size())) {
    throw failure("read");
  }
  return get_block({wire.data(), wire.size()});
}

}  // namespace quern::detail
