// The shape of the objects of a bound class, which cross the wire as handles.
//
// A shape converts between the protocol's values and C++ types, as scalars.hpp describes. The same
// object always has the same handle. It is recognised by its address and its dynamic type.
#pragma once

#include <memory>

#include "scalars.hpp"

namespace pertinent {

// The object itself, behind any pointer.
template <class T>
auto& referent(T& held) {
    if constexpr (is_pointer<T>) {
        return *held;
    } else {
        return held;
    }
}

// The address of the whole object, which is the same through each of its polymorphic bases.
template <class T>
const void* address_of(const T& object) {
    if constexpr (std::is_polymorphic_v<T>) {
        return dynamic_cast<const void*>(std::addressof(object));
    } else {
        return std::addressof(object);
    }
}

// `Class` is the number of the class. `Held` is what creating an object gives, and so what the
// driver keeps: the object itself, or a pointer to it.
template <int Class, class Held>
struct Object : Shape {
    using DefaultType = std::conditional_t<is_pointer<Held>, Held, Held*>;

    template <class T>
    static constexpr bool dereferences = is_optional<T> && !std::is_same_v<Bare<T>, Held>;

    template <class T>
    static constexpr bool builds = std::is_convertible_v<Held&, T> ||
                                   (std::is_pointer_v<T> && std::is_convertible_v<Held*, T>);

    // Whether a handle is that of an object of this class.
    static bool has(const Json& handle) { return find(Class, handle) != nullptr; }

    static Held& at(const Json& handle) {
        if (!has(handle)) {
            impossible("an object of another type cannot stand in for this one");
        }
        return *static_cast<Held*>(find(Class, handle)->value);
    }

    // Registers an object under a handle, or under a new handle if that is empty, and returns the
    // handle. This does not take ownership.
    static std::string adopt(const Held& held, const std::string& handle) {
        auto& object = referent(held);
        return keep({Class, const_cast<Held*>(std::addressof(held)), address_of(object),
                     &typeid(object), nullptr, handle});
    }

    template <class T>
    static T build(const Json& wire) {
        if constexpr (std::is_pointer_v<T> && !is_pointer<Held>) {
            return std::addressof(at(wire));
        } else {
            return at(wire);
        }
    }

    // The handle of an object that a call has returned. A new object is kept until the test ends.
    template <class T>
    static std::string read(T&& value) {
        auto& object = referent(value);
        for (const KeptValue& known : kept()) {
            if (known.address == address_of(object) && *known.type == typeid(object)) {
                return known.handle;
            }
        }

        constexpr bool is_temporary = !std::is_reference_v<T> && !std::is_const_v<T>;
        constexpr bool becomes_held = is_pointer<Held> ? std::is_convertible_v<T, Held>
                                                       : is_temporary && std::is_same_v<T, Held>;
        constexpr bool refers_to_held =
            !is_pointer<Held> &&
            std::is_convertible_v<decltype(std::addressof(object)), const Held*>;

        if constexpr (becomes_held) {
            return adopt(keep_alive(new Held(std::forward<T>(value))), "");
        } else if constexpr (!refers_to_held) {
            impossible("a new object that comes as `" + type_name<T>() + "` cannot be kept as `" +
                       type_name<Held>() + '`');
        } else if constexpr (is_pointer<T> && std::is_constructible_v<Bare<T>, T>) {
            // The pointer may be what keeps the object alive, so it is kept too.
            return adopt(*keep_alive(new Bare<T>(std::forward<T>(value))), "");
        } else {
            return adopt(object, "");
        }
    }

    template <class T>
    static Native native() {
        return Native{type_name<T>()}
            .noting("pointer", is_pointer<T>)
            .noting("held by pointer", is_pointer<Held>);
    }
};

}  // namespace pertinent
