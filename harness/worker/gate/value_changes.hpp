// Makes other input values from a problem's own, knowing nothing of what they mean.
//
// `shrunk` is meant to leave inputs valid. Real numbers and pixels move a few percent towards zero, and stay
// within their buffer's range. That keeps signs, zeros, order, ties and symmetry. Integers and structs stay.
//
// `scrambled` is meant to change every intermediate result, such as a maximum or an order. Elements are
// reversed, real numbers are scaled, and of other elements a part is repeated. Every integer is still one of
// the buffer's own, and integers that look like offsets or sizes stay. The inputs may still be invalid, so a
// failure on them alone is no verdict.
#pragma once

#include "harness/protocol/messages.hpp"
#include "harness/worker/memory/buffer_spec.hpp"

namespace tune {

bool holds_real_values(const BufferSpec& spec);
// False for an output, and for so few integers that they are more likely sizes and options.
bool holds_input_data(const BufferSpec& spec);

// The same buffer with the instance's change made to its initial values.
BufferSpec with_changed_values(BufferSpec spec, const Instance& instance);

}  // namespace tune
