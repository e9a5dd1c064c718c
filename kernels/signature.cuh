#pragma once

// Compiled along with a user's source. It has the compiler write down where each scalar and pointer of a
// kernel's parameters lies and what type it has, so that a config's 2 can become a float, a long or a half.

#include <type_traits>
#include <utility>

struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;
struct CUtensorMap_st;

namespace gpumem_signature {

constexpr unsigned kMostFields = 400;

// Five bytes a field: parameter, kind, type, and the offset's low and high byte. Kinds count from one, in the
// order of gpumem::Field::Kind; types are gpumem::DType, or kNoType. A parameter whose fields are all known
// ends with kEndOfParameter, and an empty struct has nothing else.
enum Kind : unsigned char { kNumber = 1, kBoolean, kPointer, kTensorMap, kEndOfParameter = 255 };
constexpr unsigned char kNoType = 255;

struct Table {
  unsigned char bytes[5 * kMostFields];
};

struct Cursor {
  Table table{};
  unsigned fields = 0, parameter = 0, offset = 0;
  bool understood = true;
};

template <class T>
constexpr unsigned char type_code() {
  if constexpr (std::is_enum_v<T>) {
    return type_code<std::underlying_type_t<T>>();
  } else if constexpr (std::is_integral_v<T>) {
    return 2 * (sizeof(T) / 2 - sizeof(T) / 8) + std::is_signed_v<T>;
  } else {
    return std::is_same_v<T, __half>          ? 8
           : std::is_same_v<T, __nv_bfloat16> ? 9
           : std::is_same_v<T, float>         ? 10
           : std::is_same_v<T, double>        ? 11
                                              : kNoType;
  }
}

template <class T>
constexpr unsigned char pointee_code() {
  return std::is_same_v<T, __nv_fp8_e4m3> ? 12 : std::is_same_v<T, __nv_fp8_e5m2> ? 13 : type_code<T>();
}

template <class T>
constexpr void visit(Cursor& cursor);

// Initialises any member or base of Parent, and so learns its type. An array takes one of these for each
// element.
template <class Parent>
struct Probe {
  Cursor* cursor;

  template <class T, class = std::enable_if_t<std::is_default_constructible_v<T>>>
  constexpr operator T() const {
    if constexpr (!(std::is_empty_v<T> && std::is_base_of_v<T, Parent>))
      visit<T>(*cursor);  // such a base takes no room
    return T{};
  }
};

template <class T, std::size_t... kIndex>
constexpr auto probe_members(Cursor& cursor, std::index_sequence<kIndex...> /*members*/)
    -> decltype(T{Probe<T>{&cursor + 0 * kIndex}...}, true) {
  static_cast<void>(T{Probe<T>{&cursor + 0 * kIndex}...});
  return true;
}

template <class T, std::size_t kCount, class = bool>
constexpr bool kTakes = false;
template <class T, std::size_t kCount>
constexpr bool kTakes<
    T, kCount, decltype(probe_members<T>(std::declval<Cursor&>(), std::make_index_sequence<kCount>()))> =
    true;

template <class T, std::size_t kCount = 0>
constexpr void visit_members(Cursor& cursor) {
  if constexpr (kCount < 64 && kTakes<T, kCount + 1>) {
    visit_members<T, kCount + 1>(cursor);
  } else if constexpr (kTakes<T, kCount>) {
    probe_members<T>(cursor, std::make_index_sequence<kCount>());
  }
}

constexpr void record(Cursor& cursor, Kind kind, unsigned char type) {
  if (cursor.fields == kMostFields) {
    cursor.understood = false;
    return;
  }
  unsigned char* bytes = cursor.table.bytes + 5 * cursor.fields++;
  bytes[0] = cursor.parameter;
  bytes[1] = kind;
  bytes[2] = type;
  bytes[3] = cursor.offset % 256;
  bytes[4] = cursor.offset / 256;
}

constexpr unsigned aligned(unsigned offset, unsigned step) { return (offset + step - 1) / step * step; }

template <class T>
constexpr void visit(Cursor& cursor) {
  const unsigned start = cursor.offset = aligned(cursor.offset, alignof(T));
  if constexpr (std::is_pointer_v<T>) {
    record(cursor, kPointer, pointee_code<std::remove_cv_t<std::remove_pointer_t<T>>>());
  } else if constexpr (type_code<T>() != kNoType && sizeof(T) <= 8) {
    record(cursor, std::is_same_v<T, bool> ? kBoolean : kNumber, type_code<T>());
  } else if constexpr (std::is_same_v<T, CUtensorMap_st>) {
    record(cursor, kTensorMap, kNoType);
  } else if constexpr (std::is_empty_v<T>) {
    // It takes a byte, and needs no value.
  } else if constexpr (std::is_aggregate_v<T> && !std::is_union_v<T>) {
    visit_members<T>(cursor);
    // Bit-fields and packing show as a size that the members do not add up to.
    if (aligned(cursor.offset, alignof(T)) != start + sizeof(T)) cursor.understood = false;
  } else {
    cursor.understood = false;
  }
  cursor.offset = start + sizeof(T);
}

template <class T>
constexpr bool can_visit() {
  Cursor trial;
  visit<T>(trial);
  return trial.understood;
}

// False, and no error, where a member's constructor cannot run at compile time.
template <class T, class = void>
constexpr bool kUnderstood = false;
template <class T>
constexpr bool kUnderstood<T, std::enable_if_t<can_visit<T>()>> = true;

template <class T>
constexpr void visit_parameter(Cursor& cursor) {
  cursor.offset = 0;
  if constexpr (kUnderstood<T>) {
    visit<T>(cursor);
    record(cursor, kEndOfParameter, kNoType);
  }
  ++cursor.parameter;
}

template <class Kernel>
struct Of;

template <class... Parameters>
struct Of<void (*)(Parameters...)> {
  static constexpr Table table() {
    Cursor cursor;
    (visit_parameter<Parameters>(cursor), ...);
    return cursor.understood ? cursor.table : Table{};
  }
};

template <class... Parameters>
struct Of<void (*)(Parameters...) noexcept> : Of<void (*)(Parameters...)> {};

}  // namespace gpumem_signature
