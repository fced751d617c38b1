/* The boundary between Truetune and a plugin. This header is the specification.
 *
 * A plugin exports one function, tune_plugin_entry. Every struct but tune_value starts with its own size
 * and only grows at its end; a field that the other side does not have reads as zero. No C++ type and no
 * exception crosses. The harness copies what it is handed before the call returns, except the `initial`
 * contents of a buffer. Call the host only from the thread that runs the stage. */
#ifndef TUNE_ABI_H
#define TUNE_ABI_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,performance-enum-size): this is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define TUNE_ABI_VERSION 1

/* Poison repeats this word, which is NaN as a float or a double. The narrow floats get a NaN of their own. */
#define TUNE_POISON_WORD 0x7FF5A5A5U

enum tune_status {
  TUNE_OK = 0,
  TUNE_WRONG = 1,   /* The output failed the check. */
  TUNE_INVALID = 2, /* This configuration cannot be launched. */
  TUNE_OUT_OF_MEMORY = 3,
  TUNE_CRASHED = 4,  /* An unexpected error; the worker is replaced. */
  TUNE_BAD_INPUT = 5 /* The problem is at fault, not a configuration; this ends the run. */
};

enum tune_kind {
  TUNE_INTEGER = 0,
  TUNE_REAL = 1,
  TUNE_BOOLEAN = 2,
  TUNE_TEXT = 3,
  TUNE_PATH = 4,
  TUNE_JSON = 5
};

/* Booleans use `integer`; paths and JSON use `text`. A number from the harness has its spelling in `text` if
 * that is unusual, as 0.10 is, and else null. Values come in arrays, so this struct never grows. */
typedef struct tune_value {
  int32_t kind;
  int64_t integer;
  double real;
  const char* text;
} tune_value;

enum tune_setting_flags {
  /* It concerns one call, such as the part of the problem to tune on, so `tune run --from` leaves it out. */
  TUNE_NOT_INHERITED = 1
};

/* One thing a user can say about the problem. A JSON setting takes any value of a config file, lists and
 * tables included. Some names have a meaning:
 *   "input"       A path; it receives --input.
 *   "parameters"  JSON. The plugin's space comes from a config file: this receives its [parameters], as an
 *                 object of lists, and is no part of the problem's identity. The path "folder" and the text
 *                 "name" then receive the file's folder and its name without the extension.
 *   "t1"          A path; it receives a .json file that is given as --config.
 *   "uses_gpu"    JSON, true or false. It says whether the programs of the external backend use a GPU, and is
 *                 no part of the problem's identity.
 *   "*"           Settings of any other name are accepted too. */
typedef struct tune_setting {
  size_t size;
  const char* name;
  const char* help;
  tune_value fallback; /* The default; its kind is the setting's. */
  double minimum;      /* Numbers are refused outside [minimum, maximum], if minimum < maximum. */
  double maximum;
  uint32_t flags;
} tune_setting;

enum tune_variant_flags {
  TUNE_REFERENCE_ONLY = 1, /* It is never searched, and runs only through run_default. */
  /* External: the time that it reports says nothing of how long a launch lasts, so only --timeout stops it.
   */
  TUNE_OWN_CLOCK = 2,
  /* External: only running the program shows its parameters. The `reference` stage finds them and leaves them
   * in the workspace. The problem is then opened again, and declares them. */
  TUNE_FINDS_PARAMETERS = 4,
  /* It runs in an interpreter, with a framework's kernels beside its own. So a first launch may compile for
   * up to --timeout, launching costs tens of microseconds, and compute-sanitizer runs only under --sanitize.
   */
  TUNE_INTERPRETED = 8
};

typedef struct tune_variant {
  size_t size;
  const char* backend; /* "cuda", "cpu", or "external" for another program, which has no buffers. */
  const char* name;
  uint32_t flags;
} tune_variant;

enum tune_parameter_flags {
  TUNE_PER_PROCESS = 1 /* A process can take only one value of it, as of Kokkos's thread count. */
};

