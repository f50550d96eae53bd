#pragma once

// Options as plain data. Each front end spells, parses and explains them in its own way.

#include <span>
#include <string>
#include <vector>

#include "quern/options.h"

namespace quern::catalog {

struct Option {
  std::string name;        ///< such as "risk_free"
  std::string value_name;  ///< such as "SIZE"; empty for a switch
  std::string help;        ///< marked, as a message is
  Setter set;
  bool repeats = false;
  /// If it names an input: that, so that a front end may give it rows in place of paths.
  Input* input = nullptr;
};

/// Options under one heading of the help. Its texts are marked.
struct OptionGroup {
  std::string title;
  std::vector<Option> options;
  std::string in_short = {};  ///< what the help says in place of listing them, if anything
};

std::vector<Option> all_options(std::span<const OptionGroup> groups);

/// An option that adds to the paths of `input`, which must outlive it.
Option input_option(std::string name, std::string help, Input& input);

/// Checks the syntax too. `target` must outlive it.
Setter store_clause(std::string& target, Clause clause);

/// Such as "left".
JoinKind parse_join_kind(const std::string& text);

/// Sets an option to each of `values`. A switch that is on has the value "true".
void apply(const Option& option, std::span<const std::string> values);

/// What a checkpoint must know of a value, with what a file of settings holds.
std::string identity_of(const Option& option, const std::string& value);

}  // namespace quern::catalog
