/* Stands in for NVML: a GPU that is too hot, at its power limit, and shared. */

/* NOLINTBEGIN(readability-identifier-naming,misc-use-internal-linkage): NVML's names. */
int nvmlInit_v2(void) {
  return 0;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, const void** device) {
  *device = uuid;
  return uuid[0] == 'G' ? 0 : 6;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(const void* device, unsigned long long* reasons) {
  (void)device;
  *reasons = 0x1 | 0x4 | 0x20; /* Idle, which is harmless; power; temperature. */
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v3(const void* device, unsigned* count, void* processes) {
  (void)device;
  (void)processes;
  *count = 2;
  return 7;
}
/* NOLINTEND(readability-identifier-naming,misc-use-internal-linkage) */
