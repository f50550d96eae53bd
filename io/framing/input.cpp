#include "framing/input.h"

#include <fmt/format.h>

#include "connector/host.h"

namespace quern::detail {
namespace {

constexpr std::size_t head_step = 8 << 10;

// Returns false at the end of the stream.
bool read_more(ByteStream& stream, std::string& held, std::size_t count) {
  const std::size_t size = held.size();
  held.resize(size + count);
  held.resize(size + stream.read(held.data() + size, count));
  return held.size() != size;
}

Error cut_off(std::uint64_t have, std::uint64_t want, std::string_view what) {
  return Error(fmt::format("the file ends after {} of the {} {}", have, want, what));
}

}  // namespace

RecordInput::RecordInput(Host& host, std::unique_ptr<RecordFormat> format,
                         std::vector<InputFile> files, const ReadOptions& options,
                         std::istream* stream)
    : LenientInput(host, options, files),
      format_(std::move(format)),
      framing_(format_->framing()),
      files_(std::move(files), framing_.record_bytes == 0 ? options.encoding : "UTF-8", stream) {
  for (std::size_t file = 0; host.rank() == 0 && file < files_.files().size(); ++file) {
    if (!files_.files()[file].is_regular) {
      const StreamPtr peek = files_.open_decoded(file, true);
      for (std::string bytes;
           bytes.size() < kept_pipe_bytes && read_more(*peek, bytes, 8 * head_step);) {
      }
    }
  }
  can_be_reread_ = host.sum(host.rank() == 0 && files_.can_be_reread() ? 1 : 0) != 0;
  format_->survey(host, *this);
}

std::string RecordInput::describe() const { return files_.name() + ", " + format_->describe(); }

std::size_t RecordInput::streams() const {
  return format_->is_ordered() ? 1 : files_.need_streams() ? files_.files().size() : 0;
}

SourceTraits RecordInput::traits() const {
  SourceTraits traits = LenientInput::traits();
  traits.streams = streams();
  traits.can_be_reread = can_be_reread_;
  traits.narrower_types = format_->narrower_types();
  return traits;
}

std::vector<bool> RecordInput::files_for(const ScanRequest& request) const {
  return format_->is_ordered() ? std::vector(files_.files().size(), true)
                               : LenientInput::files_for(request);
}

std::unique_ptr<Splits> RecordInput::cut(const ScanRequest& request) {
  return streams() != 0 ? record_streams(*this, request) : record_ranges(*this, request);
}

FileHead RecordInput::read_head(std::size_t file, ByteStream& stream, std::string& rest) const {
  FileHead head{file, files_.files()[file].path};
  std::vector<std::string> lines;
  try {
    if (framing_.record_bytes != 0) {
      skip_bytes(head, stream);
      return head;
    }
    lines = read_lines(head, stream, rest);
  } catch (const Error& error) {
    throw error.at(printable(head.path));
  }
  if (!lines.empty()) {
    format_->read_header(lines, head);
  }
  return head;
}

void RecordInput::skip_bytes(FileHead& head, ByteStream& stream) const {
  for (std::string bytes; head.bytes < framing_.skipped_bytes; head.bytes += bytes.size()) {
    bytes.clear();
    if (!read_more(stream, bytes, std::min(8 * head_step, framing_.skipped_bytes - head.bytes))) {
      if (head.bytes == 0) {
        return;
      }
      throw cut_off(head.bytes, framing_.skipped_bytes, "bytes of " + setting("skip_bytes"));
    }
  }
}

// None if the file is empty.
std::vector<std::string> RecordInput::read_lines(FileHead& head, ByteStream& stream,
                                                 std::string& rest) const {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  bool has_more = true;
  while (has_more && rest.size() < mark.size()) {
    has_more = read_more(stream, rest, head_step);
  }
  std::size_t begin = rest.starts_with(mark) ? mark.size() : 0;
  std::vector<std::string> lines;
  while (lines.size() < framing_.header_lines && !rest.empty()) {
    const std::size_t end = std::min(rest.find_first_of("\r\n", begin), rest.size());
    if (end > options().max_row_size) {
      throw Error(
          fmt::format("the header is longer than the limit of {} bytes", options().max_row_size),
          setting("max_row_size") + " raises it");
    }
    if (has_more && end + 1 >= rest.size()) {
      has_more = read_more(stream, rest, std::max(head_step, rest.size()));
    } else if (begin < rest.size()) {
      lines.push_back(rest.substr(begin, end - begin));
      begin = std::min(end + (rest.compare(end, 2, "\r\n") == 0 ? 2 : 1), rest.size());
    } else {
      throw cut_off(lines.size(), framing_.header_lines, "lines of its header");
    }
  }
  head.bytes = begin;
  rest.erase(0, begin);
  return lines;
}

std::size_t RecordInput::whole_bytes(std::string_view bytes) const {
  if (framing_.record_bytes != 0) {
    return bytes.size() - bytes.size() % framing_.record_bytes;
  }
  bytes.remove_suffix(bytes.ends_with('\r') ? 1 : 0);  // LF may follow.
  return bytes.find_last_of("\r\n") + 1;
}

Fault RecordInput::too_long() const {
  return {0, fmt::format("the row is longer than the limit of {} bytes", options().max_row_size),
          setting("max_row_size") + " raises it"};
}

std::shared_ptr<Source> record_source(Host& host, std::unique_ptr<RecordFormat> format,
                                      std::vector<InputFile> files, const ReadOptions& options,
                                      std::istream* stream) {
  return std::make_shared<RecordInput>(host, std::move(format), std::move(files), options, stream);
}

}  // namespace quern::detail
