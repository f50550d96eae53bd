#include "table/seal.h"

#include <xxhash.h>

#include <cstring>

namespace quern::detail {
namespace {

// The most significant comes first, on any machine.
using SealBytes = XXH64_canonical_t;

}  // namespace

Buffer sealed(Buffer image) {
  SealBytes seal{};
  XXH64_canonicalFromHash(&seal, XXH3_64bits(image.data(), image.size()));
  image.append(reinterpret_cast<const char*>(&seal), sizeof seal);
  return image;
}

std::optional<std::uint64_t> seal_of(std::string_view bytes) {
  SealBytes seal{};
  if (bytes.size() < sizeof seal) {
    return std::nullopt;
  }
  bytes.remove_suffix(sizeof seal);
  std::memcpy(&seal, bytes.data() + bytes.size(), sizeof seal);
  const std::uint64_t checksum = XXH3_64bits(bytes.data(), bytes.size());
  return XXH64_hashFromCanonical(&seal) == checksum ? std::optional(checksum) : std::nullopt;
}

std::optional<std::uint64_t> stored_seal(const Descriptor& file, std::uint64_t bytes) {
  SealBytes seal{};
  return file.read_at(bytes - sizeof seal, reinterpret_cast<char*>(&seal), sizeof seal)
             ? std::optional(XXH64_hashFromCanonical(&seal))
             : std::nullopt;
}

}  // namespace quern::detail
