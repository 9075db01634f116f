// The last rewrites of a kernel's body before it is printed.
#pragma once

#include "offloader/analysis/vocabulary.h"

namespace clocl::codegen {

using SourceLines = std::set<std::pair<std::string, int>>;  // by file

// Whether the statement adds a floating-point product to what it overwrites.
bool accumulates_product(const Stmt& stmt);

// Turns a * b + c into one operation, taking the left product of two, as GCC and Clang do. The additions to `sums` stay
// as they are, since LLVM makes no vectors of a fused reduction. So do the products accumulated on `unfused` lines.
void fuse_multiply_add(Body& body, const SourceLines& unfused, const VariableSet& sums = {});

Expr with_multiply_adds_fused(const Expr& expr);

// Takes out the branches that only served to put several statements in the place of one.
Body without_certain_branches(Body body);

// Gives each access one index: its offset from element 0.
void flatten_indices(const Nest& nest, Body& body);

// `a[x] = a[x] + e` becomes a store of `e` alone, for an array that is only added to.
void keep_only_increments(const Nest& nest, ArrayId array, Body& body);

// The type in which those increments are computed.
Type increment_type(Type element);

}  // namespace clocl::codegen
