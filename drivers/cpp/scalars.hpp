// The shapes that have no parts, and what all shapes share.
//
// A *shape* is the form of a value in the protocol, such as "integer". Here each shape is a struct
// that converts between that form and whichever C++ type `T` the program uses. A shape has:
//
// - `builds<T>`, which says whether it can make an argument of the type `T`;
// - `DefaultType`, the type to make where the call accepts any;
// - `build<T>(wire)`, which makes an argument from the JSON of a request;
// - `read(result)`, which gives the JSON text of a result;
// - `native<T>()`, which describes `T` to pertinent.
//
// A template parameter named `S` is a shape.
#pragma once

#include <limits>

#include "session.hpp"
#include "types.hpp"

namespace pertinent {

// The defaults that a shape may override.
struct Shape {
    // Whether an empty pointer or optional is a valid result.
    static constexpr bool takes_null = false;

    // Whether a result of this type is read through its `*`.
    template <class T>
    static constexpr bool dereferences = is_nullable<T>;

    template <class T>
    static Native native() {
        return {type_name<T>()};
    }
};

// Reads a result as the shape `S`, through any pointers and optionals around it.
template <class S, class T>
std::string read(T&& value) {
    if constexpr (is_nullable<T>) {
        if (!S::takes_null && !value) {
            unfit(is_optional<T> ? "std::nullopt" : "nullptr");
        }
    }

    if constexpr (!S::template dereferences<T>) {
        return S::read(std::forward<T>(value));
    } else if constexpr (is_optional<T>) {
        return read<S>(*std::forward<T>(value));
    } else {
        return read<S>(*value);
    }
}

// Describes the type that `read` arrives at. It has the note `behind` once for each `*` on the way.
template <class S, class T>
Native result_native() {
    if constexpr (S::template dereferences<T>) {
        return result_native<S, Pointee<T>>().noting("behind");
    } else {
        return S::template native<Bare<T>>();
    }
}

// Takes ownership of a value, and destroys it when the test ends.
template <class T>
T& keep_alive(T* value) {
    const auto destroy = [](void* pointer) { delete static_cast<T*>(pointer); };
    keep({KeptValue::other, value, nullptr, nullptr, destroy, ""});
    return *value;
}

struct Integer : Shape {
    using DefaultType = int;

    template <class T>
    static constexpr bool builds =
        std::is_integral_v<T> && !std::is_same_v<T, bool> && !is_character<T>;

    template <class T>
    static T build(const Json& wire) {
        const WholeNumber wanted = to_whole(wire);
        const auto number =
            static_cast<T>(wanted.negative ? 0 - wanted.magnitude : wanted.magnitude);

        // The cast wraps a number that is out of range, which then reads back as another.
        if (read(number) != from_whole(wanted)) {
            impossible(wire.text + " does not fit `" + type_name<T>() +
                       "`; bound it under [values]");
        }
        return number;
    }

    template <class T>
    static std::string read(const T& number) {
        if constexpr (std::is_floating_point_v<T>) {
            // This is false for NaN too.
            const bool is_in_range = number > -0x1p63 && number < 0x1p63;
            if (!is_in_range || static_cast<T>(static_cast<long long>(number)) != number) {
                unfit(std::to_string(number));
            }
            return read(static_cast<long long>(number));
        } else if constexpr (std::is_integral_v<T>) {
            const auto bits = static_cast<unsigned long long>(+number);
            // Compilers warn of `number < 0` for an unsigned type.
            const bool is_negative = number < T{1} && bits != 0;
            return from_whole({is_negative, is_negative ? 0 - bits : bits});
        } else {
            static_assert(std::is_convertible_v<const T&, long long>, "the result is not a number");
            return read(static_cast<long long>(number));
        }
    }

    template <class T>
    static Native native() {
        if constexpr (std::is_integral_v<T>) {
            using Limits = std::numeric_limits<T>;
            const auto least = static_cast<long long>(+Limits::min());
            const auto most = static_cast<unsigned long long>(+Limits::max());
            return {type_name<T>(), ",\"min\":" + in_quotes(std::to_string(least)) +
                                        ",\"max\":" + in_quotes(std::to_string(most))};
        } else {
            return {type_name<T>()};
        }
    }
};

struct Decimal : Shape {
    using DefaultType = double;

    template <class T>
    static constexpr bool builds = std::is_floating_point_v<T>;

    template <class T>
    static T build(const Json& wire) {
        return static_cast<T>(to_decimal(wire));
    }

    template <class T>
    static std::string read(const T& number) {
        static_assert(std::is_convertible_v<const T&, long double>, "the result is not a number");
        return from_decimal(static_cast<long double>(number));
    }

    template <class T>
    static Native native() {
        // A `float` has only about seven digits, too few for the usual tolerance.
        return {type_name<T>(), std::is_same_v<T, float> ? ",\"tolerance\":1e-4" : ""};
    }
};

struct Boolean : Shape {
    using DefaultType = bool;

    template <class T>
    static constexpr bool builds = std::is_same_v<T, bool>;

    template <class T>
    static T build(const Json& wire) {
        return wire.is("true");
    }

