#include "api/program.h"

#include <dlfcn.h>
#include <link.h>

#include <fstream>
#include <set>

#include "quern/error.h"

namespace quern::detail {
namespace {

Digest digest_of_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw Error("cannot read " + printable(path) + ", whose code a checkpoint depends on");
  }
  Digester digester;
  for (std::string block(std::size_t{1} << 20, '\0'); file;) {
    file.read(block.data(), std::ssize(block));
    digester.add(digest_of_bytes({block.data(), static_cast<std::size_t>(file.gcount())}));
  }
  return digester.digest();
}

}  // namespace

Digest digest_of_program(const std::vector<const void*>& addresses) {
  std::set<std::string> paths = {"/proc/self/exe"};
  for (const void* address : addresses) {
    Dl_info info{};
    void* found = nullptr;
    // The executable's own entry has no name.
    if (dladdr1(address, &info, &found, RTLD_DL_LINKMAP) != 0 &&
        *static_cast<link_map*>(found)->l_name != '\0') {
      paths.insert(static_cast<link_map*>(found)->l_name);
    }
  }
  Digester digester;
  for (const std::string& path : paths) {
    digester.add(digest_of_file(path));
  }
  return digester.digest();
}

}  // namespace quern::detail
