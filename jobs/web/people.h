#pragma once

// A person is a file in the workspace's `people`, with the hash of a token. The server reads them
// for each request, so one who is removed is out at once.

#include <optional>
#include <string>

#include "web/serve.h"

namespace quern::web {

/// 256 random bits, as text.
std::string new_token();

/// The hash of a token. Comparing those shows nothing of a token, however long it takes.
std::string hash_of(std::string_view token);

std::optional<Person> holder_of(std::string_view token);

}  // namespace quern::web
