#include "columns/rows.h"
#include "quern/dataset.h"
#include "runtime/engine.h"
#include "runtime/operator.h"
#include "runtime/scoped.h"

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

Batch collect(const Dataset& dataset) {
  Gatherer gatherer;
  detail::Engine& engine = dataset.plan()->engine();
  Batch rows;
  engine.together([&] {
    const detail::Scoped planning(engine.is_collecting, true);
    write(dataset, gatherer);
    rows = gatherer.share_rows(engine.cluster());
  });
  return rows;
}

}  // namespace quern
