#include "quern/sql.h"

#include <filesystem>
#include <sstream>

#include "columns/names.h"
#include "columns/utf8.h"
#include "common/rejects.h"
#include "front/sql_options.h"
#include "sql/dataset.h"

namespace quern {

using detail::Statement;

class SqlSession::State {
 public:
  State(Context& context, SqlOptions options) : context_(context), options_(std::move(options)) {}

  std::optional<SqlResult> run(std::string_view text, std::string_view name) {
    const std::vector<Statement> statements = detail::parse_statements(text, printable(name));
    std::optional<SqlResult> result;
    std::vector<std::shared_ptr<detail::RejectedRows>> rejected;
    context_.engine().together([&] {
      for (const Statement& statement : statements) {
        if (result && !result->path.empty()) {
          options_.copy ? options_.copy(*result)
                        : void(write(result->rows, result->path, result->options));
          rejected = keep_rejected_rows(context_.engine());
        }
        result = carry_out(statement);
      }
    });
    return result;
  }

 private:
  // Files are opened anew for each statement, as they may have changed. A pipe cannot be.
  Dataset open(const std::vector<std::string>& paths, const ReadOptions& reading) {
    std::error_code ignored;
    const bool is_pipe =
        context_.engine().broadcast(paths[0] == "-" || std::filesystem::is_other(paths[0], ignored)
                                        ? "pipe"
                                        : "") == "pipe";
    if (!is_pipe) {
      return read(context_, paths, reading);
    }
    const auto known = pipes_.find(paths);
    return known != pipes_.end()
               ? known->second
               : pipes_.emplace(paths, read(context_, paths, reading)).first->second;
  }

  detail::TableOpeners openers_for(const Statement& statement) {
    ReadOptions reading = options_.reading;
    if (is_database_url(statement.path)) {
      reading.exact_columns = {"*"};
    }
    detail::TableOpeners openers{
        [this, reading](const detail::InputName& input) {
          return open(input.paths, detail::with_named(reading, input.options));
        },
        [this, reading](const std::string& name) {
          const auto given = options_.tables.find(name);
          return given != options_.tables.end() ? given->second
                                                : open(options_.inputs.at(name), reading);
        },
        {}};
    std::ranges::for_each(options_.tables,
                          [&](const auto& each) { openers.table_names.push_back(each.first); });
    std::ranges::for_each(options_.inputs,
                          [&](const auto& each) { openers.table_names.push_back(each.first); });
    return openers;
  }

  static void check_copy(const Statement& copy, const WriteOptions& writing) {
    try {
      check_output(copy.path, writing);
    } catch (const Error& error) {
      const bool lacks_format =
          std::ranges::count(error.settings(), "output_format", &Setting::name) != 0;
      throw copy.place.point_at(Error::usage(
          error.marked(), lacks_format ? "in copy, that is (format csv) after the path" : ""));
    }
  }

  void change_views(const Statement& statement) {
    constexpr std::size_t most_views = 1000;
    const std::string key = detail::lower(statement.place.text);
    const bool creates = statement.kind == Statement::Kind::CreateView;
    if (views_.contains(key) == creates && !statement.is_lenient) {
      throw statement.place.point_at(
          creates ? Error("there is a view of this name already", "write create or replace view")
                  : Error("there is no view " + in_quotes(statement.place.text)));
    }
    if (creates && views_.size() == most_views && !views_.contains(key)) {
      throw statement.place.point_at(Error("there are more than the limit of 1,000 views"));
    }
    detail::Views changed = views_;
    changed.erase(key);
    if (creates) {
      changed[key] = std::make_shared<const Statement>(statement);
      check_view(context_.engine(), *changed[key], changed, openers_for(statement));
    }
    views_ = std::move(changed);
  }

  std::optional<SqlResult> carry_out(const Statement& statement) {
    if (statement.kind == Statement::Kind::CreateView ||
        statement.kind == Statement::Kind::DropView) {
      change_views(statement);
      return std::nullopt;
    }
    const WriteOptions writing = detail::copy_options(statement.options);
    if (statement.kind == Statement::Kind::Copy) {
      check_copy(statement, writing);
    }
    detail::Engine& engine = context_.engine();
    const Dataset rows = dataset_of(engine, statement.query, views_, openers_for(statement));
    std::vector<std::vector<std::string>> lines;
    if (statement.kind == Statement::Kind::Describe) {
      for (const Field& field : rows.schema()) {
        lines.push_back({field.name, std::string(type_name(StoredType(field.type, field.bits)))});
      }
      return SqlResult{text_rows(engine, {"column_name", "column_type"}, lines)};
    }
    if (statement.kind == Statement::Kind::Explain) {
      std::istringstream plan(rows.explain());
      for (std::string line; std::getline(plan, line);) {
        lines.push_back({line});
      }
      return SqlResult{text_rows(engine, {"plan"}, lines)};
    }
    return SqlResult{rows, statement.path, writing};
  }

  Context& context_;
  SqlOptions options_;
  detail::Views views_;
  std::map<std::vector<std::string>, Dataset> pipes_;
};

SqlSession::SqlSession(Context& context, SqlOptions options)
    : state_(std::make_unique<State>(context, std::move(options))) {}

SqlSession::~SqlSession() = default;

std::optional<SqlResult> SqlSession::run(std::string_view text, std::string_view name) {
  return state_->run(text, name);
}

Dataset sql(Context& context, std::string_view text, const Tables& tables) {
  if (!check_sql(text)) {
    throw Error::usage("the last statement gives no rows",
                       "end with a select, or use an SqlSession");
  }
  return SqlSession(context, {tables}).run(text)->rows;
}

bool check_sql(std::string_view text, std::string_view name) {
  const std::vector<Statement> statements = detail::parse_statements(text, printable(name));
  return !statements.empty() && statements.back().kind <= Statement::Kind::Describe;
}

bool is_complete_sql(std::string_view text) {
  try {
    const std::vector<detail::Token> tokens = detail::tokenize({std::string(text), "", true});
    return tokens.size() == 1 ||
           (tokens.end()[-2].kind == detail::Token::Kind::Symbol && tokens.end()[-2].text == ";");
  } catch (const Error&) {
    return !detail::is_utf8(text);  // else a quote or a comment is still open
  }
}

}  // namespace quern
