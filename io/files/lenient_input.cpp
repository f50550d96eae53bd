#include "files/lenient_input.h"

#include <algorithm>

#include "columns/storage.h"
#include "files/input_settings.h"
#include "runtime/engine.h"

namespace quern::detail {

LenientInput::LenientInput(Engine& engine, ReadOptions options, const std::vector<InputFile>& files)
    : engine_(engine), options_(std::move(options)), listed_(files) {
  if (!options_.rejects.empty()) {
    rejects_.emplace(engine, options_, files);
  }
}

bool LenientInput::is_peeked_at() const { return engine_.is_peeking; }

void LenientInput::rethrow() const { rethrow_for_input(options_.input_name); }

void LenientInput::relax(const std::string& column, Column& values, Faults& faults,
                         LazyScan& scan) const {
  if (!options_.relaxed || faults.empty()) {
    return;
  }
  const bool becomes_false =
      values.type() == Type::Bool && std::ranges::none_of(options_.schema, [&](const auto& spec) {
        return (spec.name == column || spec.source == column) && spec.default_value;
      });
  const std::size_t replaced = std::erase_if(faults, [&](const Fault& fault) {
    if (becomes_false) {
      Storage::make_nulls(values)[fault.row] = 0;
    }
    return !fault.retyping && !fault.is_doubt;
  });
  if (replaced != 0) {
    scan.count_replaced(column, replaced);
  }
}

}  // namespace quern::detail
