// Jobs that only serve another.

#include <algorithm>

#include "api/enclosure.h"
#include "api/run.h"

namespace quern {
namespace detail {
namespace {

/// Has the scan set each row aside, which is how a row's line is found.
class PlaceSeeker final : public BatchSink {
 public:
  PlaceSeeker(Cluster& cluster, std::size_t wanted) : cluster_(cluster), wanted_(wanted) {}

  RejectLog& log() { return log_; }

  Intake prepare(const Schema& schema, const Saving& /*saving*/) override {
    log_.places.clear();
    return {std::vector<bool>(schema.size())};
  }
  void consume(const Task& /*task*/, const Batch& /*batch*/) override {
    throw RowError({0, is_sought});
  }
  bool end_round() override { return cluster_.max(log_.places.size()) < wanted_; }

  /// Collective.
  std::vector<std::string> places() const {
    Bytes bytes;
    for (std::size_t i = 0; i < std::min(wanted_, log_.places.size()); ++i) {
      put_text(bytes, log_.places[i]);
    }
    bytes = cluster_.broadcast(std::move(bytes));
    std::vector<std::string> all;
    for (WireReader in(bytes); !in.done();) {
      all.emplace_back(in.get_text());
    }
    return all;
  }

 private:
  static constexpr const char* is_sought = "its place is sought";

  struct Log final : SilentLog {
    void add(const Place& place, std::string_view cause, std::string_view /*text*/) override {
      if (cause == is_sought) {
        places.push_back(place.text());
      }
    }

    std::vector<std::string> places;  // on rank 0
  };

  Cluster& cluster_;
  std::size_t wanted_;
  Log log_;
};

}  // namespace
}  // namespace detail

Batch peek(const Dataset& dataset, std::uint64_t rows) {
  detail::SilentLog log;
  const detail::Enclosure aside(dataset.recipe()->engine(), nullptr, &log);
  return gather_rows(dataset.limit(rows), detail::Purpose::Peek);
}

bool can_run_again(const Dataset& dataset) {
  return std::ranges::all_of(dataset.recipe()->sources(),
                             [](const auto& source) { return source->traits().can_be_reread; });
}

std::vector<std::string> places_of(const Dataset& dataset, std::size_t rows) {
  const detail::Recipe& recipe = *dataset.recipe();
  if (!recipe.sources()[0]->traits().has_places || !can_run_again(dataset)) {
    return {};
  }
  detail::PlaceSeeker seeker(recipe.engine().cluster(), rows);
  const detail::Enclosure aside(recipe.engine(), nullptr, &seeker.log());
  run_job(dataset, seeker, detail::Purpose::Look);
  return seeker.places();
}

}  // namespace quern
