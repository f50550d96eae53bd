#include "files/reach.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "quern/confinement.h"
#include "quern/error.h"

namespace quern {
namespace {

std::optional<Confinement>& own_confinement() {
  static std::optional<Confinement> only;
  return only;
}

// The length of the innermost of `folders` that holds `path`; 0 if none does.
std::size_t innermost(const std::vector<std::string>& folders, const std::filesystem::path& path) {
  std::size_t longest = 0;
  for (const std::string& name : folders) {
    const std::filesystem::path folder = real_path(name);
    if (std::ranges::mismatch(folder, path).in1 == folder.end()) {
      longest = std::max(longest, folder.native().size());
    }
  }
  return longest;
}

}  // namespace

// The standard library's stops following links after a part that does not exist.
std::filesystem::path real_path(const std::string& path) {
  namespace fs = std::filesystem;
  constexpr int most_links = 40;
  const fs::path whole = fs::current_path() / path;
  std::deque<fs::path> parts(whole.begin(), whole.end());
  fs::path real;
  for (int links = 0; !parts.empty();) {
    const fs::path part = parts.front();
    parts.pop_front();
    if (part == "..") {
      real = real.parent_path();
    } else if (!part.empty() && part != ".") {
      std::error_code is_no_link;
      const fs::path target = fs::read_symlink(real / part, is_no_link);
      if (is_no_link) {
        real /= part;
      } else if (++links > most_links) {
        return {};
      } else {
        parts.insert(parts.begin(), target.begin(), target.end());
      }
    }
  }
  return real;
}

bool Confinement::allows(const std::string& path) const {
  const std::filesystem::path real = real_path(path);
  return innermost(within, real) > innermost(except, real);
}

void confine(const Confinement& confinement) { own_confinement() = confinement; }

bool detail::is_confined() { return own_confinement().has_value(); }

void detail::expect_readable(const std::string& path, const std::string& shown) {
  if (const auto& own = own_confinement(); own && !own->allows(path)) {
    throw Error(printable(shown.empty() ? path : shown) +
                " leads outside the folders that this job may use");
  }
}

void detail::expect_writable(const std::string& path) {
  if (const auto& own = own_confinement(); own && own->is_read_only) {
    throw Error("this job may only read, and so cannot write " + printable(path));
  }
  expect_readable(path);
}

}  // namespace quern
