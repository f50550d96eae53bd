// The engine pushes rows and a reader pulls them, so the job is a coroutine: it has a thread of its
// own, and that runs only while the reader's waits.

#include "quern/batch_reader.h"

#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <thread>
#include <variant>

#include "api/run.h"
#include "columns/rows.h"
#include "exec/keep.h"

namespace quern {
namespace {

constexpr const char* way_around = "materialize the rows, and stream those";

void expect_promised(const Schema& promised, const Schema& now) {
  for (std::size_t i = 0; i < promised.size(); ++i) {
    if (const StoredType type(now.at(i).type, now[i].bits);
        type != StoredType(promised[i].type, promised[i].bits)) {
      throw Error("the column " + in_quotes(now[i].name) + " proved to be of " +
                      std::string(type_name(type)) + ", but the stream has it as " +
                      std::string(type_name(promised[i].type)),
                  "give the input's column its type with " + setting("type", "NAME=TYPE") +
                      ", or " + way_around);
    }
  }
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
        pace_(holds_all ? Pace::HoldAll : Pace::AsTaken),
        schema_(std::make_shared<const Schema>(rows_.schema())) {
    if (holds_all) {
      engine_.together([this] { summary_ = run_at_once(); });
      is_over_ = true;
    }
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
      thread_.joinable() ? void(engine_.paused_job = nullptr) : start();
      let_job_run(pace_);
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
    has_gone_out_ = true;
    lock.unlock();
    const auto* block = std::get_if<detail::Block>(&held.rows);
    const Batch rows = block != nullptr ? store_.get(*block) : std::get<Batch>(held.rows);
    return Batch(held.count, detail::slice(rows, rows.rows() - held.count, held.count).columns(),
                 schema_);
  }

  void abandon() { is_abandoned_ = true; }

  void stop() {
    if (engine_.paused_job.get() == this) {
      engine_.settle_paused_job(Way::Stop);
    }
  }

  // A library that has all that it wants may keep its stream open, so finishing could be endless.
  void settle(Way way) override {
    const auto is_steady = [](const auto& source) {
      return source->traits().can_be_reread && !source->fingerprint().empty();
    };
    const bool stops = way == Way::Stop || is_abandoned_;
    is_yielding_ =
        !stops && way == Way::Yield && std::ranges::all_of(rows_.recipe()->sources(), is_steady);
    let_job_run(stops || is_yielding_ ? Pace::Stop : Pace::StoreAll);
  }

  detail::Intake prepare(const Schema& schema, const detail::Saving& /*saving*/) override {
    expect_schema(schema);
    const detail::Plan& plan = rows_.recipe()->plan();
    const std::scoped_lock lock(mutex_);
    if (!has_gone_out_) {
      ready_.clear();
      rows_made_ = 0;
    } else if (!std::exchange(is_yielding_, false) || !plan_ || !plan.is(*plan_)) {
      throw Error("the input had to be read anew, but its first rows had gone out", way_around);
    }
    plan_ = plan;
    rows_to_skip_ = rows_made_;
    lanes_.assign(engine_.team().threads(), {});
    splits_.clear();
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
      Held held = hold(rows);
      const std::scoped_lock lock(mutex_);
      bytes_ahead_ += rows.bytes();
      splits_[task.split].push_back(std::move(held));
    }
  }