typedef struct tune_parameter {
  size_t size;
  const char* name;
  const tune_value* values; /* The first is the default. Their kinds may differ. */
  size_t count;
  const char* condition; /* An expression over earlier parameters; null if always active. */
  uint32_t flags;
} tune_parameter;

enum tune_element {
  TUNE_U8 = 0,
  TUNE_I32 = 1,
  TUNE_U32 = 2,
  TUNE_I64 = 3,
  TUNE_F32 = 4,
  TUNE_F64 = 5,
  TUNE_F16 = 6,
  TUNE_BF16 = 7,
  TUNE_F8_E4M3 = 8, /* It has no infinity. */
  TUNE_F8_E5M2 = 9,
  TUNE_I8 = 10,
  TUNE_I16 = 11,
  TUNE_U16 = 12,
  TUNE_U64 = 13
};

enum tune_access {
  TUNE_IN = 0,        /* Must be unchanged after a launch. */
  TUNE_OUT = 1,       /* Poisoned before every launch; every element must be written. */
  TUNE_IN_OUT = 2,    /* Restored before every launch. */
  TUNE_SCRATCH = 3,   /* Poisoned before every launch. */
  TUNE_PERSISTENT = 4 /* Keeps what `prepare` wrote: tables that depend on shapes alone. */
};

/* On the cpu backend all three places are ordinary memory. */
enum tune_place { TUNE_DEVICE = 0, TUNE_PINNED = 1, TUNE_HOST = 2 };

enum tune_buffer_flags {
  /* add_buffer may write other values to `initial`. A reference that reads them there then follows, which
   * lets the gate check a problem that comes from files on other values too. */
  TUNE_INITIAL_IS_WRITABLE = 1,
  /* An output that may hold NaN and infinities. The check must then find poison by itself. */
  TUNE_MAY_BE_NON_FINITE = 2,
  /* A TUNE_IN_OUT buffer that is a workspace: it is restored, and what a launch leaves there is no result. */
  TUNE_WORKSPACE = 4,
  /* A TUNE_OUT buffer that `collect` fills. It does not count toward the peak. */
  TUNE_COLLECTED = 8
};

typedef struct tune_buffer {
  size_t size;
  const char* name;
  int32_t element;
  int32_t access;
  int32_t place;
  size_t count;        /* Elements. */
  size_t image_width;  /* Non-zero for an image: an input or scratch buffer of U8 or F32 rows. */
  const void* initial; /* For IN and IN_OUT: `count` elements, valid until the problem is closed. */
  /* Optional, for an input on the device: the name of a boolean parameter. In a configuration that has it
   * true, the buffer is in pinned memory instead, and the launch copies what it needs. */
  const char* streamed_if;
  size_t record_bytes; /* For U8: the size of a struct that travels as bytes, which must stay together. Else
                          0. */
  uint32_t flags;
} tune_buffer;

typedef struct tune_view {
  size_t size;
  void* data;
  size_t count;
  size_t pitch_bytes; /* Images: from one row to the next. */
  uint64_t texture;   /* Images on cuda: bilinear, clamped, in pixels; U8 reads as 0 to 1. */
} tune_view;

/* An output of the default configuration, where that is the reference. The run file keeps a digest of it, so
 * that a later version of the code, whose default has turned wrong too, does not pass against a baseline. */
typedef struct tune_answer {
  size_t size;
  const char* name;
  const void* exact; /* The part that must stay equal, byte for byte. */
  size_t exact_bytes;
  const double* values; /* The part that must stay within absolute + relative * |value|. */
  size_t count;
  double relative;
  double absolute;
  const char* inputs; /* A hash of them, if they may differ between runs of one problem and seed; or NULL. */
} tune_answer;

enum tune_part_flags {
  TUNE_SEARCH_PART = 1, /* Its parameter is worth a search. Otherwise that keeps its default. */
  /* Its time depends on the parameters of other parts too, so those have their defaults while it is tried. */
  TUNE_SEARCH_PART_ALONE = 2
};

/* A piece of a program that is timed by itself, such as a kernel. If a problem declares parts, each trial
 * tries a value of every part's parameter at once, and the best values together meet the default. */
