/* A plugin in plain C, against the ABI alone. Macros make the libraries that the loader must refuse. */
#include <tune/abi.h>

#ifndef CLAIMED_VERSION
#define CLAIMED_VERSION TUNE_ABI_VERSION
#endif

#ifdef NEEDS_MORE
int provided_elsewhere(void);
#else
static int provided_elsewhere(void) {
  return TUNE_OK;
}
#endif

static int32_t describe(tune_host* host) {
  (void)host;
  return provided_elsewhere();
}

static int32_t open_problem(tune_host* host, void** problem) {
  const tune_variant variant = {sizeof variant, "cpu", "plain"};
  const tune_buffer answer = {sizeof answer, "answer", TUNE_I32, TUNE_OUT, TUNE_DEVICE, 1, 0, NULL};
  *problem = NULL;
  host->add_variant(host, &variant);
  host->add_buffer(host, &answer);
  return TUNE_OK;
}

static int32_t* answer_of(tune_host* host) {
  tune_view view = {sizeof view, NULL, 0, 0, 0};
  host->view(host, 0, &view);
  return view.data;
}

static int32_t prepare(tune_host* host, void* problem, int32_t variant, void** prepared) {
  (void)problem;
  (void)variant;
  *prepared = answer_of(host);
  return TUNE_OK;
}

static int32_t launch(tune_host* host, void* prepared) {
  (void)host;
  *(int32_t*)prepared = 6 * 7;
  return TUNE_OK;
}

static int32_t check(tune_host* host, void* problem) {
  (void)problem;
  return *answer_of(host) == 42 ? TUNE_OK : host->fail(host, TUNE_WRONG, "answer[0] is not 42");
}

/* It leaves `optimised` at 0. */
const tune_plugin* tune_plugin_entry(void) {
  static const tune_plugin table = {.size = sizeof table,
                                    .abi_version = CLAIMED_VERSION,
                                    .name = "plain",
                                    .describe = describe,
                                    .open = open_problem,
                                    .prepare = prepare,
                                    .launch = launch,
                                    .check = check};
  return &table;
}
