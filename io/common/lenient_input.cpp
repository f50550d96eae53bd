#include "common/lenient_input.h"

#include <algorithm>

#include "columns/storage.h"
#include "common/file_filter.h"
#include "common/input_settings.h"
#include "connector/host.h"

namespace quern::detail {

LenientInput::LenientInput(Host& host, ReadOptions options, const std::vector<InputFile>& files)
    : host_(host), options_(std::move(options)), listed_(files) {
  if (!options_.rejects.empty()) {
    rejects_.emplace(host, options_, files);
  }
}

SourceTraits LenientInput::traits() const {
  return {.rows = guess_rows(size(), schema().size()),
          .has_places = true,
          .can_be_reread = std::ranges::all_of(listed_, &InputFile::is_regular),
          .input_name = options_.input_name,
          .own_settings = reading_settings};
}

std::string LenientInput::fingerprint() const {
  const std::string files = fingerprint_of(listed_);
  return files.empty()
             ? ""
             : files + "the options of reading have the hash " + digest_of(options_).text() + "\n";
}

bool LenientInput::reads(const std::string& path) const {
  return is_among(path, listed_) || (rejects_ && rejects_->is_at(path));
}

std::vector<bool> LenientInput::files_for(const ScanRequest& request) const {
  return wanted_files(request, schema(), listed_);
}

std::string LenientInput::explain(const ScanRequest& request) const {
  return explain_files(files_for(request));
}

void LenientInput::expect_files_unchanged() const { expect_unchanged(listed_, host_); }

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