typedef struct tune_part {
  size_t size;
  const char* name;
  const char* parameter; /* Optional: the one that concerns only this part. */
  const char* separator; /* Optional: the character between the numbers of a value such as 4x64. */
  const char* details;   /* Optional: JSON that the run file keeps, for exports. */
  double share;          /* These three are of a run of the default configuration. */
  double time_ms;
  uint64_t launches;
  uint32_t flags;
} tune_part;

enum tune_shipping_flags {
  TUNE_SWITCH = 1 /* The code only tests whether the macro is defined, so false and 0 leave it undefined. */
};

/* How `tune export` gives a parameter to a build. Without this, it is a macro of its own name. */
typedef struct tune_shipping {
  size_t size;
  const char* parameter;
  const char* macro;  /* Empty for none. */
  const char* option; /* Optional: a compiler option, with {name} for any parameter's value. */
  const char* remark; /* Optional: what else the user must know or do. */
  uint32_t flags;
} tune_shipping;

enum tune_reduction { TUNE_SUM = 0, TUNE_MIN = 1, TUNE_MAX = 2 };

enum tune_output_flags {
  TUNE_MAY_REPLACE = 1 /* The user has asked for that, or the plugin knows the file as its own. */
};

enum tune_purpose {
  TUNE_FOR_SEARCH = 0,
  TUNE_FOR_AWKWARD_SIZE = 1, /* Generate a nearby size that divides by nothing. */
  TUNE_FOR_JOB = 2,          /* Only variants are wanted: `job` declares its own buffers. */
  TUNE_FOR_BUILD = 3         /* Only variants are wanted, for `build`. */
};

/* What the harness does for a plugin. A call that fails returns -1 or null and has recorded why: the
 * stage then fails whatever it returns. */
typedef struct tune_host tune_host;
struct tune_host {
  size_t size;
  void* context; /* The harness's own. */

  /* Any stage. `fail` returns its status, for `return host->fail(...)`. */
  int32_t (*fail)(tune_host*, int32_t status, const char* reason);
  void (*metric)(tune_host*, const char* name, double value);
  void (*note)(tune_host*, const char* text);

  /* describe */
  void (*add_setting)(tune_host*, const tune_setting*);

  /* open and later */
  const char* (*settings_json)(tune_host*);
  int32_t (*setting)(tune_host*, const char* name, tune_value* value);
  int32_t (*purpose)(tune_host*);
  /* Asking for the seed in `open` marks the problem as generated: finalists must then also pass with a
   * second seed and at an awkward size. */
  uint64_t (*seed)(tune_host*);

  /* open, job. Variants and buffers are numbered from 0, in the order they are added. */
  void (*add_input_file)(tune_host*, const char* path); /* Its contents identify the problem. */
  void (*set_work)(tune_host*, double flops, double bytes);
  int32_t (*add_variant)(tune_host*, const tune_variant*);
  void (*add_parameter)(tune_host*, int32_t variant, const tune_parameter*);
  void (*add_constraint)(tune_host*, int32_t variant, const char* expression);
  int32_t (*add_buffer)(tune_host*, const tune_buffer*);

  /* build, start, prepare, launch, job; in a reference, the default's. "backend" gives that as text. A check
   * cannot ask: it is the same for every configuration. */
  int32_t (*parameter)(tune_host*, const char* name, tune_value* value);

  /* prepare, launch: the backend's memory; inputs hold poison until `launch`.
   * check, job, reference: a host copy of an output as it was at the stop event. */
  int32_t (*view)(tune_host*, int32_t buffer, tune_view* view);

  /* prepare, launch. Asking again under a name returns the same memory if it is large enough. */
  int32_t (*allocate)(tune_host*, const tune_buffer*, tune_view* view);
  void* (*stream)(tune_host*);                /* A cudaStream_t; null on the cpu backend. */
  void (*step)(tune_host*, const char* name); /* What follows belongs to this step. */

  /* `reference` stores one block of bytes; `check` loads it, in this or a later worker. */
  void (*store_reference)(tune_host*, const void* data, size_t bytes);
  const void* (*load_reference)(tune_host*, size_t* bytes);

