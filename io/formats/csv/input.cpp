#include "formats/csv/input.h"

#include <algorithm>

#include "connector/host.h"
#include "formats/csv/guess/headers.h"
#include "formats/csv/guess/sample.h"
#include "formats/csv/stream_text.h"

namespace quern::detail {

CsvInput::CsvInput(Host& host, std::vector<InputFile> files, const ReadOptions& options,
                   std::istream* stream, const std::optional<Envelope>& envelope)
    : LenientInput(host, options, files), files_(std::move(files), options, stream, envelope) {
  const Headers headers = read_headers(files_, host);
  description_ = headers.description;
  columns_ = TypedColumns(envelope ? envelope->columns(headers.names) : headers.names, options,
                          files_.files());
  for (ColumnFormat& column : columns_.formats()) {
    if (envelope && envelope->holds_text(column.source)) {
      column.declared = column.declared.value_or(Type::Text);
    }
  }
  share_spellings([this] { return infer_spellings(files_, columns_.formats()); });
  if (std::ranges::any_of(columns_.formats(),
                          [](const auto& column) { return column.spelling.is_tentative; })) {
    sample_all_over();
  }
}

void CsvInput::share_spellings(const std::function<bool()>& infer) {
  const bool is_first = host().rank() == 0;
  const bool has_more = host().sum(is_first && infer() ? 1 : 0) != 0;
  may_sample_more_ = has_more && std::ranges::all_of(files_.files(), &InputFile::is_regular);
  can_start_over_ = host().sum(is_first && files_.can_be_reread() ? 1 : 0) != 0;
  columns_.share_spellings(host(), can_start_over_);
}

void CsvInput::sample_all_over() {
  if (!may_sample_more_) {
    return;
  }
  const std::vector<std::uint64_t> sizes = host().share_out(
      files_.files().size(), [&](std::size_t file) { return StreamText::measure(files_, file); });
  share_spellings([&] {
    infer_spellings(files_, sizes, columns_.formats());
    return false;
  });
}

SourceTraits CsvInput::traits() const {
  SourceTraits traits = LenientInput::traits();
  traits.can_be_reread = can_start_over_;
  traits.streams = files_.is_streamed() ? files_.files().size() : 0;
  traits.narrower_types = columns_.narrower_types();
  return traits;
}

std::unique_ptr<Splits> CsvInput::cut(const ScanRequest& request) {
  return files_.is_streamed() ? csv_streams(*this, request) : csv_ranges(*this, settled_, request);
}

void CsvInput::retype(const Retyping& retyping) {
  retyping.type == Type::Null ? sample_all_over() : columns_.retype(retyping);
}

}  // namespace quern::detail
