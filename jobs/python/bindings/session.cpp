// A call gets a new thread, so OpenMP's threads end with it and the process can fork afterwards.

#include "python/bindings/session.h"

#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "python/bindings/spelling.h"
#include "quern/launch.h"

namespace quern::python {
namespace {

using namespace std::chrono_literals;

struct Session {
  std::unique_ptr<Context> context;
  Settings settings;
  std::chrono::sys_days configured_day;
  std::atomic<bool> stop = false;
  std::atomic<bool> is_exiting = false;
  std::atomic<int> other_libraries = 0;
  std::set<unsigned long> threads_in_functions;  // under the GIL
  unsigned long main_thread = 0;
  pid_t process = 0;

  std::mutex mutex;  // for all that follows
  std::condition_variable changed;
  bool is_busy = false;
  bool is_closed = false;
  std::string phase;
  double fraction = 0;
};

// It is never destroyed, as datasets may live until the process ends.
Session& session() {
  static auto* const only = new Session;
  return *only;
}

thread_local bool is_in_function = false;

bool is_main_thread() { return PyThread_get_thread_ident() == session().main_thread; }

// Python would end the thread by unwinding it, which aborts the process.
[[noreturn]] void sleep_for_ever() {
  while (true) {
    pause();
  }
}

void handle_signals() {
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) {
    throw py::error_already_set();
  }
}

// On the main thread, `meanwhile` runs now and then.
void wait_until(std::unique_lock<std::mutex>& lock, const std::function<bool()>& is_done,
                const std::function<void()>& meanwhile = handle_signals) {
  while (!session().changed.wait_for(lock, 50ms, is_done)) {
    if (is_main_thread()) {
      lock.unlock();
      meanwhile();
      lock.lock();
    }
  }
}

void take_turn(Caller caller) {
  Session& own = session();
  std::unique_lock lock(own.mutex);
  const bool may_be_awaited = caller == Caller::Library && !is_main_thread();
  if (!is_in_function) {
    wait_until(lock, [&] { return !own.is_busy || (may_be_awaited && own.other_libraries != 0); });
  }
  if (own.is_exiting && !is_main_thread()) {
    lock.unlock();
    sleep_for_ever();
  }
  if (own.is_busy) {
    throw Error("quern cannot be called from within one of its jobs",
                "compute what the job needs beforehand, as with materialize() or to_arrow()");
  }
  if (own.is_closed) {
    throw Error("quern has left the other ranks, as MPI or Python is ending");
  }
  own.is_busy = true;
  own.phase.clear();
}

void end_turn(bool* is_done = nullptr) {
  Session& own = session();
  const std::scoped_lock lock(own.mutex);
  if (is_done != nullptr) {
    *is_done = true;
  }
  own.is_busy = false;
  own.stop = false;
  own.changed.notify_all();
}

std::chrono::sys_days day_now() {
  return std::chrono::floor<std::chrono::days>(std::chrono::system_clock::now());
}

// On the caller's thread, which is then the one to end MPI. `today()` goes by the last `configure`.
void prepare_context() {
  Session& own = session();
  if (!own.context) {
    {
      const py::gil_scoped_acquire gil;
      py::module_::import("quern._launch").attr("check_mpi")();
    }
    own.context = std::make_unique<Context>(own.settings);
    if (own.context->ranks() > 1) {
      before_mpi_ends([] { close_session(false); });
    }
    if (!own.context->warning().empty() && own.context->rank() == 0) {
      const py::gil_scoped_acquire gil;
      py::module_::import("quern._errors")
          .attr("warn")(spelled(own.context->warning(), python_spelling));
    }
  } else if (own.context->ranks() == 1 && own.configured_day != day_now()) {
    own.context->configure(own.settings);
  }
  own.configured_day = day_now();
}

void interrupt_functions() {
  const py::gil_scoped_acquire gil;
  for (const unsigned long thread : session().threads_in_functions) {
    PyThreadState_SetAsyncExc(thread, PyExc_KeyboardInterrupt);
  }
}

/// Shows how far a call has come, once it has taken a while.
class ProgressView {
 public:
  ProgressView() = default;
  ProgressView(const ProgressView&) = delete;
  ProgressView& operator=(const ProgressView&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): only if pybind11 has not started
  ~ProgressView() {
    if (view_) {
      const py::gil_scoped_acquire gil;
      const py::error_scope kept;
      Py_XDECREF(PyObject_CallMethod(view_->ptr(), "close", nullptr));
    }
  }

