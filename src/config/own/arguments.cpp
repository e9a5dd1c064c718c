#include "config/own/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <variant>

#include "experiment/dtype.hpp"
#include "util/error.hpp"
#include "util/text.hpp"
#include "util/units.hpp"

namespace gpumem::own {
namespace {

// uint64_t only for what int64_t cannot hold.
using Number = std::variant<int64_t, uint64_t, double>;

// One scalar or pointer, as the config gives it.
struct Value {
  ConfigNode node;
  std::optional<BufferId> buffer;
  Number number;
  std::optional<DType> stated_type;  // {"f32": 2}
};

template <class T>
std::optional<T> whole_text_as(const std::string& text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && *end == '\0' ? std::optional(value) : std::nullopt;
}

class ArgumentReader {
 public:
  ArgumentReader(const Point& point, std::span<const Buffer> buffers) : point_(point), buffers_(buffers) {}

  // A struct's values in order, through nested structs and arrays.
  void flatten(const ConfigNode& node, std::vector<Value>& values) const {
    if (node.is_list() || (node.is_object() && node.find("struct"))) {
      if (node.is_object()) node.allow_keys({"struct"});
      for (const ConfigNode& member : (node.is_list() ? node : node.at("struct")).filled_list())
        flatten(member, values);
    } else if (node.is_object()) {
      const auto members = node.members();
      if (members.size() != 1)
        node.fail(R"(write {"struct": [...]}, or a type and a value such as {"f32": 2})");
      values.push_back({node, {}, number(members[0].second), located(node.where(), [&] {
                          return parse_dtype(members[0].first);
                        })});
    } else if (const auto buffer = std::ranges::find(buffers_, node.spelling(), &Buffer::name);
               buffer != buffers_.end()) {
      values.push_back({node, BufferId{static_cast<size_t>(buffer - buffers_.begin())}});
    } else {
      values.push_back({node, {}, number(node)});
    }
  }

  Argument convert(const ConfigNode& node, const std::vector<Value>& values,
                   const CompiledKernel::Parameter& parameter) const {
    const std::vector<Field> fields =
        parameter.fields.empty() ? stated_fields(node, values, parameter.bytes) : parameter.fields;
    if (fields.size() != values.size()) {
      node.fail(
          parameter.is_struct
              ? fmt::format(R"(the kernel takes a struct of {} here, not {}; write {{"struct": [...]}})",
                            counted(fields.size(), "value"), values.size())
              : "the kernel takes one value here, not a struct");
    }
    Argument argument;
    argument.bytes.resize(parameter.bytes);
    for (size_t i = 0; i < fields.size(); ++i) {
      if (values[i].buffer) {
        check_pointer(values[i], fields[i]);
        argument.pointers.push_back({fields[i].offset, *values[i].buffer});
      } else if (fields[i].kind != Field::Kind::pointer ||
                 values[i].number != Number(int64_t{0})) {  // 0 is a null pointer
        const uint64_t bits = scalar_bits(values[i], fields[i]);
        std::memcpy(&argument.bytes.at(fields[i].offset), &bits, size_of(*fields[i].type));
      }
    }
    return argument;
  }

 private:
  Number number(const ConfigNode& node) const {
    const std::string text = point_.text(node);
    if (text == "true" || text == "false") return int64_t{text == "true"};
    if (const auto value = whole_text_as<int64_t>(text)) return *value;
    if (const auto value = whole_text_as<uint64_t>(text)) return *value;
    if (const auto value = whole_text_as<double>(text)) return *value;
    if (is_identifier(text) && text == node.spelling()) {
      std::vector<std::string> known = point_.names();
      std::ranges::transform(buffers_, std::back_inserter(known), &Buffer::name);
      node.fail(unknown_name("buffer or parameter", text, known));
    }
    return point_.integer(node, node.spelling());
  }

