#pragma once

// Options whose values are text, for front ends. Each parser takes the whole text or throws a usage
// Error.

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "quern/read.h"
#include "quern/write.h"

namespace quern {

/// Takes an option's value, which is empty for a switch. Throws a usage Error if it is bad.
using Setter = std::function<void(const std::string& value)>;

/// Setters that only store. `target` must outlive them.
Setter store(std::string& target);
Setter turn_on(bool& target);
Setter append(std::vector<std::string>& target);
Setter append_list(std::vector<std::string>& target);

/// A member of ReadOptions, under the name that messages give it.
struct ReadOption {
  std::string name;        ///< such as "date_format"
  std::string value_name;  ///< such as "SIZE"; empty for a switch, which is given no value
  std::string help;        ///< marked, as a message is
  Setter set;
  bool repeats = false;
};

/// All of them. They write to `options`, which must outlive them.
std::vector<ReadOption> options_of(ReadOptions& options);

std::uint64_t parse_count(std::string_view text, std::uint64_t least);

/// A finite number, such as "0.04".
double parse_number(std::string_view text);

/// Bytes, from 1 up, such as "4096" or "512M". The units K, M, G and T are powers of 1024.
std::uint64_t parse_size(std::string_view text);

/// The items between commas, less the spaces around them. None may be empty.
std::vector<std::string> parse_list(std::string_view text);

ImportMode parse_mode(const std::string& text);

struct Assignment {
  std::string name;
  std::string value;
};

/// The two sides of the `=` at index `equals`, which may be npos. `form` is like "NAME=TYPE".
Assignment parse_assignment(std::string_view text, std::size_t equals, std::string_view form);

}  // namespace quern
