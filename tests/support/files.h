#pragma once

// Temporary files, which all ranks share and which go when the test ends. Whatever makes one is
// collective, so call it in the test's body and not in a job.

#include <string>
#include <string_view>

namespace quern::test {

/// The path of a new, empty folder.
std::string temp_folder();

/// The path of a new file, alone in its folder.
std::string temp_file(std::string_view bytes, std::string_view name = "input.csv");

/// Makes or replaces a file, and makes the folders above it.
void write_file(const std::string& path, std::string_view bytes);

/// Not collective. Throws if there is no such file.
std::string read_file(const std::string& path);

void remove_temp_files();

}  // namespace quern::test