    template <class T>
    static std::string read(const T& truth) {
        static_assert(std::is_constructible_v<bool, const T&>, "the result is not a boolean");
        // A program in the style of C gives an integer, which must then be 0 or 1.
        if constexpr (Integer::builds<T>) {
            if (truth != 0 && truth != 1) {
                unfit(std::to_string(truth));
            }
        }
        return static_cast<bool>(truth) ? "true" : "false";
    }
};

struct Character : Shape {
    using DefaultType = char;

    template <class T>
    static constexpr bool builds = is_character<T>;

    template <class T>
    static T build(const Json& wire) {
        const char32_t character = to_character(wire);
        if (character > static_cast<char32_t>(std::numeric_limits<T>::max())) {
            impossible("'" + wire.text + "' does not fit `" + type_name<T>() +
                       "`; bound it under [values]");
        }
        return static_cast<T>(character);
    }

    template <class T>
    static std::string read(const T& character) {
        static_assert(std::is_integral_v<T>, "the result is not a character");
        return in_quotes(to_utf8(static_cast<std::make_unsigned_t<T>>(character)));
    }
};

struct Text : Shape {
    using DefaultType = std::string;

    // A `const char*` is the string itself, and no pointer to one.
    template <class T>
    static constexpr bool dereferences = is_nullable<T> && !is_string<T>;

    template <class T>
    static constexpr bool builds =
        std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view> ||
        std::is_same_v<T, const char*>;

    // The text of a view or a pointer lasts until the test ends, since the program may keep it as
    // it could a literal.
    template <class T>
    static T build(const Json& wire) {
        if constexpr (std::is_same_v<T, std::string>) {
            return wire.text;
        } else if constexpr (std::is_pointer_v<T>) {
            return keep_alive(new std::string(wire.text)).c_str();
        } else {
            return keep_alive(new std::string(wire.text));
        }
    }

    template <class T>
    static std::string read(const T& text) {
        static_assert(std::is_constructible_v<std::string, const T&>, "the result is not a string");
        const auto& bytes = static_cast<std::string>(text);
        if (!is_utf8(bytes)) {
            unfit('"' + bytes + "\", which is not UTF-8");
        }
        return in_quotes(bytes);
    }
};

// The shape that has only one value. It is also the shape of a result that is ignored.
struct Unit : Shape {
    using DefaultType = std::nullptr_t;
    static constexpr bool takes_null = true;

    template <class T>
    static constexpr bool dereferences = false;

    template <class T>
    static constexpr bool builds = std::is_empty_v<T> || std::is_null_pointer_v<T>;

    template <class T>
    static T build(const Json& /*wire*/) {
        return T{};
    }

    template <class T>
    static std::string read(const T& /*anything*/) {
        return "null";
    }
};

// The shape of a name that stands for a member of an `enum`. The generated `Members::all` has a
// pair of the name and the member for each constant.
template <class Members>
struct Enumeration : Shape {
    using DefaultType = Bare<decltype(Members::all[0].second)>;

    template <class T>
    static constexpr bool builds = std::is_same_v<T, DefaultType>;

    template <class T>
    static T build(const Json& wire) {
        for (const auto& [name, member] : Members::all) {
            if (wire.text == name) {
                return member;
            }
        }
        impossible("`" + type_name<T>() + "` has no member for " + wire.text);
    }

    static std::string read(const DefaultType& value) {
        for (const auto& [name, member] : Members::all) {
            if (value == member) {
                return in_quotes(name);
            }
        }
        unfit("a member that the specification does not have");
    }
};

// The shape of a value that only the program can make, such as a generated id. Equal values get the
// same handle, and an argument is a copy of the value that has its handle.
struct Captured : Shape {
    using DefaultType = long long;

    // The type as which a value is kept. All strings share one and all integers another, so that a
    // value can come out as one type and go back in as a similar one.
    template <class T>
    using Stored = std::conditional_t<is_string<T>, std::string,
                                      std::conditional_t<std::is_integral_v<T>, long long, T>>;

    template <class T>
    static constexpr bool dereferences = is_optional<T>;

    template <class T>
    static constexpr bool builds = std::is_copy_constructible_v<T>;

    template <class T>
    static T build(const Json& wire) {
        const KeptValue* stored = find(KeptValue::captured, wire);
        if (stored == nullptr || *stored->type != typeid(Stored<T>)) {
            impossible("the value was not given out as `" + type_name<T>() + '`');
        }

        const auto& value = *static_cast<const Stored<T>*>(stored->value);
        if constexpr (is_string<T> && std::is_pointer_v<T>) {
            return value.c_str();
        } else {
            return static_cast<T>(value);
        }
    }

    template <class T>
    static std::string read(const T& given) {
        const auto value = static_cast<Stored<T>>(given);
        for (const KeptValue& stored : kept()) {
            if (stored.kind == KeptValue::captured && *stored.type == typeid(Stored<T>) &&
                *static_cast<const Stored<T>*>(stored.value) == value) {
                return stored.handle;
            }
        }

        Stored<T>& copy = keep_alive(new Stored<T>(value));
        return keep({KeptValue::captured, &copy, nullptr, &typeid(Stored<T>), nullptr, ""});
    }
};

}  // namespace pertinent
