#include "plan/build.h"
#include "sql/query_binder.h"

namespace quern::detail {
namespace {

class ConstantRows final : public Source {
 public:
  ConstantRows(Batch rows, Schema schema) : rows_(std::move(rows)), schema_(std::move(schema)) {}

  Schema schema() const override { return schema_; }
  std::uint64_t size() const override { return rows_.rows(); }
  std::string describe() const override { return "values"; }
  std::string fingerprint() const override {
    Bytes bytes;
    put_batch(bytes, rows_);
    return "values with the hash " + Digester().add(std::string_view(bytes)).digest().text() + "\n";
  }
  SourceTraits traits() const override { return {.rows = size()}; }

  void read(Split split, Scan& scan) const override {
    scan.emit(slice(rows_, split.begin, split.end - split.begin));
  }

 private:
  Batch rows_;
  Schema schema_;
};

}  // namespace

Plan constant_rows(Batch rows, Schema schema) {
  return read_plan(std::make_shared<ConstantRows>(std::move(rows), std::move(schema)));
}

}  // namespace quern::detail