  /* job. A job is a series of parts: begin one, declare it as `open` would, execute it, view its outputs. */
  void (*begin_part)(tune_host*);
  int32_t (*execute_part)(tune_host*, void* problem);
  /* A launch may too; a search ignores it. A plugin of the external backend may call it in any stage before
   * each program that it starts, which gives that program the whole --timeout. One with a `build` stage may
   * call it there, in `start` and in `prepare` while a compiler runs, to the same effect. */
  void (*progress)(tune_host*, size_t done, size_t total);
  /* Creates the folders, and leaves the whole file or none. It fails where `claim_output` would. Unlike the
   * other calls, this one may come from several threads at once. */
  int32_t (*write_file)(tune_host*, const char* path, const void* data, size_t bytes);

  /* open and later */
  int32_t (*compute_capability)(tune_host*); /* 90 for 9.0; 0 without a GPU. */
  const char* (*workspace)(
      tune_host*); /* A folder, yet to be created, that the workers share until the run ends. */

  /* open */
  void (*add_source_file)(tune_host*, const char* path); /* Its contents count as part of the binary. */
  void (*add_gate_step)(tune_host*,
                        const char* text); /* External, also in later stages: one thing that is checked. */

  /* reference. Launches a variant with its parameters' first values, behind every step of the gate that needs
   * no reference; `view` then has its outputs. -1 is the first variant that this machine can run. */
  int32_t (*run_default)(tune_host*, int32_t variant);

  /* launch, external: its time and peak, in place of the harness's own figures. */
  void (*report)(tune_host*, double time_ms, uint64_t peak_bytes);

  /* open and later: --max-memory, or else the GPU's memory; 0 with neither. For choosing defaults. */
  uint64_t (*memory_limit)(tune_host*);

  /* reference, check */
  void (*keep_answer)(tune_host*, const tune_answer*);

  /* open */
  void (*add_source_digest)(tune_host*, const char* text); /* Like add_source_file, for a hash of your own. */
  void (*lock_folder)(tune_host*, const char* path); /* Other runs that name it wait until this one ends. */

  /* job. Names a file that it will write, so that a refusal comes before the work. It fails for an input, and
   * for a file in the output folder that Truetune did not write. `flags` are tune_output_flags. */
  int32_t (*claim_output)(tune_host*, const char* path, uint32_t flags);

  /* open. Names a family of input values, such as "large values", on which finalists must pass too. Returns 1
   * if the inputs are now to be of this family, and else 0. Every `open` names the same ones in the same
   * order. A family does not count if its `open` or `reference` fails with TUNE_BAD_INPUT, as the reference
   * should where it is not finite or not well conditioned. A plugin with families must be able to hold
   * several open problems in one process. */
  int32_t (*add_family)(tune_host*, const char* name);
  /* open. Says that there are `count` awkward sizes in place of one. Returns which is now wanted, from 1, or
   * 0 for the usual size. */
  int32_t (*awkward_size)(tune_host*, int32_t count);
  /* open. How the timed code is compiled, where that is not how the plugin was. Either may be empty. */
  void (*set_build)(tune_host*, const char* compiler, const char* flags);

  /* reference, launch, check; external. They let the harness see what the worker's descendants do on a GPU.
   * Call `begin_program` before the program to be tuned starts, and `watch_program` while it runs. That
   * returns the seconds until it is to be called again, which may be infinite. If either fails, the program
   * must end: its GPU is not locked yet, and the run starts again. If it used a GPU, the peak of that GPU's
   * memory replaces the one in `report`. */
  int32_t (*begin_program)(tune_host*);
  double (*watch_program)(tune_host*);
  /* open and later. Says whether `build` is of any use from now on, as it is by default. */
  void (*allow_building_ahead)(tune_host*, int32_t allowed);

  /* open */
  void (*add_library)(tune_host*, const char* name, const char* version); /* One that runs the timed code. */
  void (*add_part)(tune_host*, const tune_part*);
  /* launch, external. Timing the parts may slow a program, so it is needed only where `wants_parts` gives 1.
   * The times of parts that were not declared are shown for the winner and the default. */
  int32_t (*wants_parts)(tune_host*);
  void (*report_part)(tune_host*, const char* name, double time_ms);

