#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "quern/read.h"
#include "quern/write.h"

namespace quern {

/// By the names that SQL knows them by.
using Tables = std::map<std::string, Dataset>;

/// The rows of the last statement of `text`, which must have some. Each `copy` before it is run.
/// Collective, as it opens the inputs that the text names.
Dataset sql(Context& context, std::string_view text, const Tables& tables = {});

/// Rows that have not been computed yet, and where a `copy` wants them.
struct SqlResult {
  Dataset rows;
  std::string path = {};  ///< empty for other statements
  WriteOptions options = {};
};

/// For an SqlSession.
struct SqlOptions {
  Tables tables = {};
  /// More tables, which are read as `read` would whenever a statement uses them.
  std::map<std::string, std::vector<std::string>> inputs = {};
  /// For those, and for each input in the text, which `read(...)` may add to.
  ReadOptions reading = {};
  /// Carries out a `copy` that is not the last statement. Default: `write`.
  std::function<void(const SqlResult&)> copy = {};
};

/// Runs texts of SQL one after another, and keeps the views that they make.
class SqlSession {
 public:
  explicit SqlSession(Context& context, SqlOptions options = {});
  SqlSession(const SqlSession&) = delete;
  SqlSession& operator=(const SqlSession&) = delete;
  ~SqlSession();

  /// Carries out all statements but the last, and returns that one's rows if it has any. Errors
  /// begin with the text's `name`, if it has one. Collective.
  std::optional<SqlResult> run(std::string_view text, std::string_view name = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// Throws a usage Error that points at the first mistake of syntax, if there is one. Returns
/// whether the last statement gives rows to show.
bool check_sql(std::string_view text, std::string_view name = {});

/// Whether `text` is empty or ends with a semicolon, comments aside.
bool is_complete_sql(std::string_view text);

/// The `input` of a Setting that is an option of an input in the text.
constexpr std::string_view sql_input = "sql";

/// As `read(...)` takes it, such as `date_format = 'dd/MM/yyyy'`.
std::string sql_spelling(const Setting& named);

}  // namespace quern
