#include "exec/recorder.h"

#include <algorithm>
#include <array>

#include "checkpoint/checkpoint.h"
#include "cluster/machine.h"
#include "exec/engine.h"

namespace quern::detail {

namespace {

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
  return {Clock::now(), Team::busy_seconds(), engine_.cluster().bytes_sent(),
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
  if (reported_ != nullptr) {
    reported_->report({engine_.cluster().rank(), host_name(), own_.phases.back().name, fraction,
                       own_.rows_read, own_.bytes_read, peak_memory()});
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

std::string Recorder::counts() {
  const std::scoped_lock lock(mutex_);
  Bytes bytes;
  put(bytes, std::array{own_.rows_read, own_.bytes_read, own_.rows_written, own_.rows_unmatched});
  for (const auto* counts : {&own_.left_out, &own_.replaced}) {
    put(bytes, counts->size());
    for (const auto& [name, count] : *counts) {
      put_text(bytes, name);
      put(bytes, count);
    }
  }
  return bytes;
}

void Recorder::add_counts(std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  add_counts_to(own_, bytes);
}

Summary Recorder::finish_job() {
  end_phase();
  Bytes bytes;
  put_text(bytes, engine_.kernels());
  put(bytes, std::chrono::duration<double>(Clock::now() - job_start_).count());
  put_text(bytes, counts());
  for (std::size_t i = 0; i < own_.phases.size(); ++i) {
    const Phase& phase = own_.phases[i];
    put(bytes, std::array{phase.seconds, busy_seconds_[i]});
    put(bytes, std::array{phase.rows, phase.bytes_read, phase.bytes_sent, phase.bytes_spilled,
                          phase.messages, phase.peak_memory});
  }
  Summary total;
  total.inputs = own_.inputs;
  total.phases.resize(own_.phases.size());
  std::vector<double> all_busy(own_.phases.size());
  std::vector<double> most_busy(own_.phases.size());
  for (const Bytes& theirs : engine_.cluster().all_gather(bytes)) {
    WireReader in(theirs);
    const std::string_view kernels = in.get_text();
    total.kernels = total.kernels.empty() ? std::string(kernels) : total.kernels;
    total.seconds = std::max(total.seconds, in.get<double>());
    add_counts_to(total, in.get_text());
    for (std::size_t i = 0; i < total.phases.size(); ++i) {
      Phase& phase = total.phases[i];
      phase.name = own_.phases[i].name;
      phase.seconds = std::max(phase.seconds, in.get<double>());
      const auto busy = in.get<double>();
      all_busy[i] += busy;
      most_busy[i] = std::max(most_busy[i], busy);
      phase.imbalance =
          all_busy[i] > 0
              ? most_busy[i] * static_cast<double>(engine_.cluster().size()) / all_busy[i]
              : 1;
      for (std::uint64_t* count : {&phase.rows, &phase.bytes_read, &phase.bytes_sent,
                                   &phase.bytes_spilled, &phase.messages}) {
        *count += in.get<std::uint64_t>();
      }
      phase.peak_memory = std::max(phase.peak_memory, in.get<std::uint64_t>());
    }
  }
  return total;
}

}  // namespace quern::detail
