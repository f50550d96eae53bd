#include "api/run.h"
#include "columns/rows.h"
#include "quern/dataset.h"

namespace quern {
namespace {

/// Gathers the rows on rank 0, as they go over the wire.
class Gatherer final : public Sink {
 public:
  std::string prepare(const Schema& schema) override {
    schema_ = schema;
    bytes_.clear();
    return {};
  }
  void encode(const Batch& batch, std::string& chunk) const override {
    detail::put_batch(chunk, batch);
  }
  void write(std::uint64_t /*offset*/, std::string_view bytes) override { bytes_ += bytes; }
  void commit() override {}

  /// Collective.
  Batch share_rows(detail::Cluster& cluster) {
    const detail::Bytes bytes = cluster.broadcast(std::move(bytes_));
    Batch none;
    for (const Field& field : schema_) {
      none.add(Column(field.type));
    }
    detail::BatchBuffer rows;
    rows.append(none);
    for (detail::WireReader in(bytes); !in.done();) {
      rows.append(in.get_batch());
    }
    return Batch(rows.view().rows(), rows.view().columns(),
                 std::make_shared<const Schema>(schema_));
  }

 private:
  Schema schema_;
  detail::Bytes bytes_;
};

}  // namespace

Batch detail::gather_rows(const Dataset& rows, Purpose purpose) {
  Gatherer gatherer;
  Engine& engine = rows.recipe()->engine();
  Batch all;
  engine.together([&] {
    run_job(rows, gatherer, purpose);
    all = gatherer.share_rows(engine.cluster());
  });
  return all;
}

Batch collect(const Dataset& dataset) { return gather_rows(dataset, detail::Purpose::Look); }

}  // namespace quern
