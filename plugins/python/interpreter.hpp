// Calls the Python interpreter that hosts this worker. The worker holds the interpreter's lock throughout.
#pragma once

#include <memory>

#include "plugins/common/described.hpp"

namespace python {

using common::Json;

// An object of the package's `_worker.bridge`, whose methods take and give JSON.
class Object {
 public:
  // A new one of that module's class `name`.
  explicit Object(const char* name);

  // These throw tune::StageError for an exception in Python.
  Json ask(const char* method, const Json& arguments = Json::object()) const;
  // For a method without arguments or result, where microseconds count.
  void call(const char* method) const;

 private:
  std::shared_ptr<void> object_;
};

}  // namespace python
