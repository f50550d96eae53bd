// Part of the build that simulate.sh runs. The first use of a page costs a virtual machine anything
// up to milliseconds, which would count against whichever rank met it. So the heap is used once
// before.

#include <cstdlib>
#include <cstring>

namespace {

[[gnu::constructor]] void warm_heap() {
  const char* given = std::getenv("QUERN_SIMULATED_HEAP_MB");
  const std::size_t bytes = given != nullptr ? std::strtoull(given, nullptr, 10) << 20 : 0;
  void* heap = std::malloc(bytes + 1);
  if (heap != nullptr) {
    explicit_bzero(heap, bytes);
  }
  std::free(heap);
}

}  // namespace
