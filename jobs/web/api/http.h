#pragma once

// HTTP, with its limits and its guards against other sites. Only its source includes cpp-httplib.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "web/serve.h"

namespace quern::web {

struct Request {
  std::string method;
  std::string path;
  std::string body;
  Person person;
};

struct Response {
  int status = 200;
  std::string json;
};

struct Site {
  /// Who holds a token, if anyone does.
  std::function<std::optional<Person>(const std::string& token)> identify;
  /// For paths under /api/. Runs on many threads.
  std::function<Response(const Request&)> answer;
  std::function<void(int port)> on_listening;
};

void listen_for_ever(const std::string& address, std::uint16_t port, const Site& site);

}  // namespace quern::web
