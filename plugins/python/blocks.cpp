// Maps blocks and declares them.
#include "plugins/python/blocks.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/files.hpp"

namespace python {
namespace {

std::shared_ptr<void> map_privately(int file, std::size_t bytes, const std::string& name) {
  const int flags = MAP_PRIVATE | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0);
  void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
  if (start == MAP_FAILED) common::reject("cannot map the values of {}: {}", name, tune::system_error_text());
  if (file < 0) madvise(start, bytes, MADV_HUGEPAGE);
  return {start, [bytes](void* mapping) { munmap(mapping, bytes); }};
}

Role role_named(const std::string& name) {
  if (name == "output") return Role::output;
  if (name == "updated") return Role::updated;
  return name == "workspace" ? Role::workspace : Role::input;
}

}  // namespace

std::vector<Block> map_blocks(const Json& described) {
  std::vector<Block> blocks;
  for (const Json& one : described) {
    Block block{.name = one.at("name"),
                .values = {.type = one.at("element"), .count = one.at("count")},
                .place = one.at("place"),
                .record_bytes = one.at("record_bytes"),
                .role = role_named(one.at("role")),
                .is_fixed = one.at("is_fixed")};
    const std::string path = one.at("file");
    const tune::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (std::error_code missing; !file || std::filesystem::file_size(path, missing) != block.values.bytes())
      common::reject("the saved values of {} are gone or cut short: {}", block.name, path);
    block.memory = map_privately(file.get(), block.values.bytes(), block.name);
    block.values.data = block.memory.get();
    blocks.push_back(std::move(block));
  }
  return blocks;
}

Block with_new_memory(Block block) {
  block.memory = map_privately(-1, block.values.bytes(), block.name);
  block.values.data = block.memory.get();
  return block;
}

Json addresses_of(const std::vector<Block>& blocks) {
  Json addresses = Json::array();
  for (const Block& block : blocks) addresses.push_back(reinterpret_cast<std::uintptr_t>(block.values.data));
  return addresses;
}

tune::Output<std::byte> declare_block(tune::Problem& problem, const Block& block) {
  tune_buffer buffer{.size = sizeof(tune_buffer),
                     .name = block.name.c_str(),
                     .element = block.values.type,
                     .access = TUNE_IN_OUT,
                     .place = block.place,
                     .count = block.values.count,
                     .initial = block.values.data,
                     .record_bytes = block.record_bytes,
                     .flags = TUNE_INITIAL_IS_WRITABLE | TUNE_MAY_BE_NON_FINITE};
  if (block.role == Role::input) buffer.access = TUNE_IN;
  if (block.role == Role::output) buffer.access = TUNE_OUT;
  if (block.role == Role::workspace) buffer.flags |= TUNE_WORKSPACE;
  return problem.borrowed(buffer);
}

}  // namespace python
