// One record as a line of a run file. It pulls in the JSON library, so only source files include it.
#pragma once

#include "results/records/json_codec.hpp"

namespace tune {

template <class Record>
Json record_json(const char* kind, const Record& record) {
  Json json{{"record", kind}};
  json.update(encode(record));
  return json;
}

template <class Record>
std::string line_of(const char* kind, const Record& record) {
  return dump_line(record_json(kind, record)) + '\n';
}

}  // namespace tune
