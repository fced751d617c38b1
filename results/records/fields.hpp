// TUNE_FIELDS lists a struct's members once, for both writing and reading it (see json_codec.hpp).
#pragma once

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#define TUNE_VISIT_FIELD(r, data, name) visit(BOOST_PP_STRINGIZE(name), self.name);

// The members' names are the keys in files, so renaming one changes the format.
#define TUNE_FIELDS(...)                                                              \
  template <class Self, class Visit>                                                  \
  static void fields(Self& self, Visit visit) {                                       \
    BOOST_PP_SEQ_FOR_EACH(TUNE_VISIT_FIELD, _, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__)) \
  }
