#include "shuffle/block_store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "shuffle/block_bytes.h"

namespace quern::detail {

namespace {

constexpr std::size_t column_overhead = 160;

std::size_t loaded_bytes(const Batch& batch) {
  return batch.bytes() + batch.columns().size() * column_overhead;
}

// Gives `use` the block's bytes, in room that stays with the thread unless a long row has swollen
// it.
template <class Use>
auto with_wire(const Batch& batch, Use use) {
  constexpr std::size_t most_kept = 256 << 10;
  thread_local Bytes kept;
  Bytes own;
  Bytes& wire = loaded_bytes(batch) <= most_kept ? kept : own;
  wire.clear();
  wire.reserve(loaded_bytes(batch));
  put_block(wire, batch);
  return use(wire);
}

}  // namespace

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
  return with_wire(batch, [&](const Bytes& wire) { return keep(wire, loaded_bytes(batch)); });
}

std::shared_ptr<const Bytes> BlockStore::try_to_hold(std::string_view wire) {
  const std::size_t held = wire.size() + column_overhead;
  if (workspace_.resident.fetch_add(held) + held > workspace_.resident_limit) {
    workspace_.resident -= held;
    return nullptr;
  }
  const auto release = [held, &resident = workspace_.resident](const Bytes* stored) {
    resident -= held;
    delete stored;
  };
  return {new Bytes(wire), release};  // A copy has no spare room.
}

Block BlockStore::keep(std::string_view wire, std::size_t bytes) {
  if (std::shared_ptr<const Bytes> resident = try_to_hold(wire)) {
    return {std::move(resident), 0, wire.size(), bytes};
  }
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
  read(block, &out[out.size() - block.stored_bytes]);
}

void BlockStore::save(const Batch& batch, Bytes& out) {
  detail::put(out, loaded_bytes(batch));
  with_wire(batch, [&out](const Bytes& wire) { put_text(out, wire); });
}

Block BlockStore::adopt(const SavedBlocks& saved, WireReader& in) {
  const auto bytes = in.get<std::size_t>();
  const std::string_view wire = in.get_text();
  if (!saved.path) {
    return keep(wire, bytes);
  }
  Block block{try_to_hold(wire),
              saved.offset + static_cast<std::size_t>(wire.data() - saved.bytes.data()),
              wire.size(), bytes, saved.path};
  if (!block.resident) {
    has_others_files_ = true;
  }
  return block;
}

// There may be more such files than a process can hold open.
void BlockStore::read(const Block& block, char* out) const {
  if (block.path) {
    if (!Descriptor(open(block.path->c_str(), O_RDONLY | O_CLOEXEC))
             .read_at(block.offset, out, block.stored_bytes)) {
      throw system_error("cannot read " + printable(*block.path));
    }
  } else if (!file_.read_at(block.offset, out, block.stored_bytes)) {
    throw failure("read");
  }
}

SharedBytes BlockStore::get_packed(const Block& block) const {
  if (block.resident) {
    return {block.resident, *block.resident};
  }
  const auto wire = std::make_shared<Buffer>(block.stored_bytes);
  read(block, wire->data());
  return {wire, {wire->data(), wire->size()}};
}

Batch BlockStore::get(const Block& block, const std::vector<bool>& wanted) const {
  return get_block(get_packed(block).view, wanted);
}

}  // namespace quern::detail
