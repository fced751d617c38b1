// Lets Kokkos keep its own choice for one kernel and take ours for the next.
//
// With KOKKOS_TUNE_INTERNALS, a kernel that a tool does not answer gets tiles of one element, not Kokkos's
// own. Kokkos keeps its own only while its table of callbacks has none for requests, and it looks at that
// table at each launch. The function that sets the entry is not exported by a program that links Kokkos
// statically. But the table is a C struct of Kokkos's tool interface, and holds our own functions side by
// side. So it is found by those.
#pragma once

#include <impl/Kokkos_Profiling_C_Interface.h>

namespace kokkos_tool {

class RequestSwitch {
 public:
  // The neighbours in Kokkos_Profiling_EventSet, in its order.
  struct Callbacks {
    Kokkos_Tools_outputTypeDeclarationFunction declare_output;
    Kokkos_Tools_inputTypeDeclarationFunction declare_input;
    Kokkos_Tools_requestValueFunction request;
    Kokkos_Tools_contextBeginFunction begin_context;
    Kokkos_Tools_contextEndFunction end_context;
  };

  // `in_kokkos` is the address of any code of Kokkos's core.
  void find(const void* in_kokkos, const Callbacks& ours);

  void set(bool answers) const {
    if (entry_ != nullptr) *entry_ = answers ? request_ : nullptr;
  }

 private:
  Kokkos_Tools_requestValueFunction* entry_ = nullptr;
  Kokkos_Tools_requestValueFunction request_ = nullptr;
};

}  // namespace kokkos_tool
