#pragma once

// What the page may ask, and who may ask it.

#include <atomic>

#include "web/api/http.h"
#include "web/runner.h"

namespace quern::web {

/// What all requests share.
struct Server {
  explicit Server(const ServeOptions& options) : workspace(options) {}

  Workspace workspace;
  Runner runner{workspace};
  /// Held from checking an import to saving it.
  std::mutex saving;
  std::atomic<int> looks = 0;
};

/// An answer other than a result.
struct Refusal {
  int status;
  std::string message;
  Json problems = nullptr;
};

struct Call {
  Server& server;
  const Person& person;
  Json body;
  /// What the path has in the places of its pattern's stars.
  Texts names;

  /// The one that the path names first. To those who may not see it, there is none.
  SavedImport import_to_see() const;
  SavedImport import_to_change() const;
  /// An owner, or an admin of any import.
  bool may_create() const;
  void expect_to_create() const;
  /// The body's "day", or empty text.
  std::string day() const;
};

/// One of the few places for a preview or a query, while it lives. Throws a Refusal if none is
/// free.
class LookTicket {
 public:
  explicit LookTicket(Server& server);
  LookTicket(const LookTicket&) = delete;
  LookTicket& operator=(const LookTicket&) = delete;
  ~LookTicket() { --server_.looks; }

 private:
  Server& server_;
};

Response answer(Server& server, const Request& request);

// In imports.cpp.
Json list_imports(const Call& call);
Json get_import(const Call& call);
Json create_import(const Call& call);
Json change_import(const Call& call);
Json delete_import(const Call& call);
Json check_import(const Call& call);
Json list_files(const Call& call);

// In runs.cpp.
Json list_runs(const Call& call);
Json start_run(const Call& call);
Json stop_run(const Call& call);
Json get_run(const Call& call);
Json get_rejects(const Call& call);

// In tables.cpp.
Json list_tables(const Call& call);
Json query_tables(const Call& call);

}  // namespace quern::web
