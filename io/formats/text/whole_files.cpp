// Each file is a stream that has one row.

#include <fmt/format.h>

#include <utility>

#include "common/stream_cutting.h"
#include "formats/text/format.h"

namespace quern::detail {
namespace {

class FileRow final : public Chunk, private TextRows {
 public:
  FileRow(const std::string& path, Buffer content) : path_(path), content_(std::move(content)) {}

  std::size_t bytes() const override { return content_.size(); }
  void read(LazyScan& scan) const override { scan.emit_lazily(*this); }
  Place locate(std::uint64_t /*position*/) override { return {path_, 1}; }

 private:
  std::size_t size() const override { return 1; }
  std::uint64_t position(std::size_t /*row*/) const override { return 0; }
  std::string_view text(std::size_t /*row*/) const override { return {}; }

  ColumnPtr convert(std::size_t column, RowSpan rows, Faults& faults) const override {
    constexpr std::string_view mark = "\xEF\xBB\xBF";
    std::string_view content(content_.data(), content_.size());
    content.remove_prefix(content.starts_with(mark) ? mark.size() : 0);
    return column == 1 ? share(column_of_texts({&content, 1}, rows, true, faults))
                       : file_column(column == 0 ? 0 : column - 2, path_, rows.size());
  }

  const std::string& path_;
  Buffer content_;
};

class WholeFile final : public ChunkStream {
 public:
  WholeFile(const std::string& path, StreamPtr stream, std::uint64_t most)
      : path_(path), stream_(std::move(stream)), most_(most) {}

  std::uint64_t position() const override { return stream_ ? stream_->position() : 0; }

  std::unique_ptr<Chunk> next(std::size_t /*bytes*/) override {
    if (std::exchange(is_over_, true)) {
      return nullptr;
    }
    try {
      Buffer content = stream_ ? read_all(*stream_, most_) : Buffer();
      if (content.size() > most_) {
        throw Error(fmt::format("the file is longer than the limit of {} bytes", most_),
                    setting("max_row_size") + " raises it");
      }
      return std::make_unique<FileRow>(path_, std::move(content));
    } catch (const Error& error) {
      throw error.at(printable(path_));
    }
  }

 private:
  const std::string& path_;
  StreamPtr stream_;  // none if nothing needs the content
  std::uint64_t most_;
  bool is_over_ = false;
};

class WholeFiles final : public LenientInput {
 public:
  explicit WholeFiles(const InputRequest& request)
      : LenientInput(request.host, request.options, request.files),
        files_(request.files, request.options.encoding, request.stream) {}

  Schema schema() const override {
    return with_file_functions({{"path", Type::Text}, {"content", Type::Text}});
  }
  std::uint64_t size() const override { return files_.size(); }
  std::string describe() const override { return files_.name() + ", whole"; }

  SourceTraits traits() const override {
    SourceTraits traits = LenientInput::traits();
    traits.rows = traits.streams = files_.files().size();
    return traits;
  }

  std::unique_ptr<Splits> cut(const ScanRequest& request) override {
    return file_streams(
        *this, files_, request,
        [this, is_read = request.columns[1], is_peek = request.is_peek](std::size_t file) {
          return std::make_unique<WholeFile>(files_.files()[file].path,
                                             is_read ? files_.open_decoded(file, is_peek) : nullptr,
                                             options().max_row_size);
        });
  }

 private:
  InputFiles files_;
};

}  // namespace

OpenedInput open_whole_files(const InputRequest& request) {
  if (request.options.skip.value_or(0) != 0 || request.options.skip_footer.value_or(0) != 0) {
    throw Error::usage(setting("skip") + " and " + setting("skip_footer") +
                       " do not apply to whole files");
  }
  return {.source = std::make_shared<WholeFiles>(request), .declared = request.options};
}

}  // namespace quern::detail
