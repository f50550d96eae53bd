// Hands a target to libFuzzer. A build without it replays the files of a folder instead.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "fuzz/target.h"

#ifdef QUERN_LIBFUZZER

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  quern::test::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}

#else

int main(int argc, char** argv) {
  quern::test::expect(argc == 2, "give the folder of a corpus");
  std::size_t files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(argv[1])) {
    std::puts(entry.path().c_str());
    std::ifstream file(entry.path(), std::ios::binary);
    quern::test::fuzz(std::string(std::istreambuf_iterator<char>(file), {}));
    ++files;
  }
  return files != 0 ? 0 : 1;
}

#endif
