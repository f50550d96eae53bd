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

// Fills in a stream that passes each call on to that in `capsule`, and takes that over.
void take_stream(const py::object& capsule, ArrowArrayStream& out) {
  auto* const theirs =
      static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name));
  if (theirs == nullptr) {
    throw py::error_already_set();
  }
  if (theirs->release == nullptr) {
    throw Error("this Arrow stream has been used up");
  }
  static constexpr auto inner = [](ArrowArrayStream* own) {
    return static_cast<ArrowArrayStream*>(own->private_data);
  };
  out.private_data = new ArrowArrayStream(std::exchange(*theirs, {}));
  out.get_schema = [](ArrowArrayStream* own, ArrowSchema* schema) {
    return inner(own)->get_schema(inner(own), schema);
  };
  out.get_next = [](ArrowArrayStream* own, ArrowArray* array) {
    const InOtherLibrary waiting;
    return inner(own)->get_next(inner(own), array);
  };
  out.get_last_error = [](ArrowArrayStream* own) { return inner(own)->get_last_error(inner(own)); };
  out.release = [](ArrowArrayStream* own) {
    const std::unique_ptr<ArrowArrayStream> owned(inner(own));
    owned->release(owned.get());
    own->release = nullptr;
  };
}

// The caller opens the first stream, so that its exceptions and its thread are the user's own.
Dataset read_arrow(const py::object& data, bool can_reopen, const Keywords& keywords) {
  const auto first =
      std::make_shared<SharedObject>(share_object(data.attr("__arrow_c_stream__")()));
  const auto open = [first,
                     shared = share_object(can_reopen ? data : py::none())](ArrowArrayStream& out) {
    const InFunction in_python;
    const InOtherLibrary waiting;
    try {
      const SharedObject capsule = std::exchange(*first, nullptr);
      take_stream(capsule ? *capsule : shared->attr("__arrow_c_stream__")(), out);
    } catch (const py::error_already_set& raised) {
      throw Error("cannot open the Arrow data: " + marked_message(raised));
    }
  };
  return in_turn([=](Context& context) {
    ReadOptions options;
    apply_keywords({catalog::reading_options(options)}, keywords);
    return read(context, ArrowInput{open, can_reopen}, options);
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
          reader_->is_ready() ? reader_->next()
                              : in_turn([reader = reader_](Context&) { return reader->next(); });
      if (!batch && on_end_) {
        const py::gil_scoped_acquire gil;
        (*std::exchange(on_end_, nullptr))(reader_->summary());
      }
      return batch;
    } catch (const py::error_already_set& raised) {
      const py::gil_scoped_acquire gil;
      if (raised.matches(PyExc_KeyboardInterrupt)) {
        PyErr_SetInterrupt();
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
  if (own->release != nullptr) {
    own->release(own.get());
  }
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
        return in_turn([=](Context&) { return std::make_shared<BatchReader>(rows, holds_all); });
      }))
      .def("summary", &BatchReader::summary)
      .def("capsule", capsule_of)
      .def("columns", all_columns);
}

}  // namespace quern::python
