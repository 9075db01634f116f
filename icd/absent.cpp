// Optional features that the platform reports as absent. Their calls fail as the specification says they then must.
#include <tuple>

#include "icd/entry.h"

namespace clocl::icd {
namespace {

template <CallName kName, cl_int kStatus, class Slot>
struct Absent;

template <CallName kName, cl_int kStatus, class Result, class... Parameters>
struct Absent<kName, kStatus, Result(CL_API_CALL*)(Parameters...)> {
  static Result CL_API_CALL call(Parameters... arguments) noexcept {
    const std::tuple all(arguments...);
    cl_int status = kStatus;
    try {
      if constexpr (requires { resolve(std::get<0>(all)); }) resolve(std::get<0>(all));
      fail(kStatus, "clocl does not have this optional feature");
    } catch (...) {
      status = explain_rejection(kName.text, context_of_call(arguments...));
    }
    const auto last = std::get<sizeof...(Parameters) - 1>(all);
    if constexpr (std::is_pointer_v<Result> && std::is_same_v<decltype(last), cl_int* const>) {
      if (last != nullptr) *last = status;
    }
    if constexpr (std::is_same_v<Result, cl_int>) {
      return status;
    } else {
      return Result();
    }
  }
};

}  // namespace

#define CLOCL_ABSENT(name, status) table.name = &Absent<#name, status, decltype(table.name)>::call

void add_absent_entries(cl_icd_dispatch& table) {
  CLOCL_ABSENT(clSetCommandQueueProperty, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clCreateSubDevices, CL_INVALID_VALUE);
  CLOCL_ABSENT(clCreateSubDevicesEXT, CL_INVALID_VALUE);
  CLOCL_ABSENT(clSetDefaultDeviceCommandQueue, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clCreatePipe, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clGetPipeInfo, CL_INVALID_MEM_OBJECT);

  CLOCL_ABSENT(clCreateProgramWithIL, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clSetProgramSpecializationConstant, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clSetProgramReleaseCallback, CL_INVALID_OPERATION);

  CLOCL_ABSENT(clSVMAlloc, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clSVMFree, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clEnqueueSVMFree, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clEnqueueSVMMemcpy, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clEnqueueSVMMemFill, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clEnqueueSVMMap, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clEnqueueSVMUnmap, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clEnqueueSVMMigrateMem, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clSetKernelArgSVMPointer, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clSetKernelExecInfo, CL_INVALID_OPERATION);

  CLOCL_ABSENT(clCreateFromGLBuffer, CL_INVALID_CONTEXT);
  CLOCL_ABSENT(clCreateFromGLTexture, CL_INVALID_CONTEXT);
  CLOCL_ABSENT(clCreateFromGLTexture2D, CL_INVALID_CONTEXT);
  CLOCL_ABSENT(clCreateFromGLTexture3D, CL_INVALID_CONTEXT);
  CLOCL_ABSENT(clCreateFromGLRenderbuffer, CL_INVALID_CONTEXT);
  CLOCL_ABSENT(clCreateEventFromGLsyncKHR, CL_INVALID_CONTEXT);
  CLOCL_ABSENT(clEnqueueAcquireGLObjects, CL_INVALID_CONTEXT);
  CLOCL_ABSENT(clEnqueueReleaseGLObjects, CL_INVALID_CONTEXT);
  CLOCL_ABSENT(clGetGLObjectInfo, CL_INVALID_GL_OBJECT);
  CLOCL_ABSENT(clGetGLTextureInfo, CL_INVALID_GL_OBJECT);
  CLOCL_ABSENT(clGetGLContextInfoKHR, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clCreateFromEGLImageKHR, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clCreateEventFromEGLSyncKHR, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clEnqueueAcquireEGLObjectsKHR, CL_INVALID_OPERATION);
  CLOCL_ABSENT(clEnqueueReleaseEGLObjectsKHR, CL_INVALID_OPERATION);
}

}  // namespace clocl::icd
