#include "formats/csv/guess/headers.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/column_names.h"
#include "formats/csv/guess/sniff.h"

namespace quern::detail {
namespace {

/// What files that look alike have in common.
struct Kind {
  bool has_rows = false;
  std::string description;
  std::vector<std::string> names;

  Bytes save() const {
    Bytes bytes;
    put(bytes, has_rows);
    put_text(bytes, description);
    for (const std::string& name : names) {
      put_text(bytes, name);
    }
    return bytes;
  }

  static Kind load(std::string_view bytes) {
    WireReader in(bytes);
    Kind kind{in.get<bool>(), std::string(in.get_text()), {}};
    while (!in.done()) {
      kind.names.emplace_back(in.get_text());
    }
    return kind;
  }
};

using Kinds = std::map<std::size_t, Kind>;  // by the first file of the kind

// Both are lists of a file and its kind. It keeps the first file of each kind.
void add_kinds(Bytes& all, std::string_view more) {
  const Bytes both = std::exchange(all, {}).append(more);
  std::map<std::string_view, std::size_t> firsts;
  for (WireReader in(both); !in.done();) {
    const auto file = in.get<std::size_t>();
    std::size_t& first = firsts.try_emplace(in.get_text(), file).first->second;
    first = std::min(first, file);
  }
  for (const auto& [kind, file] : firsts) {
    put(all, file);
    put_text(all, kind);
  }
}

Kinds find_kinds(const FileSet& files, Host& host, std::uint64_t& without_rows) {
  std::vector<std::size_t> own_files;
  for (std::size_t file = 0; file < files.files().size(); ++file) {
    if (files.owner(file, host.ranks()) == host.rank()) {
      own_files.push_back(file);
    }
  }
  const auto failure =
      host.try_each(own_files.size(), [&](std::size_t index) { files.layout(own_files[index]); });
  const std::uint64_t failed_file = failure ? own_files[failure->task] : ~std::uint64_t{0};
  if (host.min(failed_file) == failed_file && failure) {
    std::rethrow_exception(failure->exception);
  }
  std::map<Bytes, std::size_t> own;
  for (const std::size_t file : own_files) {
    const Layout& layout = files.layout(file);
    without_rows += files.has_rows(file) ? 0U : 1U;
    own.emplace(Kind{files.has_rows(file), describe(layout), layout.names}.save(), file);
  }
  without_rows = host.sum(without_rows);
  Bytes bytes;
  for (const auto& [kind, file] : own) {
    put(bytes, file);
    put_text(bytes, kind);
  }
  bytes = host.combine(std::move(bytes), add_kinds);
  Kinds kinds;
  for (WireReader in(bytes); !in.done();) {
    const auto file = in.get<std::size_t>();
    kinds[file] = Kind::load(in.get_text());
  }
  return kinds;
}

// Returns how many of `more` were there already.
std::size_t add_names(std::vector<std::string>& names, const std::vector<std::string>& more) {
  const std::size_t before = names.size();
  const auto known = match_names(more, names);
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (!known[i]) {
      names.push_back(more[i]);
    }
  }
  return more.size() - (names.size() - before);
}

std::vector<std::string> all_names(const FileSet& files, const Kinds& kinds) {
  std::vector<std::string> names;
  for (const auto& [file, kind] : kinds) {
    if (kind.has_rows) {
      add_names(names, kind.names);
    }
  }
  // A failed download leaves one line, which is not the header of a file with no rows.
  for (const auto& [file, kind] : kinds) {
    if (std::vector<std::string> both = names; names.empty()) {
      names = kind.names;
    } else if (!kind.names.empty() && add_names(both, kind.names) == 0) {
      throw Error(
          fmt::format("{} has no rows and none of the other files' columns: it begins with {}",
                      printable(files.files()[file].path), in_quotes(kind.names[0])));
    }
  }
  return names.empty() ? files.options().names : names;
}

std::string describe_all(const FileSet& files, const Kinds& kinds, std::uint64_t without_rows) {
  const auto count = [](std::uint64_t number, std::string_view what) {
    return number == 0 ? "" : fmt::format(", {} {}", number, what);
  };
  std::string text = files.name();
  text += count(files.files().size() == 1 ? 0 : without_rows, "with no rows");
  text += count(
      static_cast<std::uint64_t>(std::ranges::count(files.files(), true, &InputFile::is_repeat)),
      "named again and so read again");
  constexpr std::size_t most_layouts = 4;
  std::vector<std::string> seen;
  for (const auto& [file, kind] : kinds) {
    if (kind.has_rows && std::ranges::count(seen, kind.description) == 0) {
      seen.push_back(kind.description);
      const std::string lead =
          seen.size() == 1 ? ", " : "; " + printable(files.files()[file].path) + " and its like ";
      text += seen.size() <= most_layouts ? lead + kind.description : "";
    }
  }
  return text + count(seen.size() - std::min(seen.size(), most_layouts), "more layouts");
}

}  // namespace

Headers read_headers(const FileSet& files, Host& host) {
  std::uint64_t without_rows = 0;
  const Kinds kinds = find_kinds(files, host, without_rows);
  Headers headers{all_names(files, kinds), describe_all(files, kinds, without_rows)};
  if (headers.names.empty()) {
    throw Error(printable(files.files()[0].path) +
                (files.files().size() == 1 ? " is empty" : " and the other files are empty") +
                (files.options().skip || files.options().skip_footer
                     ? " but for the lines that are skipped"
                     : ""));
  }
  return headers;
}

}  // namespace quern::detail
