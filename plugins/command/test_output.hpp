// Reads what Catch2, GoogleTest and ctest print.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace command {

// In the order of the output, each once. A GoogleTest test that began and never ended is among them.
std::vector<std::string> failed_tests(std::string_view output);

// "these tests failed: a, b"; empty if the output names none.
std::string failed_tests_text(std::string_view output);

// Whether it says that there was no test to run, and not that any has passed.
bool ran_no_tests(std::string_view output);

}  // namespace command
