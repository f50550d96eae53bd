#include "runtime/split_scan.h"

#include <algorithm>

#include "runtime/engine.h"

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
  if (input == nullptr) {
    return nullptr;
  }
  return engine.side_log != nullptr ? engine.side_log : input->rejects();
}

void ScanRun::log(const std::vector<BadRow>& rows) const {
  Bytes bytes;
  for (const BadRow& row : rows) {
    rejects()->add(row.place, row.cause, row.text);
    if (checkpoint != nullptr) {
      put_row(bytes, row);
    }
  }
  if (!bytes.empty()) {
    checkpoint->put(SavedKind::Rejects, bytes);
  }
}

void ScanRun::restore_rejects() const {
  if (checkpoint != nullptr && rejects() != nullptr && engine.cluster().rank() == 0) {
    checkpoint->replay(SavedKind::Rejects, [this](std::string_view bytes, std::size_t) {
      for (WireReader in(bytes); !in.done();) {
        const BadRow row = get_row(in);
        rejects()->add(row.place, row.cause, row.text);
      }
    });
  }
}

std::vector<BadRow> ScanRun::gather(const std::vector<BadRow>& own, std::uint64_t last) const {
  std::vector<Bytes> outgoing(engine.cluster().size());
  for (const BadRow& row : own) {
    if (row.split <= last) {
      put_row(outgoing[0], row);
    }
  }
  std::vector<BadRow> all;
  for (const Bytes& theirs : engine.cluster().exchange(std::move(outgoing))) {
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
  const std::vector<Bytes> by_rank = engine.cluster().all_gather(own);
  WireReader in(*std::ranges::max_element(by_rank));  // the one that is not empty
  InputError error{in.get<std::uint64_t>(),
                   {0, std::string(in.get_text()), std::string(in.get_text())}};
  if (const auto retyping = in.get<std::optional<Retyping>>()) {
    input->retype(*retyping);
    if (checkpoint != nullptr) {
      checkpoint->start_over(*retyping);
    }
    throw StartOver();
  }
  return error;
}

void SplitScan::emit(const Batch& batch) {
  rows_ += batch.rows();
  run_.selection.push(admit(batch, run_.schema, "a source"), run_.consumer, task_);
}

// After a bad row it goes on in small steps, or a block of them would be converted over and over.
void SplitScan::emit_lazily(const TextRows& rows) {
  constexpr std::size_t small_step = 8;
  rows_ += rows.size();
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

std::optional<Retyping> SplitScan::retyping_for(const Fault& fault) const {
  if (!fault.misread) {
    return fault.retyping;
  }
  const auto field = std::ranges::find_if(run_.schema, [&](const Field& own) {
    return own.name == fault.misread->name && own.type == Type::Text;
  });
  const auto column = static_cast<std::size_t>(field - run_.schema.begin());
  const Type type = field != run_.schema.end() && run_.input->can_start_over()
                        ? run_.input->narrower_type(column, fault.misread->type)
                        : Type::Null;
  return type != Type::Null ? std::optional(Retyping{column, type}) : std::nullopt;
}

void SplitScan::set_aside(std::uint64_t position, Fault fault, std::string_view text) {
  fault.retyping = retyping_for(fault);
  if (fault.retyping || fault.is_doubt) {
    fault.retyping = run_.input->can_start_over() ? fault.retyping : std::nullopt;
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
  run_.engine.recorder().count_left_out(reason, rows);
}

void SplitScan::count_replaced(const std::string& column, std::uint64_t values) {
  run_.engine.recorder().count_replaced(column, values);
}

void SplitScan::finish(std::uint64_t bytes) {
  run_.consumer.end_split(task_);
  run_.engine.recorder().count_input(rows_, bytes);
  if (!rejected_.empty()) {
    count_left_out("bad rows set aside", rejected_.size());
  }
}

}  // namespace quern::detail
