#pragma once

// Buffers, and the parts of them that formulas name. All of these throw InputError.

#include <map>
#include <span>
#include <string>

#include "config/own/npy.hpp"
#include "config/own/point.hpp"

namespace gpumem::own {

struct LoadedFile {
  FileBytes elements;
  std::optional<NpyHeader> header;
};

// Data files by path, each read once however many points use it.
using FileCache = std::map<std::string, LoadedFile>;

Buffer buffer_at(const Point& point, const BufferSpec& spec, FileCache& files);

// Of "planes" or "planes+n", whose offset is in elements and may reach the buffer's very end. None if the
// formula does not begin with a buffer's name.
std::optional<Slice> find_slice(const Point& point, const Formula& formula, std::span<const Buffer> buffers);

// For a formula that must name at least one element.
Slice slice_at(const Point& point, const Formula& formula, std::span<const Buffer> buffers);

// The bits of an element of `buffer` that has the formula's value.
uint64_t element_at(const Point& point, const Formula& formula, const Buffer& buffer);

std::string past_the_end(const Buffer& buffer, int64_t offset);

}  // namespace gpumem::own
