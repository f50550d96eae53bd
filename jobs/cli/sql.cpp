#include "quern/sql.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "catalog/input_options.h"
#include "catalog/report.h"
#include "cli/job.h"
#include "cli/shell.h"

namespace quern::cli {
namespace {

struct SqlCommand {
  std::optional<std::string> text;
  std::string file;
  SqlOptions options;
  Job job;
};

// It stops a little past the limit, which the parser then names.
std::string read_script(std::istream& in, const std::string& name) {
  constexpr std::size_t most = (4 << 20) + 1;
  std::string text(most, '\0');
  in.read(text.data(), most);
  if (in.bad() || (in.fail() && !in.eof())) {
    throw Error("cannot read " + printable(name) + ": " + std::strerror(errno));
  }
  text.resize(static_cast<std::size_t>(in.gcount()));
  return text;
}

std::string text_to_run(const SqlCommand& given, const Context& context) {
  if (given.text) {
    return *given.text;
  }
  if (!given.file.empty() && given.file != "-") {
    std::ifstream file(given.file, std::ios::binary);
    return read_script(file, given.file);
  }
  if (context.ranks() > 1) {
    throw Error::usage("on several ranks, sql needs a query or --file FILE");
  }
  return read_script(std::cin, "standard input");
}

void run_text(Context& context, const Job& job, SqlSession& session, const std::string& text,
              const std::string& name) {
  job.run(context, [&]() -> std::optional<catalog::Planned> {
    const std::optional<SqlResult> result = session.run(text, name);
    if (!result) {
      return std::nullopt;
    }
    catalog::Planned plan{result->rows};
    if (!result->path.empty()) {
      plan.target = result->path;
      plan.store = [result](const Dataset& rows) {
        return write(rows, result->path, result->options);
      };
    }
    return plan;
  });
}

void run_sql(Context& context, SqlCommand& given) {
  if (given.text && !given.file.empty()) {
    throw Error::usage("a query and --file exclude each other");
  }
  Job& job = given.job;
  if (is_database_url(job.output())) {
    given.options.reading.exact_columns = {"*"};
  }
  given.options.copy = [&](const SqlResult& copy) {
    job.explains() ? show(context, copy.rows.explain() + "\n")
                   : job.note(context, catalog::summary_line(
                                           write(copy.rows, copy.path, copy.options), copy.path));
  };
  check_input(given.options.reading);
  SqlSession session(context, given.options);
  if (!given.text && given.file.empty() && !context.launched() && isatty(STDIN_FILENO) == 1) {
    if (job.output() != "-") {
      throw Error::usage("-o needs a query", "in the shell, write copy (QUERY) to 'PATH'");
    }
    job.stop_when(&is_interrupted);
    run_shell([&](const std::string& text) { run_text(context, job, session, text, ""); });
    return;
  }
  const std::string text = text_to_run(given, context);
  const std::string name = given.file == "-" ? "" : given.file;
  context.expect_same(text, "queries");
  if (!check_sql(text, name) && job.output() != "-") {
    throw Error::usage("the last statement gives no rows for -o");
  }
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) {
    throw Error::usage("sql needs a query", "see quern sql --help");
  }
  run_text(context, job, session, text, name);
}

}  // namespace

Command sql_command() {
  const auto state = std::make_shared<SqlCommand>();
  Command command;
  command.name = "sql";
  command.summary = "Run SQL on files and tables";
  command.details =
      "A path in 'single quotes' after from is a file, a folder, a glob, a table, a database's "
      "URL, or - for "
      "standard input; read('PATH', delimiter = ';') also takes the options for reading. The "
      "statements are "
      "select, create view, copy, explain and describe, and the last one's rows are the output. "
      "With no query it "
      "is a shell, or reads the query from standard input. The manual has the language, in sql.md.";
  command.examples = {
      "quern sql \"select symbol, avg(close) from 'prices/' group by all\"",
      "quern sql 'select * from p join s using (symbol)' --table p=prices/ --table s=sectors.csv",
      "quern sql --file report.sql -o report.csv",
  };
  command.input_name = "[QUERY]";
  command.needs_input = false;
  command.add_input = [state](const std::string& text) {
    if (std::exchange(state->text, text)) {
      throw Error::usage("sql takes one query, but was also given " + in_quotes(text),
                         "put the whole query in quotes");
    }
  };
  const auto add_table = [state](const std::string& text) {
    const Assignment sides = parse_assignment(text, text.find('='), "NAME=INPUT");
    state->options.inputs[sides.name].push_back(sides.value);
  };
  command.groups = {
      {"The query",
       {{"file", "FILE", "Take the statements from this file", store(state->file)},
        {"table", "NAME=INPUT", "Give an input a name. Several inputs of one name are read as one",
         add_table, true}}},
      catalog::reading_options(state->options.reading),
  };
  command.groups[1].title += ", for every input";
  state->job.add_options_to(command);
  command.run = [state](Context& context) { run_sql(context, *state); };
  return command;
}

}  // namespace quern::cli
