#pragma once

#include <sys/types.h>

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "columns/descriptor.h"

namespace quern::detail {

/// A command that `sh -c` runs. What it prints is passed on during the calls that feed it, so
/// neither side waits for the other for ever. It is killed if it has not been finished.
class ChildProcess {
 public:
  using OnBytes = std::function<void(std::string_view bytes)>;

  /// `variables`, each as NAME=VALUE, join those of this process, less any that make it a rank.
  /// `on_wait` is called several times a second while it is waited for.
  ChildProcess(const std::string& command, std::vector<std::string> variables, OnBytes on_output,
               OnBytes on_messages, std::function<void()> on_wait);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  /// To its standard input. What it never reads is dropped.
  void write(std::string_view bytes);

  /// Waits for its end. Returns how it failed, such as "exited with status 3", or empty text.
  std::string finish();

 private:
  /// Returns whether anything moved.
  bool pump(std::string_view& input);
  bool is_printing() const { return outputs_[0].is_open() || outputs_[1].is_open(); }
  /// Whether it has failed, or has ended and all its output has come.
  bool is_over() const;
  int reap();

  pid_t id_ = 0;
  Descriptor input_;
  Descriptor its_input_;  // held, so that no write raises SIGPIPE
  std::array<Descriptor, 2> outputs_;
  std::array<OnBytes, 2> on_outputs_;
  std::function<void()> on_wait_;
};

}  // namespace quern::detail
