#include "web/serve.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>
#include <thread>

#include "web/api/api.h"
#include "web/people.h"

namespace quern::web {
namespace {

void keep_time(const std::stop_token& stop, Runner& runner) {
  while (!stop.stop_requested()) {
    try {
      runner.tick();
    } catch (const std::exception& error) {
      fmt::print(stderr, "quern: {}\n", printable(error.what()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
  }
}

}  // namespace

void serve(const ServeOptions& options) {
  Server server(options);
  // For what the server reads by itself: schema files and manifests.
  confine({server.workspace.reach().within, server.workspace.reach().except, true});
  const std::string token = new_token();
  std::jthread clock;
  const auto identify = [own = hash_of(token)](const std::string& given) {
    return hash_of(given) == own ? Person{"owner", {}, true} : holder_of(given);
  };
  const auto announce = [&](int port) {
    const bool has_colons = options.address.find(':') != std::string::npos;
    fmt::print("http://{}:{}/?token={}\n",
               has_colons ? "[" + options.address + "]" : options.address, port, token);
    std::fflush(stdout);
    fmt::print(
        stderr,
        "Open that link; it is an owner's, and lasts until the server ends. Imports may use {}.\n",
        printable(fmt::to_string(fmt::join(server.workspace.reach().within, ", "))));
    clock = std::jthread(keep_time, std::ref(server.runner));
  };
  listen_for_ever(
      options.address, options.port,
      {identify, [&](const Request& request) { return answer(server, request); }, announce});
}

}  // namespace quern::web
