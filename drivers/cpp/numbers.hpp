// A number whose type the binding names. A class crosses as its digits, by its `<<` and `>>`.
#pragma once

#include <iomanip>
#include <sstream>

#include "scalars.hpp"

namespace pertinent {

template <class S, class Own>
struct Builtin : S {
    using Plain = Own;
};

template <class S, class Own>
struct Digits : Shape {
    using Plain = Own;

    template <class T>
    static constexpr bool builds = std::is_same_v<T, Own>;

    template <class T>
    static T build(const Json& wire) {
        if constexpr (std::is_constructible_v<T, std::string>) {
            return T(wire.text);
        } else {
            T number{};
            if (std::istringstream digits(wire.text); !(digits >> number)) {
                impossible(wire.text + " cannot be read as `" + type_name<T>() + '`');
            }
            return number;
        }
    }

    template <class T>
    static std::string read(const T& number) {
        std::ostringstream digits;
        digits << std::fixed << std::setprecision(18) << number;
        return in_quotes(digits.str());
    }

    template <class T>
    static Native native() {
        return Native{type_name<T>(), ",\"tolerance\":0"}.noting("digits");
    }
};

template <class S, class Own>
using Number = std::conditional_t<std::is_arithmetic_v<Own>, Builtin<S, Own>, Digits<S, Own>>;

}  // namespace pertinent
