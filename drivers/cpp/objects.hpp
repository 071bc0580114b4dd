// The shape of the objects of one class. `Held` is what creating one gives: the object, or a
// pointer to it.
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

template <class T>
const void* address_of(const T& object) {
    if constexpr (std::is_polymorphic_v<T>) {
        return dynamic_cast<const void*>(std::addressof(object));
    } else {
        return std::addressof(object);
    }
}

template <int Class, class Held>
struct Object : Shape {
    using Plain = std::conditional_t<is_pointer<Held>, Held, Held*>;

    template <class T>
    static constexpr bool looks_behind = is_maybe<T> && !std::is_same_v<Bare<T>, Held>;

    template <class T>
    static constexpr bool builds = std::is_convertible_v<Held&, T> ||
                                   (std::is_pointer_v<T> && std::is_convertible_v<Held*, T>);

    static bool has(const Json& handle) { return find(Class, handle) != nullptr; }

    static Held& at(const Json& handle) {
        if (!has(handle)) {
            impossible("an object of another type cannot stand in for this one");
        }
        return *static_cast<Held*>(find(Class, handle)->value);
    }

    // It takes the object as it is, and leaves it to its owner.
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

    template <class T>
    static std::string read(T&& value) {
        auto& object = referent(value);
        for (const Kept& item : kept()) {
            if (item.address == address_of(object) && *item.type == typeid(object)) {
                return item.handle;
            }
        }
        constexpr bool is_ours = !std::is_reference_v<T> && !std::is_const_v<T>;
        if constexpr (is_pointer<Held> ? std::is_convertible_v<T, Held>
                                       : is_ours && std::is_same_v<T, Held>) {
            return adopt(lasting(new Held(std::forward<T>(value))), "");
        } else if constexpr (is_pointer<Held> ||
                             !std::is_convertible_v<decltype(std::addressof(object)),
                                                    const Held*>) {
            impossible("a new object that comes as `" + type_name<T>() + "` cannot be kept as `" +
                       type_name<Held>() + '`');
        } else if constexpr (is_pointer<T> && std::is_constructible_v<Bare<T>, T>) {
            return adopt(*lasting(new Bare<T>(std::forward<T>(value))), "");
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
