#include "support/layouts.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>

#include "exec/engine.h"
#include "quern/communicator.h"
#include "quern/error.h"
#include "support/text_sink.h"
#include "support/world.h"

namespace quern::test {
namespace {

TextJob as_text(const Job& job) {
  return [&job](Context& context) { return to_text(job(context)); };
}

// An error, or nothing and `text`.
std::optional<std::string> try_job(const TextJob& job, Context& context, std::string& text) {
  try {
    context.engine().together([&] { text = job(context); });
    return std::nullopt;
  } catch (const Error& error) {
    return (error.kind() == Error::Kind::Usage ? "usage error: " : "error: ") +
           std::string(error.what());
  }
}

// A whole output can be too long to show.
std::string line_at(std::string_view text, std::size_t position) {
  text.remove_prefix(text.substr(0, position).rfind('\n') + 1);
  return printable(text.substr(0, std::min<std::size_t>(text.find('\n'), 300)));
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Layout& layout) {
  return out << "{ranks " << layout.ranks << ", threads " << layout.threads << ", split size "
             << layout.split_size << ", memory " << layout.memory << "}";
}

Layouts every_layout(std::uint64_t size) {
  constexpr std::uint64_t tiny = 64 << 10;
  const std::uint64_t finest = size / 1000 + 1;
  return {{1, 1, 0, 0},
          {1, 1, finest + 1, tiny},
          {1, 3, finest, 0},
          {2, 1, size / 2 + 1, 0},
          {2, 2, size / 50 + 3, tiny},
          {3, 1, size / 100 + 7, 16 * tiny},
          {3, 2, 0, 0},
          {5, 1, size / 7 + 1, tiny},
          {5, 2, finest, 0}};
}

std::string run(const TextJob& job, const Layout& layout) {
  const Settings settings{
      .threads = layout.threads, .memory = layout.memory, .split_size = layout.split_size};
  MPI_Comm communicator = is_launched() ? first_ranks(layout.ranks) : MPI_COMM_NULL;
  meet();
  std::string text;
  std::optional<std::string> error;
  if (world_rank() < layout.ranks) {
    Context context = is_launched() ? context_on(communicator, settings) : Context(settings);
    error = try_job(job, context, text);
  }
  text = from_rank_0(error.value_or(text));
  EXPECT_EQ(error.value_or(text), text) << "the ranks threw different errors on " << layout;
  return text;
}

std::string run(const TextJob& job, const Layouts& layouts) {
  std::string first = run(job, layouts.at(0));
  for (std::size_t i = 1; i < layouts.size(); ++i) {
    const std::string text = run(job, layouts[i]);
    if (text != first) {
      const auto same = static_cast<std::size_t>(
          std::mismatch(text.begin(), text.end(), first.begin(), first.end()).first - text.begin());
      ADD_FAILURE() << "two layouts differ after " << same << " bytes\n  " << layouts[0] << ": "
                    << line_at(first, same) << "\n  " << layouts[i] << ": " << line_at(text, same);
    }
  }
  return first;
}

std::string run(const Job& job, const Layout& layout) { return run(as_text(job), layout); }
std::string run(const Job& job, const Layouts& layouts) { return run(as_text(job), layouts); }

}  // namespace quern::test
