// The shape of a number whose C++ type the binding names.
//
// A shape converts between the protocol's values and C++ types, as scalars.hpp describes. `S` is
// `Integer` or `Decimal`, and `Named` is the binding's type. This header is apart so that only the
// programs which need it pay for compiling the streams.
#pragma once

#include <iomanip>
#include <sstream>

#include "scalars.hpp"

namespace pertinent {

// A built-in type, which is converted as usual.
template <class S, class Named>
struct Builtin : S {
    using DefaultType = Named;
};

// A class, such as a big integer. It crosses the wire as its digits, through `<<` one way and a
// constructor or `>>` the other.
template <class S, class Named>
struct Digits : Shape {
    using DefaultType = Named;

    template <class T>
    static constexpr bool builds = std::is_same_v<T, Named>;

    template <class T>
    static T build(const Json& wire) {
        if constexpr (std::is_constructible_v<T, std::string>) {
            return T(wire.text);
        } else {
            T number{};
            std::istringstream digits(wire.text);
            if (!(digits >> number)) {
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

template <class S, class Named>
using Number = std::conditional_t<std::is_arithmetic_v<Named>, Builtin<S, Named>, Digits<S, Named>>;

}  // namespace pertinent
