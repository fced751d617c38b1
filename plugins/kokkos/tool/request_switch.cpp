// Searches the static data of the program or library that holds Kokkos.
#include "plugins/kokkos/tool/request_switch.hpp"

#include <link.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

namespace kokkos_tool {
namespace {

using Pattern = std::array<std::uintptr_t, sizeof(RequestSwitch::Callbacks) / sizeof(std::uintptr_t)>;

struct Search {
  std::uintptr_t in_kokkos = 0;
  Pattern pattern{};
  RequestSwitch::Callbacks* found = nullptr;
};

// Kokkos is linked after a program's own code, whose static arrays may be huge, so this starts from the end.
// It reads the gaps between variables too.
__attribute__((no_sanitize("address"))) std::uintptr_t* find_last(std::uintptr_t* first, std::size_t count,
                                                                  const Pattern& pattern) {
  for (std::size_t end = count; end >= pattern.size(); --end) {
    std::uintptr_t* start = first + end - pattern.size();
    std::size_t equal = 0;
    while (equal < pattern.size() && start[equal] == pattern[equal]) ++equal;
    if (equal == pattern.size()) return start;
  }
  return nullptr;
}

int search_object(dl_phdr_info* object, std::size_t /*size*/, void* context) {
  Search& search = *static_cast<Search*>(context);
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const auto holds_kokkos = [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD &&
           search.in_kokkos - (object->dlpi_addr + segment.p_vaddr) < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_kokkos)) return 0;
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0 || search.found != nullptr) continue;
    constexpr std::uintptr_t word = sizeof(std::uintptr_t);
    const std::uintptr_t start = object->dlpi_addr + segment.p_vaddr;
    const std::uintptr_t first_word = (start + word - 1) / word;
    const std::uintptr_t end_word = (start + segment.p_memsz) / word;
    if (end_word <= first_word) continue;
    auto* words = std::bit_cast<std::uintptr_t*>(first_word * word);
    search.found =
        reinterpret_cast<RequestSwitch::Callbacks*>(find_last(words, end_word - first_word, search.pattern));
  }
  return 1;
}

}  // namespace

void RequestSwitch::find(const void* in_kokkos, const Callbacks& ours) {
  Search search{.in_kokkos = reinterpret_cast<std::uintptr_t>(in_kokkos),
                .pattern = std::bit_cast<Pattern>(ours)};
  dl_iterate_phdr(search_object, &search);
  if (search.found == nullptr) return;
  entry_ = &search.found->request;
  request_ = ours.request;
}

}  // namespace kokkos_tool
