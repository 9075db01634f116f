// What the passes that build one kernel's body share.
#pragma once

#include "offloader/codegen/resources.h"
#include "offloader/schedule/shape.h"

namespace clocl::codegen {

struct Workspace {
  Workspace(const schedule::Kernel& kernel, const schedule::Shape& shape, Resources& resources)
      : kernel(kernel),
        shape(shape),
        resources(resources),
        nest(resources.nest()),
        group(add("group", Type::U32)),
        item(add("item", Type::U32)) {}

  Expr add(const std::string& name, Type type) { return ir::variable(ir::add_variable(nest, {name, type}), type); }

  // Appends to `body` an assignment to a new variable, unless the value is as simple as one.
  Expr compute(Body& body, const std::string& name, const Expr& value) {
    if (value->op == Op::Constant || value->op == Op::Variable) return value;
    Expr result = add(name, value->type);
    body.push_back(ir::assign(result->id, value));
    return result;
  }

  ArrayId add_group_array(const std::string& name, Type element, int64_t size) {
    const ArrayId id = ir::add_array(nest, {name, element, ir::Array::Storage::Local, {ir::integer(1)}});
    nest.arrays[id].size = size;
    group_arrays.insert(id);
    return id;
  }

  const schedule::Kernel& kernel;
  const schedule::Shape& shape;
  Resources& resources;
  Nest& nest;
  Expr group;                // the work-group's number
  Expr item;                 // the work-item's number within it
  VariableSet accumulators;  // all of a work-item's iterations accumulate into these
  VariableSet group_loops;   // by counter: the whole group runs these once, whatever its iterations
  ArraySet group_arrays;     // in local memory
};

// `body` under `condition`, which may be a constant.
inline Body when(const Expr& condition, Body body) {
  if (ir::constant_of(condition) == 1) return body;
  return {ir::branch(condition, std::move(body))};
}

}  // namespace clocl::codegen
