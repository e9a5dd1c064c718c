#include "config/own/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "experiment/dtype.hpp"
#include "util/error.hpp"
#include "util/lists.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::own {
namespace {

using Parameter = CompiledKernel::Parameter;

std::string type_of(const Parameter& parameter) {
  if (parameter.is_struct || !parameter.fields)
    return fmt::format("a struct of {}", counted(parameter.bytes, "byte"));
  const Field& field = parameter.fields->at(0);
  if (field.kind == Field::Kind::untyped)
    return field.type == DType::u64 ? "a pointer or 64-bit integer"
                                    : fmt::format("{}-bit integer", 8 * parameter.bytes);
  const std::string type = field.kind == Field::Kind::boolean ? "bool"
                           : field.type                       ? cpp_name_of(*field.type)
                                                              : "void";
  return field.kind == Field::Kind::pointer ? type + "*" : type;
}

// A C++ kernel's symbol holds its signature. That of an extern "C" one does not.
std::string signature_of(const CompiledKernel& kernel) {
  if (std::string declaration = demangled(kernel.symbol); declaration != kernel.symbol) return declaration;
  return fmt::format("{}({})", kernel.symbol, join(each_of(kernel.parameters, type_of), ", "));
}

// Where the compiler could not describe a struct, the config's own types lay it out.
std::vector<Field> stated_fields(const std::string& where, const std::vector<Value>& values, uint32_t bytes) {
  std::vector<Field> fields;
  uint64_t end = 0;
  uint64_t widest = 1;
  for (const Value& value : values) {
    const bool is_number = std::holds_alternative<Number>(value.content);
    const bool is_map = std::holds_alternative<TensorMap>(value.content);
    if (is_number && !value.stated_type) {
      throw InputError(
          value.where +
          R"(: the members of this parameter cannot be read from the source; give each a type, as in {"f32": 2})");
    }
    const uint64_t size = is_number ? size_of(*value.stated_type)
                          : is_map  ? TensorMap::kBytes
                                    : sizeof(Address);
    fields.push_back({is_number ? Field::Kind::number
                      : is_map  ? Field::Kind::tensor_map
                                : Field::Kind::pointer,
                      static_cast<uint32_t>(round_up(end, size)), value.stated_type});
    end = fields.back().offset + size;
    widest = std::max(widest, size);
  }
  const uint64_t total = std::max<uint64_t>(round_up(end, widest), 1);  // an empty struct takes a byte
  if (total != bytes)
    throw InputError(fmt::format("{}: these values take {} bytes, and the kernel's parameter {}", where,
                                 round_up(end, widest), bytes));
  return fields;
}

bool may_be_pointer(const Field& field) {
  return field.kind == Field::Kind::pointer ||
         (field.kind == Field::Kind::untyped && field.type == DType::u64);
}

// Puts one value into its field of an argument.
class FieldWriter {
 public:
  FieldWriter(const Point& point, std::span<const Buffer> buffers, const Value& value, const Field& field,
              Use use, Argument& argument)
      : point_(point), buffers_(buffers), value_(value), field_(field), use_(use), argument_(argument) {}

  void operator()(const Slice& slice) const {
    const Buffer& buffer = buffers_[slice.buffer.index];
    if (field_.kind == Field::Kind::tensor_map) fail_for_lack_of_map();
    if (!may_be_pointer(field_))
      fail(fmt::format("'{}' is a buffer, but the kernel takes a number here", buffer.name));
    // Integers of any size may carry any bits, but another type's bits as floats are noise and NaNs.
    if (field_.kind == Field::Kind::pointer && field_.type && is_float(*field_.type) &&
        buffer.type != field_.type && buffer.type != DType::u8 &&
        (!is_fp8(*field_.type) || is_fp8(buffer.type))) {
      fail(fmt::format("'{}' holds {}, but the kernel takes a pointer to {}", buffer.name,
                       name_of(buffer.type), name_of(*field_.type)));
    }
    // The end of a range may be compared with, but not followed.
    if (slice.offset == buffer.bytes() && (use_.reads || use_.writes))
      fail(past_the_end(buffer, static_cast<int64_t>(buffer.count)));
    argument_.holes.push_back({field_.offset, slice, use_});
  }

