// A writer's files begin with its token, and are its own while a file of that name, its claim,
// exists. It commits by writing the next manifest into the claim and linking that to the version's
// name. So whoever removes a claim has made sure, with no lock and no clock, that its writer will
// never commit, and may then remove the files that no manifest lists.
#pragma once

#include <chrono>

#include "table/folder.h"

namespace quern::detail {

class Claim {
 public:
  explicit Claim(const TableFolder& folder);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  const std::string& token() const { return token_; }

  /// Shows that the writer is alive.
  void renew() const;

  /// Makes `text` that version, durably. Returns false if the version exists.
  bool commit(std::uint64_t version, std::string_view text) const;

 private:
  const TableFolder& folder_;
  std::string token_;
  Descriptor file_;
};

/// Removes the claims of processes that have ended on this machine, and all that were not renewed
/// for `patience`. Returns whether there were any.
bool revoke_dead_claims(const TableFolder& folder, std::chrono::seconds patience);

/// Removes the files that quern wrote and that neither the newest manifest nor a claim accounts
/// for, and the partitions' folders that are then empty.
void remove_leftovers(const TableFolder& folder);

}  // namespace quern::detail
