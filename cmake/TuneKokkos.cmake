# tune_find_named_kokkos() finds the Kokkos that Kokkos_ROOT names, as a variable of CMake or of the environment, and
# stops if it cannot be used. find_package alone would pass on to another Kokkos. Without Kokkos_ROOT it does nothing.
macro(tune_find_named_kokkos)
  set(tune_kokkos_root "${Kokkos_ROOT}")
  if(NOT tune_kokkos_root)
    set(tune_kokkos_root "$ENV{Kokkos_ROOT}")
  endif()
  if(tune_kokkos_root AND NOT TARGET Kokkos::kokkos)
    # The cache may hold the folder of an earlier choice.
    unset(Kokkos_DIR CACHE)
    find_package(Kokkos QUIET CONFIG PATHS ${tune_kokkos_root} NO_DEFAULT_PATH)
    if(NOT Kokkos_FOUND)
      message(FATAL_ERROR "Kokkos_ROOT is ${tune_kokkos_root}, where no Kokkos is installed. "
                          "Name the folder that holds lib/cmake/Kokkos, or unset Kokkos_ROOT.")
    endif()
    tune_require_openmp_kokkos()
  endif()
endmacro()

function(tune_require_openmp_kokkos)
  if(NOT "OPENMP" IN_LIST Kokkos_DEVICES)
    message(FATAL_ERROR "The Kokkos in ${Kokkos_DIR} has no OpenMP backend, which Truetune's CPU variants need. "
                        "Build it with -DKokkos_ENABLE_OPENMP=ON, or let Kokkos_ROOT name another.")
  endif()
endfunction()
