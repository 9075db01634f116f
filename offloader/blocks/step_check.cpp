#include "offloader/blocks/step_check.h"

#include <fmt/format.h>

#include "offloader/blocks/kernel_interface.h"
#include "offloader/blocks/kernel_parameters.h"
#include "offloader/blocks/line.h"
#include "offloader/ir/spelling.h"

namespace clocl::blocks {
namespace {

using client::Connection;

template <class Handle>
using Held = std::shared_ptr<std::remove_pointer_t<Handle>>;

// With a semicolon between each two, as OpenCL lists them.
std::vector<std::string> names_in(std::string_view list) {
  std::vector<std::string> names;
  while (!list.empty()) {
    list.remove_prefix(std::min(names.emplace_back(list.substr(0, list.find(';'))).size() + 1, list.size()));
  }
  return names;
}

// An empty `type` is any.
std::string described(std::string_view type, std::optional<size_t> rank) {
  if (!rank) return fmt::format("a number of type {}", type);
  return fmt::format("an operand of {} dimension{}{}{}", *rank, *rank == 1 ? "" : "s",
                     type.empty() ? "" : " and of type ", type);
}

// What is wrong with the argument, if anything.
std::optional<std::string> mismatch(const KernelParameter& parameter, const Recipe& recipe,
                                    const Step::Argument& argument, Type element) {
  const Passed passed = passed_as(recipe, argument, element);
  const std::string_view given = ir::opencl_name(passed.type);
  const std::string_view wanted = parameter.type == "element" ? ir::opencl_name(element) : parameter.type;
  if (parameter.rank == passed.rank && (wanted.empty() || wanted == given)) {
    if (!parameter.written || argument.operand < 0 || recipe.operands[argument.operand].access != Operand::Access::In)
      return std::nullopt;
    return fmt::format("is written, but the step gives `{}`, which is `in`", recipe.operands[argument.operand].name);
  }
  std::string problem =
      fmt::format("is {}, but the step gives {}", described(wanted, parameter.rank), described(given, passed.rank));
  if (parameter.rank || passed.rank) return problem;
  if (!ir::is_float(passed.type) && (wanted == "float" || wanted == "double"))
    return problem + "\nA real number has a point, as in `1.0` or `1.0 * n`.";
  return problem + "\nA kernel takes an integer as `long`, and a real number as `float` for f32 and else as `double`.";
}

// Its methods throw client::Error where the platform fails, and not the pattern.
class StepChecker {
 public:
  StepChecker(const Pattern& pattern, std::string file)
      : pattern_(pattern),
        file_(std::move(file)),
        device_(api_.first("NOT simulated AND extension != cl_clocl_xclbin ORDER BY fp64 DESC")),
        context_(create(api_->clCreateContext, "clCreateContext", api_->clReleaseContext, nullptr, 1, &device_, nullptr,
                        nullptr)) {}

  void check(const Recipe& recipe, const std::string& function, const Step& step, Type element) {
    if (element == Type::F64 && api_.value<cl_device_fp_config>(device_, CL_DEVICE_DOUBLE_FP_CONFIG) == 0)
      throw client::Error(CL_INVALID_DEVICE, "no device has double precision");
    const Line line("", file_, step.line);
    const std::vector<KernelParameter> parameters = parameters_for(step, element, line);
    std::vector<std::string> names;
    for (const KernelParameter& parameter : parameters) {
      if (!parameter.passable) {
        line.fail(
            fmt::format("no step can pass `{}` to `{}`; declare an operand with CELL, VECTOR, MATRIX, GRID or GRIDS",
                        parameter.name, step.kernel));
      }
      names.push_back(parameter.name);
    }
    if (names.size() != step.arguments.size()) {
      line.fail(fmt::format("`{}` takes ({}), which is {}, but the step gives {}", step.kernel, fmt::join(names, ", "),
                            names.size() == 1 ? "1 argument" : fmt::format("{} arguments", names.size()),
                            step.arguments.size()));
    }
    for (size_t index = 0; index < names.size(); ++index) {
      if (const auto problem = mismatch(parameters[index], recipe, step.arguments[index], element)) {
        line.fail(fmt::format("for {} {}, argument {} of `{}`, `{}`, {}", function, name_of(element), index + 1,
                              step.kernel, names[index], *problem));
      }
    }
  }