  void update() {
    std::unique_lock lock(session().mutex);
    const auto [phase, fraction] = std::pair(session().phase, session().fraction);
    lock.unlock();
    if (!phase.empty() && std::chrono::steady_clock::now() - start_ > 1s) {
      const py::gil_scoped_acquire gil;
      view_ =
          view_ ? view_ : share_object(py::module_::import("quern._progress").attr("Progress")());
      view_->attr("show")(phase, fraction);
    }
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  SharedObject view_;
};

struct Call {
  std::function<void(Context&)> work;
  std::exception_ptr failure = nullptr;
  bool is_done = false;
};

void carry_out(const std::shared_ptr<Call>& call) {
  try {
    std::exchange(call->work, nullptr)(*session().context);
  } catch (...) {
    call->failure = std::current_exception();
  }
  end_turn(&call->is_done);
}

void await(const Call& call) {
  Session& own = session();
  const auto is_done = [&call] { return call.is_done; };
  ProgressView view;
  try {
    std::unique_lock lock(own.mutex);
    wait_until(lock, is_done, [&view] {
      handle_signals();
      view.update();
    });
  } catch (...) {
    std::unique_lock lock(own.mutex);
    if (!call.is_done) {
      own.stop = true;
      lock.unlock();
      interrupt_functions();
      lock.lock();
      own.changed.wait_for(lock, 500ms, is_done);
    }
    throw;
  }
}

void start_in_turn(Caller caller, const std::function<void()>& start) {
  take_turn(caller);
  try {
    start();
  } catch (...) {
    end_turn();
    throw;
  }
}

}  // namespace

void run_in_turn(std::function<void(Context&)> work, Caller caller) {
  const auto call = std::make_shared<Call>(Call{std::move(work)});
  const WithoutGil waiting;
  std::thread thread;
  start_in_turn(caller, [&] {
    prepare_context();
    thread = std::thread(carry_out, call);
  });
  try {
    await(*call);
  } catch (...) {
    thread.detach();
    throw;
  }
  thread.join();
  if (call->failure) {
    std::rethrow_exception(call->failure);
  }
}

void run_if_idle(const std::function<void()>& work) {
  Session& own = session();
  if (const std::scoped_lock lock(own.mutex);
      own.is_busy || own.is_closed || own.process != getpid() || std::exchange(own.is_busy, true)) {
    return;
  }
  const WithoutGil waiting;
  work();
  end_turn();
}

void configure(const std::function<void(Settings&)>& change) {
  Settings settings = session().settings;
  change(settings);
  run_in_turn([settings](Context& context) {
    context.configure(settings);
    session().settings = settings;
  });
}

void open_session() {
  Session& own = session();
  leave_signals_alone();
  own.process = getpid();
  own.main_thread =
      py::module_::import("quern._launch").attr("main_thread")().cast<unsigned long>();
  own.settings.speller = python_spelling;
  own.settings.stop = &own.stop;
  own.settings.on_progress = [&own](const Progress& now) {
    const std::scoped_lock lock(own.mutex);
    own.phase = now.phase;
    own.fraction = now.fraction;
  };
}

void close_session(bool is_exiting) {
  Session& own = session();
  own.is_exiting = own.is_exiting || is_exiting;
  if (!own.context || own.process != getpid() || own.is_closed) {
    return;
  }
  const WithoutGil waiting;
  std::unique_lock lock(own.mutex);
  own.stop = own.is_busy;
  wait_until(lock, [&own] { return !own.is_busy; });
  own.is_closed = own.context->ranks() > 1;
  own.is_busy = true;
  lock.unlock();
  own.context->leave_ranks();
  end_turn();
}

WithoutGil::~WithoutGil() {
  if (state_ == nullptr) {
    return;
  }
  if (session().is_exiting && !is_main_thread()) {
    sleep_for_ever();
  }
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    sleep_for_ever();
  }
}

InFunction::InFunction() {
  if (session().stop) {
    throw Error("stopped");
  }
  is_in_function = true;
  session().threads_in_functions.insert(PyThread_get_thread_ident());
}

InFunction::~InFunction() {
  is_in_function = false;
  session().threads_in_functions.erase(PyThread_get_thread_ident());
}

InOtherLibrary::InOtherLibrary() { ++session().other_libraries; }
InOtherLibrary::~InOtherLibrary() { --session().other_libraries; }

SharedObject share_object(py::object object) {
  return {new py::object(std::move(object)), [](py::object* own) {
            if (!session().is_exiting) {
              const py::gil_scoped_acquire gil;
              delete own;
            }
          }};
}

}  // namespace quern::python
