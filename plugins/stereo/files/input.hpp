// The names that all of the workspace's readers use.
#pragma once

#include "plugins/common/input.hpp"

namespace stereo {

using common::File;
using common::Lines;
using common::load_file;
using common::refuse;
using common::split_list;
using common::trim;

}  // namespace stereo
