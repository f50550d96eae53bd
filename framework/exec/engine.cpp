#include "exec/engine.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "cluster/launch.h"
#include "cluster/machine.h"
#include "columns/spare_room.h"
#include "expr/functions/functions.h"
#include "kernels/parse_value.h"
#include "kernels/target.h"
#include "shuffle/block_store.h"

namespace quern::detail {
namespace {

constexpr std::size_t max_threads = 4096;
constexpr std::uint64_t mebibyte = 1 << 20;

// A run needs about 3 times its size while it is sorted. A round is held up to 8 times over:
// loaded, sent, received, sorted, computed and encoded. Sizes stop growing where the caches do.
// Ranks lose some time whenever they meet, and their messages shrink as they grow in number, so
// their rounds are longer. They also hold the next round, which is on its way.
void divide_memory(std::uint64_t memory, std::size_t ranks, std::size_t threads,
                   Workspace& workspace) {
  const std::uint64_t most_of_round = memory / (ranks == 1 ? 20 : 24);
  const std::uint64_t length =
      std::clamp<std::uint64_t>(most_of_round / (8 * threads * mebibyte), 1, ranks == 1 ? 1 : 4);
  workspace.resident_limit = memory / 10 * 3;
  workspace.run_bytes = std::clamp<std::uint64_t>(memory / 12 / threads, 1, 16 * mebibyte);
  workspace.block_bytes = std::clamp<std::uint64_t>(memory / 1024, 128, mebibyte / 8);
  workspace.slices = 8 * threads * length;
  workspace.round_bytes = std::clamp<std::uint64_t>(most_of_round, 1, workspace.slices * mebibyte);
  workspace.fan_in = memory / 6 / workspace.block_bytes;
  workspace.table_bytes = std::min(memory / 24, 128 * mebibyte);
  const std::uint64_t claimed = workspace.resident_limit + 3 * workspace.run_bytes * threads +
                                (ranks == 1 ? 8 : 10) * workspace.round_bytes +
                                4 * workspace.table_bytes;
  workspace.spare = memory - std::min(memory, claimed);
}

/// Its positions are its blocks.
class StoredSpool final : public Spool {
 public:
  StoredSpool(Workspace& workspace, Schema schema)
      : schema_(std::move(schema)), store_(workspace) {}

  void add(const Batch& rows) override { blocks_.push_back(store_.put(rows)); }

  Schema schema() const override { return schema_; }
  std::uint64_t size() const override { return blocks_.size(); }
  std::uint64_t bytes_per_position() const override { return 256 * batch_rows; }

  void read(Split split, Scan& scan) const override {
    for (std::uint64_t block = split.begin; block < split.end; ++block) {
      scan.emit(store_.get(blocks_[block]));
    }
  }