 private:
  template <class Create, class Handle, class... Arguments>
  static Held<Handle> create(Create call, const char* name, cl_int (*release)(Handle), Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    Handle handle = call(arguments..., &status);
    Connection::check(status, name);
    return {handle, release};
  }

  std::vector<KernelParameter> parameters_for(const Step& step, Type element, const Line& line) {
    const Held<cl_program> program = step.is_built_in() ? built_in(step, element, line) : own(step, element, line);
    const Held<cl_kernel> kernel = create(api_->clCreateKernel, "clCreateKernel", api_->clReleaseKernel, program.get(),
                                          kernel_name(step, element).c_str());
    return parameters_of(api_, kernel.get(), step.is_built_in());
  }

  Held<cl_program> built_in(const Step& step, Type element, const Line& line) const {
    const std::string suffix = kernel_name(step, element).substr(step.kernel.size());
    std::vector<std::string> known;
    for (const std::string& name : names_in(api_.text(device_, CL_DEVICE_BUILT_IN_KERNELS))) {
      if (name.ends_with(suffix)) known.push_back(name.substr(0, name.size() - suffix.size()));
    }
    if (std::ranges::count(known, step.kernel) == 0) {
      line.fail(fmt::format("there is no built-in kernel `{}` for {}; there are: {}", step.kernel, name_of(element),
                            fmt::join(known, " ")));
    }
    return create(api_->clCreateProgramWithBuiltInKernels, "clCreateProgramWithBuiltInKernels", api_->clReleaseProgram,
                  context_.get(), 1, &device_, kernel_name(step, element).c_str());
  }

  Held<cl_program> own(const Step& step, Type element, const Line& line) {
    if (!programs_.contains(element)) programs_.emplace(element, build(element));
    const Held<cl_program>& program = programs_.at(element);
    const std::vector<std::string> known = names_in(
        Connection::text_from(api_->clGetProgramInfo, "clGetProgramInfo", program.get(), CL_PROGRAM_KERNEL_NAMES));
    if (std::ranges::count(known, step.kernel) == 0) {
      line.fail(fmt::format("{} has no kernel `{}`; it has {}", pattern_.kernel_file, step.kernel,
                            known.empty() ? "none" : fmt::format("{}", fmt::join(known, ", "))));
    }
    return program;
  }

  Held<cl_program> build(Type element) const {
    const std::string source = kernel_source(pattern_, element);
    const char* text = source.c_str();
    Held<cl_program> program = create(api_->clCreateProgramWithSource, "clCreateProgramWithSource",
                                      api_->clReleaseProgram, context_.get(), 1, &text, nullptr);
    const cl_int status = api_->clBuildProgram(program.get(), 1, &device_, "-cl-kernel-arg-info", nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      const std::string log = with_users_lines(api_.build_log(program.get(), device_), pattern_);
      Line("", file_, pattern_.kernel_line)
          .fail(fmt::format("{} does not build for {}:\n{}", pattern_.kernel_file, name_of(element),
                            log.substr(0, log.find_last_not_of('\n') + 1)));
    }
    Connection::check(status, "clBuildProgram");
    return program;
  }

  const Pattern& pattern_;
  const std::string file_;
  const Connection api_;
  cl_device_id device_;
  Held<cl_context> context_;
  std::map<Type, Held<cl_program>> programs_;  // of the pattern's own kernels
};

}  // namespace

std::optional<std::string> check_steps(const Pattern& pattern, const std::filesystem::path& file) {
  std::optional<std::string> obstacle;
  const auto attempt = [&](const auto& action) {
    try {
      action();
    } catch (const client::Error& error) {
      obstacle = obstacle.value_or(error.what());
    }
  };
  attempt([&] {
    StepChecker checker(pattern, file.string());
    const auto check = [&](const Recipe& recipe, const std::string& function, Type element) {
      for (const Step& step : recipe.steps) attempt([&] { checker.check(recipe, function, step, element); });
    };
    for (const Form& form : pattern.forms) {
      for (const Type type : form.types) check(form, form.reference, type);
    }
    for (const Call& call : pattern.calls) check(call, call.function, call.element);
  });
  return obstacle;
}

}  // namespace clocl::blocks
