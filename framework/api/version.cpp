#include "quern/context.h"

namespace quern {

std::string_view version() { return QUERN_VERSION; }

}  // namespace quern
