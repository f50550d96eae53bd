#include "exec/recorder.h"

#include <algorithm>
#include <array>

#include "checkpoint/checkpoint.h"
#include "cluster/machine.h"
#include "columns/building.h"
#include "exec/engine.h"

namespace quern::detail {

namespace {

/// Of some ranks, in a phase or a job.
struct Effort {
  double seconds = 0;
  double all_busy = 0;
  double most_busy = 0;
  std::uint64_t peak_memory = 0;
  std::array<std::uint64_t, 5> counts = {};

  Effort with(Effort other) const {
    std::ranges::transform(counts, other.counts, other.counts.begin(), std::plus());
    return {std::max(seconds, other.seconds), all_busy + other.all_busy,
            std::max(most_busy, other.most_busy), std::max(peak_memory, other.peak_memory),
            other.counts};
  }
};

void add_counts_to(Summary& total, std::string_view bytes) {
  WireReader in(bytes);
  for (std::uint64_t* count :
       {&total.rows_read, &total.bytes_read, &total.rows_written, &total.rows_unmatched}) {
    *count += in.get<std::uint64_t>();
  }
  for (auto* counts : {&total.left_out, &total.replaced}) {
    for (auto left = in.get<std::size_t>(); left != 0; --left) {
      const std::string name(in.get_text());
      (*counts)[name] += in.get<std::uint64_t>();
    }
  }
  while (!in.done()) {
    const std::string name(in.get_text());
    add_to_counter(total.counters[name], in.get<std::int64_t>(), name);
  }
}

Bytes counts_of(const Summary& summary) {
  Bytes bytes;
  put(bytes, std::array{summary.rows_read, summary.bytes_read, summary.rows_written,
                        summary.rows_unmatched});
  for (const auto* counts : {&summary.left_out, &summary.replaced}) {
    put(bytes, counts->size());
    for (const auto& [name, count] : *counts) {
      put_text(bytes, name);
      put(bytes, count);
    }
  }
  for (const auto& [name, count] : summary.counters) {
    put_text(bytes, name);
    put(bytes, count);
  }
  return bytes;
}

}  // namespace

void Recorder::start_over() {
  end_phase();
  std::vector<Phase> phases = std::move(own_.phases);
  if (!phases.empty()) {
    phases.back().name += " (given up)";
  }
  own_ = {};
  own_.phases = std::move(phases);
}

Recorder::Reading Recorder::read_counters() const {
  return {Clock::now(), engine_.team().busy_seconds(), engine_.cluster().bytes_sent(),
          engine_.cluster().messages(), engine_.workspace().spilled};
}

void Recorder::end_phase() {
  if (busy_seconds_.size() == own_.phases.size()) {
    return;
  }
  const Reading now = read_counters();
  Phase& phase = own_.phases.back();
  phase.seconds = std::chrono::duration<double>(now.time - phase_start_.time).count();
  phase.bytes_sent = now.sent - phase_start_.sent;
  phase.messages = now.messages - phase_start_.messages;
  phase.bytes_spilled = now.spilled - phase_start_.spilled;
  phase.peak_memory = peak_memory();
  busy_seconds_.push_back(now.busy_seconds - phase_start_.busy_seconds);
}

void Recorder::start_phase(std::string name) {
  end_phase();
  own_.phases.push_back({std::move(name)});
  phase_start_ = read_counters();
  progress(0);
}

void Recorder::add_input(std::string description) { own_.inputs.push_back(std::move(description)); }

void Recorder::progress(double fraction) const {
  if (const auto& on_status = engine_.settings().on_status; on_status || reported_ != nullptr) {
    const RankStatus status{
        engine_.cluster().rank(), host_name(),  own_.phases.back().name, fraction, own_.rows_read,
        own_.bytes_read,          peak_memory()};
    if (on_status) {
      on_status(status);
    }
    if (reported_ != nullptr) {
      reported_->report(status);
    }
  }
  if (engine_.cluster().rank() == 0 && engine_.settings().on_progress) {
    engine_.settings().on_progress({own_.phases.back().name, fraction});
  }
}

void Recorder::count_rows(std::uint64_t rows) {
  const std::scoped_lock lock(mutex_);
  own_.phases.back().rows += rows;
}

void Recorder::count_input(std::uint64_t rows, std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  own_.phases.back().rows += rows;
  own_.phases.back().bytes_read += bytes;
  own_.rows_read += rows;
  own_.bytes_read += bytes;
}

void Recorder::count_written(std::uint64_t rows) {
  const std::scoped_lock lock(mutex_);
  own_.rows_written += rows;
}

void Recorder::count_unmatched(std::uint64_t rows) {
  const std::scoped_lock lock(mutex_);
  own_.rows_unmatched += rows;
}

void Recorder::count_left_out(const std::string& reason, std::uint64_t rows) {
  const std::scoped_lock lock(mutex_);
  own_.left_out[reason] += rows;
}

void Recorder::count_replaced(const std::string& column, std::uint64_t values) {
  const std::scoped_lock lock(mutex_);
  own_.replaced[column] += values;
}

void Recorder::count(const std::string& counter, std::int64_t amount) {
  constexpr std::size_t most_counters = 10'000;
  const std::scoped_lock lock(mutex_);
  add_to_counter(own_.counters[counter], amount, counter);
  if (own_.counters.size() > most_counters) {
    throw Error("the job has more than the limit of 10,000 counters",
                "count by a key in a grouping instead");
  }
}

void Recorder::count(const BatchBuilder& counted) {
  for (const auto& [counter, amount] : Building::counters(counted)) {
    count(counter, amount);
  }
}

std::string Recorder::all_counts() {
  return engine_.cluster().combine(counts_of(own_), [](Bytes& all, std::string_view later) {
    Summary total;
    add_counts_to(total, all);
    add_counts_to(total, later);
    all = counts_of(total);
  });
}

void Recorder::add_counts(std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  add_counts_to(own_, bytes);
}

Summary Recorder::finish_job() {
  end_phase();
  Bytes bytes;
  put(bytes, Effort{.seconds = std::chrono::duration<double>(Clock::now() - job_start_).count()});
  for (std::size_t i = 0; const Phase& phase : own_.phases) {
    const double busy = busy_seconds_[i++];
    put(bytes, Effort{phase.seconds,
                      busy,
                      busy,
                      phase.peak_memory,
                      {phase.rows, phase.bytes_read, phase.bytes_sent, phase.bytes_spilled,
                       phase.messages}});
  }
  bytes += engine_.kernels();
  Summary total;
  add_counts_to(total, all_counts());
  total.inputs = own_.inputs;
  // The kernels stay those of rank 0.
  bytes = engine_.combine(std::move(bytes), [this](Bytes& all, std::string_view later) {
    WireReader ours(all);
    WireReader theirs(later);
    Bytes both;
    for (std::size_t i = 0; i <= own_.phases.size(); ++i) {
      put(both, ours.get<Effort>().with(theirs.get<Effort>()));
    }
    all = both.append(ours.rest());
  });
  WireReader in(bytes);
  total.seconds = in.get<Effort>().seconds;
  for (const Phase& own : own_.phases) {
    const auto [seconds, all_busy, most_busy, peak_memory, counts] = in.get<Effort>();
    const auto [rows, read, sent, spilled, messages] = counts;
    const double imbalance =
        all_busy > 0 ? most_busy * static_cast<double>(engine_.ranks()) / all_busy : 1;
    total.phases.push_back({.name = own.name,
                            .seconds = seconds,
                            .rows = rows,
                            .bytes_read = read,
                            .bytes_sent = sent,
                            .bytes_spilled = spilled,
                            .peak_memory = peak_memory,
                            .imbalance = imbalance,
                            .messages = messages});
  }
  total.kernels = in.rest();
  return total;
}

}  // namespace quern::detail
