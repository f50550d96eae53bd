#pragma once

#include <cstdint>
#include <functional>
#include <map>

#include "columns/wire.h"

namespace quern::detail {

/// Where a sink notes what it has made of the rows, so that a job which resumes can make it again
/// without them.
class Journal {
 public:
  using Pieces = std::map<std::uint64_t, Bytes>;

  virtual ~Journal() = default;

  /// Adds a piece to the coming save. Those of one number are joined. For any thread.
  virtual void put(std::string_view bytes, std::uint64_t number) = 0;

  /// `saver` runs on all ranks just before each save, and may put more.
  virtual void on_save(std::function<void()> saver) = 0;

  /// Gives back all saved pieces, save after save and by their numbers. In each call of `use`,
  /// every rank gets the next ones, of about `bytes`. Collective.
  virtual void replay(std::size_t bytes, const std::function<void(Pieces own)>& use) = 0;
};

}  // namespace quern::detail
