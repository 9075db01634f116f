// The answer to a clGet*Info call.
#pragma once

#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "devices/error.h"

namespace clocl::icd {

struct Reply {
  size_t capacity;
  void* destination;
  size_t* size_out;

  // Checks the room and reports the size; returns whether there is a destination to fill.
  bool reserve(size_t size) const {
    require(destination == nullptr || capacity >= size, CL_INVALID_VALUE,
            "the answer needs {} bytes, but {} were given", size, capacity);
    if (size_out != nullptr) *size_out = size;
    return destination != nullptr && size > 0;
  }

  void bytes(const void* data, size_t size) const {
    if (reserve(size)) std::memcpy(destination, data, size);
  }
  void blob(const std::string& data) const { bytes(data.data(), data.size()); }
  void text(const std::string& text) const { bytes(text.c_str(), text.size() + 1); }

  // The type is always spelled out, since the specification fixes it.
  template <class T>
  void value(std::type_identity_t<T> value) const {
    bytes(&value, sizeof(T));
  }

  template <class T>
  void list(const std::vector<T>& items) const {
    bytes(items.data(), items.size() * sizeof(T));
  }

  template <class Object>
  void handles(const std::vector<Object*>& objects) const {
    std::vector<const void*> handles;
    for (Object* object : objects) handles.push_back(object->handle());
    list(handles);
  }
};

[[noreturn]] inline void unknown_query(cl_uint name) { fail(CL_INVALID_VALUE, "there is no query {:#x}", name); }

}  // namespace clocl::icd
