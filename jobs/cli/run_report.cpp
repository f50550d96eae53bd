#include "cli/run_report.h"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "cli/flag_spelling.h"

namespace quern::cli {
namespace {

void write_json(const std::string& folder, const std::string& name, const nlohmann::json& value) {
  const std::filesystem::path draft = folder + "/." + name;
  if (!folder.empty() && std::ofstream(draft)
                             << value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)
                             << std::flush) {
    std::error_code ignored;
    std::filesystem::rename(draft, folder + "/" + name, ignored);
  }
}

}  // namespace

RunReport::RunReport(const Context& context, std::string folder)
    : context_(context), folder_(std::move(folder)) {
  if (folder_.empty()) {
    return;
  }
  std::error_code failure;
  if (context.rank() == 0 && !std::filesystem::create_directories(folder_, failure) &&
      (failure || !std::filesystem::is_empty(folder_, failure))) {
    throw Error(failure ? failure.message() : "the folder is not empty").at(Setting{"report"});
  }
  context.expect_same(folder_, "folders for the report");
}

void RunReport::rank(const RankStatus& status) {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_ && status.phase == phase_ && status.fraction < 1) {
    return;
  }
  phase_ = status.phase;
  next_ = now +
          std::chrono::milliseconds(500) * (1 + context_.ranks() / 16);  // to spare the file server
  write_json(folder_, "rank-" + std::to_string(status.rank) + ".json",
             {{"rank", status.rank},
              {"host", status.host},
              {"phase", status.phase},
              {"fraction", status.fraction},
              {"rows_read", status.rows_read},
              {"bytes_read", status.bytes_read},
              {"peak_memory", status.peak_memory}});
}

void RunReport::columns(const Schema& schema) const {
  nlohmann::json all = nlohmann::json::array();
  for (const Field& field : schema) {
    all.push_back({{"name", field.name}, {"type", type_name(StoredType(field.type, field.bits))}});
  }
  write_json(context_.rank() == 0 ? folder_ : "", "columns.json", all);
}

void RunReport::success(const Summary& summary) const {
  write_json(context_.rank() == 0 ? folder_ : "", "outcome.json",
             {{"rows_read", summary.rows_read},
              {"bytes_read", summary.bytes_read},
              {"rows_written", summary.rows_written},
              {"seconds", summary.seconds},
              {"inputs", summary.inputs},
              {"left_out", summary.left_out},
              {"replaced", summary.replaced},
              {"table_version", summary.table_version}});
}

void RunReport::failure(const Error& error) const {
  write_json(context_.rank() == 0 ? folder_ : "", "outcome.json",
             {{"error", spelled(error.marked(), flag_spelling)}, {"marked", error.marked()}});
}

}  // namespace quern::cli
