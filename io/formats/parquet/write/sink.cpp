#include "formats/parquet/write/sink.h"

#include "common/row_grouper.h"
#include "connector/chunk_writer.h"
#include "formats/parquet/write/file.h"

namespace quern::detail::parquet {
namespace {

class ParquetSink final : public BatchSink {
 public:
  ParquetSink(Host& host, std::unique_ptr<Destination> destination)
      : host_(host),
        destination_(std::move(destination)),
        grouper_(host, group_rows),
        writer_(host) {}

  Intake prepare(const Schema& schema, const Saving& /*saving*/) override {
    given_ = schema;
    schema_ = stored_schema(schema);
    offsets_ = {};
    destination_->start();
    grouper_.start(schema.size());
    groups_.clear();
    writer_.start(std::string(magic), destination_->writes_anywhere(),
                  [this](std::uint64_t offset, std::string_view bytes) {
                    destination_->write(offset, bytes);
                  });
    return {};
  }

  void consume(const Task& task, const Batch& batch) override { grouper_.add(task, batch); }
  void end_split(const Task& /*task*/) override { writer_.write_if_due(); }
  bool holds_rounds() const override { return true; }

  bool end_round() override {
    write_groups(false);
    return true;
  }

  // The footer comes once the other ranks' bytes are safe, as it may share a page with them.
  void flush() override {
    write_groups(true);
    writer_.write_due();
    if (host_.rank() != 0) {
      destination_->flush();
    }
    std::vector<RowGroup> all = gather_groups();
    if (host_.rank() == 0) {
      destination_->write(writer_.end(),
                          footer_of(schema_, std::move(all), offsets_.notes(schema_)));
      destination_->flush();
    }
  }

  void commit() override { destination_->commit(); }

 private:
  void write_groups(bool is_last) {
    std::vector<RowGrouper::Group> ready = grouper_.end_round(is_last);
    std::vector<Bytes> bytes(ready.size());
    std::vector<RowGroup> encoded(ready.size());
    std::vector<SeenOffsets> seen(ready.size());
    if (const auto failure = host_.try_each(ready.size(), [&](std::size_t i) {
          seen[i].add(given_, ready[i].pieces);
          encoded[i] = append_group(schema_, std::exchange(ready[i].pieces, {}), bytes[i]);
        })) {
      std::rethrow_exception(failure->exception);
    }
    std::map<std::uint64_t, Bytes> chunks;
    for (std::size_t i = 0; i < ready.size(); ++i) {
      chunks.emplace(ready[i].number, std::move(bytes[i]));
    }
    const auto offsets = writer_.send(std::move(chunks));
    for (std::size_t i = 0; i < ready.size(); ++i) {
      const auto offset = static_cast<std::int64_t>(offsets.at(ready[i].number));
      for (ColumnChunk& column : encoded[i].columns) {
        column.metadata.data_offset += offset;
        if (column.metadata.dictionary_offset) {
          *column.metadata.dictionary_offset += offset;
        }
      }
      groups_.push_back(std::move(encoded[i]));
      offsets_.merge(seen[i].save());
    }
  }

  // On rank 0, in the order of the file. Collective.
  std::vector<RowGroup> gather_groups() {
    std::vector<Bytes> outgoing(host_.ranks());
    if (host_.rank() != 0) {
      FileMetadata own;
      own.groups = std::exchange(groups_, {});
      put_text(outgoing[0], to_thrift(std::move(own)));
      put_text(outgoing[0], offsets_.save());
    }
    for (const Bytes& incoming : host_.exchange(std::move(outgoing))) {
      FileMetadata theirs;
      if (WireReader in(incoming); !in.done()) {
        from_thrift(in.get_text(), theirs);
        offsets_.merge(in.get_text());
      }
      std::ranges::move(theirs.groups, std::back_inserter(groups_));
    }
    std::ranges::sort(groups_, {}, [](const RowGroup& group) {
      return group.columns.at(0).metadata.data_offset;
    });
    return std::move(groups_);
  }

  Host& host_;
  std::unique_ptr<Destination> destination_;
  RowGrouper grouper_;
  ChunkWriter writer_;
  Schema given_;
  Schema schema_;
  SeenOffsets offsets_;
  std::vector<RowGroup> groups_;
};

}  // namespace

OpenedOutput create_file(const OutputRequest& request) {
  return {std::make_shared<ParquetSink>(
      request.host, open_destination(request.host, request.path, request.is_input))};
}

}  // namespace quern::detail::parquet
