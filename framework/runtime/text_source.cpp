#include "runtime/text_source.h"

#include "quern/error.h"

namespace quern::detail {

std::string Place::text() const { return printable(file) + ":" + std::to_string(line); }

void StreamSource::read(Split /*split*/, Scan& /*scan*/) const {
  throw Error("a stream cannot be read by position");
}

}  // namespace quern::detail
