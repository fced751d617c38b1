/* Calls a tool library as a Kokkos does that was built without Kokkos_ENABLE_TUNING. */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
  puts("42");
  const char* path = getenv("KOKKOS_TOOLS_LIBS");
  void* tool = path != NULL ? dlopen(path, RTLD_NOW) : NULL;
  if (tool == NULL) return 0;
  uint64_t id = 0;
  ((void (*)(int, uint64_t, uint32_t, void*))dlsym(tool, "kokkosp_init_library"))(0, 0, 0, NULL);
  ((void (*)(const char*, uint32_t, uint64_t*))dlsym(tool, "kokkosp_begin_parallel_for"))("sweep", 0, &id);
  usleep(5000);
  ((void (*)(uint64_t))dlsym(tool, "kokkosp_end_parallel_for"))(id);
  return 0;
}
