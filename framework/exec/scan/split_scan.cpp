#include "exec/scan/split_scan.h"

#include <algorithm>

#include "exec/execute.h"
#include "exec/misread.h"

namespace quern::detail {

namespace {

void put_row(Bytes& out, const BadRow& row) {
  put(out, row.split);
  put(out, row.position);
  put_text(out, row.cause);
  put_text(out, row.text);
  put_text(out, row.place.file);
  put(out, row.place.line);
}

BadRow get_row(WireReader& in) {
  return {in.get<std::uint64_t>(),
          in.get<std::uint64_t>(),
          std::string(in.get_text()),
          std::string(in.get_text()),
          {std::string(in.get_text()), in.get<std::uint64_t>()}};
}

}  // namespace

RejectLog* ScanRun::rejects() const {
  if (!traits.has_places) {
    return nullptr;
  }
  return job.side_log != nullptr ? job.side_log : source.rejects();
}

void ScanRun::log(const std::vector<BadRow>& rows) const {
  Bytes bytes;
  for (const BadRow& row : rows) {
    rejects()->add(row.place, row.cause, row.text);
    if (job.checkpoint != nullptr) {
      put(bytes, job.number_of(source));
      put_row(bytes, row);
    }
  }
  if (!bytes.empty()) {
    job.saved_rejects->put(bytes, 0);
  }
}

void restore_rejects(Job& job) {
  if (job.cluster().rank() != 0) {
    return;
  }
  for (const SavedPiece& piece : job.saved_rejects->pieces()) {
    const Bytes bytes = job.saved_rejects->read(piece);
    for (WireReader in(bytes); !in.done();) {
      RejectLog* log = job.sources.at(in.get<std::size_t>())->rejects();
      const BadRow row = get_row(in);
      log->add(row.place, row.cause, row.text);
    }
  }
}

std::vector<BadRow> ScanRun::gather(const std::vector<BadRow>& own, std::uint64_t last) const {
  std::vector<Bytes> outgoing(job.cluster().size());
  for (const BadRow& row : own) {
    if (row.split <= last) {
      put_row(outgoing[0], row);
    }
  }
  std::vector<BadRow> all;
  for (const Bytes& theirs : job.cluster().exchange(std::move(outgoing))) {
    for (WireReader in(theirs); !in.done();) {
      all.push_back(get_row(in));
    }
  }
  std::ranges::stable_sort(all, {}, &BadRow::split);
  return all;
}

InputError ScanRun::share_failure(const std::exception_ptr& exception) const {
  Bytes own;
  try {
    if (exception) {
      std::rethrow_exception(exception);
    }
  } catch (const InputError& error) {
    put(own, error.position);
    put_text(own, error.fault.cause);
    put_text(own, error.fault.hint);
    put(own, error.fault.retyping);
  }
  const Bytes told = job.cluster().greatest(std::move(own));
  WireReader in(told);
  InputError error{in.get<std::uint64_t>(),
                   {0, std::string(in.get_text()), std::string(in.get_text())}};
  if (const auto retyping = in.get<std::optional<Retyping>>()) {
    start_over(job, source, *retyping);
  }
  start_over_if_misread(job, exception);
  return error;
}

bool SplitScan::may_pass(const Batch& least, const Batch& greatest) const {
  if (least.rows() != 1 || greatest.rows() != 1 || least.columns().size() != run_.schema.size() ||
      greatest.columns().size() != run_.schema.size()) {
    throw Error("a source's bounds must each be one row of its schema");
  }
  for (std::size_t i = 0; i < run_.schema.size(); ++i) {
    const auto& [low, high] = std::tie(least.columns()[i], greatest.columns()[i]);
    if ((low == nullptr) != (high == nullptr) ||
        (low && (low->type() != run_.schema[i].type || high->type() != low->type()))) {
      throw Error("a source's bounds of " + in_quotes(run_.schema[i].name) +
                  " are not both of its type");
    }
  }
  return detail::may_pass(run_.request.conditions, {least, greatest})[0];
}

std::uint64_t SplitScan::wanted_rows() const {
  const std::uint64_t limit = run_.request.limit;
  return limit == no_limit || !run_.request.conditions.empty() ? no_limit
                                                               : limit - std::min(limit, rows_);
}

void SplitScan::emit_unplaced(const LazyRows& rows) {
  rows_ += rows.size();
  for (std::size_t begin = 0; begin < rows.size(); begin += batch_rows) {
    run_.selection.push(rows, begin, std::min(begin + batch_rows, rows.size()), run_.consumer,
                        task_);
  }
}

void SplitScan::emit(const Batch& batch) {
  rows_ += batch.rows();
  run_.selection.push(admit(batch, run_.schema, "a source"), run_.consumer, task_);
}

// After a bad row it goes on in small steps, or a block of them would be converted over and over.
void SplitScan::emit_lazily(const TextRows& rows) {
  constexpr std::size_t small_step = 8;
  rows_ += rows.size();
  if (rows.size() != 0) {
    first_position_ = std::min(first_position_, rows.position(0));
    last_position_ = rows.position(rows.size() - 1);
  }
  for (std::size_t begin = 0, step = rows.size(); begin < rows.size();) {
    try {
      const std::size_t end = std::min(begin + step, rows.size());
      run_.selection.push(rows, begin, end, run_.consumer, task_);
      begin = end;
      step *= 4;
    } catch (const RowError& error) {
      set_aside(rows.position(error.fault.row), error.fault, rows.text(error.fault.row));
      begin = error.fault.row + 1;
      step = small_step;
    }
  }
}

void SplitScan::reject(std::uint64_t position, Fault fault, std::string_view text) {
  ++rows_;
  set_aside(position, std::move(fault), text);
}

void SplitScan::set_aside(std::uint64_t position, Fault fault, std::string_view text) {
  if (fault.misread) {
    fault.retyping = retyping_for(*fault.misread, run_.schema, run_.traits);
  }
  if (fault.retyping || fault.is_doubt) {
    fault.retyping = run_.traits.can_be_reread ? fault.retyping : std::nullopt;
    throw InputError(position, std::move(fault));
  }
  if (run_.rejects() == nullptr) {
    fault.hint += std::string(fault.hint.empty() ? "" : "; ") + "to set such rows aside, add " +
                  setting("rejects", "FILE");
    throw InputError(position, std::move(fault));
  }
  rejected_.push_back({task_.split, position, std::move(fault.cause), std::string(text)});
}

void SplitScan::count_left_out(const std::string& reason, std::uint64_t rows) {
  run_.job.recorder().count_left_out(reason, rows);
}

void SplitScan::count_replaced(const std::string& column, std::uint64_t values) {
  run_.job.recorder().count_replaced(column, values);
}

void SplitScan::finish(std::uint64_t bytes) {
  run_.consumer.end_split(task_);
  count(bytes);
}

void SplitScan::give_up() { count(last_position_ - std::min(first_position_, last_position_)); }

void SplitScan::count(std::uint64_t bytes) {
  run_.job.recorder().count_input(rows_, bytes);
  if (!rejected_.empty()) {
    count_left_out(Summary::set_aside, rejected_.size());
  }
}

}  // namespace quern::detail
