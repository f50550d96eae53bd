#include "checkpoint/state.h"

#include "quern/context.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

// Raise it when the state, an aggregator's state or the cutting of splits changes.
constexpr std::string_view format = "checkpoint 5";

template <class T>
void put_all(Bytes& out, const std::vector<T>& values) {
  put(out, values.size());
  for (const T& value : values) {
    put(out, value);
  }
}

template <class T>
std::vector<T> get_all(WireReader& in) {
  std::vector<T> values(in.get<std::size_t>());
  for (T& value : values) {
    value = in.get<T>();
  }
  return values;
}

std::map<std::string, LedgerEntry> get_ledgers(WireReader& in) {
  std::map<std::string, LedgerEntry> ledgers;
  for (auto left = in.get<std::size_t>(); left != 0; --left) {
    LedgerEntry& entry = ledgers[std::string(in.get_text())];
    entry = {std::string(in.get_text()), in.get<std::uint64_t>(), in.get<bool>(),
             Bytes(in.get_text()), get_all<SavedPiece>(in)};
  }
  return ledgers;
}

}  // namespace

Bytes SavedState::bytes() const {
  Bytes out;
  put_text(out, format);
  put_text(out, version());
  put_text(out, identity);
  put(out, saves);
  put_all(out, retypings);
  put_text(out, target);
  put(out, ledgers.size());
  for (const auto& [path, entry] : ledgers) {
    put_text(out, path);
    put_text(out, entry.kind);
    put(out, entry.id);
    put(out, entry.is_done);
    put_text(out, entry.mark);
    put_all(out, entry.lists);
  }
  put(out, ledgers_made);
  put(out, scans);
  put(out, fraction);
  put_text(out, receipt);
  put(out, is_done);
  put(out, may_have_committed);
  return out;
}

SavedState SavedState::of(std::string_view bytes) {
  WireReader in(bytes);
  const bool is_known = in.get_text() == format;
  if (const std::string_view writer = in.get_text(); !is_known) {
    throw Error(
        "the checkpoint is of quern " + printable(writer) + ", which saves in another way",
        "finish the job with the build that began it, or remove the folder to start afresh");
  }
  return {std::string(in.get_text()),
          in.get<std::uint64_t>(),
          get_all<SourceRetyping>(in),
          std::string(in.get_text()),
          get_ledgers(in),
          in.get<std::uint64_t>(),
          in.get<std::uint64_t>(),
          in.get<double>(),
          std::string(in.get_text()),
          in.get<bool>(),
          in.get<bool>()};
}

}  // namespace quern::detail
