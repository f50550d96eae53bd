// The engine pushes rows and a reader pulls them, so the job is a coroutine: it has a thread of its
// own, and that runs only while the reader's waits.

#include "quern/batch_reader.h"

#include <condition_variable>
#include <deque>
#include <thread>
#include <variant>

#include "api/run.h"
#include "columns/rows.h"
#include "exec/keep.h"

namespace quern {
namespace {

Error late_restart(const Schema& before, const Schema& now) {
  constexpr std::string_view way_out = "materialize the rows, and stream those";
  const auto [old, changed] = std::ranges::mismatch(before, now);
  if (old == before.end() || changed == now.end()) {
    return Error("the input had to be read anew, but its first rows had gone out", way_out);
  }
  return Error("the column " + in_quotes(changed->name) + " proved to be of " +
                   std::string(type_name(changed->type)) + " once rows had gone out with " +
                   std::string(type_name(old->type)),
               "give the input's column its type with " + setting("type", "NAME=TYPE") + ", or " +
                   std::string(way_out));
}

}  // namespace

class BatchReader::State final : public detail::BatchSink,
                                 public detail::PausedJob,
                                 public std::enable_shared_from_this<State> {
 public:
  State(const Dataset& rows, bool holds_all)
      : rows_(detail::visible(rows)),
        engine_(rows.recipe()->engine()),
        store_(engine_.workspace()),
        pace_(holds_all ? Pace::HoldAll : Pace::AsTaken) {}

  void start() {
    engine_.together([] {});
    if (engine_.ranks() > 1) {
      engine_.together([this] { share_among_ranks(); });
    } else if (pace_ == Pace::HoldAll) {
      summary_ = run_job(rows_, *this);
    } else {
      is_over_ = false;
      is_jobs_turn_ = true;
      thread_ = std::thread([this] { run(); });
      let_job_run(Pace::AsTaken);
    }
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    has_gone_out_ = true;
  }

  Schema schema() const { return *schema_; }

  bool is_ready() const {
    const std::scoped_lock lock(mutex_);
    return !ready_.empty() || is_over_;
  }

  std::optional<Summary> summary() const {
    const std::scoped_lock lock(mutex_);
    return summary_;
  }

  std::optional<Batch> next() {
    if (!is_ready()) {
      engine_.paused_job = nullptr;
      let_job_run(Pace::AsTaken);
    }
    std::unique_lock lock(mutex_);
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    if (ready_.empty()) {
      return std::nullopt;
    }
    const Held held = std::move(ready_.front());
    ready_.pop_front();
    lock.unlock();
    const auto* block = std::get_if<detail::Block>(&held);
    const Batch rows = block != nullptr ? store_.get(*block) : std::get<Batch>(held);
    return Batch(rows.rows(), rows.columns(), schema_);
  }

  void abandon() { is_abandoned_ = true; }

  void stop() {
    if (engine_.paused_job.get() == this) {
      engine_.settle_paused_job(false);
    }
  }

  void settle(bool may_finish) override {
    let_job_run(may_finish && !is_abandoned_ ? Pace::StoreAll : Pace::Stop);
  }

  detail::Intake prepare(const Schema& schema, const detail::Saving& /*saving*/) override {
    if (has_gone_out_) {
      throw late_restart(*schema_, schema);
    }
    schema_ = std::make_shared<const Schema>(schema);
    lanes_.assign(engine_.team().threads(), {});
    splits_.clear();
    ready_.clear();
    bytes_ahead_ = 0;
    return {};
  }

  void consume(const detail::Task& task, const Batch& batch) override {
    Lane& lane = lanes_[task.thread];
    lane.batches.push_back(batch);
    lane.rows += batch.rows();
    if (lane.rows >= long_batch) {
      end_split(task);
    }
  }

  void end_split(const detail::Task& task) override {
    if (lanes_[task.thread].rows != 0) {
      const Batch rows = detail::concat(std::exchange(lanes_[task.thread], {}).batches);
      Held held = pace_ == Pace::StoreAll ? Held(store_.put(rows)) : Held(rows);
      const std::scoped_lock lock(mutex_);
      bytes_ahead_ += rows.bytes();
      splits_[task.split].push_back(std::move(held));
    }
  }

  // Before the first rows go out it runs further ahead, as wrong guesses tend to show early.
  bool end_round() override {
    const std::uint64_t lead =
        has_gone_out_ ? 1 : std::clamp<std::uint64_t>(engine_.settings().memory / 16, 1, 64 << 20);
    std::unique_lock lock(mutex_);
    for (auto& [split, pieces] : std::exchange(splits_, {})) {
      std::ranges::move(pieces, std::back_inserter(ready_));
    }
    if (pace_ == Pace::AsTaken && bytes_ahead_ >= lead) {
      bytes_ahead_ = 0;
      is_jobs_turn_ = false;
      turn_.notify_all();
      turn_.wait(lock, [this] { return is_jobs_turn_; });
    }
    if (pace_ == Pace::Stop) {
      throw Error("stopped");
    }
    return true;
  }

  void flush() override { end_round(); }
  bool holds_rounds() const override { return true; }
  bool takes_long_batches() const override { return true; }

 private:
  enum class Pace : std::uint8_t { AsTaken, HoldAll, StoreAll, Stop };
  using Held = std::variant<Batch, detail::Block>;

  struct Lane {
    std::vector<Batch> batches;
    std::size_t rows = 0;
  };

  static constexpr std::size_t long_batch = 1 << 17;

  void run() {
    std::optional<Summary> summary;
    std::exception_ptr failure;
    try {
      summary = run_job(rows_, *this);
    } catch (...) {
      failure = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    summary_ = std::move(summary);
    failure_ = failure;
    is_over_ = true;
    is_jobs_turn_ = false;
    turn_.notify_all();
  }

  void let_job_run(Pace pace) {
    std::unique_lock lock(mutex_);
    if (has_gone_out_) {
      pace_ = pace;
      is_jobs_turn_ = true;
      turn_.notify_all();
    }
    turn_.wait(lock, [this] { return !is_jobs_turn_; });
    if (is_over_) {
      thread_.join();
    } else {
      engine_.paused_job = shared_from_this();
    }
  }

  // Each rank keeps what it makes, and then hands the others one split at a time.
  void share_among_ranks() {
    detail::Keeper keeper(engine_);
    summary_ = run_job(rows_, keeper);
    detail::KeptRows& kept = *keeper.kept();
    schema_ = std::make_shared<const Schema>(kept.schema);
    for (const detail::KeptRows::Entry& entry : kept.all) {
      detail::Bytes own;
      if (const auto split = kept.own.extract(entry.split); entry.rank == engine_.rank()) {
        for (const detail::Block& block : split.mapped().second) {
          detail::put_batch(own, kept.store.get(block));
        }
      }
      const detail::Bytes bytes = engine_.cluster().combine(std::move(own), detail::append_later);
      std::vector<Batch> batches;
      for (detail::WireReader in(bytes); !in.done();) {
        batches.push_back(in.get_batch());
      }
      const Batch rows = detail::concat(batches);
      ready_.push_back(pace_ == Pace::HoldAll ? Held(rows) : Held(store_.put(rows)));
      engine_.team().heed_stop();
    }
  }

  Dataset rows_;
  detail::Engine& engine_;
  detail::BlockStore store_;
  Pace pace_;
  std::shared_ptr<const Schema> schema_;
  std::vector<Lane> lanes_;
  bool has_gone_out_ = false;
  std::atomic<bool> is_abandoned_ = false;
  std::thread thread_;

  mutable std::mutex mutex_;  // for all that follows
  std::condition_variable turn_;
  bool is_jobs_turn_ = false;
  bool is_over_ = true;
  std::map<std::uint64_t, std::vector<Held>> splits_;  // of this round
  std::deque<Held> ready_;
  std::uint64_t bytes_ahead_ = 0;
  std::optional<Summary> summary_;
  std::exception_ptr failure_;
};

BatchReader::BatchReader(const Dataset& rows, bool holds_all)
    : state_(std::make_shared<State>(rows, holds_all)) {
  state_->start();
}

BatchReader::~BatchReader() { state_->abandon(); }

Schema BatchReader::schema() { return state_->schema(); }
std::optional<Batch> BatchReader::next() { return state_->next(); }
bool BatchReader::is_ready() const { return state_->is_ready(); }
std::optional<Summary> BatchReader::summary() const { return state_->summary(); }
void BatchReader::stop() { state_->stop(); }

}  // namespace quern
