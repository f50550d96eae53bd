#pragma once

// The last lines of a file. Lines of nothing but separators and spaces do not count.

#include <cstdint>
#include <optional>
#include <string_view>

#include "files/text.h"
#include "formats/csv/layout.h"
#include "quern/read.h"

namespace quern::detail {

/// How many lines above the declared footer may be totals and notes.
constexpr std::uint64_t footer_reach = 4;

/// Where the last `count` lines of `text` begin; nothing if it has no more than that.
std::optional<std::size_t> last_lines(std::string_view text, std::uint64_t count);

/// Where the footer begins that `options` has skipped.
std::uint64_t footer_begin(const Text& text, const ReadOptions& options);

/// Throws an InputError if the last row, which starts from `begin`, looks like one of totals and
/// `options` do not say what to do with it. Adding it to the others would double every sum.
void refuse_totals(const Text& text, std::uint64_t begin, const Layout& layout,
                   const ReadOptions& options);

/// The last rows of a file, from an offset in some text.
struct LastRows {
  const Text& text;
  std::uint64_t begin;
};

/// The same for a last row that has no such label, but a gap, and holds the sums of its columns.
/// `file` is all its `size` bytes or, of a pipe, the first, which then must speak against it.
void refuse_sums(LastRows last, const Text& file, std::uint64_t size, const Layout& layout,
                 const ReadOptions& options);

}  // namespace quern::detail
