#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

namespace quern::test {

/// Each *_fuzz.cpp defines it. A finding is a crash, or any exception that escapes.
void fuzz(std::string_view input);

inline void expect(bool holds, const std::string& otherwise) {
  if (!holds) {
    std::fputs((otherwise + "\n").c_str(), stderr);
    std::abort();
  }
}

}  // namespace quern::test
