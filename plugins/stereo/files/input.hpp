// The names that all of the workspace's readers use.
#pragma once

#include "base/text.hpp"
#include "plugins/common/input.hpp"

namespace stereo {

using common::File;
using common::Lines;
using common::load_file;
using common::refuse;
using tune::split_list;

}  // namespace stereo
