// Checks what a plugin declares through the ABI and turns it into the harness's own types.
#pragma once

#include "harness/worker/memory/buffer.hpp"
#include "results/records/declaration.hpp"

namespace tune {

// All throw InputError: a faulty declaration is no fault of one configuration.
std::string text_of(const char* text);
void add_setting(std::vector<Setting>& settings, const tune_setting* raw);
void add_variant(std::vector<VariantInfo>& variants, const tune_variant* raw);
void add_parameter(VariantInfo& variant, const tune_parameter* raw);
void add_part(Declaration& declaration, const tune_part* raw);
// `allocated` tells memory asked for by a configuration from a buffer of the problem.
BufferSpec buffer_spec(const tune_buffer* raw, bool allocated);

// The setting or parameter of that name. Text points into `values`.
tune_value abi_value_of(const Values& values, const char* what, const char* name);

}  // namespace tune
