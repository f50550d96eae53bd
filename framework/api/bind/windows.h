#pragma once

#include "api/bind/block.h"

namespace quern::detail {

/// Keys to order by, less a last `input_order()`, which asks for what ties do anyway.
std::vector<Item> without_input_order(std::vector<Item> keys);

/// Adds the columns of the keys to the scope's rows.
SeriesOrder bind_series_order(Scope& scope, const Over& over);

/// The edges of a clause "rows" or "range", for series that are ordered by `along`. With a null
/// pointer, those of the standard's default.
FrameRule bind_frame(Scope& scope, const Syntax* frame,
                     const std::vector<SeriesScope::Along>& along);

/// While it lives, the scope binds calls along the windows of a block.
class WindowBinder {
 public:
  WindowBinder(Scope& scope, const SelectBlock& block);
  WindowBinder(const WindowBinder&) = delete;
  WindowBinder& operator=(const WindowBinder&) = delete;
  ~WindowBinder() { scope_.bind_window = nullptr; }

  /// After the last call but those in `qualify`, which it binds. Their windows see all rows.
  void finish();

 private:
  struct WindowParts {
    Over over;
    const Syntax* frame = nullptr;
    bool is_written = false;  ///< with "over", and not the block's series
  };

  ExprPtr bind_call(const Syntax& call);
  ExprPtr bind_aggregate_call(const Syntax& call, const WindowParts& window);
  WindowParts parts_of(const Syntax& over, std::size_t usable_names) const;
  void bind_calls_in(const Syntax& syntax);

  Scope& scope_;
  const SelectBlock& block_;
  const WindowParts* enclosing_ = nullptr;  // of the call whose arguments are being bound
};

}  // namespace quern::detail
