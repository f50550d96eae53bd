#include "columns/digest.h"

#include <fmt/format.h>
#include <xxhash.h>

#include "columns/storage.h"

namespace quern::detail {

std::string Digest::text() const { return fmt::format("{:016x}{:016x}", high, low); }

Digester& Digester::add(std::string_view text) {
  put_text(bytes_, text);
  return *this;
}

Digester& Digester::add(const Column& column) {
  add(column.type()).add(column.size());
  for (std::size_t row = 0; row < column.size(); ++row) {
    add(column.is_null(row));
    if (!column.is_null(row)) {
      column.type() == Type::Text ? add(column.text(row)) : add(Storage::words(column)[row]);
    }
  }
  return *this;
}

Digester& Digester::add(const Field& field) {
  return add(field.name)
      .add(field.type)
      .add(field.hidden)
      .add(field.bits)
      .add(field.meant)
      .add(field.keeps_spelling);
}

Digest Digester::digest() const { return digest_of_bytes(bytes_); }

Digest digest_of_bytes(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

}  // namespace quern::detail
