#pragma once

// Expressions on a Table, as text to compare.

#include <string>
#include <utility>
#include <vector>

#include "support/table.h"

namespace quern::test {

/// Selections, each with what is expected of it.
using Selections = std::vector<std::pair<std::string, std::string>>;

/// The rows of a selection, without its header and its last line end; or the error.
std::string selected(const Table& table, const std::string& columns);

void expect_selected(const Table& table, const Selections& cases);

/// Each selection must fail with a message that holds the expected text.
void expect_refused(const Table& table, const Selections& cases);

}  // namespace quern::test
