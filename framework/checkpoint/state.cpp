#include "checkpoint/state.h"

#include "quern/context.h"
#include "quern/error.h"

namespace quern::detail {
namespace {

// Raise it when the state, an aggregator's state or the cutting of splits changes.
constexpr std::string_view format = "checkpoint 2";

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

}  // namespace

Bytes SavedState::bytes() const {
  Bytes out;
  put_text(out, format);
  put_text(out, version());
  put_text(out, identity);
  put(out, saves);
  put_all(out, retypings);
  put_text(out, target);
  put(out, bookmark);
  put_batch(out, merged_below);
  put_all(out, pieces);
  put_text(out, receipt);
  put(out, is_done);
  return out;
}

SavedState SavedState::of(std::string_view bytes) {
  WireReader in(bytes);
  const bool is_known = in.get_text() == format;
  if (const std::string_view writer = in.get_text(); !is_known) {
    throw Error("the checkpoint is of quern " + printable(writer) + ", which saves in another way",
                "finish the job with that version, or remove the folder to start afresh");
  }
  return {std::string(in.get_text()), in.get<std::uint32_t>(),    get_all<Retyping>(in),
          std::string(in.get_text()), in.get<Bookmark>(),         in.get_batch(),
          get_all<SavedPiece>(in),    std::string(in.get_text()), in.get<bool>()};
}

}  // namespace quern::detail
