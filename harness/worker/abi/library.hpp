// Loads a plugin's shared library.
#pragma once

#include <tune/abi.h>

#include <algorithm>
#include <cstring>
#include <string>

namespace tune {

// The library stays loaded. Throws InputError, in one line.
tune_plugin load_plugin(const std::string& path);

// Copies as much of an ABI struct as both sides know; the rest is zero.
template <class Struct>
Struct copy_known(const Struct* theirs) {
  Struct ours{};
  if (theirs != nullptr) std::memcpy(&ours, theirs, std::min(theirs->size, sizeof ours));
  return ours;
}

// It changes when the file of the program, or of any library that is loaded now, is written or replaced.
std::string loaded_code_digest();

}  // namespace tune
