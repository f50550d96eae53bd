#pragma once

// Each adds one part of the module.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "quern/dataset.h"

namespace quern::python {

void add_steps(pybind11::class_<Dataset>& rows);
void add_functions(pybind11::module_& module, pybind11::class_<Dataset>& rows);
void add_streams(pybind11::module_& module);
void add_jobs(pybind11::module_& module);
void add_tables(pybind11::module_& module);

}  // namespace quern::python
