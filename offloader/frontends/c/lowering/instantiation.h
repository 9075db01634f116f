// Tells apart the instantiations of a template, which share one text.
#pragma once

#include <clang/AST/Decl.h>

#include <string>

namespace clocl::frontends::c::lowering {

// Its own name; for a lambda, that of the function around it.
std::string function_name(const clang::FunctionDecl& function);

// The same in every unit for the same instantiation.
std::string instance_name(const clang::FunctionDecl& function);

// A constant expression that, in the function's text, is true for this instantiation. Empty if there is no way to put
// it.
std::string instantiation_test(const clang::FunctionDecl& function);

}  // namespace clocl::frontends::c::lowering
