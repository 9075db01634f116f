// Buffers, and what all memory objects share.
#include "icd/entry.h"
#include "icd/memory_checks.h"
#include "icd/reply.h"

namespace clocl::icd {
namespace {

cl_mem create_buffer_with_properties(cl_context handle, const cl_mem_properties* list, cl_mem_flags flags, size_t size,
                                     void* host_pointer) {
  Context& context = resolve(handle);
  Memory::Description description{checked_flags(flags), size, std::nullopt, read_memory_properties(list)};
  require(size > 0, CL_INVALID_BUFFER_SIZE, "a buffer cannot be empty");
  require(context.any_device([&](const Device& device) { return size <= device.limits().max_allocation; }),
          CL_INVALID_BUFFER_SIZE, "no device of the context can allocate {} bytes at once", size);
  check_host_pointer(flags, host_pointer);
  return std::make_shared<Memory>(context, std::move(description), host_pointer)->retain();
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host_pointer) {
  return create_buffer_with_properties(context, nullptr, flags, size, host_pointer);
}

cl_mem create_sub_buffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type, const void* details) {
  Memory& parent = resolve(handle);
  require(!parent.image() && !parent.parent(), CL_INVALID_MEM_OBJECT, "the parent is an image or a sub-buffer");
  flags = inherited_flags(flags, parent);
  require(type == CL_BUFFER_CREATE_TYPE_REGION && details != nullptr, CL_INVALID_VALUE, "a region is needed");
  const auto& region = *static_cast<const cl_buffer_region*>(details);
  require(region.size > 0, CL_INVALID_BUFFER_SIZE, "a sub-buffer cannot be empty");
  buffer_access(parent, region.origin, region.size, Access::Mode::kRead);
  const auto aligned = [&](const Device& device) { return region.origin % device.limits().base_alignment == 0; };
  require(parent.context().any_device(aligned), CL_MISALIGNED_SUB_BUFFER_OFFSET,
          "origin {} is not a multiple of any device's CL_DEVICE_MEM_BASE_ADDR_ALIGN", region.origin);
  return std::make_shared<Memory>(parent, Memory::Description{flags, region.size}, region.origin)->retain();
}

void get_memory_info(cl_mem handle, cl_mem_info name, size_t size, void* value, size_t* size_out) {
  const Memory& memory = resolve(handle);
  const Reply reply{size, value, size_out};
  switch (name) {
    case CL_MEM_TYPE:
      return reply.value<cl_mem_object_type>(memory.image() ? memory.image()->type() : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
      return reply.value<cl_mem_flags>(memory.flags());
    case CL_MEM_SIZE:
      return reply.value<size_t>(memory.size());
    case CL_MEM_HOST_PTR:
      return reply.value<void*>((memory.flags() & CL_MEM_USE_HOST_PTR) != 0 ? memory.host() : nullptr);
    case CL_MEM_MAP_COUNT:
      return reply.value<cl_uint>(memory.mapping_count());
    case CL_MEM_REFERENCE_COUNT:
      return reply.value<cl_uint>(memory.references());
    case CL_MEM_CONTEXT:
      return reply.value<cl_context>(&memory.context());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return reply.value<cl_mem>(memory.parent());
    case CL_MEM_OFFSET:
      return reply.value<size_t>(memory.image() ? 0 : memory.range().begin);
    case CL_MEM_USES_SVM_POINTER:
      return reply.value<cl_bool>(CL_FALSE);
    case CL_MEM_PROPERTIES:
      return reply.list(memory.properties());
    default:
      unknown_query(name);
  }
}

void enqueue_migration(cl_command_queue queue_handle, cl_uint count, const cl_mem* handles,
                       cl_mem_migration_flags flags, cl_uint wait_count, const cl_event* waits, cl_event* event) {
  Queue& queue = resolve(queue_handle);
  require((flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)) == 0, CL_INVALID_VALUE,
          "{:#x} has bits that are not migration flags", flags);
  const bool to_host = (flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0;
  const auto mode =
      (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0 ? Access::Mode::kOverwrite : Access::Mode::kRead;
  Command command{CL_COMMAND_MIGRATE_MEM_OBJECTS};
  for (cl_mem handle : required_list(count, handles, "memory objects")) {
    Memory& memory = resolve_for(queue, handle);
    command.accesses.push_back({memory.shared_from_this(), memory.range(), mode, to_host});
  }
  enqueue(queue, std::move(command), {wait_count, waits, event});
}

}  // namespace

void add_buffer_entries(cl_icd_dispatch& table) {
  CLOCL_ENTRY(clCreateBuffer, create_buffer);
  CLOCL_ENTRY(clCreateBufferWithProperties, create_buffer_with_properties);
  CLOCL_ENTRY(clCreateSubBuffer, create_sub_buffer);
  CLOCL_ENTRY(clRetainMemObject, retain_object<cl_mem>);
  CLOCL_ENTRY(clReleaseMemObject, release_object<cl_mem>);
  CLOCL_ENTRY(clGetMemObjectInfo, get_memory_info);
  CLOCL_ENTRY(clSetMemObjectDestructorCallback, set_destructor_callback<cl_mem>);
  CLOCL_ENTRY(clEnqueueMigrateMemObjects, enqueue_migration);
}

}  // namespace clocl::icd
