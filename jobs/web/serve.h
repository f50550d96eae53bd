#pragma once

// The page of `quern serve`, and the people who may open it. docs/serve.md is its manual.

#include <cstdint>
#include <string>
#include <vector>

namespace quern::web {

struct ServeOptions {
  std::string workspace;
  /// What imports and queries may use, beside the workspace's `data`.
  std::vector<std::string> folders = {};
  std::string address = "127.0.0.1";
  /// 0 is any that is free.
  std::uint16_t port = 0;
};

/// Prints the link, and serves until the process ends. It changes the current folder.
void serve(const ServeOptions& options);

struct Person {
  std::string name;
  std::vector<std::string> groups = {};
  /// May see and do all.
  bool is_owner = false;
};

/// Returns a new token, which takes the place of any that the person has had.
std::string add_token(const std::string& workspace, const Person& person);
void remove_token(const std::string& workspace, const std::string& name);
std::vector<Person> people_of(const std::string& workspace);

}  // namespace quern::web
