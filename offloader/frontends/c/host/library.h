// What is known of the C and C++ standard libraries' functions without looking into them.
#pragma once

#include <clang/AST/Decl.h>

namespace clocl::frontends::c::host {

enum class LibraryRole {
  None,         // not known: its body, if there is one, tells what it does
  Plain,        // touches only the objects that its pointer arguments point into
  Prints,       // the same, and only reads through its variadic arguments
  PrintsList,   // the same, and finds only strings behind the va_list that is its last argument
  Parses,       // the same, and leaves a pointer into its first argument where its second points
  Clears,       // the same, and stores no pointer but null
  Clock,        // the same, and reads a clock
  Identity,     // gives back its first argument
  Allocates,    // gives a new block, as its result or through its first argument
  Resizes,      // gives a block with the contents of its first argument
  Inert,        // touches none of the program's data; the support library sees `free` for itself
  Exits,        // runs the exit handlers
  AddsHandler,  // adds an exit handler
  Concurrent,   // lets code run, or memory change, at moments that the source does not show
};

// `function` must not be defined by the user's own code.
LibraryRole library_role(const clang::FunctionDecl& function, bool has_body);

// FILE, and the streams and manipulators of C++: objects that hold none of the program's data.
bool is_stream(clang::QualType type);

}  // namespace clocl::frontends::c::host
