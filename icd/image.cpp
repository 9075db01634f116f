// Creating and describing images.
#include <set>

#include "icd/entry.h"
#include "icd/memory_checks.h"
#include "icd/reply.h"

namespace clocl::icd {
namespace {

bool is_image_type(cl_mem_object_type type) {
  return type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
}

void check_image_pitches(const ImageLayout& image, const cl_image_desc& given, bool has_memory) {
  const cl_image_desc& shape = image.shape;
  require(has_memory || (given.image_row_pitch == 0 && (given.image_slice_pitch == 0 || !image.stacked())),
          CL_INVALID_IMAGE_DESCRIPTOR, "pitches need a host pointer");
  require(shape.image_row_pitch >= shape.image_width * image.pixel && shape.image_row_pitch % image.pixel == 0,
          CL_INVALID_IMAGE_DESCRIPTOR, "row pitch {} does not suit rows of {} pixels of {} bytes",
          shape.image_row_pitch, shape.image_width, image.pixel);
  const size_t rows = add_product(0, shape.image_row_pitch, std::max<size_t>(1, shape.image_height));
  require(!image.stacked() || shape.image_slice_pitch >= rows, CL_INVALID_IMAGE_DESCRIPTOR,
          "slice pitch {} is less than a slice's {} bytes", shape.image_slice_pitch, rows);
  add_product(0, shape.image_slice_pitch, std::max(shape.image_depth, shape.image_array_size));
}

ImageLayout checked_layout(const Context& context, const cl_image_format* format, const cl_image_desc* shape,
                           cl_mem_flags flags, const void* host_pointer) {
  require(context.any_device([](const Device& device) { return device.limits().images; }), CL_INVALID_OPERATION,
          "no device of the context supports images");
  require(format != nullptr && runtime::pixel_size(*format) > 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
          "there is no such image format");
  require(shape != nullptr && is_image_type(shape->image_type) && shape->num_mip_levels == 0 && shape->num_samples == 0,
          CL_INVALID_IMAGE_DESCRIPTOR, "the descriptor needs an image type, and no mip levels or samples");
  const ImageLayout image(*format, *shape);
  const Triple extent = image.extent();
  require(std::count(extent.begin(), extent.end(), 0) == 0, CL_INVALID_IMAGE_SIZE, "an image cannot be empty");
  require(context.any_device([&](const Device& device) { return fits_image(device, image); }), CL_INVALID_IMAGE_SIZE,
          "{} x {} x {} is too large for every device of the context", extent[0], extent[1], extent[2]);
  check_host_pointer(flags, host_pointer);
  check_image_pitches(image, *shape, host_pointer != nullptr || shape->buffer != nullptr);
  const auto supports = [&](const Device& device) {
    return device.limits().images && supports_format(device, image, flags);
  };
  require(context.any_device(supports), CL_IMAGE_FORMAT_NOT_SUPPORTED, "no device of the context supports the format");
  return image;
}

Memory& pixel_buffer(const Context& context, const ImageLayout& image, cl_mem handle) {
  Memory& buffer = resolve(handle, CL_INVALID_IMAGE_DESCRIPTOR);
  const bool two_dimensional = image.type() == CL_MEM_OBJECT_IMAGE2D;
  require((two_dimensional || image.type() == CL_MEM_OBJECT_IMAGE1D_BUFFER) && !buffer.image() &&
              &buffer.context() == &context,
          CL_INVALID_IMAGE_DESCRIPTOR, "only a 1D buffer image or a 2D image can use a buffer, of the same context");
  if (two_dimensional) {
    const auto alignment = [](const Device& device) { return device.value<cl_uint>(CL_DEVICE_IMAGE_PITCH_ALIGNMENT); };
    require(context.any_device([&](const Device& device) { return alignment(device) != 0; }), CL_INVALID_OPERATION,
            "no device of the context has cl_khr_image2d_from_buffer");
    const auto aligned = [&](const Device& device) {
      return alignment(device) != 0 && image.shape.image_row_pitch / image.pixel % alignment(device) == 0;
    };
    require(context.any_device(aligned), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the row pitch is not a multiple of CL_DEVICE_IMAGE_PITCH_ALIGNMENT");
  }
  require(image.size() <= buffer.size(), CL_INVALID_IMAGE_SIZE, "the image needs {} bytes, but the buffer has {}",
          image.size(), buffer.size());
  return buffer;
}

cl_mem create_image_with_properties(cl_context handle, const cl_mem_properties* list, cl_mem_flags flags,
                                    const cl_image_format* format, const cl_image_desc* shape, void* host_pointer) {
  Context& context = resolve(handle);
  Memory::Description description{checked_flags(flags), 0, std::nullopt, read_memory_properties(list)};
  const ImageLayout& image = description.image.emplace(checked_layout(context, format, shape, flags, host_pointer));
  description.size = image.size();
  if (shape->buffer == nullptr && image.type() != CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    return std::make_shared<Memory>(context, std::move(description), host_pointer)->retain();
  }
  Memory& buffer = pixel_buffer(context, image, shape->buffer);
  description.flags = inherited_flags(flags, buffer);
  return std::make_shared<Memory>(buffer, std::move(description), 0)->retain();
}

cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format, const cl_image_desc* shape,
                    void* host_pointer) {
  return create_image_with_properties(context, nullptr, flags, format, shape, host_pointer);
}

// The calls of OpenCL 1.1 have no descriptor to blame.
cl_mem create_image_of_size(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                            const cl_image_desc& shape, void* host_pointer) {
  try {
    return create_image(context, flags, format, &shape, host_pointer);
  } catch (Failure& failure) {
    if (failure.status == CL_INVALID_IMAGE_DESCRIPTOR) failure.status = CL_INVALID_IMAGE_SIZE;
    throw;
  }
}

cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t row_pitch, void* host_pointer) {
  return create_image_of_size(context, flags, format, {CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch},
                              host_pointer);
}

cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void* host_pointer) {
  return create_image_of_size(context, flags, format,
                              {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch}, host_pointer);
}

