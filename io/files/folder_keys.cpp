#include "files/folder_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "columns/names.h"

namespace quern::detail {
namespace {

constexpr std::string_view hive_null = "__HIVE_DEFAULT_PARTITION__";

std::string with_percents(std::string_view text, bool hides_first) {
  constexpr std::string_view special = "\"#%'*/:=?\\{[]^\x7F";
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || special.find(c) != std::string_view::npos || (hides_first && out.empty())) {
      out += fmt::format("%{:02X}", byte);
    } else {
      out += c;
    }
  }
  return out;
}

std::string without_percents(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      out += static_cast<char>(byte);
      i += 2;
    } else {
      out += text[i];
    }
  }
  return out;
}

}  // namespace

std::vector<FolderKey> folder_keys(std::string_view path) {
  std::vector<FolderKey> keys;
  for (std::size_t slash = 0; (slash = path.find('/')) != std::string_view::npos;
       path.remove_prefix(slash + 1)) {
    const std::string_view name = path.substr(0, slash);
    if (name == ".." && !keys.empty()) {
      keys.clear();  // The file does not lie in those.
    } else if (std::ranges::count(name, '=') == 1 && name[0] != '=') {
      const std::string_view value = name.substr(name.find('=') + 1);
      keys.push_back({without_percents(name.substr(0, name.find('='))),
                      value == hive_null ? std::nullopt : std::optional(without_percents(value))});
    }
  }
  return keys;
}

std::vector<std::string> key_names(const std::vector<InputFile>& files) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const InputFile& file : files) {
    for (FolderKey& each : folder_keys(file.path)) {
      if (seen.insert(lower(each.key)).second) {
        names.push_back(std::move(each.key));
      }
    }
  }
  return names;
}

std::string stem_for(const std::optional<std::string>& value) {
  return !value           ? "%null"
         : value->empty() ? "%empty"
                          : with_percents(*value, is_hidden(value->substr(0, 1)));
}

std::string folder_name(const FolderKey& key) {
  return with_percents(key.key, is_hidden(key.key.substr(0, 1))) + "=" +
         (key.value ? with_percents(*key.value, key.value == hive_null) : std::string(hive_null));
}

}  // namespace quern::detail
