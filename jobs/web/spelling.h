#pragma once

#include <string>

namespace quern::web {

/// A marked message, with the editor's labels for its options.
std::string page_text(const std::string& marked);

}  // namespace quern::web
