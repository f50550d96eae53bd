
#include "common/encoded_output.h"
#include "format_list.h"
#include "formats/csv/encoder.h"
#include "formats/csv/guess/dialects.h"
#include "formats/csv/input.h"

namespace quern::detail {
namespace {

OpenedInput open_csv(const InputRequest& request) {
  const auto input = std::make_shared<CsvInput>(request.host, request.files, request.options,
                                                request.stream, request.envelope);
  return {.source = input, .specs = [input] {
            input->sample_all_over();
            return input->columns().specs();
          }};
}

}  // namespace

void add_csv_formats(Formats& formats) {
  Format& csv = formats.emplace_back(encoded_format("csv", {".csv"}, csv_encoder));
  csv.is_nameable = true;
  csv.check_input = dialect_of;
  csv.open = open_csv;
  formats.push_back(encoded_format("tsv", {".tsv"}, tsv_encoder));
  formats.push_back(encoded_format("excel", {}, excel_encoder));
}

}  // namespace quern::detail
