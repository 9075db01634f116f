// Reading, writing, copying and filling images.
#include "icd/entry.h"
#include "icd/memory_checks.h"

namespace clocl::icd {
namespace {

using devices::Copy;
using devices::Side;

template <class Pointer>
void transfer_image(cl_command_queue queue_handle, cl_mem handle, cl_bool blocking, const size_t* origin,
                    const size_t* region, size_t row_pitch, size_t slice_pitch, Pointer pointer, cl_uint count,
                    const cl_event* waits, cl_event* event) {
  constexpr bool kWrite = std::is_same_v<Pointer, const void*>;
  Queue& queue = resolve(queue_handle);
  const ImagePart part(resolve_image(queue, handle), origin, region);
  const ImageLayout& image = *part.memory.image();
  require(pointer != nullptr, CL_INVALID_VALUE, "the host pointer is NULL");
  require(row_pitch == 0 || row_pitch >= part.region[0] * image.pixel, CL_INVALID_VALUE,
          "row pitch {} is less than a row of the region", row_pitch);
  const Side host = image.host_side(pointer, part.region, row_pitch, slice_pitch);
  require(part.region[2] == 1 || host.slice_pitch >= add_product(0, host.row_pitch, part.region[1]), CL_INVALID_VALUE,
          "slice pitch {} is less than a slice of the region", slice_pitch);
  kWrite ? check_host_may_write(part.memory) : check_host_may_read(part.memory);
  Copy copy{Side::of_image(part.origin), host, part.region};
  if (kWrite) std::swap(copy.from, copy.to);
  const cl_command_type type = kWrite ? CL_COMMAND_WRITE_IMAGE : CL_COMMAND_READ_IMAGE;
  enqueue(queue, {type, copy, {kWrite ? part.write() : part.read()}}, {count, waits, event}, blocking);
}

bool parts_overlap(const ImagePart& a, const ImagePart& b) {
  for (size_t i = 0; i < a.region.size(); ++i) {
    if (std::max(a.origin[i], b.origin[i]) - std::min(a.origin[i], b.origin[i]) >= a.region[i]) return false;
  }
  return &a.memory == &b.memory;
}

void copy_image(cl_command_queue queue_handle, cl_mem from, cl_mem to, const size_t* from_origin,
                const size_t* to_origin, const size_t* region, cl_uint count, const cl_event* waits, cl_event* event) {
  Queue& queue = resolve(queue_handle);
  Memory &source_image = resolve_image(queue, from), &target_image = resolve_image(queue, to);
  require(std::memcmp(&source_image.image()->format, &target_image.image()->format, sizeof(cl_image_format)) == 0,
          CL_IMAGE_FORMAT_MISMATCH, "the images have different formats");
  const ImagePart source(source_image, from_origin, region), target(target_image, to_origin, region);
  require(!parts_overlap(source, target), CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
  const Copy copy{Side::of_image(source.origin), Side::of_image(target.origin), source.region};
  enqueue(queue, {CL_COMMAND_COPY_IMAGE, copy, {source.read(), target.write()}}, {count, waits, event});
}

Access pixels_in_buffer(Memory& buffer, size_t offset, const ImagePart& part, Access::Mode mode) {
  require(part.memory.parent() != &buffer, CL_INVALID_MEM_OBJECT, "the image was made from this buffer");
  return buffer_access(buffer, offset, part.bytes(), mode);
}

void copy_image_to_buffer(cl_command_queue queue_handle, cl_mem from, cl_mem to, const size_t* origin,
                          const size_t* region, size_t offset, cl_uint count, const cl_event* waits, cl_event* event) {
  Queue& queue = resolve(queue_handle);
  const ImagePart source(resolve_image(queue, from), origin, region);
  const Access target = pixels_in_buffer(resolve_buffer(queue, to), offset, source, Access::Mode::kOverwrite);
  const Copy copy{Side::of_image(source.origin), Side::of_buffer(target.range.begin), source.region};
  enqueue(queue, {CL_COMMAND_COPY_IMAGE_TO_BUFFER, copy, {source.read(), target}}, {count, waits, event});
}

void copy_buffer_to_image(cl_command_queue queue_handle, cl_mem from, cl_mem to, size_t offset, const size_t* origin,
                          const size_t* region, cl_uint count, const cl_event* waits, cl_event* event) {
  Queue& queue = resolve(queue_handle);
  const ImagePart target(resolve_image(queue, to), origin, region);
  const Access source = pixels_in_buffer(resolve_buffer(queue, from), offset, target, Access::Mode::kRead);
  const Copy copy{Side::of_buffer(source.range.begin), Side::of_image(target.origin), target.region};
  enqueue(queue, {CL_COMMAND_COPY_BUFFER_TO_IMAGE, copy, {source, target.write()}}, {count, waits, event});
}

void fill_image(cl_command_queue queue_handle, cl_mem handle, const void* colour, const size_t* origin,
                const size_t* region, cl_uint count, const cl_event* waits, cl_event* event) {
  Queue& queue = resolve(queue_handle);
  const ImagePart part(resolve_image(queue, handle), origin, region);
  require(colour != nullptr, CL_INVALID_VALUE, "the colour is NULL");
  const bool depth = part.memory.image()->format.image_channel_order == CL_DEPTH;
  devices::Fill fill{Side::of_image(part.origin), part.region, {}, depth ? sizeof(cl_float) : sizeof(cl_float4)};
  std::memcpy(fill.pattern.data(), colour, fill.pattern_size);
  enqueue(queue, {CL_COMMAND_FILL_IMAGE, fill, {part.write()}}, {count, waits, event});
}

}  // namespace

void add_image_transfer_entries(cl_icd_dispatch& table) {
  CLOCL_ENTRY(clEnqueueReadImage, transfer_image<void*>);
  CLOCL_ENTRY(clEnqueueWriteImage, transfer_image<const void*>);
  CLOCL_ENTRY(clEnqueueCopyImage, copy_image);
  CLOCL_ENTRY(clEnqueueCopyImageToBuffer, copy_image_to_buffer);
  CLOCL_ENTRY(clEnqueueCopyBufferToImage, copy_buffer_to_image);
  CLOCL_ENTRY(clEnqueueFillImage, fill_image);
}

}  // namespace clocl::icd