  /* prepare. Scratch memory for `rows` partial results of a TUNE_OUT buffer, one after another. A launch must
   * write all of them, and not that buffer. The harness reduces them into it once the clock has stopped. */
  int32_t (*allocate_partials)(tune_host*, int32_t buffer, size_t rows, int32_t reduction, tune_view* view);

  /* open. A parameter that is in several options has one for each. */
  void (*add_shipping)(tune_host*, const tune_shipping*);

  /* open. Says that only running the code shows its outputs. The `reference` stage then finds them and leaves
   * them in the workspace, and the problem is opened again. That is repeated, also after a crash, for as long
   * as `open` calls this. The variants must stay the same. */
  void (*needs_survey)(tune_host*);
  int32_t (*device)(tune_host*); /* open and later: the run's GPU, numbered as CUDA does. */
  /* collect. The device memory that the configuration has from an allocator of its own: now, and at most in
   * the last launch. It replaces what the harness would meter, which includes that allocator's cache. */
  void (*report_memory)(tune_host*, uint64_t held_bytes, uint64_t peak_bytes);
};

/* The stages, in the order they run. Each returns a tune_status. Only `launch` is timed. */
typedef struct tune_plugin {
  size_t size;
  uint32_t abi_version;
  uint32_t optimised; /* 0 flags every result. */
  const char* name;
  const char* summary;
  const char* compiler;
  const char* flags;

  /* Neither touches a device. A worker opens a problem once for each instance: each seed and size. */
  int32_t (*describe)(tune_host*);
  int32_t (*open)(tune_host*, void** problem);
  /* Optional. Runs once for each instance, in one worker. */
  int32_t (*reference)(tune_host*, void* problem);
  /* Optional. Starts a runtime, once per process and variant; its memory is no configuration's. */
  int32_t (*start)(tune_host*, void* problem, int32_t variant);
  /* Sees shapes, never input values. */
  int32_t (*prepare)(tune_host*, void* problem, int32_t variant, void** prepared);
  /* All work that depends on input values. Other streams and threads join before it returns. */
  int32_t (*launch)(tune_host*, void* prepared);
  /* Must depend on the outputs alone: an output equal to the last one that passed is not checked again. */
  int32_t (*check)(tune_host*, void* problem);
  void (*release)(void* prepared); /* Optional. */
  void (*close)(void* problem);    /* Optional. */
  /* Optional, for `tune run`. */
  int32_t (*job)(tune_host*, const char* output);
  /* Optional, and touches no device. Compiles a configuration into a cache, in an extra worker, ahead of its
   * trial. `prepare` must do the same for itself if it was not called. `tune build` calls it too, and shows
   * its notes and metrics. */
  int32_t (*build)(tune_host*, void* problem, int32_t variant);
  /* Optional, for `tune new --from`. Gives the text of a config file for the code in `source`, whose paths
   * are relative to `folder`. `entry` is the function that the user has chosen, or empty. The text stays
   * valid until the next call. */
  int32_t (*draft)(tune_host*, const char* source, const char* entry, const char* folder, const char** text);

  /* Optional, and outside the clock. `reset` comes before each launch, and puts back what the plugin keeps
   * beside the buffers. `collect` copies results that the launch has left in memory of its own to their
   * buffers, on the stream. It is called right behind the stop, and again with `is_final` once the device is
   * idle. The two copies must be equal. */
  int32_t (*reset)(tune_host*, void* prepared);
  int32_t (*collect)(tune_host*, void* prepared, int32_t is_final);
  /* Optional. A program, relative to the plugin's folder, that takes the place of tune-worker from `open` on,
   * such as an interpreter that has loaded the worker's library. It is started once and runs `preload`, which
   * sees the settings and must leave no thread and touch no device. Every worker is then forked from it. */
  const char* worker_program;
  int32_t (*preload)(tune_host*);
} tune_plugin;

__attribute__((visibility("default"))) const tune_plugin* tune_plugin_entry(void);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,performance-enum-size) */

#endif
