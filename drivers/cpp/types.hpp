// Classifies the program's types at compile time, and describes them to pertinent.
//
// A type is classified by what it can do and not by its name, so that a user's smart pointer or
// optional is treated as the standard one is.
#pragma once

#include <iterator>
#include <optional>
#include <type_traits>
#include <utility>

#include "wire.hpp"

namespace pertinent {

// A type without its reference, `const` and `volatile`.
template <class T>
using Bare = std::remove_cv_t<std::remove_reference_t<T>>;

// Whether `Test<T>` is a valid type. This is the detection idiom, since C++17 has no concepts.
template <template <class> class Test, class T, class = void>
inline constexpr bool is_detected = false;
template <template <class> class Test, class T>
inline constexpr bool is_detected<Test, T, std::void_t<Test<T>>> = true;

// Each of these aliases is valid only for the types that have some operations, and so can be the
// `Test` of `is_detected`. A `std::pair` or `std::void_t` only joins two such conditions.
template <class T>
using Pointee = decltype(*std::declval<T&>());

template <class T>
using SmartPointerTraits = std::pair<typename T::element_type*, decltype(std::declval<T&>().get())>;

template <class T>
using OptionalTraits = std::pair<decltype(std::declval<T&>().has_value()), Bare<Pointee<T>>*>;

template <class T>
using FutureTraits =
    std::void_t<decltype(std::declval<T&>().wait()), decltype(std::declval<T&>().get())>;

// What iterating over a range gives.
template <class T>
using Item = decltype(*std::begin(std::declval<T&>()));

// Valid for a container that can be made empty, and then filled at its end.
template <class T>
using Growable = decltype(T().insert(T().end(), std::declval<typename T::value_type>()));

template <class T>
using TupleSize = decltype(std::tuple_size<T>::value);

// Whether a type is a raw or a smart pointer.
template <class T>
inline constexpr bool is_pointer =
    std::is_pointer_v<Bare<T>> || is_detected<SmartPointerTraits, Bare<T>>;
template <class T>
inline constexpr bool is_optional = is_detected<OptionalTraits, Bare<T>>;
template <class T>
inline constexpr bool is_nullable = is_pointer<T> || is_optional<T>;
template <class T>
inline constexpr bool is_future = is_detected<FutureTraits, Bare<T>>;
template <class T>
inline constexpr bool is_string =
    std::is_convertible_v<T, std::string_view> && !std::is_null_pointer_v<Bare<T>>;
template <class T>
inline constexpr bool is_character = std::is_same_v<T, char> || std::is_same_v<T, wchar_t> ||
                                     std::is_same_v<T, char16_t> || std::is_same_v<T, char32_t>;

// The signature of this very function, which GCC and Clang both end with `T = type]`.
template <class T>
const char* signature() {
    return static_cast<const char*>(__PRETTY_FUNCTION__);
}

// The name of a type, as the compiler spells it.
template <class T>
std::string type_name() {
    const std::string_view whole = signature<Bare<T>>();
    const std::size_t start = whole.find("T = ") + 4;
    return std::string(whole.substr(start, whole.size() - start - 1));
}

// What the protocol calls a native: the description of a C++ type that stands for a value of the
// specification.
struct Native {
    std::string name;
    // Further keys of the JSON object, such as `min` and `max`, each after a comma.
    std::string limits = {};
    // The natives of the items or fields, as JSON.
    std::vector<std::string> parts = {};
    // Facts that the exporter needs in order to write a test, as JSON strings.
    std::vector<std::string> notes = {};

    // A copy that also has `note`, if that `holds`.
    [[nodiscard]] Native noting(const char* note, bool holds = true) const {
        Native noted = *this;
        if (holds) {
            noted.notes.insert(noted.notes.begin(), in_quotes(note));
        }
        return noted;
    }

    [[nodiscard]] std::string json() const {
        return "{\"name\":" + in_quotes(name) + limits + ",\"parts\":" + array(parts) +
               ",\"notes\":" + array(notes) + '}';
    }
};

}  // namespace pertinent
