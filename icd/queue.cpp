// Command queues, and the commands that only order others.
#include "icd/entry.h"
#include "icd/reply.h"

namespace clocl::icd {
namespace {

cl_command_queue make_queue(Context& context, Device& device, cl_command_queue_properties flags,
                            std::vector<cl_queue_properties> properties) {
  constexpr cl_command_queue_properties kOnHost = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
  require((flags & ~(kOnHost | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)) == 0, CL_INVALID_VALUE,
          "{:#x} has bits that are not queue properties", flags);
  require((flags & ~kOnHost) == 0, CL_INVALID_QUEUE_PROPERTIES, "queues on the device are not supported");
  return std::make_shared<Queue>(context, device, flags, std::move(properties))->retain();
}

cl_command_queue create_queue(cl_context handle, cl_device_id device, cl_command_queue_properties flags) {
  Context& context = resolve(handle);
  return make_queue(context, resolve_device_of(context, device), flags, {});
}

cl_command_queue create_queue_with_properties(cl_context handle, cl_device_id device_handle,
                                              const cl_queue_properties* list) {
  Context& context = resolve(handle);
  Device& device = resolve_device_of(context, device_handle);
  cl_command_queue_properties flags = 0;
  bool sized = false;
  auto properties = read_properties(list, CL_INVALID_VALUE, [&](cl_queue_properties name, cl_queue_properties value) {
    if (name == CL_QUEUE_PROPERTIES) flags = value;
    sized = sized || name == CL_QUEUE_SIZE;
    return name == CL_QUEUE_PROPERTIES || name == CL_QUEUE_SIZE;
  });
  require(!sized || (flags & CL_QUEUE_ON_DEVICE) != 0, CL_INVALID_VALUE, "only a queue on the device has a size");
  return make_queue(context, device, flags, std::move(properties));
}

void get_queue_info(cl_command_queue handle, cl_command_queue_info name, size_t size, void* value, size_t* size_out) {
  const Queue& queue = resolve(handle);
  const Reply reply{size, value, size_out};
  switch (name) {
    case CL_QUEUE_CONTEXT:
      return reply.value<cl_context>(&queue.context());
    case CL_QUEUE_DEVICE:
      return reply.value<cl_device_id>(&queue.device());
    case CL_QUEUE_REFERENCE_COUNT:
      return reply.value<cl_uint>(queue.references());
    case CL_QUEUE_PROPERTIES:
      return reply.value<cl_command_queue_properties>(queue.flags());
    case CL_QUEUE_PROPERTIES_ARRAY:
      return reply.list(queue.properties());
    case CL_QUEUE_DEVICE_DEFAULT:
      return reply.value<cl_command_queue>(nullptr);
    case CL_QUEUE_SIZE:
      fail(CL_INVALID_COMMAND_QUEUE, "only a queue on the device has a size");
    default:
      unknown_query(name);
  }
}

void flush_queue(cl_command_queue queue) { resolve(queue).lane().flush(); }

void finish_queue(cl_command_queue queue) { resolve(queue).finish(); }

template <cl_command_type kType>
void enqueue_ordering(cl_command_queue queue, cl_uint count, const cl_event* waits, cl_event* event) {
  enqueue(resolve(queue), {kType}, {count, waits, event});
}

void enqueue_marker(cl_command_queue queue, cl_event* event) {
  resolve(queue);
  require(event != nullptr, CL_INVALID_VALUE, "there is no room for the event");
  enqueue_ordering<CL_COMMAND_MARKER>(queue, 0, nullptr, event);
}

void enqueue_barrier(cl_command_queue queue) { enqueue_ordering<CL_COMMAND_BARRIER>(queue, 0, nullptr, nullptr); }

void enqueue_wait_for_events(cl_command_queue handle, cl_uint count, const cl_event* waits) {
  const Queue& queue = resolve(handle);
  for (cl_event event : required_list(count, waits, "events")) resolve_for(queue, event);
  enqueue_ordering<CL_COMMAND_BARRIER>(handle, count, waits, nullptr);
}

}  // namespace

void add_queue_entries(cl_icd_dispatch& table) {
  CLOCL_ENTRY(clCreateCommandQueue, create_queue);
  CLOCL_ENTRY(clCreateCommandQueueWithProperties, create_queue_with_properties);
  CLOCL_ENTRY(clRetainCommandQueue, retain_object<cl_command_queue>);
  CLOCL_ENTRY(clReleaseCommandQueue, release_object<cl_command_queue>);
  CLOCL_ENTRY(clGetCommandQueueInfo, get_queue_info);
  CLOCL_ENTRY(clFlush, flush_queue);
  CLOCL_ENTRY(clFinish, finish_queue);
  CLOCL_ENTRY(clEnqueueMarkerWithWaitList, enqueue_ordering<CL_COMMAND_MARKER>);
  CLOCL_ENTRY(clEnqueueBarrierWithWaitList, enqueue_ordering<CL_COMMAND_BARRIER>);
  CLOCL_ENTRY(clEnqueueMarker, enqueue_marker);
  CLOCL_ENTRY(clEnqueueBarrier, enqueue_barrier);
  CLOCL_ENTRY(clEnqueueWaitForEvents, enqueue_wait_for_events);
}

}  // namespace clocl::icd
