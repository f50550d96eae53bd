// An output is an encoder, perhaps a compressor, and a destination. Any three go together.

#include "common/encoded_output.h"

#include <array>
#include <utility>

#include "columns/names.h"
#include "connector/host.h"
#include "files/compress.h"
#include "kernels/format_value.h"

namespace quern::detail {
namespace {

struct Compression {
  std::string_view extension;
  Compressor compress;
};

constexpr std::array<Compression, 2> compressions = {
    {{".gz", compress_gzip}, {".zst", compress_zstd}}};

Compression compression_of(std::string_view path) {
  for (const Compression& compression : compressions) {
    if (ends_with_ignoring_case(path, compression.extension)) {
      return compression;
    }
  }
  return {"", [](std::string&) {}};
}

Batch as_printed(const Schema& schema, const Batch& batch) {
  std::vector<ColumnPtr> columns = batch.columns();
  for (std::size_t i = 0; i < schema.size(); ++i) {
    if (schema[i].type == Type::Float64 && schema[i].bits == 32) {
      columns[i] = share(as_float32_prints(batch[i]));
    }
  }
  return Batch(batch.rows(), std::move(columns));
}

class EncodedFile final : public FileEncoder {
 public:
  EncodedFile(std::unique_ptr<Encoder> encoder, Schema schema)
      : encoder_(std::move(encoder)),
        schema_(std::move(schema)),
        header_(encoder_->start(schema_)) {}

  std::string add(std::span<const Batch> pieces) override {
    std::string bytes = std::exchange(header_, {});
    for (const Batch& piece : pieces) {
      encoder_->encode(as_printed(schema_, piece), bytes);
    }
    return bytes;
  }

 private:
  std::unique_ptr<Encoder> encoder_;
  Schema schema_;
  std::string header_;
};

class EncodingSink final : public Sink {
 public:
  EncodingSink(std::unique_ptr<Encoder> encoder, Compressor compress,
               std::unique_ptr<Destination> destination, bool is_rank_0, std::string encoding)
      : encoder_(std::move(encoder)),
        compress_(compress),
        destination_(std::move(destination)),
        is_rank_0_(is_rank_0),
        encoding_(std::move(encoding)) {}

  std::string encoding() const override { return encoding_; }

  std::string prepare(const Schema& schema) override {
    destination_->start();
    end_ = 0;
    schema_ = schema;
    return encoder_->start(schema);
  }

  void encode(const Batch& batch, std::string& chunk) const override {
    encoder_->encode(as_printed(schema_, batch), chunk);
  }

  void seal(std::string& chunk) const override {
    if (!encoder_->writes_drafts()) {
      compress_(chunk);
    }
  }

  bool writes_anywhere() const override {
    return destination_->writes_anywhere() && !encoder_->writes_drafts();
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    if (!encoder_->writes_drafts()) {
      put(offset, bytes);
    } else if (std::string arranged = encoder_->arrange(bytes); !arranged.empty()) {
      append(std::move(arranged));
    }
  }

  void flush() override {
    if (is_rank_0_) {
      // Rank 0 writes the first byte, if there is one. An empty file is not valid gzip or zstd.
      if (std::string rest = encoder_->finish(); !rest.empty() || end_ == 0) {
        append(std::move(rest));
      }
    }
    destination_->flush();
  }

  void commit() override { destination_->commit(); }

 private:
  void put(std::uint64_t offset, std::string_view bytes) {
    destination_->write(offset, bytes);
    end_ = offset + bytes.size();
  }

  void append(std::string bytes) {
    compress_(bytes);
    put(end_, bytes);
  }

  std::unique_ptr<Encoder> encoder_;
  Compressor compress_;
  std::unique_ptr<Destination> destination_;
  bool is_rank_0_;
  std::string encoding_;
  Schema schema_;
  std::uint64_t end_ = 0;  // of this rank's last write
};

}  // namespace

OpenedOutput encoded_output(const OutputRequest& request, std::unique_ptr<Encoder> encoder,
                            std::string_view name) {
  Host& host = request.host;
  const Compression compression = compression_of(request.path);
  return {std::make_shared<EncodingSink>(
      std::move(encoder), compression.compress,
      open_destination(host, request.path, request.is_input), host.rank() == 0,
      name.empty() ? "" : std::string(name) + std::string(compression.extension))};
}

Format encoded_format(std::string_view name, std::vector<std::string_view> extensions,
                      std::unique_ptr<Encoder> (*make_encoder)()) {
  Format format{.name = name, .extensions = std::move(extensions)};
  format.create = [make_encoder, name](const OutputRequest& request) {
    return encoded_output(request, make_encoder(), name);
  };
  if (!format.extensions.empty() && !make_encoder()->writes_drafts()) {
    format.start_file = [make_encoder](const Schema& schema) {
      return std::make_unique<EncodedFile>(make_encoder(), schema);
    };
  }
  return format;
}

void compress_as(std::string_view path, std::string& bytes) {
  compression_of(path).compress(bytes);
}

std::string_view without_compression(std::string_view path) {
  return path.substr(0, path.size() - compression_of(path).extension.size());
}

}  // namespace quern::detail
