// Rows in and out, through the capsules in which Python passes Arrow's streams.

#include "catalog/input_options.h"
#include "python/bindings/keywords.h"
#include "python/bindings/parts.h"
#include "python/bindings/session.h"
#include "python/bindings/spelling.h"
#include "python/bindings/values.h"
#include "quern/arrow.h"

namespace quern::python {
namespace {

constexpr const char* capsule_name = "arrow_array_stream";

void release_stream(ArrowArrayStream* stream) {
  if (stream->release != nullptr) {
    stream->release(stream);
  }
}

/// Another library's stream. Its first batch is taken before quern's turn, as that library may be
/// reading a dataset for it.
class TheirStream {
 public:
  explicit TheirStream(const py::object& capsule) {
    auto* const given =
        static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name));
    if (given == nullptr) {
      throw py::error_already_set();
    }
    if (given->release == nullptr) {
      throw Error("this Arrow stream has been used up");
    }
    theirs_ = std::exchange(*given, {});
    const WithoutGil waiting;
    schema_status_ = theirs_.get_schema(&theirs_, &schema_);
    first_status_ = schema_status_ == 0 ? theirs_.get_next(&theirs_, &first_) : schema_status_;
  }
  TheirStream(const TheirStream&) = delete;
  TheirStream& operator=(const TheirStream&) = delete;
  ~TheirStream() {
    if (first_status_ == 0 && first_.release != nullptr) {
      first_.release(&first_);
    }
    if (schema_status_ == 0 && schema_.release != nullptr) {
      schema_.release(&schema_);
    }
    theirs_.release(&theirs_);
  }

  /// A stream that owns `shared`, and gives its schema once.
  static ArrowArrayStream stream_of(const std::shared_ptr<TheirStream>& shared) {
    using Shared = std::shared_ptr<TheirStream>;
    static constexpr auto of = [](ArrowArrayStream* own) {
      return static_cast<Shared*>(own->private_data)->get();
    };
    return {
        [](ArrowArrayStream* own, ArrowSchema* out) {
          *out = std::exchange(of(own)->schema_, {});
          return of(own)->schema_status_;
        },
        [](ArrowArrayStream* own, ArrowArray* out) { return of(own)->next(out); },
        [](ArrowArrayStream* own) { return of(own)->theirs_.get_last_error(&of(own)->theirs_); },
        [](ArrowArrayStream* own) {
          delete static_cast<Shared*>(own->private_data);
          own->release = nullptr;
        },
        new Shared(shared)};
  }

 private:
  int next(ArrowArray* out) {
    if (first_status_) {
      *out = first_status_ == 0 ? std::exchange(first_, {}) : ArrowArray();
      return *std::exchange(first_status_, std::nullopt);
    }
    const InOtherLibrary waiting;
    return theirs_.get_next(&theirs_, out);
  }

  ArrowArrayStream theirs_{};
  ArrowSchema schema_{};
  int schema_status_ = 0;
  ArrowArray first_{};
  std::optional<int> first_status_;
};

Dataset read_arrow(const py::object& capsule, bool is_table, const Keywords& keywords) {
  return in_turn([=, theirs = std::make_shared<TheirStream>(capsule)](Context& context) {
    finish_reading(context);
    ReadOptions options;
    apply_keywords({catalog::reading_options(options)}, keywords);
    ArrowArrayStream stream = TheirStream::stream_of(theirs);
    const std::unique_ptr<ArrowArrayStream, void (*)(ArrowArrayStream*)> unless_taken(
        &stream, release_stream);
    return read(context, stream, is_table, options);
  });
}

/// A reader as another library sees it, from any thread.
class TakenInTurn final : public BatchStream {
 public:
  TakenInTurn(std::shared_ptr<BatchReader> reader, SharedObject on_end)
      : reader_(std::move(reader)), on_end_(std::move(on_end)) {}
  TakenInTurn(const TakenInTurn&) = delete;
  TakenInTurn& operator=(const TakenInTurn&) = delete;
  ~TakenInTurn() override {
    if (!reader_->summary()) {
      run_if_idle([this] { reader_->stop(); });
    }
  }

  Schema schema() override { return reader_->schema(); }

  // The interface has no way to pass KeyboardInterrupt on, so Python gets the signal once more.
  std::optional<Batch> next() override {
    try {
      std::optional<Batch> batch =
          reader_->is_ready()
              ? reader_->next()
              : in_turn([reader = reader_](Context&) { return reader->next(); }, Caller::Library);
      if (!batch && on_end_) {
        const py::gil_scoped_acquire gil;
        (*std::exchange(on_end_, nullptr))(reader_->summary());
      }
      return batch;
    } catch (const py::error_already_set& raised) {
      const py::gil_scoped_acquire gil;
      if (raised.matches(PyExc_KeyboardInterrupt)) {
        PyErr_SetInterrupt();
        throw Error("stopped by Ctrl-C");
      }
      throw Error(marked_message(raised));
    }
  }

 private:
  std::shared_ptr<BatchReader> reader_;
  SharedObject on_end_;
};

void release_capsule(PyObject* capsule) {
  const py::error_scope kept;
  const std::unique_ptr<ArrowArrayStream> own(
      static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule, capsule_name)));
  release_stream(own.get());
}

py::capsule capsule_of(const std::shared_ptr<BatchReader>& reader, const py::object& on_end) {
  auto stream = std::make_unique<ArrowArrayStream>();
  to_arrow(std::make_unique<TakenInTurn>(reader, on_end.is_none() ? nullptr : share_object(on_end)),
           *stream, python_spelling);
  return py::capsule(stream.release(), capsule_name, release_capsule);
}

// Of a reader that holds all rows.
py::list all_columns(BatchReader& reader) {
  std::vector<Batch> batches;
  while (std::optional<Batch> batch = reader.next()) {
    batches.push_back(std::move(*batch));
  }
  return to_python(reader.schema(), batches);
}

}  // namespace

void add_streams(py::module_& module) {
  module.def("read_arrow", read_arrow);
  py::class_<BatchReader, std::shared_ptr<BatchReader>>(module, "Reader")
      .def(py::init([](const Dataset& rows, bool holds_all) {
        return in_turn([=](Context&) { return std::make_shared<BatchReader>(rows, holds_all); },
                       holds_all ? Caller::User : Caller::Library);
      }))
      .def("summary", &BatchReader::summary)
      .def("capsule", capsule_of)
      .def("columns", all_columns);
}

}  // namespace quern::python