  // Before the first rows go out it runs further ahead, as wrong guesses tend to show early.
  bool end_round() override {
    std::unique_lock lock(mutex_);
    const std::uint64_t lead =
        has_gone_out_ ? 1 : std::clamp<std::uint64_t>(engine_.settings().memory / 16, 1, 64 << 20);
    for (auto& [split, pieces] : std::exchange(splits_, {})) {
      for (Held& piece : pieces) {
        const std::uint64_t skipped = std::min(rows_to_skip_, piece.count);
        rows_to_skip_ -= skipped;
        piece.count -= skipped;
        rows_made_ += piece.count;
        if (piece.count != 0) {
          ready_.push_back(std::move(piece));
        }
      }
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

  /// The last so many of some rows.
  struct Held {
    std::variant<Batch, detail::Block> rows;
    std::uint64_t count;
  };

  struct Lane {
    std::vector<Batch> batches;
    std::size_t rows = 0;
  };

  static constexpr std::size_t long_batch = 1 << 17;

  Held hold(const Batch& rows) {
    return pace_ == Pace::StoreAll ? Held{store_.put(rows), rows.rows()} : Held{rows, rows.rows()};
  }

  void expect_schema(const Schema& schema) {
    if (pace_ == Pace::HoldAll) {
      schema_ = std::make_shared<const Schema>(schema);
    }
    expect_promised(*schema_, schema);
  }

  // It runs again only once, or two readers would take turns for ever.
  void start() {
    engine_.settle_paused_job();
    pace_ = is_yielding_ || engine_.ranks() > 1 ? Pace::StoreAll : Pace::AsTaken;
    process_ = getpid();
    thread_ = std::thread([this] { run(); });
  }

  void run() {
    std::optional<Summary> summary;
    std::exception_ptr failure;
    std::unique_lock lock(mutex_);
    turn_.wait(lock, [this] { return is_jobs_turn_; });
    lock.unlock();
    try {
      engine_.together([&] { summary = run_at_once(); });
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    is_over_ = !is_yielding_ || pace_ != Pace::Stop;
    summary_ = std::move(summary);
    failure_ = is_over_ ? failure : nullptr;
    has_thread_ended_ = true;
    is_jobs_turn_ = false;
    turn_.notify_all();
  }

  void let_job_run(Pace pace) {
    std::unique_lock lock(mutex_);
    if (process_ != getpid()) {
      failure_ =
          std::make_exception_ptr(Error("a stream that was open at a fork cannot go on after it"));
      is_over_ = true;
      new std::shared_ptr(shared_from_this());  // Its thread is not here, and can never be joined.
      return;
    }
    pace_ = pace;
    is_jobs_turn_ = true;
    turn_.notify_all();
    turn_.wait(lock, [this] { return !is_jobs_turn_; });
    if (std::exchange(has_thread_ended_, false)) {
      thread_.join();
    } else {
      engine_.paused_job = shared_from_this();
    }
  }

  Summary run_at_once() {
    return engine_.ranks() == 1 ? run_job(rows_, *this) : share_among_ranks();
  }

  // Each rank keeps what it makes, and then hands the others one split at a time.
  Summary share_among_ranks() {
    detail::Keeper keeper(engine_);
    Summary summary = run_job(rows_, keeper);
    detail::KeptRows& kept = *keeper.kept();
    expect_schema(kept.schema);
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
      engine_.team().heed_stop();
      const std::scoped_lock lock(mutex_);
      ready_.push_back(hold(detail::concat(batches)));
    }
    return summary;
  }

  Dataset rows_;
  detail::Engine& engine_;
  detail::BlockStore store_;
  Pace pace_;
  std::shared_ptr<const Schema> schema_;
  std::vector<Lane> lanes_;
  std::optional<detail::Plan> plan_;  // that made the rows so far
  bool is_yielding_ = false;
  pid_t process_ = 0;
  std::atomic<bool> is_abandoned_ = false;
  std::thread thread_;

  mutable std::mutex mutex_;  // for all that follows
  std::condition_variable turn_;
  bool is_jobs_turn_ = false;
  bool has_thread_ended_ = false;
  bool is_over_ = false;
  bool has_gone_out_ = false;
  std::uint64_t rows_made_ = 0;
  std::uint64_t rows_to_skip_ = 0;
  std::map<std::uint64_t, std::vector<Held>> splits_;  // of this round
  std::deque<Held> ready_;
  std::uint64_t bytes_ahead_ = 0;
  std::optional<Summary> summary_;
  std::exception_ptr failure_;
};

BatchReader::BatchReader(const Dataset& rows, bool holds_all)
    : state_(std::make_shared<State>(rows, holds_all)) {}

BatchReader::~BatchReader() { state_->abandon(); }

Schema BatchReader::schema() { return state_->schema(); }
std::optional<Batch> BatchReader::next() { return state_->next(); }
bool BatchReader::is_ready() const { return state_->is_ready(); }
std::optional<Summary> BatchReader::summary() const { return state_->summary(); }
void BatchReader::stop() { state_->stop(); }

void finish_reading(Context& context) {
  context.engine().settle_paused_job(detail::PausedJob::Way::Finish);
}

}  // namespace quern
