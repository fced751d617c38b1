// The functions that Kokkos looks for in a tool library.
#include <mutex>

#include "plugins/kokkos/tool/session.hpp"

namespace {

using kokkos_tool::Session;

// Kokkos may call after the destructors of static objects have run, so it is never destroyed.
Session* the_session = nullptr;
constinit std::mutex session_mutex;

template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  const std::scoped_lock lock(session_mutex);
  if (the_session != nullptr) (the_session->*function)(arguments...);
}

// For a program that exits without finalising Kokkos.
__attribute__((destructor)) void finish_at_exit() {
  call(&Session::finish);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void kokkosp_declare_output_type(const char* name, std::size_t id, Kokkos_Tools_VariableInfo* info) {
  call(&Session::declare_output, name, id, *info);
}

void kokkosp_declare_input_type(const char* name, std::size_t id, Kokkos_Tools_VariableInfo* /*info*/) {
  call(&Session::declare_input, name, id);
}

void kokkosp_request_values(std::size_t context, std::size_t input_count,
                            const Kokkos_Tools_VariableValue* inputs, std::size_t output_count,
                            Kokkos_Tools_VariableValue* outputs) {
  call(&Session::request, context, Session::Inputs(inputs, input_count),
       Session::Values(outputs, output_count));
}

void kokkosp_begin_context(std::size_t context) {
  call(&Session::begin_context, context);
}

void kokkosp_end_context(std::size_t context, Kokkos_Tools_VariableValue /*goal*/) {
  call(&Session::end_context, context);
}

void kokkosp_init_library(int /*sequence*/, std::uint64_t /*version*/, std::uint32_t /*devices*/,
                          void* /*info*/) {
  the_session = new Session();
  the_session->request_switch().find(__builtin_return_address(0),
                                     {.declare_output = kokkosp_declare_output_type,
                                      .declare_input = kokkosp_declare_input_type,
                                      .request = kokkosp_request_values,
                                      .begin_context = kokkosp_begin_context,
                                      .end_context = kokkosp_end_context});
}

void kokkosp_finalize_library() {
  call(&Session::finish);
}

void kokkosp_request_tool_settings(std::uint32_t /*count*/, Kokkos_Tools_ToolSettings* settings) {
  settings->requires_global_fencing = the_session->is_timing();
}

void kokkosp_declare_metadata(const char* key, const char* value) {
  call(&Session::declare_metadata, key, value);
}

void kokkosp_allocate_data(Kokkos_Profiling_SpaceHandle /*space*/, const char* label, const void* address,
                           std::uint64_t bytes) {
  call(&Session::allocate, label, address, bytes);
}

void kokkosp_deallocate_data(Kokkos_Profiling_SpaceHandle /*space*/, const char* /*label*/,
                             const void* address, std::uint64_t /*bytes*/) {
  call(&Session::deallocate, address);
}

void kokkosp_begin_parallel_for(const char* label, std::uint32_t device, std::uint64_t* /*id*/) {
  call(&Session::begin_kernel, label, device, false);
}

void kokkosp_end_parallel_for(std::uint64_t /*id*/) {
  call(&Session::end_kernel);
}

void kokkosp_begin_parallel_reduce(const char* label, std::uint32_t device, std::uint64_t* /*id*/) {
  call(&Session::begin_kernel, label, device, true);
}

void kokkosp_end_parallel_reduce(std::uint64_t /*id*/) {
  call(&Session::end_kernel);
}

void kokkosp_begin_parallel_scan(const char* label, std::uint32_t device, std::uint64_t* /*id*/) {
  call(&Session::begin_kernel, label, device, false);
}

void kokkosp_end_parallel_scan(std::uint64_t /*id*/) {
  call(&Session::end_kernel);
}

}  // extern "C"
#pragma GCC visibility pop