void get_image_formats(cl_context handle, cl_mem_flags flags, cl_mem_object_type type, cl_uint capacity,
                       cl_image_format* formats, cl_uint* count) {
  const Context& context = resolve(handle);
  checked_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE);
  require(is_image_type(type), CL_INVALID_VALUE, "{:#x} is not an image type", type);
  require(formats == nullptr || capacity > 0, CL_INVALID_VALUE, "there is no room for the answer");
  std::set<std::pair<cl_channel_order, cl_channel_type>> seen;
  for (const Device* device : context.devices()) {
    if (!device->limits().images) continue;
    for (const cl_image_format& format : device->backend().image_formats(flags, type)) {
      if (runtime::pixel_size(format) == 0) continue;
      const bool first = seen.emplace(format.image_channel_order, format.image_channel_data_type).second;
      if (first && formats != nullptr && seen.size() <= capacity) formats[seen.size() - 1] = format;
    }
  }
  if (count != nullptr) *count = seen.size();
}

void get_image_info(cl_mem handle, cl_image_info name, size_t size, void* value, size_t* size_out) {
  const Memory& memory = resolve(handle);
  require(memory.image() != nullptr, CL_INVALID_MEM_OBJECT, "the call needs an image, not a buffer");
  const ImageLayout& image = *memory.image();
  const Reply reply{size, value, size_out};
  switch (name) {
    case CL_IMAGE_FORMAT:
      return reply.value<cl_image_format>(image.format);
    case CL_IMAGE_ELEMENT_SIZE:
      return reply.value<size_t>(image.pixel);
    case CL_IMAGE_ROW_PITCH:
      return reply.value<size_t>(image.shape.image_row_pitch);
    case CL_IMAGE_SLICE_PITCH:
      return reply.value<size_t>(image.shape.image_slice_pitch);
    case CL_IMAGE_WIDTH:
      return reply.value<size_t>(image.shape.image_width);
    case CL_IMAGE_HEIGHT:
      return reply.value<size_t>(image.shape.image_height);
    case CL_IMAGE_DEPTH:
      return reply.value<size_t>(image.shape.image_depth);
    case CL_IMAGE_ARRAY_SIZE:
      return reply.value<size_t>(image.shape.image_array_size);
    case CL_IMAGE_BUFFER:
      return reply.value<cl_mem>(memory.parent());
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
      return reply.value<cl_uint>(0);
    default:
      unknown_query(name);
  }
}

}  // namespace

void add_image_entries(cl_icd_dispatch& table) {
  CLOCL_ENTRY(clCreateImage, create_image);
  CLOCL_ENTRY(clCreateImageWithProperties, create_image_with_properties);
  CLOCL_ENTRY(clCreateImage2D, create_image_2d);
  CLOCL_ENTRY(clCreateImage3D, create_image_3d);
  CLOCL_ENTRY(clGetSupportedImageFormats, get_image_formats);
  CLOCL_ENTRY(clGetImageInfo, get_image_info);
}

}  // namespace clocl::icd