  void operator()(TensorMap map) const {
    map.by_address = may_be_pointer(field_) && (field_.kind == Field::Kind::untyped || !field_.type);
    if (!map.by_address && field_.kind != Field::Kind::tensor_map)
      fail("the kernel takes no CUtensorMap here");
    // A kernel that copies the map passes the buffer's address on, and its PTX does not show that.
    argument_.holes.push_back({field_.offset, std::move(map), kEscape});
  }

  void operator()(const Number& number) const {
    if (field_.kind == Field::Kind::tensor_map) fail_for_lack_of_map();
    if (field_.kind == Field::Kind::pointer) {
      if (number != Number(int64_t{0})) fail("the kernel takes a pointer here; name a buffer");
      return;  // a null pointer
    }
    const DType type = value_.stated_type.value_or(*field_.type);
    const bool is_untyped = field_.kind == Field::Kind::untyped;
    if (is_untyped ? size_of(type) != size_of(*field_.type) : type != field_.type)
      fail(fmt::format("the kernel takes {} here, not {}", name_of(*field_.type), name_of(type)));

    if (is_float(type)) point_.check_not_truncated(*value_.formula);
    std::optional<uint64_t> bits = element_bits(type, number);
    if (!bits && is_untyped && !is_float(type))
      bits = element_bits(static_cast<DType>(static_cast<uint32_t>(type) | 1), number);  // its signed twin
    const bool is_bool = field_.kind == Field::Kind::boolean;
    if (!bits || (is_bool && *bits > 1))
      fail(fmt::format("the kernel takes {} here, which cannot hold {}", is_bool ? "a bool" : name_of(type),
                       as_real(number)));
    argument_.bytes.replace(field_.offset, size_of(type), Argument::bytes_of(*bits), 0, size_of(type));
  }

 private:
  [[noreturn]] void fail(const std::string& message) const { point_.fail(value_.where, message); }
  [[noreturn]] void fail_for_lack_of_map() const {
    fail(
        R"(the kernel takes a CUtensorMap here; write {"tensor_map": BUFFER, "shape": [...], "box": [...]})");
  }

  const Point& point_;
  std::span<const Buffer> buffers_;
  const Value& value_;
  const Field& field_;
  Use use_;
  Argument& argument_;
};

std::vector<Field> fields_for(const Parameter& parameter, const std::string& where,
                              const std::vector<Value>& values) {
  if (!parameter.fields) return stated_fields(where, values, parameter.bytes);
  if (parameter.fields->size() == values.size()) return *parameter.fields;
  if (!parameter.is_struct) throw InputError(where + ": the kernel takes one value here, not a struct");
  throw InputError(fmt::format(
      R"({}: the kernel takes a struct of {} here, not {}; write {{"struct": [{}]}})", where,
      counted(parameter.fields->size(), "value"), values.size(), parameter.fields->empty() ? "" : "..."));
}

}  // namespace

std::vector<Argument> arguments_for(const CompiledKernel& kernel, const DraftLaunch& launch,
                                    const Point& point, std::span<const Buffer> buffers) {
  if (launch.args.size() != kernel.parameters.size()) {
    throw InputError(fmt::format("{}: {} takes {}, not {}\nIts signature is {}", launch.spec->where_of_args,
                                 launch.kernel, counted(kernel.parameters.size(), "argument"),
                                 launch.args.size(), signature_of(kernel)));
  }
  std::vector<Argument> arguments(launch.args.size());
  for (size_t i = 0; i < arguments.size(); ++i) try {
      const std::vector<Value>& values = launch.args[i];
      const std::vector<Field> fields = fields_for(kernel.parameters[i], launch.spec->args[i].where, values);
      arguments[i].bytes.resize(kernel.parameters[i].bytes);
      for (size_t j = 0; j < fields.size(); ++j) {
        const Use use = kernel.memory_use.through(i, fields[j].offset);
        std::visit(FieldWriter(point, buffers, values[j], fields[j], use, arguments[i]), values[j].content);
      }
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}\nThat is argument {} of {}", error.what(), i + 1, signature_of(kernel)));
    }
  return arguments;
}

}  // namespace gpumem::own
