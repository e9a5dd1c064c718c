// Comparisons and selection.

#include "trace/ops/numbers.hpp"

namespace gpumem::trace {
namespace {

// Any two values stand in one of these relations, and a comparison is the set of those that make it true.
enum Relation : uint32_t { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

uint32_t take_comparison(Decoder& d) {
  return d.take_from<uint32_t>({{"eq", kEqual},
                                {"ne", kLess | kGreater},
                                {"lt", kLess},
                                {"le", kLess | kEqual},
                                {"gt", kGreater},
                                {"ge", kGreater | kEqual},
                                {"lo", kLess},
                                {"ls", kLess | kEqual},
                                {"hi", kGreater},
                                {"hs", kGreater | kEqual},
                                {"equ", kEqual | kUnordered},
                                {"neu", ~kEqual},
                                {"ltu", kLess | kUnordered},
                                {"leu", ~kGreater},
                                {"gtu", kGreater | kUnordered},
                                {"geu", ~kLess},
                                {"num", ~kUnordered},
                                {"nan", kUnordered}});
}

constexpr auto kMakeComparison = []<class T>(T) {
  return lanewise<T, T, uint32_t>([](T a, T b, uint32_t wanted) {
    const auto when = [](bool holds, uint32_t relation) { return holds ? relation : 0; };
    const uint32_t ordered = when(a < b, kLess) | when(a == b, kEqual) | when(a > b, kGreater);
    return ((ordered | when(ordered == 0, kUnordered)) & wanted) != 0;
  });
};

// Operands 1 and 2 compared, and then combined with the predicate in operand 3 if there is one.
class Comparison {
 public:
  Comparison(Decoder& d, Type type)
      : d_(d), type_(type), wanted_(take_comparison(d)), mode_{.flush = d.take("ftz")} {
    if (d.operand_count() < 4) return;
    combine_ = d.take_from<LaneFunction>({{"and", lanewise<uint32_t, uint32_t>(std::bit_and{})},
                                          {"or", lanewise<uint32_t, uint32_t>(std::bit_or{})},
                                          {"xor", lanewise<uint32_t, uint32_t>(std::bit_xor{})}});
    predicate_ = d.copy(d.temporary(), d.source(3, {.predicate = true}));
  }

  Reg compute(Reg result, uint32_t part, bool inverted = false) {
    const bool floats = is_float(type_.element);
    const auto source = [&](size_t i) {
      return floats ? read_float(d_, d_.source(i, type_), type_, part, mode_) : integer_source(d_, i, type_);
    };
    d_.compute(result,
               floats ? by_precision(type_, kMakeComparison) : by_width_and_sign(type_, kMakeComparison),
               {source(1), source(2), d_.constant(inverted ? ~wanted_ : wanted_)});
    return predicate_ == kNoReg ? result : d_.compute(result, combine_, {result, predicate_});
  }

 private:
  Decoder& d_;
  Type type_;
  uint32_t wanted_;
  FloatMode mode_;
  LaneFunction combine_ = nullptr;
  Reg predicate_ = kNoReg;
};

// In "p|q", q is for the upper halves of pairs, and otherwise the opposite of p.
void set_predicate(Decoder& d) {
  const Type type = d.take_type();
  Comparison comparison(d, type);
  const std::vector<Reg> results = d.results();
  comparison.compute(results[0], 0);
  if (results.size() > 1) comparison.compute(results[1], type.parts - 1, type.parts == 1);
}

void set_value(Decoder& d) {
  const Type to = d.take_type();
  const Type from = d.take_type();
  Comparison comparison(d, from);
  const Reg truth = d.constant(is_float(to.element) ? float_bits(to.element, 1) : ~0U);
  for_each_part(d, d.result(), from, [&](Reg result, uint32_t part) {
    d.compute(result, lanewise<uint32_t, uint32_t>(std::bit_and{}),
              {comparison.compute(d.temporary(), part), truth});
  });
}

void select(Decoder& d) {
  const Type type = d.take_type();
  const auto make = []<class T>(T) {
    return lanewise<T, T, int32_t>(
        [](T a, T b, int32_t predicate) { return b ^ ((a ^ b) & static_cast<T>(predicate)); });
  };
  d.compute(d.result(), by_width(type, make),
            {d.source(1, type), d.source(2, type), d.source(3, {.predicate = true})});
}

}  // namespace

Opcodes comparison_opcodes() { return {{"setp", set_predicate}, {"set", set_value}, {"selp", select}}; }

}  // namespace gpumem::trace
