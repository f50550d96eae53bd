// string_agg. A state lists the texts, each with what orders it: its key, and then its row.

#include <algorithm>
#include <tuple>

#include "aggregate/aggregates.h"
#include "columns/rows.h"
#include "columns/wire.h"
#include "expr/loops.h"

namespace quern::detail {
namespace {

class JoinedTexts final : public Aggregator {
 public:
  explicit JoinedTexts(std::string separator) : separator_(std::move(separator)) {}

  void grow(std::size_t groups) override { states_.resize(groups); }

  void update(const Batch& arguments, RowSpan groups) override {
    const auto order = arguments.columns().back()->ints();
    Bytes entry;
    for (std::size_t row = 0; row < groups.size(); ++row) {
      if (!arguments[0].is_null(row)) {
        entry.clear();
        put_text(entry, arguments.columns().size() == 3 ? arguments[1].text(row) : "");
        put(entry, order[row]);
        put_text(entry, arguments[0].text(row));
        append(groups[row], entry);
      }
    }
  }

  Batch save() const override {
    return Batch(states_.size(), {share(tabulate_text(states_.size(), [this](std::size_t group) {
                   return std::string_view(states_[group]);
                 }))});
  }

  void merge(const Batch& states, RowSpan groups) override {
    for (std::size_t row = 0; row < groups.size(); ++row) {
      append(groups[row], states[0].text(row));
    }
  }

  Column finish() const override {
    std::vector<std::tuple<std::string_view, std::int64_t, std::string_view>> entries;
    std::string joined;
    return tabulate_text(states_.size(), [&](std::size_t group) {
      entries.clear();
      for (WireReader in(states_[group]); !in.done();) {
        const std::string_view key = in.get_text();
        const auto order = in.get<std::int64_t>();
        entries.emplace_back(key, order, in.get_text());
      }
      std::ranges::sort(entries);
      joined.clear();
      for (std::size_t i = 0; i < entries.size(); ++i) {
        expect_room(joined.size() + separator_.size());
        joined.append(i == 0 ? std::string_view() : separator_).append(std::get<2>(entries[i]));
      }
      return entries.empty() ? std::nullopt : std::optional<std::string_view>(joined);
    });
  }

  std::size_t bytes() const override { return bytes_ + states_.size() * sizeof(Bytes); }

 private:
  static void expect_room(std::size_t bytes) {
    if (bytes > std::size_t{256} << 20) {
      throw Error("string_agg gathers more than the limit of 256 MiB for one group");
    }
  }

  void append(std::uint32_t group, std::string_view entries) {
    expect_room(states_[group].size() + entries.size());
    states_[group] += entries;
    bytes_ += 2 * entries.size();
  }

  std::string separator_;
  std::vector<Bytes> states_;
  std::size_t bytes_ = 0;
};

}  // namespace

// A third argument is the packed keys of its "order by".
void add_string_agg(Aggregates& aggregates) {
  aggregates["string_agg"] = [](Call& call) {
    call.expect_count(1, 3);
    const std::string separator(call.size() > 1 ? call.constant(1, Type::Text).text(0) : ",");
    call.cast(0, Type::Text);
    std::vector<ExprPtr> arguments = {call.arguments()[0]};
    if (call.size() == 3) {
      call.convert(2, Type::Text);
      arguments.push_back(call.arguments()[2]);
    }
    return Aggregate{.type = Type::Text,
                     .arguments = std::move(arguments),
                     .make = [separator] { return std::make_unique<JoinedTexts>(separator); },
                     .needs_order = true,
                     .holds_rows = true};
  };
}

}  // namespace quern::detail