 private:
  Schema schema_;
  BlockStore store_;
  std::vector<Block> blocks_;
};

}  // namespace

Engine::Engine(std::shared_ptr<Cluster> cluster)
    : cluster_(std::move(cluster)),
      kernels_(choose_kernels()),
      functions_(built_in_functions()),
      aggregates_(built_in_aggregates()),
      series_functions_(built_in_series_functions()) {
  functions_["today"] = [this](Call& call) { return define_today(call, today_); };
}

void Engine::note_user_code(const void* address) {
  const std::scoped_lock lock(mutex_);
  user_code_.insert(address);
}

std::vector<const void*> Engine::user_code() const {
  const std::scoped_lock lock(mutex_);
  return {user_code_.begin(), user_code_.end()};
}

std::vector<std::string> Engine::function_names() const {
  std::vector<std::string> names;
  const auto add = [&names](const auto& definitions) {
    for (const auto& [name, definition] : definitions) {
      names.push_back(name);
    }
  };
  add(functions_);
  add(aggregates_);
  add(series_functions_);
  return names;
}

bool Engine::is_aggregate(const Syntax& syntax) const {
  return syntax.kind == Syntax::Kind::Call && aggregates_.contains(syntax.text);
}

bool Engine::is_series_function(const Syntax& syntax) const {
  return syntax.kind == Syntax::Kind::Call && series_functions_.contains(syntax.text);
}

Binder Engine::row_binder(const Schema& schema) const {
  const auto intercept = [this, &schema](const Syntax& syntax) -> ExprPtr {
    const bool is_series = is_series_function(syntax);
    if (!is_series && !is_aggregate(syntax)) {
      return nullptr;
    }
    if (syntax.clause("over") != nullptr) {
      throw syntax.point_at(
          Error("a window cannot stand here",
                syntax.source->is_sql
                    ? "it may in select, qualify and order by"
                    : "select it under a name, and use that name in " + setting("having")));
    }
    if (syntax.source->is_sql) {
      throw syntax.point_at(
          is_series
              ? Error(syntax.text + " needs a window", "add over (partition by ... order by ...)")
              : Error(syntax.text + " is an aggregate, where a value of one row is needed",
                      "a condition on groups goes in having"));
    }
    // An earlier step's "count(*)" is a column of that name.
    // Letter case counts within quotes.
    const std::string name = syntax.written();
    if (const auto column = find_field(schema, name);
        column && (schema[*column].name == name || name.find('\'') == std::string::npos)) {
      return column_expr(schema, *column);
    }
    throw syntax.point_at(
        is_series
            ? Error(syntax.text + " runs along a series, and here is none",
                    "select it with " + setting("over", "KEYS") + " " +
                        setting("along", "COLUMNS") + ", and use it in later steps by its name")
            : Error(syntax.text + " is an aggregate, where a value of one row is needed",
                    "select it under a name, and use that name in " + setting("having") + " or " +
                        setting("order_by")));
  };
  return {schema, functions_, intercept, function_names()};
}

std::string Engine::node_name() const { return host_name(); }

std::vector<std::uint64_t> Engine::share_out(
    std::size_t count, const std::function<std::uint64_t(std::size_t)>& work) {
  std::vector<std::uint64_t> own((count + ranks() - 1 - rank()) / ranks());
  team_.for_each(own.size(), [&](std::size_t index, std::size_t) {
    own[index] = work(index * ranks() + rank());
  });
  return gather_dealt(*cluster_, own, count);
}

std::optional<Host::Failure> Engine::try_each(std::size_t count, const Work& work) {
  const auto failure = team_.try_each(count, [&](std::size_t task, std::size_t) { work(task); });
  return failure ? std::optional(Failure{failure->task, failure->exception}) : std::nullopt;
}

std::shared_ptr<Spool> Engine::spool(Schema schema) {
  return std::make_shared<StoredSpool>(workspace_, std::move(schema));
}

void Engine::settle_paused_job(PausedJob::Way way) {
  if (paused_job) {
    std::exchange(paused_job, nullptr)->settle(way);
  }
}

void Engine::leave_ranks() {
  settle_paused_job(PausedJob::Way::Stop);
  cluster_ = std::make_shared<Cluster>();
}

void Engine::together(const std::function<void()>& work) {
  if (team_.is_at_work()) {
    throw Error("a job cannot run inside a function of another job",
                "collect what the function needs before, and capture it");
  }
  settle_paused_job();
  try {
    work();
    cluster_->barrier();
  } catch (...) {
    cluster_->fail(std::current_exception());
  }
}

void Engine::configure(const Settings& settings) {
  together([&] {
    if (settings.threads > max_threads) {
      throw Error::usage(
          fmt::format("{} threads are more than the limit of {}", settings.threads, max_threads));
    }
    const Share share = fair_share(*cluster_);
    settings_ = settings;
    settings_.threads =
        settings.threads != 0 ? settings.threads : std::min(share.threads, max_threads);
    settings_.memory = cluster_->min(settings.memory != 0 ? settings.memory : share.memory);
    settings_.split_size = cluster_->max(settings.split_size);
    if (settings_.scratch.empty()) {
      const char* folder = std::getenv("TMPDIR");
      settings_.scratch = folder != nullptr && *folder != '\0' ? folder : "/tmp";
    }
    warning_ = is_launched(*cluster_) ? binding_warning(share, settings_.threads) : "";
    warning_ = cluster_->greatest(warning_);
    most_threads_ = cluster_->max(settings_.threads);
    today_ = static_cast<std::int64_t>(cluster_->min(static_cast<std::uint64_t>(current_day())));
    if (!settings.today.empty()) {
      const std::optional<Moment> day = parse_moment(settings.today);
      today_ =
          day && day->type == Type::Date
              ? day->days
              : throw Error::usage(in_quotes(settings.today) + " is not a date such as 2024-05-06")
                    .at(Setting{"today"});
    }
    team_ = Team(settings_.threads, settings_.stop);
    divide_memory(settings_.memory, ranks(), most_threads_, workspace_);
    fit_kept_memory(settings_.memory);
    limit_spare_room(std::min(settings_.memory / 32 / most_threads_, 16 * mebibyte));
    workspace_.scratch = settings_.scratch;
  });
}

}  // namespace quern::detail
