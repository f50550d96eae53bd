#pragma once

#include <map>
#include <memory>

#include "sql/correlation.h"
#include "sql/statement.h"

namespace quern::detail {

/// The statement that made it. The names in it are looked up whenever it is used.
using View = Statement;
using Views = std::map<std::string, std::shared_ptr<const View>>;  ///< by name, in lower case

/// Where the tables come from that a statement does not define.
class Catalog {
 public:
  virtual ~Catalog() = default;

  virtual Plan input(const InputName& name) = 0;
  /// In any case.
  virtual std::optional<Plan> table(const std::string& name) = 0;
  virtual std::vector<std::string> table_names() const = 0;
};

/// With its joins in order.
Plan bind_query(Engine& engine, const Query& query, const Views& views, Catalog& catalog);

}  // namespace quern::detail
