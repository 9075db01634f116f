// The specification's rules for memory objects, shared by the calls that create, copy and map them.
#pragma once

#include "icd/handles.h"

namespace clocl::icd {

// These return the flags that the new object has.
cl_mem_flags checked_flags(cl_mem_flags flags);
cl_mem_flags inherited_flags(cl_mem_flags flags, const Memory& parent);
void check_host_pointer(cl_mem_flags flags, const void* host_pointer);
std::vector<cl_mem_properties> read_memory_properties(const cl_mem_properties* list);

// Whether the device can hold an image of this size.
bool fits_image(const Device& device, const ImageLayout& image);
bool supports_format(const Device& device, const ImageLayout& image, cl_mem_flags flags);

// Throws unless commands on the device may use the object.
void check_usable(const Device& device, const Memory& memory);
Memory& resolve_buffer(const Queue& queue, cl_mem handle);
Memory& resolve_image(const Queue& queue, cl_mem handle);

void check_host_may_read(const Memory& memory);
void check_host_may_write(const Memory& memory);

// Throws unless the bytes are within the buffer.
Access buffer_access(Memory& buffer, size_t offset, size_t size, Access::Mode mode);

// A checked part of an image.
struct ImagePart {
  ImagePart(Memory& image, const size_t* origin, const size_t* region);

  size_t bytes() const { return region[0] * region[1] * region[2] * memory.image()->pixel; }
  // An image is valid or stale as a whole.
  Access read() const { return {memory.shared_from_this(), memory.range(), Access::Mode::kRead}; }
  Access write() const;

  Memory& memory;
  Triple origin;
  Triple region;
};

Triple triple_of(const size_t* values, const char* what);
// `total` + `count` * `stride`, or CL_INVALID_VALUE if that overflows.
size_t add_product(size_t total, size_t count, size_t stride);

}  // namespace clocl::icd
