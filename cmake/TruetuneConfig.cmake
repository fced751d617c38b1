# find_package(Truetune) gives tune_add_plugin(), tune_enable_cuda(), and these targets:
#   Truetune::sdk     the headers
#   Truetune::tune    the program
#   Truetune::kokkos  a Kokkos with OpenMP: the one that came with Truetune, unless you have found or named another
get_filename_component(Truetune_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
include("${CMAKE_CURRENT_LIST_DIR}/TuneAddPlugin.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/TuneCuda.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/TuneKokkos.cmake")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  message(STATUS "Truetune: there is no CMAKE_BUILD_TYPE, and only optimised code is worth tuning: using Release")
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

if(TARGET Truetune::sdk)
  return()
endif()
add_library(Truetune::sdk INTERFACE IMPORTED)
target_include_directories(Truetune::sdk INTERFACE "${Truetune_PREFIX}/include")
add_executable(Truetune::tune IMPORTED)
set_target_properties(Truetune::tune PROPERTIES IMPORTED_LOCATION "${Truetune_PREFIX}/bin/tune")
if(NOT CMAKE_CXX_COMPILER_LOADED)
  return()
endif()

set(Truetune_KOKKOS "${Truetune_PREFIX}/lib/truetune/kokkos")
tune_find_named_kokkos()
if(NOT TARGET Kokkos::kokkos AND (Kokkos_DIR OR NOT EXISTS "${Truetune_KOKKOS}"))
  include("${CMAKE_CURRENT_LIST_DIR}/KokkosHint.cmake" OPTIONAL)
  find_package(Kokkos QUIET HINTS ${Truetune_KOKKOS_HINT})
endif()
if(TARGET Kokkos::kokkos AND "OPENMP" IN_LIST Kokkos_DEVICES)
  add_library(Truetune::kokkos INTERFACE IMPORTED)
  target_link_libraries(Truetune::kokkos INTERFACE Kokkos::kokkos)
elseif(TARGET Kokkos::kokkos)
  message(WARNING "Truetune: the Kokkos in ${Kokkos_DIR} has no OpenMP backend, so there is no Truetune::kokkos")
  return()
elseif(EXISTS "${Truetune_KOKKOS}")
  find_package(OpenMP QUIET COMPONENTS CXX)
  if(TARGET OpenMP::OpenMP_CXX)
    add_library(Truetune::kokkos INTERFACE IMPORTED)
    target_include_directories(Truetune::kokkos INTERFACE "${Truetune_KOKKOS}/include")
    # Kokkos 3.4 counts on a header that newer compilers no longer include for it.
    target_compile_options(Truetune::kokkos INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include cstdint>")
    target_link_libraries(Truetune::kokkos INTERFACE "${Truetune_KOKKOS}/lib/libkokkoscore.a" OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
    # A package's Kokkos may need a newer C++ library than this compiler has. A plugin gets it from the worker, and a
    # program from here. As options, these outlast the program's installation.
    if(EXISTS "${Truetune_PREFIX}/lib/libstdc++.so.6")
      set(tune_is_program "$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>")
      target_link_options(Truetune::kokkos INTERFACE
        "$<${tune_is_program}:LINKER:-rpath,${Truetune_PREFIX}/lib>"
        "$<${tune_is_program}:LINKER:--push-state,--no-as-needed,${Truetune_PREFIX}/lib/libstdc++.so.6,--pop-state>")
    endif()
  endif()
endif()
if(NOT TARGET Truetune::kokkos)
  message(STATUS "Truetune: there is no Truetune::kokkos; it needs OpenMP, and a Kokkos with it (Kokkos_ROOT)")
endif()
