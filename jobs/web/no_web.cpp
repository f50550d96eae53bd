// Takes the place of this folder in a build without the page.

#include "quern/error.h"
#include "web/serve.h"

namespace quern::web {
namespace {

[[noreturn]] void lack_page() {
  throw Error(
      "this quern was built without its page",
      "install cpp-httplib, OpenSSL and esbuild, and build it again with -DQUERN_WITH_WEB=ON");
}

}  // namespace

void serve(const ServeOptions& /*options*/) { lack_page(); }
std::string add_token(const std::string& /*workspace*/, const Person& /*person*/) { lack_page(); }
void remove_token(const std::string& /*workspace*/, const std::string& /*name*/) { lack_page(); }
std::vector<Person> people_of(const std::string& /*workspace*/) { lack_page(); }

}  // namespace quern::web
