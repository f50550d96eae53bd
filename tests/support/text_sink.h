#pragma once

#include <string>

#include "quern/dataset.h"
#include "quern/sink.h"

namespace quern::test {

/// Collects on rank 0 a line of names and a line for each row, with commas between the fields.
/// Null is an empty field and empty text is `""`. Nothing else is quoted.
class TextSink : public Sink {
 public:
  std::string prepare(const Schema& schema) override;
  void encode(const Batch& batch, std::string& chunk) const override;
  void write(std::uint64_t offset, std::string_view bytes) override;
  void commit() override { text_ = written_; }

  /// Empty until the commit.
  const std::string& text() const { return text_; }

 private:
  std::string written_;
  std::string text_;
};

/// Runs the plan into a TextSink. Collective; the text is empty on other ranks than 0.
std::string to_text(const Dataset& dataset);

}  // namespace quern::test
