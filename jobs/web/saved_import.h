#pragma once

// An import is a saved job of `quern import`, whose table `serve` has what only the page needs.

#include <map>
#include <string>
#include <vector>

#include "web/files.h"
#include "web/schedule.h"
#include "web/serve.h"

namespace quern::web {

using Texts = std::vector<std::string>;

struct SavedImport {
  std::string name;
  /// Those that the page may edit, and "inputs". A switch that is on has the value "true".
  std::map<std::string, Texts> options = {};
  Schedule schedule = {};
  std::string launcher = "local";  ///< or "mpirun" or "sbatch"
  std::int64_t ranks = 1;
  /// Groups of people.
  Texts admins = {};
  Texts viewers = {};

  /// Its file, which may have more options.
  std::string text = {};
  /// Why that cannot be read, if it cannot.
  std::string fault = {};
  /// Whether the fault is in a part that the editor does not show.
  bool needs_hand = false;

  /// The option's first value, or empty text.
  std::string value(const std::string& option) const;

  bool may_be_changed_by(const Person& person) const;
  bool may_be_seen_by(const Person& person) const;

  /// Those that show without opening an input, but for those of its paths.
  std::vector<Problem> problems() const;
};

SavedImport parse_import(const std::string& name, const std::string& text);

/// Its file: `text`, with the other members in the place of what that says of them.
std::string toml_of(const SavedImport& import);

/// A saved job of `quern query` that reads the same rows.
std::string reading_toml_of(const SavedImport& import);

/// As the page has it.
void to_json(Json& json, const SavedImport& import);
void from_json(const Json& json, SavedImport& import);

}  // namespace quern::web
