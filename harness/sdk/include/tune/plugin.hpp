// The header that a plugin includes: TUNE_PLUGIN turns its functions into the table of the C ABI.
#pragma once

#include <tune/job.hpp>

#ifdef TUNE_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

// tune_add_plugin() defines both.
#ifndef TUNE_BUILD_FLAGS
#define TUNE_BUILD_FLAGS ""
#endif
#ifndef TUNE_BUILD_COMPILER
#define TUNE_BUILD_COMPILER __VERSION__
#endif

namespace tune {

struct Plugin {
  const char* name = nullptr;
  const char* summary = nullptr;
  void (*describe)(Settings&) = nullptr;
  void (*open)(Problem&) = nullptr;
  void (*job)(Job&) = nullptr;  // Optional.
  bool builds = false;          // Whether its variants have a build stage.
  // Optional. Tells which exceptions of the plugin's own libraries mean the same as BadInput.
  bool (*is_bad_input)(const std::exception&) = nullptr;
  // Optional, for `tune new --from`. abi.h has the rules.
  std::string (*draft)(const std::filesystem::path& source, const std::string& entry,
                       const std::filesystem::path& folder) = nullptr;
  // Optional, for code that runs in an interpreter. abi.h has the rules.
  const char* worker_program = nullptr;
  void (*preload)(const Stage&) = nullptr;
};

namespace detail {

template <const Plugin& Declared, class Body>
std::int32_t guarded(tune_host* host, Body body) noexcept {
  try {
    body();
    return TUNE_OK;
  } catch (const StageError& error) {
    return host->fail(host, error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return host->fail(host, TUNE_OUT_OF_MEMORY, "the host refused an allocation (std::bad_alloc)");
  } catch (const std::exception& error) {
    if (Declared.is_bad_input != nullptr && Declared.is_bad_input(error))
      return host->fail(host, TUNE_BAD_INPUT, error.what());
    return host->fail(host, TUNE_CRASHED, (std::string("uncaught exception: ") + error.what()).c_str());
  } catch (...) {
    return host->fail(host, TUNE_CRASHED, "uncaught exception of an unknown type");
  }
}

// A plugin with a CUDA runtime of its own keeps launch errors where the harness cannot read them.
inline void read_launch_error([[maybe_unused]] const Trial& trial) {
#ifdef TUNE_WITH_CUDA
  if (trial.stream() == nullptr) return;
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess) {
    throw StageError(error == cudaErrorMemoryAllocation ? TUNE_OUT_OF_MEMORY : TUNE_INVALID,
                     std::string("CUDA refused a launch or call: ") + cudaGetErrorName(error) + " (" +
                         cudaGetErrorString(error) + ")");
  }
#endif
}

template <const Plugin& Declared>
tune_plugin make_table() {
  tune_plugin table{};
  table.size = sizeof table;
  table.abi_version = TUNE_ABI_VERSION;
#if defined(__OPTIMIZE__) && !defined(__CUDACC_DEBUG__)
  table.optimised = 1;
#endif
  table.name = Declared.name;
  table.summary = Declared.summary;
  table.compiler = TUNE_BUILD_COMPILER;
  table.flags = TUNE_BUILD_FLAGS;
  table.describe = [](tune_host* host) {
    Settings settings(host);
    return guarded<Declared>(host, [&] {
      if (Declared.describe != nullptr) Declared.describe(settings);
    });
  };
  table.open = [](tune_host* host, void** problem) {
    return guarded<Declared>(host, [&] {
      auto opened = std::make_unique<Problem>(host);
      Declared.open(*opened);
      *problem = opened.release();
    });
  };
  table.reference = [](tune_host* host, void* problem) {
    return guarded<Declared>(host, [&] { static_cast<Problem*>(problem)->run_reference(); });
  };
  table.start = [](tune_host* host, void* problem, std::int32_t variant) {
    ConfiguredStage stage(host);
    return guarded<Declared>(host,
                             [&] { static_cast<Problem*>(problem)->variant_at(variant).run_start(stage); });
  };
  table.prepare = [](tune_host* host, void* problem, std::int32_t variant, void** prepared) {
    Trial trial(host);
    return guarded<Declared>(host, [&] {
      *prepared = new Prepared(static_cast<Problem*>(problem)->variant_at(variant).run_prepare(trial));
    });
  };
  table.launch = [](tune_host* host, void* prepared) {
    Trial trial(host);
    return guarded<Declared>(host, [&] {
      static_cast<Prepared*>(prepared)->launch(trial);
      read_launch_error(trial);
    });
  };
  table.reset = [](tune_host* host, void* prepared) {
    Trial trial(host);
    return guarded<Declared>(host, [&] {
      if (const auto& reset = static_cast<Prepared*>(prepared)->reset) reset(trial);
    });
  };
  table.collect = [](tune_host* host, void* prepared, std::int32_t is_final) {
    Trial trial(host);
    return guarded<Declared>(host, [&] {
      if (const auto& collect = static_cast<Prepared*>(prepared)->collect) collect(trial, is_final != 0);
    });
  };
  table.worker_program = Declared.worker_program;
  if (Declared.preload != nullptr) {
    table.preload = [](tune_host* host) {
      return guarded<Declared>(host, [&] { Declared.preload(Stage(host)); });
    };
  }
  table.check = [](tune_host* host, void* problem) {
    return guarded<Declared>(host, [&] { static_cast<Problem*>(problem)->run_check(); });
  };
  table.release = [](void* prepared) { delete static_cast<Prepared*>(prepared); };
  table.close = [](void* problem) { delete static_cast<Problem*>(problem); };
  if (Declared.job != nullptr) {
    table.job = [](tune_host* host, const char* output) {
      return guarded<Declared>(host, [&] {
        Job job(host, output);
        Declared.job(job);
      });
    };
  }
  if (Declared.builds) {
    table.build = [](tune_host* host, void* problem, std::int32_t variant) {
      ConfiguredStage stage(host);
      return guarded<Declared>(host,
                               [&] { static_cast<Problem*>(problem)->variant_at(variant).run_build(stage); });
    };
  }
  if (Declared.draft != nullptr) {
    table.draft = [](tune_host* host, const char* source, const char* entry, const char* folder,
                     const char** text) {
      static std::string kept;
      return guarded<Declared>(host, [&] {
        kept = Declared.draft(source, entry, folder);
        *text = kept.c_str();
      });
    };
  }
  return table;
}

}  // namespace detail
}  // namespace tune

// Takes the fields of tune::Plugin, at global scope: TUNE_PLUGIN(.name = "x", .summary = "", .open = f)
#define TUNE_PLUGIN(...)                                                                 \
  static const ::tune::Plugin tune_declared_plugin{__VA_ARGS__};                         \
  extern "C" const tune_plugin* tune_plugin_entry() {                                    \
    static const tune_plugin table = ::tune::detail::make_table<tune_declared_plugin>(); \
    return &table;                                                                       \
  }
