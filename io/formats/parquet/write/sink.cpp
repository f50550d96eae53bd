#include "formats/parquet/write/sink.h"

#include <algorithm>

#include "common/row_grouper.h"
#include "connector/chunk_writer.h"
#include "connector/journal.h"
#include "formats/parquet/write/file.h"

namespace quern::detail::parquet {
namespace {

class ParquetSink final : public BatchSink {
 public:
  ParquetSink(Host& host, std::unique_ptr<Destination> destination)
      : host_(host),
        destination_(std::move(destination)),
        grouper_(host, {group_rows}),
        writer_(host) {}

  std::string journal_kind() const override { return "parquet"; }

  Intake prepare(const Schema& schema, const Saving& saving) override {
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
    journal_ = saving.journal;
    if (journal_ != nullptr) {
      journal_->replay(host_.round_bytes(), [this](const Journal::Pieces& own) { restore(own); });
      journal_->on_save([this] { write_groups(true); });
    }
    return {};
  }

  void consume(const Task& task, const Batch& batch) override { grouper_.add(task, batch); }
  void end_split(const Task& /*task*/) override { writer_.write_if_free(); }
  bool fill_wait() noexcept override { return writer_.fill_wait(); }
  bool holds_rounds() const override { return true; }
  bool joins_splits() const override { return true; }

  bool end_round() override {
    write_groups(false);
    return true;
  }

  // The footer comes once the other ranks' bytes are safe, as it may share a page with them.
  void flush() override {
    write_groups(true);
    writer_.write_all();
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
  /// A row group, whose offsets count from its start.
  struct Encoded {
    std::uint64_t number = 0;
    RowGroup group;
    Bytes seen_offsets;
    Bytes bytes;
  };

  void write_groups(bool is_last) {
    std::vector<RowGrouper::Group> ready = grouper_.end_round(is_last);
    std::vector<Encoded> encoded(ready.size());
    if (const auto failure = host_.try_each(ready.size(), [&](std::size_t i) {
          SeenOffsets seen;
          seen.add(given_, ready[i].pieces);
          encoded[i].number = ready[i].number;
          encoded[i].seen_offsets = seen.save();
          encoded[i].group =
              append_group(schema_, std::exchange(ready[i].pieces, {}), encoded[i].bytes);
          save(encoded[i]);
        })) {
      std::rethrow_exception(failure->exception);
    }
    place(std::move(encoded));
  }

  void save(const Encoded& encoded) const {
    if (journal_ != nullptr) {
      FileMetadata metadata;
      metadata.groups = {encoded.group};
      Bytes piece;
      put_text(piece, to_thrift(std::move(metadata)));
      put_text(piece, encoded.seen_offsets);
      put_text(piece, encoded.bytes);
      journal_->put(piece, encoded.number);
    }
  }

  void restore(const Journal::Pieces& own) {
    std::vector<Encoded> encoded;
    for (const auto& [number, piece] : own) {
      WireReader in(piece);
      FileMetadata metadata;
      from_thrift(in.get_text(), metadata);
      encoded.push_back(
          {number, std::move(metadata.groups.at(0)), Bytes(in.get_text()), Bytes(in.get_text())});
    }
    place(std::move(encoded));
  }

  void place(std::vector<Encoded> encoded) {
    std::map<std::uint64_t, Bytes> chunks;
    for (Encoded& each : encoded) {
      chunks.emplace(each.number, std::move(each.bytes));
    }
    const auto offsets = writer_.send(std::move(chunks));
    for (Encoded& each : encoded) {
      move_by(each.group, offsets.at(each.number));
      groups_.push_back(std::move(each.group));
      offsets_.merge(each.seen_offsets);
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
  Journal* journal_ = nullptr;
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
