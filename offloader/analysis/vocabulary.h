// The IR's names, for the passes that are written in terms of it.
#pragma once

#include "offloader/ir/walk.h"

namespace clocl {

using ir::ArrayId;
using ir::ArraySet;
using ir::Body;
using ir::Expr;
using ir::Nest;
using ir::Op;
using ir::Stmt;
using ir::Type;
using ir::VariableId;
using ir::VariableSet;

}  // namespace clocl
