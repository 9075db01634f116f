/* A matrix product shared among all devices, in plain OpenCL. matrix_product.cpp does the same with clocl's header. */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char* source =
    "kernel void multiply(global const float* a, global const float* b, global float* c, int n) {\n"
    "  size_t row = get_global_id(1), column = get_global_id(0);\n"
    "  float sum = 0;\n"
    "  for (int k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];\n"
    "  c[row * n + column] = sum;\n"
    "}";

static void check(cl_int status, const char* call) {
  if (status == CL_SUCCESS) return;
  fprintf(stderr, "%s failed with error %d\n", call, status);
  exit(1);
}

static cl_platform_id find_clocl(void) {
  cl_uint count = 0;
  check(clGetPlatformIDs(0, NULL, &count), "clGetPlatformIDs");
  cl_platform_id platforms[count];
  check(clGetPlatformIDs(count, platforms, NULL), "clGetPlatformIDs");
  for (cl_uint i = 0; i < count; ++i) {
    char name[256];
    check(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof name, name, NULL), "clGetPlatformInfo");
    if (strcmp(name, "clocl") == 0) return platforms[i];
  }
  fputs("the clocl platform is not registered; run this program with clocl-run\n", stderr);
  exit(1);
}

static cl_kernel build_kernel(cl_context context, cl_uint count, const cl_device_id* devices) {
  cl_int status;
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
  check(status, "clCreateProgramWithSource");
  status = clBuildProgram(program, count, devices, "", NULL, NULL);
  for (cl_uint d = 0; status != CL_SUCCESS && d < count; ++d) {
    size_t size = 0;
    check(clGetProgramBuildInfo(program, devices[d], CL_PROGRAM_BUILD_LOG, 0, NULL, &size), "clGetProgramBuildInfo");
    char log[size];
    check(clGetProgramBuildInfo(program, devices[d], CL_PROGRAM_BUILD_LOG, size, log, NULL), "clGetProgramBuildInfo");
    fputs(log, stderr);
  }
  check(status, "clBuildProgram");
  cl_kernel kernel = clCreateKernel(program, "multiply", &status);
  check(status, "clCreateKernel");
  clReleaseProgram(program);
  return kernel;
}

int main(void) {
  enum { n = 128 };
  static float a[n * n], b[n * n], c[n * n];
  for (size_t i = 0; i < n * n; ++i) a[i] = i % 7, b[i] = i % 5;

  cl_platform_id platform = find_clocl();
  cl_uint count = 0;
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count), "clGetDeviceIDs");
  cl_device_id devices[count];
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices, NULL), "clGetDeviceIDs");
  cl_int status;
  cl_context context = clCreateContext(NULL, count, devices, NULL, NULL, &status);
  check(status, "clCreateContext");
  cl_kernel multiply = build_kernel(context, count, devices);

  cl_mem left = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof a, a, &status);
  check(status, "clCreateBuffer");
  cl_mem right = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof b, b, &status);
  check(status, "clCreateBuffer");
  cl_mem product = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof c, NULL, &status);
  check(status, "clCreateBuffer");

  cl_command_queue queues[count];
  cl_event done[count];
  for (size_t d = 0; d < count; ++d) {
    queues[d] = clCreateCommandQueueWithProperties(context, devices[d], NULL, &status);
    check(status, "clCreateCommandQueueWithProperties");
    const size_t first = n * d / count, rows = n * (d + 1) / count - first;
    const cl_buffer_region region = {first * n * sizeof(float), rows * n * sizeof(float)};
    cl_mem left_part = clCreateSubBuffer(left, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    check(status, "clCreateSubBuffer");
    cl_mem product_part = clCreateSubBuffer(product, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
    check(status, "clCreateSubBuffer");
    const cl_int size = n;
    check(clSetKernelArg(multiply, 0, sizeof(cl_mem), &left_part), "clSetKernelArg");
    check(clSetKernelArg(multiply, 1, sizeof(cl_mem), &right), "clSetKernelArg");
    check(clSetKernelArg(multiply, 2, sizeof(cl_mem), &product_part), "clSetKernelArg");
    check(clSetKernelArg(multiply, 3, sizeof size, &size), "clSetKernelArg");
    const size_t global[] = {n, rows};
    status = clEnqueueNDRangeKernel(queues[d], multiply, 2, NULL, global, NULL, 0, NULL, &done[d]);
    check(status, "clEnqueueNDRangeKernel");
    check(clFlush(queues[d]), "clFlush");
    clReleaseMemObject(left_part);
    clReleaseMemObject(product_part);
  }
  check(clEnqueueReadBuffer(queues[0], product, CL_TRUE, 0, sizeof c, c, count, done, NULL), "clEnqueueReadBuffer");

  for (size_t d = 0; d < count; ++d) {
    clReleaseEvent(done[d]);
    clReleaseCommandQueue(queues[d]);
  }
  clReleaseMemObject(left);
  clReleaseMemObject(right);
  clReleaseMemObject(product);
  clReleaseKernel(multiply);
  clReleaseContext(context);

  double sum = 0;
  for (size_t i = 0; i < n * n; ++i) sum += c[i] * (double)(i % 11);
  printf("%u device(s), checksum %.0f\n", count, sum);
  return 0;
}