  // Where the compiler could not describe a struct, the config's own types lay it out.
  static std::vector<Field> stated_fields(const ConfigNode& node, const std::vector<Value>& values,
                                          uint32_t bytes) {
    std::vector<Field> fields;
    uint64_t end = 0;
    uint64_t alignment = 1;
    for (const Value& value : values) {
      if (!value.buffer && !value.stated_type) {
        value.node.fail(
            R"(the members of this parameter cannot be read from the source; give each a type, as in {"f32": 2})");
      }
      const uint64_t size = value.buffer ? sizeof(Address) : size_of(*value.stated_type);
      fields.push_back({value.buffer ? Field::Kind::pointer : Field::Kind::number,
                        static_cast<uint32_t>(round_up(end, size)), value.stated_type});
      end = fields.back().offset + size;
      alignment = std::max(alignment, size);
    }
    if (round_up(end, alignment) != bytes) {
      node.fail(fmt::format("these values take {} bytes, and the kernel's parameter {}",
                            round_up(end, alignment), bytes));
    }
    return fields;
  }

  void check_pointer(const Value& value, const Field& field) const {
    const Buffer& buffer = buffers_[value.buffer->index];
    const bool may_be_pointer = field.kind == Field::Kind::untyped && field.type == DType::u64;
    if (field.kind != Field::Kind::pointer && !may_be_pointer) {
      value.node.fail(fmt::format("'{}' is a buffer, but the kernel takes a number here", buffer.name));
    }
    // Integers of any size may carry any bits, but another type's bits as floats are noise and NaNs.
    if (field.kind == Field::Kind::pointer && field.type && is_float(*field.type) &&
        buffer.type != field.type && buffer.type != DType::u8) {
      point_.fail(value.node, fmt::format("'{}' holds {}, but the kernel takes a pointer to {}", buffer.name,
                                          name_of(buffer.type), name_of(*field.type)));
    }
  }

  uint64_t scalar_bits(const Value& value, const Field& field) const {
    if (field.kind == Field::Kind::pointer) value.node.fail("the kernel takes a pointer here; name a buffer");
    DType type = *field.type;
    if (value.stated_type) {
      const bool fits = field.kind == Field::Kind::untyped ? size_of(*value.stated_type) == size_of(type)
                                                           : value.stated_type == type;
      if (!fits)
        value.node.fail(
            fmt::format("the kernel takes {} here, not {}", name_of(type), name_of(*value.stated_type)));
      type = *value.stated_type;
    }
    const double real = std::visit([](auto number) { return static_cast<double>(number); }, value.number);
    const auto misfit = [&] {
      point_.fail(value.node,
                  fmt::format("the kernel takes {} here, which cannot hold {}",
                              field.kind == Field::Kind::boolean ? "a bool" : name_of(type), real));
    };
    if (is_float(type)) {
      if (std::isfinite(real) && !std::isfinite(element_value(type, float_bits(type, real)))) misfit();
      return float_bits(type, real);
    }
    if (const auto* huge = std::get_if<uint64_t>(&value.number); huge != nullptr && type == DType::u64)
      return *huge;
    const auto* whole = std::get_if<int64_t>(&value.number);
    const auto signed_twin = static_cast<DType>(static_cast<uint32_t>(type) | 1);
    const bool fits =
        whole != nullptr &&
        (holds(type, *whole) || (field.kind == Field::Kind::untyped && holds(signed_twin, *whole)));
    if (!fits || (field.kind == Field::Kind::boolean && *whole > 1)) misfit();
    return static_cast<uint64_t>(std::get<int64_t>(value.number));
  }

  const Point& point_;
  std::span<const Buffer> buffers_;
};

}  // namespace

std::vector<Argument> read_arguments(const ConfigNode& args, const Point& point,
                                     std::span<const Buffer> buffers, const std::string& kernel,
                                     const CompiledKernel* signature) {
  const std::vector<ConfigNode> nodes = args.list();
  if (signature != nullptr && nodes.size() != signature->parameters.size()) {
    args.fail(fmt::format("{} takes {}, not {}", kernel, counted(signature->parameters.size(), "argument"),
                          nodes.size()));
  }
  const ArgumentReader reader(point, buffers);
  std::vector<Argument> arguments;
  for (size_t i = 0; i < nodes.size(); ++i) {
    std::vector<Value> values;
    reader.flatten(nodes[i], values);
    if (signature == nullptr) continue;
    try {
      arguments.push_back(reader.convert(nodes[i], values, signature->parameters[i]));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}\nThat is argument {} of {}.", error.what(), i + 1, kernel));
    }
  }
  return arguments;
}

}  // namespace gpumem::own
