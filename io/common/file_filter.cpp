#include "common/file_filter.h"

#include <fmt/format.h>

#include <algorithm>

namespace quern::detail {

std::vector<bool> wanted_files(const ScanRequest& request, const Schema& schema,
                               const std::vector<InputFile>& files) {
  const Schema functions = with_file_functions({});
  const auto first =
      static_cast<std::size_t>(std::ranges::find(schema, functions[0]) - schema.begin());
  std::vector<bool> wanted(files.size(), true);
  for (const ExprPtr& condition : request.conditions) {
    const std::vector<std::size_t> used = columns_in(condition);
    if (used.empty() || used.front() < first || used.back() >= first + functions.size()) {
      continue;
    }
    std::vector<ColumnPtr> columns(schema.size());
    for (const std::size_t column : used) {
      Column values(Type::Text);
      for (const InputFile& file : files) {
        values.append(*file_column(column - first, file.path, 1), 0, 1);
      }
      columns[column] = share(std::move(values));
    }
    Faults faults;
    Column passes = *evaluate(*condition, Batch(files.size(), std::move(columns)), faults);
    for (const Fault& fault : faults) {
      passes.ints()[fault.row] = 1;  // Its rows will show it.
    }
    for (std::size_t file = 0; file < files.size(); ++file) {
      wanted[file] = wanted[file] && passes.ints()[file] != 0;
    }
  }
  return wanted;
}

std::string explain_files(const std::vector<bool>& wanted) {
  const auto count = static_cast<std::size_t>(std::ranges::count(wanted, true));
  return count == wanted.size() ? "" : fmt::format("{} of {} files\n", count, wanted.size());
}

FileRanges::FileRanges(const Source& source, const InputFiles& files, const ScanRequest& request)
    : RangeSplits(source, request),
      host_(request.host),
      files_(files),
      wanted_(wanted_files(request, source.schema(), files.files())) {}

std::uint64_t FileRanges::bytes_in(Split range) const {
  std::uint64_t bytes = 0;
  for (const FilePart& part : files_.parts(range)) {
    bytes += wanted_[part.file] ? part.end - part.begin : 0;
  }
  return bytes;
}

}  // namespace quern::detail
