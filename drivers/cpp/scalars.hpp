// The shapes that have no parts.
//
// A shape is a type. It says which types it `builds`, and has a `Plain` one for a call that does
// not say. It can `build` an argument from the wire, `read` a result to it, and give the `native`
// of the type of either.
#pragma once

#include <limits>

#include "session.hpp"
#include "types.hpp"

namespace pertinent {

struct Shape {
    static constexpr bool takes_null = false;

    // Is a result of this type read through its `*`?
    template <class T>
    static constexpr bool looks_behind = is_nullable<T>;

    template <class T>
    static Native native() {
        return {type_name<T>()};
    }
};

template <class S, class T>
std::string read(T&& value) {
    if constexpr (is_nullable<T>) {
        if (!S::takes_null && !value) {
            unfit(is_maybe<T> ? "std::nullopt" : "nullptr");
        }
    }
    if constexpr (!S::template looks_behind<T>) {
        return S::read(std::forward<T>(value));
    } else if constexpr (is_maybe<T>) {
        return read<S>(*std::forward<T>(value));
    } else {
        return read<S>(*value);
    }
}

template <class S, class T>
Native result_native() {
    if constexpr (S::template looks_behind<T>) {
        return result_native<S, Pointee<T>>().noting("behind");
    } else {
        return S::template native<Bare<T>>();
    }
}

// Keeps a value until the test ends.
template <class T>
T& lasting(T* value) {
    keep(
        {Kept::other, value, nullptr, nullptr, [](void* own) { delete static_cast<T*>(own); }, ""});
    return *value;
}

struct Integer : Shape {
    using Plain = int;

    template <class T>
    static constexpr bool builds =
        std::is_integral_v<T> && !std::is_same_v<T, bool> && !is_character<T>;

    template <class T>
    static T build(const Json& wire) {
        const Whole wanted = to_whole(wire);
        const auto number =
            static_cast<T>(wanted.negative ? 0 - wanted.magnitude : wanted.magnitude);
        if (read(number) != from_whole(wanted)) {
            impossible(wire.text + " does not fit `" + type_name<T>() +
                       "`; bound it under [values]");
        }
        return number;
    }

    template <class T>
    static std::string read(const T& number) {
        if constexpr (std::is_floating_point_v<T>) {
            if (!(number > -0x1p63 && number < 0x1p63) ||
                static_cast<T>(static_cast<long long>(number)) != number) {
                unfit(std::to_string(number));
            }
            return read(static_cast<long long>(number));
        } else if constexpr (std::is_integral_v<T>) {
            const auto bits = static_cast<unsigned long long>(+number);
            return from_whole(number < T{1} && bits != 0 ? Whole{true, 0 - bits}
                                                         : Whole{false, bits});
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
    using Plain = double;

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
        return {type_name<T>(), std::is_same_v<T, float> ? ",\"tolerance\":1e-4" : ""};
    }
};

struct Boolean : Shape {
    using Plain = bool;

    template <class T>
    static constexpr bool builds = std::is_same_v<T, bool>;

    template <class T>
    static T build(const Json& wire) {
        return wire.is("true");
    }

    template <class T>
    static std::string read(const T& truth) {
        static_assert(std::is_constructible_v<bool, const T&>, "the result is not a boolean");
        if constexpr (Integer::builds<T>) {
            if (truth != 0 && truth != 1) {
                unfit(std::to_string(truth));
            }
        }
        return static_cast<bool>(truth) ? "true" : "false";
    }
};

struct Character : Shape {
    using Plain = char;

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
        return in_quotes(encoded(static_cast<std::make_unsigned_t<T>>(character)));
    }
};

struct Text : Shape {
    using Plain = std::string;

    template <class T>
    static constexpr bool looks_behind = is_nullable<T> && !is_string<T>;

    template <class T>
    static constexpr bool builds =
        std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view> ||
        std::is_same_v<T, const char*>;

    // A view lasts as a literal would.
    template <class T>
    static T build(const Json& wire) {
        if constexpr (std::is_same_v<T, std::string>) {
            return wire.text;
        } else if constexpr (std::is_pointer_v<T>) {
            return lasting(new std::string(wire.text)).c_str();
        } else {
            return lasting(new std::string(wire.text));
        }
    }

    template <class T>
    static std::string read(const T& text) {
        static_assert(std::is_constructible_v<std::string, const T&>, "the result is not a string");
        const auto& bytes = static_cast<std::string>(text);
        if (!is_text(bytes)) {
            unfit('"' + bytes + "\", which is not UTF-8");
        }
        return in_quotes(bytes);
    }
};

// Also the shape of a result that is ignored.
struct Unit : Shape {
    using Plain = std::nullptr_t;
    static constexpr bool takes_null = true;

    template <class T>
    static constexpr bool looks_behind = false;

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

// `Members::all` has a pair of a name and a member for each constant.
template <class Members>
struct Enumeration : Shape {
    using Plain = Bare<decltype(Members::all[0].second)>;

    template <class T>
    static constexpr bool builds = std::is_same_v<T, Plain>;

    template <class T>
    static T build(const Json& wire) {
        for (const auto& [name, member] : Members::all) {
            if (wire.text == name) {
                return member;
            }
        }
        impossible("`" + type_name<T>() + "` has no member for " + wire.text);
    }

    static std::string read(const Plain& value) {
        for (const auto& [name, member] : Members::all) {
            if (value == member) {
                return in_quotes(name);
            }
        }
        unfit("a member that the specification does not have");
    }
};

// A value that only the program can make. It is known by equality, and goes back as a copy.
struct Captured : Shape {
    using Plain = long long;

    template <class T>
    using Stored = std::conditional_t<is_string<T>, std::string,
                                      std::conditional_t<std::is_integral_v<T>, long long, T>>;

    template <class T>
    static constexpr bool looks_behind = is_maybe<T>;

    template <class T>
    static constexpr bool builds = std::is_copy_constructible_v<T>;

    template <class T>
    static T build(const Json& wire) {
        const Kept* item = find(Kept::captured, wire);
        if (item == nullptr || *item->type != typeid(Stored<T>)) {
            impossible("the value was not given out as `" + type_name<T>() + '`');
        }
        const auto& value = *static_cast<const Stored<T>*>(item->value);
        if constexpr (is_string<T> && std::is_pointer_v<T>) {
            return value.c_str();
        } else {
            return static_cast<T>(value);
        }
    }

    template <class T>
    static std::string read(const T& given) {
        const auto value = static_cast<Stored<T>>(given);
        for (const Kept& item : kept()) {
            if (item.kind == Kept::captured && *item.type == typeid(Stored<T>) &&
                *static_cast<const Stored<T>*>(item.value) == value) {
                return item.handle;
            }
        }
        return keep({Kept::captured, &lasting(new Stored<T>(value)), nullptr, &typeid(Stored<T>),
                     nullptr, ""});
    }
};

}  // namespace pertinent
