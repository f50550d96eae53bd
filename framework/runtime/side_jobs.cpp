#include "runtime/side_jobs.h"

#include <algorithm>

#include "quern/dataset.h"
#include "runtime/job.h"

namespace quern {
namespace detail {
namespace {

constexpr const char* is_sought = "its place is sought";

/// Has the scan set each row aside, which is how a row's line is found.
class PlaceSeeker final : public Consumer {
 public:
  PlaceSeeker(Cluster& cluster, const std::vector<std::string>& found, std::size_t wanted)
      : cluster_(cluster), found_(found), wanted_(wanted) {}

  void consume(const Task& /*task*/, const Batch& /*batch*/) override {
    throw RowError({0, is_sought});
  }
  bool end_round() override { return cluster_.max(found_.size()) < wanted_; }

 private:
  Cluster& cluster_;
  const std::vector<std::string>& found_;
  std::size_t wanted_;
};

}  // namespace
}  // namespace detail

Batch peek(const Dataset& dataset, std::uint64_t rows) {
  detail::Engine& engine = dataset.plan()->engine();
  const detail::SideJobs side(engine);
  const detail::Scoped peeking(engine.is_peeking, true);
  return collect(dataset.limit(rows));
}

bool can_run_again(const Dataset& dataset) {
  return std::ranges::none_of(dataset.plan()->sources(), [](const auto& source) {
    const auto* text = dynamic_cast<const detail::TextSource*>(source.get());
    return text != nullptr && text->fingerprint().empty() && !text->input().can_start_over();
  });
}

std::vector<std::string> places_of(const Dataset& dataset, std::size_t rows) {
  const detail::Plan& plan = *dataset.plan();
  detail::Cluster& cluster = plan.engine().cluster();
  if (dynamic_cast<const detail::TextSource*>(plan.sources()[0].get()) == nullptr ||
      !can_run_again(dataset)) {
    return {};
  }
  detail::SideJobs side(plan.engine(), detail::is_sought);
  const auto attempt = [&](const detail::OperatorPtr& sought) {
    side.places().clear();
    detail::PlaceSeeker seeker(cluster, side.places(), rows);
    sought->run({std::vector<bool>(sought->schema().size())}, seeker);
  };
  run_job(plan, attempt, [] {});
  detail::Bytes bytes;
  for (std::size_t i = 0; i < std::min(rows, side.places().size()); ++i) {
    detail::put_text(bytes, side.places()[i]);
  }
  bytes = cluster.broadcast(std::move(bytes));
  std::vector<std::string> places;
  for (detail::WireReader in(bytes); !in.done();) {
    places.emplace_back(in.get_text());
  }
  return places;
}

}  // namespace quern
