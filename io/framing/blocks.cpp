#include "framing/blocks.h"

#include "common/stream_cutting.h"

namespace quern::detail {

RecordBlocks::RecordBlocks(const RecordInput& input)
    : input_(input),
      files_(input.files()),
      record_bytes_(input.framing().record_bytes),
      heads_(files_.files().size()) {}

void RecordBlocks::read(const FilePart& part, const OnBlock& on_block) const {
  const InputFile& file = files_.files()[part.file];
  const FileText text(file, file.size);
  const FileHead& head = head_of(part.file);
  const std::uint64_t begin = next_record(text, head, part.begin, part.end);
  if (begin < part.end) {
    const std::uint64_t reach = std::min(part.end + longest() + 2, text.size());
    read_blocks(text, {part.file, begin, next_record(text, head, part.end, reach)}, on_block);
  }
}

void RecordBlocks::peek(std::size_t file, const OnBlock& on_block) const {
  const bool is_all = files_.files()[file].is_regular || files_.can_be_reread();
  StreamPtr stream = files_.open_decoded(file, true);
  std::string start;
  const FileHead head = input_.read_head(file, *stream, start);
  StreamWindow window;
  window.open(std::move(stream), start);
  Buffer block;
  std::uint64_t position = head.bytes;
  for (std::size_t wanted = record_block_bytes;
       (!window.is_over() || !window.held().empty()) && (is_all || position < kept_pipe_bytes);) {
    window.fill(wanted);
    if (window.failure()) {
      throw window.failure()->at(printable(head.path));
    }
    const std::size_t count =
        window.is_over() ? window.held().size() : input_.whole_bytes(window.held());
    if (count == 0 && wanted > longest()) {
      throw InputError(position, input_.too_long());
    }
    wanted = count == 0 ? 4 * wanted : record_block_bytes;
    block.resize(count + 2 * record_padding);
    window.held().copy(block.data() + record_padding, count);
    on_block({{block.data() + record_padding, count}, position, head, input_});
    window.take(count);
    position += count;
  }
}

const FileHead& RecordBlocks::head_of(std::size_t file) const {
  KnownHead& known = heads_[file];
  const std::scoped_lock lock(known.mutex);
  const InputFile& input = files_.files()[file];
  if (!known.head && record_bytes_ != 0 && input.size >= input_.framing().skipped_bytes) {
    known.head = {file, input.path, input_.framing().skipped_bytes};
  } else if (std::string rest; !known.head) {
    known.head = input_.read_head(file, *files_.open_decoded(file), rest);
  }
  return *known.head;
}

// Where the first record from `offset` starts; `limit` if none does before that.
std::uint64_t RecordBlocks::next_record(const Text& text, const FileHead& head,
                                        std::uint64_t offset, std::uint64_t limit) const {
  if (offset <= head.bytes) {
    return std::min(head.bytes, limit);
  }
  if (record_bytes_ != 0) {
    return std::min(offset + record_bytes_ - 1 - (offset - head.bytes - 1) % record_bytes_, limit);
  }
  constexpr std::uint64_t step = 4 << 10;
  for (--offset; offset < limit; offset += step) {
    const std::string bytes = text.substr(offset, std::min(step, limit - offset));
    if (const std::size_t end = bytes.find_first_of("\r\n"); end != std::string::npos) {
      const std::uint64_t after = offset + end + 1;
      const bool has_feed =
          bytes[end] == '\r' && after < text.size() && text.substr(after, 1) == "\n";
      return after + (has_feed ? 1 : 0);
    }
  }
  return limit;
}

void RecordBlocks::read_blocks(const Text& text, const FilePart& part,
                               const OnBlock& on_block) const {
  thread_local Buffer block;
  const std::uint64_t most = longest() + 2;
  std::uint64_t wanted = std::min<std::uint64_t>(record_block_bytes, most);
  for (std::uint64_t begin = part.begin; begin < part.end;) {
    const std::size_t count = std::min(wanted, part.end - begin);
    block.resize(count + 2 * record_padding);
    text.read(begin, block.data() + record_padding, count);
    std::string_view bytes(block.data() + record_padding, count);
    if (begin + count < part.end || count == most) {
      bytes = bytes.substr(0, input_.whole_bytes(bytes));
    }
    const std::uint64_t position = files_.start_of(part.file) + begin;
    if (!bytes.empty()) {
      on_block({bytes, position, head_of(part.file), input_});
      begin += bytes.size();
    } else if (wanted < most) {
      wanted = std::min(4 * wanted, most);
    } else {
      throw InputError(position, input_.too_long());
    }
  }
}

}  // namespace quern::detail
