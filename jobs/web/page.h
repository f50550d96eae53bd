#pragma once

#include <string>

namespace quern::web {

/// The whole page, with the script and the style that the build has made of `page/`.
std::string page_html(const std::string& nonce);

}  // namespace quern::web
