#pragma once

// The values of options. Each parser takes the whole text or throws a usage Error.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"
#include "quern/dataset.h"

namespace quern::cli {

std::uint64_t parse_count(std::string_view text, std::uint64_t least);

/// A finite number, such as "0.04".
double parse_number(std::string_view text);

/// Bytes, from 1 up, such as "4096" or "512M". The units K, M, G and T are powers of 1024.
std::uint64_t parse_size(std::string_view text);

/// The items between commas, less the spaces around them. None may be empty.
std::vector<std::string> parse_list(std::string_view text);

struct Assignment {
  std::string name;
  std::string value;
};

/// The two sides of the `=` at index `equals`, which may be npos. `form` is like "NAME=TYPE".
Assignment parse_assignment(std::string_view text, std::size_t equals, std::string_view form);

/// Setters that only store. `target` must outlive them.
Setter store(std::string& target);
Setter store_clause(std::string& target, Clause clause);
Setter turn_on(bool& target);
Setter append(std::vector<std::string>& target);
Setter append_list(std::vector<std::string>& target);

}  // namespace quern::cli
