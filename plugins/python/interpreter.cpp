// Uses a few functions of Python's stable ABI, which every interpreter exports for its extension modules.
#include "plugins/python/interpreter.hpp"

#include <dlfcn.h>

namespace python {
namespace {

template <class Function>
Function* interpreter_function(const char* name) {
  void* address = dlsym(RTLD_DEFAULT, name);
  if (address == nullptr) common::reject("this worker is no Python interpreter: it has no {}", name);
  return reinterpret_cast<Function*>(address);
}

struct Api {
  void* (*import)(const char*) = interpreter_function<void*(const char*)>("PyImport_ImportModule");
  void* (*call_method)(void*, const char*, const char*, ...) =
      interpreter_function<void*(void*, const char*, const char*, ...)>("PyObject_CallMethod");
  const char* (*text)(void*, ssize_t*) =
      interpreter_function<const char*(void*, ssize_t*)>("PyUnicode_AsUTF8AndSize");
  void (*release)(void*) = interpreter_function<void(void*)>("Py_DecRef");
  void (*print_error)() = interpreter_function<void()>("PyErr_Print");
};

const Api& api() {
  static const Api functions;
  return functions;
}

using Reference = std::unique_ptr<void, void (*)(void*)>;

Reference owned(void* result) {
  if (result != nullptr) return {result, api().release};
  api().print_error();
  throw std::runtime_error("the truetune package failed in the worker; --verbose shows why");
}

// The bridge answers with no text, with {"result": ...}, or with a status and its reason.
Json result_of(const Reference& answer) {
  const std::string_view text = api().text(answer.get(), nullptr);
  if (text.empty()) return {};
  Json reply = Json::parse(text);
  if (reply.contains("status"))
    throw tune::StageError(reply["status"].get<tune_status>(), reply["reason"].get<std::string>());
  return std::move(reply["result"]);
}

}  // namespace

Object::Object(const char* name) {
  const Reference bridge = owned(api().import("truetune._worker.bridge"));
  object_ = owned(api().call_method(bridge.get(), name, nullptr));
}

Json Object::ask(const char* method, const Json& arguments) const {
  const std::string text = arguments.dump(-1, ' ', false, Json::error_handler_t::replace);
  return result_of(owned(api().call_method(object_.get(), "answer", "ss", method, text.c_str())));
}

void Object::call(const char* method) const {
  result_of(owned(api().call_method(object_.get(), method, nullptr)));
}

}  // namespace python
