#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/job.h"
#include "quern/read.h"

namespace quern::cli {

/// The steps of `quern query`, named as their options are. An empty one is left out.
struct Query {
  std::vector<std::string> inputs;
  ReadOptions reading;
  std::vector<std::string> join;
  ReadOptions right_reading;
  std::string on;
  std::optional<JoinKind> how;
  std::string where;
  std::string select = "*";
  std::string group_by;
  std::string over;
  std::string along;
  std::string having;
  std::string order_by;
  std::optional<std::uint64_t> limit;
};

/// Opens the inputs and chains the steps. An error in a step names its option. Collective.
Job::Plan plan_query(Context& context, const Query& query);

}  // namespace quern::cli
