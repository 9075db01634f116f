// Mapping is a use of the host's copy: it brings the range up to date there, and a writable one makes other copies
// stale.
#include "icd/entry.h"
#include "icd/memory_checks.h"

namespace clocl::icd {
namespace {

Access::Mode mapping_mode(const Memory& memory, cl_map_flags flags) {
  require((flags & ~(CL_MAP_READ | CL_MAP_WRITE)) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE,
          "{:#x} is not a valid set of map flags", flags);
  if ((flags & CL_MAP_READ) != 0) check_host_may_read(memory);
  if ((flags & ~CL_MAP_READ) != 0) check_host_may_write(memory);
  if (flags == CL_MAP_WRITE_INVALIDATE_REGION) return Access::Mode::kOverwrite;
  return flags == CL_MAP_READ ? Access::Mode::kRead : Access::Mode::kUpdate;
}

void* enqueue_map(Queue& queue, cl_command_type type, Access access, size_t offset, const Events& events,
                  cl_bool blocking) {
  access.on_host = true;
  void* const pointer = access.memory->host() + offset;
  enqueue(queue, {type, devices::Marker{}, {access}}, events, blocking);
  access.memory->add_mapping(pointer, {access.range, access.mode != Access::Mode::kRead});
  return pointer;
}

void* map_buffer(cl_command_queue queue_handle, cl_mem handle, cl_bool blocking, cl_map_flags flags, size_t offset,
                 size_t size, cl_uint count, const cl_event* waits, cl_event* event) {
  Queue& queue = resolve(queue_handle);
  Memory& buffer = resolve_buffer(queue, handle);
  require(size > 0, CL_INVALID_VALUE, "a mapping cannot be empty");
  const Access access = buffer_access(buffer, offset, size, mapping_mode(buffer, flags));
  return enqueue_map(queue, CL_COMMAND_MAP_BUFFER, access, offset, {count, waits, event}, blocking);
}

void* map_image(cl_command_queue queue_handle, cl_mem handle, cl_bool blocking, cl_map_flags flags,
                const size_t* origin, const size_t* region, size_t* row_pitch, size_t* slice_pitch, cl_uint count,
                const cl_event* waits, cl_event* event) {
  Queue& queue = resolve(queue_handle);
  const ImagePart part(resolve_image(queue, handle), origin, region);
  const ImageLayout& image = *part.memory.image();
  require(row_pitch != nullptr && (slice_pitch != nullptr || !image.stacked()), CL_INVALID_VALUE,
          "there is no room for the pitches");
  Access access = part.write();
  if (const auto mode = mapping_mode(part.memory, flags); mode != Access::Mode::kOverwrite) access.mode = mode;
  *row_pitch = image.shape.image_row_pitch;
  if (slice_pitch != nullptr) *slice_pitch = image.shape.image_slice_pitch;
  return enqueue_map(queue, CL_COMMAND_MAP_IMAGE, access, image.offset(part.origin), {count, waits, event}, blocking);
}

// Earlier commands may still be writing through the pointer, so the unmapping counts as the write.
void unmap_memory(cl_command_queue queue_handle, cl_mem handle, void* pointer, cl_uint count, const cl_event* waits,
                  cl_event* event) {
  Queue& queue = resolve(queue_handle);
  Memory& memory = resolve_for(queue, handle);
  const auto mapping = memory.take_mapping(pointer);
  require(mapping.has_value(), CL_INVALID_VALUE, "{} is not a mapping of this memory object", pointer);
  Command command{CL_COMMAND_UNMAP_MEM_OBJECT};
  const auto mode = mapping->writes ? Access::Mode::kOverwrite : Access::Mode::kKeepAlive;
  command.accesses.push_back({memory.shared_from_this(), mapping->range, mode, true});
  try {
    enqueue(queue, std::move(command), {count, waits, event});
  } catch (...) {
    memory.add_mapping(pointer, *mapping);
    throw;
  }
}

}  // namespace

void add_mapping_entries(cl_icd_dispatch& table) {
  CLOCL_ENTRY(clEnqueueMapBuffer, map_buffer);
  CLOCL_ENTRY(clEnqueueMapImage, map_image);
  CLOCL_ENTRY(clEnqueueUnmapMemObject, unmap_memory);
}

}  // namespace clocl::icd
