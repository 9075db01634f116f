// What a transfer does to the host's memory.
#pragma once

#include <cstddef>
#include <span>

namespace clocl::devices {

// A memcpy for data that is in no cache, and that this core will not read again.
void copy_streaming(std::byte* to, const std::byte* from, size_t size);

// For memory that is about to be overwritten. Gives up the whole pages that a write would have to copy first, such as
// the shared page of zeros under memory that has only been read. Each such copy interrupts every thread of the process.
void drop_shared_pages(std::span<std::byte> memory);

// A guess, from one page, whether the system has yet to provide the pages of `memory`, which is not empty.
bool looks_untouched(std::span<std::byte> memory);

// Asks for those pages in one call instead of a fault for each. It changes no byte, and may do nothing.
void populate(std::span<std::byte> memory);

}  // namespace clocl::devices
