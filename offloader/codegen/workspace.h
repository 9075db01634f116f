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
    return *group_arrays.insert(add_array(name, element, size)).first;
  }

  ArrayId add_private_array(const std::string& name, Type element, int64_t size) {
    return *private_arrays.insert(add_array(name, element, size)).first;
  }

  // Another name for a group array, through which an aligned index reaches a whole vector.
  ArrayId vectors_of(ArrayId array) {
    const ArrayId view = add_array("", nest.arrays[array].element, 0);
    vector_views[view] = array;
    return view;
  }

  const schedule::Kernel& kernel;
  const schedule::Shape& shape;
  Resources& resources;
  Nest& nest;
  Expr group;                               // the work-group's number
  Expr item;                                // the work-item's number within it
  VariableSet accumulators;                 // all of a work-item's iterations accumulate into these
  ArraySet group_arrays;                    // in local memory
  ArraySet private_arrays;                  // each work-item has its own
  VariableSet vector_variables;             // they have shape.panels->lanes values
  std::map<ArrayId, ArrayId> vector_views;  // and the arrays that they stand for
  std::map<VariableId, int64_t> unrolled;   // loops, by counter, and how many trips to unroll
  VariableSet independent_loops;            // their trips communicate only by reductions, which may be reordered

 private:
  ArrayId add_array(const std::string& name, Type element, int64_t size) {
    return ir::add_array(nest, {.name = name,
                                .element = element,
                                .storage = ir::Array::Storage::Local,
                                .strides = {ir::integer(1)},
                                .size = size});
  }
};

// `body` under `condition`, which may be a constant.
inline Body when(const Expr& condition, Body body) {
  if (ir::constant_of(condition) == 1) return body;
  return {ir::branch(condition, std::move(body))};
}

}  // namespace clocl::codegen
