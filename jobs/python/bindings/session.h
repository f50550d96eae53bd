#pragma once

// The process's one Context, and how Python's threads take turns at it.

#include <pybind11/pybind11.h>

#include <functional>
#include <memory>
#include <optional>

#include "quern/context.h"

namespace quern::python {

namespace py = pybind11;

/// A library that takes a stream may do so for the very job that has the turn, and then cannot
/// wait.
enum class Caller : std::uint8_t { User, Library };

/// Runs `work` on a thread of its own, once no other call uses the context. The caller may hold the
/// GIL, and waits without it. Python's main thread meanwhile shows progress and handles signals. If
/// that raises, the work is told to stop, and may outlive this call: it must own all that it uses.
void run_in_turn(std::function<void(Context&)> work, Caller caller = Caller::User);

/// The same for work that has a result.
template <class Work>
auto in_turn(Work work, Caller caller = Caller::User) {
  const auto result = std::make_shared<std::optional<std::invoke_result_t<Work, Context&>>>();
  run_in_turn(
      [result, work = std::move(work)](Context& context) { result->emplace(work(context)); },
      caller);
  return std::move(result->value());  // NOLINT(bugprone-unchecked-optional-access)
}

/// Runs `work` at once if no call uses the context, and otherwise not at all.
void run_if_idle(const std::function<void()>& work);

/// `change` edits a copy of the settings. Collective.
void configure(const std::function<void(Settings&)>& change);

/// When the module is imported.
void open_session();

/// Stops what is running, and leaves the other ranks. Once Python `is_exiting`, its other threads
/// get no further. Collective.
void close_session(bool is_exiting);

/// Gives up the GIL, if this thread has it.
class WithoutGil {
 public:
  WithoutGil() : state_(PyGILState_Check() != 0 ? PyEval_SaveThread() : nullptr) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

/// Holds the GIL, on a thread of the engine, for a call of the user's code.
class InFunction {
 public:
  InFunction();
  InFunction(const InFunction&) = delete;
  InFunction& operator=(const InFunction&) = delete;
  ~InFunction();

 private:
  py::gil_scoped_acquire gil_;
};

/// While one lives, a job waits for another library.
class InOtherLibrary {
 public:
  InOtherLibrary();
  InOtherLibrary(const InOtherLibrary&) = delete;
  InOtherLibrary& operator=(const InOtherLibrary&) = delete;
  ~InOtherLibrary();
};

/// A reference that any thread may copy and drop, with no GIL.
using SharedObject = std::shared_ptr<const py::object>;
SharedObject share_object(py::object object);

}  // namespace quern::python
