#pragma once

namespace gpumem {

// Joins lambdas into one visitor. std::visit then refuses to compile if an alternative has no lambda.
template <class... Lambdas>
struct Overloaded : Lambdas... {
  using Lambdas::operator()...;
};

template <class... Lambdas>
Overloaded(Lambdas...) -> Overloaded<Lambdas...>;

}  // namespace gpumem
