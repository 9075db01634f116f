#include "icd/memory_checks.h"

#include <bit>

namespace clocl::icd {

using runtime::kHostAccessFlags;
using runtime::kHostPointerFlags;
using runtime::kKernelAccessFlags;

cl_mem_flags checked_flags(cl_mem_flags flags) {
  require((flags & ~(kKernelAccessFlags | kHostAccessFlags | kHostPointerFlags)) == 0, CL_INVALID_VALUE,
          "{:#x} has bits that are not memory flags", flags);
  const bool uses_and_allocates = (flags & CL_MEM_USE_HOST_PTR) != 0 && std::popcount(flags & kHostPointerFlags) > 1;
  require(std::popcount(flags & kKernelAccessFlags) <= 1 && std::popcount(flags & kHostAccessFlags) <= 1 &&
              !uses_and_allocates,
          CL_INVALID_VALUE, "the memory flags {:#x} exclude each other", flags);
  return flags == 0 ? CL_MEM_READ_WRITE : flags;
}

cl_mem_flags inherited_flags(cl_mem_flags flags, const Memory& parent) {
  checked_flags(flags);
  require((flags & kHostPointerFlags) == 0, CL_INVALID_VALUE, "host pointer flags come from the parent");
  const cl_mem_flags kernel = flags & kKernelAccessFlags, host = flags & kHostAccessFlags;
  const cl_mem_flags parent_kernel = parent.flags() & kKernelAccessFlags;
  const cl_mem_flags parent_host = parent.flags() & kHostAccessFlags;
  const bool kernel_allowed = kernel == 0 || kernel == parent_kernel || (parent_kernel & ~CL_MEM_READ_WRITE) == 0;
  const bool host_allowed = host == 0 || host == parent_host || parent_host == 0 || host == CL_MEM_HOST_NO_ACCESS;
  require(kernel_allowed && host_allowed, CL_INVALID_VALUE, "the flags {:#x} allow more than the parent's {:#x}", flags,
          parent.flags());
  return (kernel != 0 ? kernel : parent_kernel) | (host != 0 ? host : parent_host) |
         (parent.flags() & kHostPointerFlags);
}

void check_host_pointer(cl_mem_flags flags, const void* host_pointer) {
  const bool needed = (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0;
  require(needed == (host_pointer != nullptr), CL_INVALID_HOST_PTR,
          "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only with them");
}

std::vector<cl_mem_properties> read_memory_properties(const cl_mem_properties* list) {
  return read_properties(list, CL_INVALID_PROPERTY, [](cl_mem_properties, cl_mem_properties) { return false; });
}

bool fits_image(const Device& device, const ImageLayout& image) {
  const cl_image_desc& shape = image.shape;
  const auto within = [&](size_t size, cl_device_info limit) {
    return size == 0 || size <= device.value<size_t>(limit);
  };
  if (!device.limits().images) return false;
  if (image.type() == CL_MEM_OBJECT_IMAGE1D_BUFFER) return within(shape.image_width, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE);
  if (image.type() == CL_MEM_OBJECT_IMAGE3D) {
    return within(shape.image_width, CL_DEVICE_IMAGE3D_MAX_WIDTH) &&
           within(shape.image_height, CL_DEVICE_IMAGE3D_MAX_HEIGHT) &&
           within(shape.image_depth, CL_DEVICE_IMAGE3D_MAX_DEPTH);
  }
  return within(shape.image_width, CL_DEVICE_IMAGE2D_MAX_WIDTH) &&
         within(shape.image_height, CL_DEVICE_IMAGE2D_MAX_HEIGHT) &&
         within(shape.image_array_size, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE);
}

bool supports_format(const Device& device, const ImageLayout& image, cl_mem_flags flags) {
  const cl_mem_flags access = flags & kKernelAccessFlags;
  const auto formats = device.backend().image_formats(access != 0 ? access : CL_MEM_READ_WRITE, image.type());
  return std::any_of(formats.begin(), formats.end(), [&](const cl_image_format& format) {
    return format.image_channel_order == image.format.image_channel_order &&
           format.image_channel_data_type == image.format.image_channel_data_type;
  });
}

// Creation made sure that some device of the context can use the object; with several, this one may not.
void check_usable(const Device& device, const Memory& memory) {
  if (memory.context().devices().size() == 1) return;
  const std::string& name = device.facts().name;
  require(memory.range().begin % device.limits().base_alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET,
          "{} needs sub-buffers at multiples of {} bytes", name, device.limits().base_alignment);
  const ImageLayout* image = memory.image();
  if (image == nullptr) return;
  require(device.limits().images, CL_INVALID_OPERATION, "{} does not support images", name);
  require(fits_image(device, *image), CL_INVALID_IMAGE_SIZE, "the image is too large for {}", name);
  require(supports_format(device, *image, memory.flags()), CL_IMAGE_FORMAT_NOT_SUPPORTED,
          "{} does not support the image's format", name);
}

Memory& resolve_buffer(const Queue& queue, cl_mem handle) {
  Memory& memory = resolve_for(queue, handle);
  require(memory.image() == nullptr, CL_INVALID_MEM_OBJECT, "the call needs a buffer, not an image");
  check_usable(queue.device(), memory);
  return memory;
}

Memory& resolve_image(const Queue& queue, cl_mem handle) {
  Memory& memory = resolve_for(queue, handle);
  require(memory.image() != nullptr, CL_INVALID_MEM_OBJECT, "the call needs an image, not a buffer");
  check_usable(queue.device(), memory);
  return memory;
}

void check_host_may_read(const Memory& memory) {
  require((memory.flags() & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0, CL_INVALID_OPERATION,
          "the memory object's flags forbid reading by the host");
}

void check_host_may_write(const Memory& memory) {
  require((memory.flags() & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0, CL_INVALID_OPERATION,
          "the memory object's flags forbid writing by the host");
}

Access buffer_access(Memory& buffer, size_t offset, size_t size, Access::Mode mode) {
  require(offset <= buffer.size() && size <= buffer.size() - offset, CL_INVALID_VALUE,
          "offset {} + size {} exceeds a {}-byte buffer", offset, size, buffer.size());
  return {buffer.shared_from_this(), buffer.range(offset, size), mode};
}

ImagePart::ImagePart(Memory& image, const size_t* origin_values, const size_t* region_values)
    : memory(image), origin(triple_of(origin_values, "origin")), region(triple_of(region_values, "region")) {
  const Triple extent = image.image()->extent();
  for (size_t i = 0; i < extent.size(); ++i) {
    require(region[i] > 0 && origin[i] < extent[i] && region[i] <= extent[i] - origin[i], CL_INVALID_VALUE,
            "origin {} + region {} does not fit the image's size {} in dimension {}", origin[i], region[i], extent[i],
            i);
  }
}

Access ImagePart::write() const {
  const bool everything = region == memory.image()->extent() && memory.parent() == nullptr;
  return {memory.shared_from_this(), memory.range(), everything ? Access::Mode::kOverwrite : Access::Mode::kUpdate};
}

Triple triple_of(const size_t* values, const char* what) {
  require(values != nullptr, CL_INVALID_VALUE, "the {} is NULL", what);
  return {values[0], values[1], values[2]};
}

size_t add_product(size_t total, size_t count, size_t stride) {
  size_t product = 0;
  const bool overflows =
      __builtin_mul_overflow(count, stride, &product) || __builtin_add_overflow(total, product, &total);
  require(!overflows, CL_INVALID_VALUE, "a size or an offset overflows");
  return total;
}

}  // namespace clocl::icd
